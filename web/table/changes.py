"""The changes that a screen sends. Each says only what the player meant, and is made on the game as it is."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints

from ...games import history
from ...games.conflicts import Sender, check_seen_all, claim, subjects_of
from ...games.corrections import correct
from ...games.edits import Answer, Edit, Put, Remove, Vouch
from ...games.game import PlayedGame, Step
from ...games.refused import CONFLICT, Refused
from ...games.setup import MAX_NAME_LENGTH, parse_stated
from ...scoring import Tree
from ...scoring.cards import HAND
from ...scoring.pieces import IN_THE_BOX
from ...scoring.setup import MAX_PLAYERS

Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME_LENGTH)]
Count = Annotated[int, Field(ge=0, strict=True)]


class Seat(BaseModel):
    name: Name = ""
    acorns: Count | None = None


class SetupChange(Sender, BaseModel):
    """Only what is sent changes, down to one card or one player's acorns."""

    name: Name | None = None
    cards: dict[str, bool] = {}  # whether each is ticked
    house_rules: dict[str, bool] = {}
    seats: dict[Annotated[int, Field(ge=0, lt=MAX_PLAYERS)], Seat] = {}
    left: dict[str, Count | None] = {}
    leftovers_asked: bool = False

    def apply(self, game: PlayedGame) -> None:
        """Raises `Refused` or `GameError`."""
        setup, cards = game.setup, _ticked(game.setup.cards, self.cards)
        if len(cards) > HAND and any(self.cards.values()):
            raise Refused(f"A game has {HAND} cards. Take one away first.")
        left = {kind: number for kind, number in (setup.left | self.left).items() if number is not None}
        rules = _ticked(setup.house_rules, self.house_rules)
        stated = {"cards": ()} | parse_stated(cards=cards or None, house_rules=rules, left=left)
        said: dict[str, object] = {
            f"count:{kind}": None if number is None else IN_THE_BOX.get(kind, 0) - number
            for kind, number in self.left.items()
        }
        if self.name is not None:
            stated["name"] = said["name"] = self.name
        for index, seat in self.seats.items():
            for key, value in seat.model_dump(exclude_unset=True).items():
                field, blank = ("players", "") if key == "name" else ("acorns", None)
                values: list[Any] = [*stated.get(field, getattr(setup, field)), *[blank] * MAX_PLAYERS]
                values[index] = said[f"{field}:{index}"] = value
                stated[field] = tuple(values[:MAX_PLAYERS])
        claim(game, self, said)
        game.set_up(setup.updated(stated), retyped=tuple(self.left))
        game.leftovers_asked |= self.leftovers_asked


def _ticked(before: tuple[str, ...], ticks: dict[str, bool]) -> list[str]:
    return [name for name, ticked in (dict.fromkeys(before, True) | ticks).items() if ticked]


class Plain(BaseModel):
    op: Literal["clear", "undo", "redo"]


class TreeChange(Sender):
    edit: Annotated[Edit | Plain, Field(discriminator="op")]
    reading: str | None = None  # whose names for the pieces the player was looking at
    overrule: int | None = None  # the tree revision at which the player agreed to undo another's change

    def apply(self, game: PlayedGame) -> None:
        """Raises `Refused`, `GameError` or `TreeError`."""
        if not isinstance(self.edit, Plain):
            self._correct(game, self.edit)
        elif self.edit.op == "undo":
            history.undo(game, self.screen, self.overrule)
        elif self.edit.op == "redo":
            history.redo(game)
        else:
            check_seen_all(game, self)
            step = Step(change="started from a bare trunk", tree=Tree(), confirmed=game.step.verdicts)
            game.advance(step.model_copy(update={"screen": self.screen}))

    def _correct(self, game: PlayedGame, edit: Edit) -> None:
        names_pieces = isinstance(edit, Put | Remove | Vouch) or (isinstance(edit, Answer) and edit.piece)
        if names_pieces and self.reading != game.step.reading:
            raise Refused(
                "The photos have just been read again. Look at the tree, and make your change again.",
                CONFLICT,
            )
        if isinstance(edit, Vouch):
            check_seen_all(game, self)
        correct(game, edit, self.screen)
        claim(game, self, subjects_of(game.step.edit or edit))
