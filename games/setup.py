"""All that is stated of a game besides its tree: name, date, players, acorns, cards, rules and leftovers."""

from datetime import datetime
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel

from ..scoring.cards import CARDS
from ..scoring.setup import Game, parse_game

MAX_NAME_LENGTH = 80

Stated = dict[str, Any]  # those fields of a `Setup` that one source gives


class Setup(BaseModel, frozen=True):
    """`players` and `acorns` go by seat. A seat with neither a name nor a number is empty."""

    name: str = ""
    date: datetime | None = None
    players: tuple[str, ...] = ()
    acorns: tuple[int | None, ...] = ()
    cards: tuple[str, ...] = ()  # none stands for all eleven
    house_rules: tuple[str, ...] = ()
    left: dict[str, int] = {}

    @property
    def named_players(self) -> tuple[str, ...]:
        return tuple(filter(None, self.players))

    @property
    def without_acorns(self) -> list[str]:
        """The named players who have no number yet."""
        return [name for name, count in zip_longest(self.players, self.acorns) if name and count is None]

    @property
    def scored_acorns(self) -> tuple[int, ...] | None:
        """None while a named player lacks a number, or only one of several seats has one."""
        counts = tuple(count for count in self.acorns if count is not None)
        complete = not self.without_acorns and len(counts) >= min(2, len(self.acorns))
        return counts if counts and complete else None

    def rules(self) -> Game:
        """The scorer's input. Raises `GameError` for a setup that no game can have."""
        parse_game(acorns=[count for count in self.acorns if count is not None] or None)
        return parse_game(self.cards or None, self.scored_acorns, self.house_rules, self.left)

    def stated(self) -> Stated:
        return {field: value for field, value in self if _trimmed(value)}

    def updated(self, stated: Stated) -> "Setup":
        return self.model_copy(update=stated)

    def merged(self, base: "Setup", other: "Setup") -> "Setup":
        """Take over what `other` changed from `base`, but keep what this setup changed from it."""
        own = self.differences(base)
        return self.updated({field: value for field, value in other if field not in own})

    def differences(self, other: "Setup") -> list[str]:
        return [field for field, value in self if _trimmed(value) != _trimmed(getattr(other, field))]


def _trimmed(value: object) -> object:
    """Empty seats at the end make no difference."""
    while isinstance(value, tuple) and value and value[-1] in ("", None):
        value = value[:-1]
    return value


def parse_stated(**typed: Any) -> Stated:
    """Parse cards, acorns, house rules and leftovers as typed. None is not stated. Raises `GameError`."""
    given = {field: value for field, value in typed.items() if value is not None}
    game = parse_game(**given)
    parsed = {
        "cards": () if game.cards == tuple(CARDS) else game.cards,
        "acorns": game.acorns,
        "house_rules": game.house_rules,
        "left": dict(game.left),
    }
    return {field: parsed[field] for field in given}
