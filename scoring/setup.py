"""What a score needs besides the tree, as people type it: cards, acorns, house rules and leftovers."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from .cards import CARDS, Key
from .measures import HOUSE_RULES
from .pieces import IN_THE_BOX, KINDS, plural

MAX_PLAYERS = 4
ACORNS_IN_THE_BOX = 50

Names = str | Iterable[str]
Acorns = str | Iterable[int]
Leftovers = Mapping[str, int] | str | Iterable[str | tuple[str, int]]
Confirmed = Mapping[str, bool] | str | Iterable[str | tuple[str, bool]]

_VERDICTS = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)


class GameError(ValueError):
    """A setting or a verdict that no game can have. The message says what to change."""


@dataclass(frozen=True)
class Game:
    cards: tuple[str, ...]
    acorns: tuple[int, ...] | None
    house_rules: tuple[str, ...]
    # By kind: how many of the box's pieces are not on the tree.
    left: tuple[tuple[str, int], ...] = field(default=(), kw_only=True)


def parse_game(
    cards: Names | None = None,
    acorns: Acorns | None = None,
    house_rules: Names = (),
    left: Leftovers | None = None,
) -> Game:
    """Each argument is a list, or one comma-separated string. No cards means all eleven."""
    return Game(
        tuple(CARDS) if cards is None else _cards(cards),
        None if acorns is None else _acorns(acorns),
        tuple(sorted(set(_look_up(house_rules, {_key(rule): rule for rule in HOUSE_RULES}, "house rule")))),
        left=tuple(parse_left(left or ()).items()),
    )


def parse_left(left: Leftovers) -> dict[str, int]:
    """The leftovers by kind, from `{"lantern": 3}`, from its items, or from "lantern=3,nest=5".

    >>> parse_left("Nests = 5, lantern=3")
    {'lantern': 3, 'nest': 5}
    """
    names = {name: kind for kind in KINDS for name in (kind, plural(kind))}
    counts: dict[str, int] = {}
    for part in _assignments(left):
        if not (match := re.fullmatch(r"([^=:\s][^=:]*)[=:]\s*([0-9]{1,9})", part)):
            raise GameError(f"Leftovers are a kind and a whole number, such as lantern=3: not {part!r}.")
        [kind], number = _look_up(match[1], names, "kind"), int(match[2])
        if number > IN_THE_BOX[kind]:
            raise GameError(
                f"That is {number} {plural(kind)} left, but the box holds {IN_THE_BOX[kind]}. Count again."
            )
        if counts.setdefault(kind, number) != number:
            raise GameError(f"The {plural(kind)} left are given twice. Keep one count.")
    return {kind: counts[kind] for kind in KINDS if kind in counts}


def _assignments(typed: Leftovers | Confirmed) -> list[str]:
    """Each "name=value" in a mapping, in a list of its items, or in comma-separated text."""
    entries = [typed] if isinstance(typed, str) else typed.items() if isinstance(typed, Mapping) else typed
    texts = (entry if isinstance(entry, str) else "=".join(map(str, entry)) for entry in entries)
    return [part.strip() for text in texts for part in re.split("[,;]", text) if part.strip()]


def parse_confirmed(confirmed: Confirmed) -> dict[Key, bool]:
    """The players' own verdicts, from `{"sanctuary.3": False}`, from its items, or from "sanctuary.3=no"."""
    verdicts: dict[Key, bool] = {}
    for part in _assignments(confirmed):
        match = re.fullmatch(r"([^.]+)\.\s*([123])\s*=\s*(\w+)", part)
        if not match or (met := _VERDICTS.get(match[3].casefold())) is None:
            raise GameError(
                "A verdict is a card, its condition's number from 1 to 3, and yes or no, "
                f"such as sanctuary.3=no: not {part!r}."
            )
        [card] = _cards(match[1])
        if verdicts.setdefault((card, int(match[2]) - 1), met) != met:
            raise GameError(f"{card}.{match[2]} is confirmed as both yes and no. Keep one.")
    return verdicts


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())


def _look_up(names: Names, known: Mapping[str, str], what: str) -> list[str]:
    parts = [names] if isinstance(names, str) else names
    typed = [name.strip() for part in parts for name in re.split("[,;]", str(part)) if name.strip()]
    for name in typed:
        if _key(name) not in known:
            close = difflib.get_close_matches(_key(name)[:50], known, n=1)
            hint = f" Did you mean {known[close[0]]!r}?" if close else ""
            choices = ", ".join(dict.fromkeys(known.values()))
            raise GameError(f"Unknown {what} {name!r}.{hint} Choose from these, with commas: {choices}.")
    return [known[_key(name)] for name in typed]


def _cards(names: Names) -> tuple[str, ...]:
    known = {_key(name): card.id for card in CARDS.values() for name in (card.id, card.name)}
    cards = _look_up(names, known, "card")
    if not cards:
        raise GameError("No cards were named. Name the game's five, or leave them out to see all eleven.")
    for card in CARDS:
        if cards.count(card) > 1:
            raise GameError(f"The card {card!r} is repeated. A game has five different cards.")
    return tuple(cards)


def _acorns(acorns: Acorns) -> tuple[int, ...]:
    typed = re.split(r"\s*[,;]\s*|\s+", acorns.strip(" ,;")) if isinstance(acorns, str) else list(acorns)
    if not typed or not all(re.fullmatch(r"[0-9]{1,9}", str(count).strip()) for count in typed):
        raise GameError(
            f"Acorns must be whole numbers from 0 up, one a player, such as 9,2,1: not {acorns!r}."
        )
    counts = tuple(int(str(count)) for count in typed)
    if len(counts) > MAX_PLAYERS:
        raise GameError(f"Acorns were given for {len(counts)} players, but a game has {MAX_PLAYERS} at most.")
    if sum(counts) > ACORNS_IN_THE_BOX:
        raise GameError(f"That is {sum(counts)} acorns, but the box holds {ACORNS_IN_THE_BOX}. Count again.")
    return counts
