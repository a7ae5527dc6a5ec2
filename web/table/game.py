"""A game at the table, as it is stored: its cards, its photos, and its tree after each correction.

These classes are the stored format. A change to them needs a new `format`, and a way to read this one.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    TypeAdapter,
    model_validator,
)

from ...reports.saved import TreeFile
from ...scoring import Result, Tree, score
from ...scoring.doubts import Doubt
from ...scoring.setup import MAX_PLAYERS, parse_game
from ...vision.reading import Mark, Place, Reading, View
from .edits import Edit

MOST_STEPS = 200  # that can be undone; entering a full tree by hand takes 65
ID = "[0-9a-f]{12}"  # of a game, a photo or a reading; each is part of a file's name

Id = Annotated[str, StringConstraints(pattern=f"^{ID}$")]
Seen = TypeVar("Seen", Mark, Place)

_score = lru_cache(maxsize=16)(score)  # weighing the doubts is slow, and most changes leave them alone


class StoredPhoto(BaseModel):
    id: Id
    name: str
    width: PositiveInt
    height: PositiveInt
    focal: float | None
    digest: str
    number: int = 0  # grows with each photo that arrives
    blurred: bool = False
    stray: bool = False  # a batch left it out next to this game


class StoredReading(BaseModel):
    """Where a reading saw the pieces. It never changes, so it has a file of its own."""

    format: Literal[1] = 1
    photos: tuple[str, ...] = ()  # the ids of the photos that its views point into
    views: tuple[View, ...] = ()
    places: dict[str, Place] = {}
    warnings: tuple[str, ...] = ()
    cut_off: tuple[str, ...] = ()  # the photos that lack a part of the tree

    @model_validator(mode="after")
    def _has_its_photos(self) -> Self:
        if not all(0 <= view.photo < len(self.photos) for view in self.views):
            raise ValueError("a view is of no photo")
        return self


class Step(BaseModel):
    """The tree and the players' verdicts after one change."""

    change: str
    tree: TreeFile | None = None  # None on the score pad
    doubts: tuple[Doubt, ...] = ()
    confirmed: dict[str, bool] = {}
    reading: Id | None = None  # the id of the reading that it descends from
    by_hand: bool = True
    renamed: dict[str, str] = {}  # from a piece's id in the reading to its id since it changed kind
    screen: str | None = None  # on which the change was made
    edit: Edit | None = None  # that made it of the step before; None for a whole new tree
    carried: tuple[Edit, ...] | None = None  # the corrections that a new reading took over


class Seat(BaseModel):
    """One player. A seat with neither a name nor acorns is empty."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=80)] = ""
    acorns: Annotated[int, Field(ge=0, strict=True)] | None = None


class Tally(BaseModel):
    """What a list says of a score. It is stored because weighing the doubts is slow."""

    total: int
    rank: str
    range: tuple[int, int]
    settled: bool


class StoredGame(BaseModel):
    format: Literal[2] = 2
    id: str
    name: str
    created: AwareDatetime
    cards: tuple[str, ...] = ()
    seats: tuple[Seat, ...] = ()
    house_rules: tuple[str, ...] = ()
    photos: list[StoredPhoto] = []
    aside: list[StoredPhoto] = []  # strays, and photos that were removed and can be put back
    photos_read: tuple[str, ...] = ()  # at the last try to read them
    sighted: Id | None = None  # the reading that it gave, which the tree may not descend from
    problem: str | None = None  # or why it gave none
    steps: list[Step] = []
    undone: NonNegativeInt = 0  # how many of the last steps
    tally: Tally | None = None
    revision: int = 0  # counts all changes
    tree_revision: int = 0  # counts changes of the tree
    received: tuple[str, ...] = ()  # the keys of the last changes, since a page may send one twice

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("format") != 1:
            return data
        acorns = TypeAdapter(list[int]).validate_python(data.get("acorns") or [])
        return data | {"format": 2, "seats": [{"acorns": count} for count in acorns]}

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.undone >= max(1, len(self.steps)):
            raise ValueError("more steps are undone than were made")
        parse_game(self.cards or None, self.acorns, self.house_rules)
        return self

    @property
    def all_seats(self) -> tuple[Seat, ...]:
        return (*self.seats, *[Seat()] * (MAX_PLAYERS - len(self.seats)))

    @property
    def players(self) -> tuple[str, ...]:
        return tuple(seat.name for seat in self.seats if seat.name)

    @property
    def acorns(self) -> tuple[int, ...] | None:
        """None until two or more players have a number, and none that is named lacks one."""
        counts = tuple(seat.acorns for seat in self.seats if seat.acorns is not None)
        lacking = any(seat.name and seat.acorns is None for seat in self.seats)
        return None if lacking or len(counts) < 2 else counts

    @property
    def step(self) -> Step | None:
        return self.steps[-1 - self.undone] if self.steps else None

    @property
    def photo_ids(self) -> tuple[str, ...]:
        return tuple(photo.id for photo in self.photos)

    @property
    def file_ids(self) -> set[str | None]:
        photos = (photo.id for photo in (*self.photos, *self.aside))
        return {*photos, self.sighted, *(step.reading for step in self.steps)}

    @property
    def unread(self) -> bool:
        return set(self.photo_ids) != set(self.photos_read)

    @property
    def position(self) -> int:
        """How many steps are in force."""
        return len(self.steps) - self.undone

    @property
    def corrections(self) -> tuple[Edit, ...] | None:
        """What the players have said since the photos were read. None where the tree is their own work."""
        if not self.step or not self.step.tree or not (self.step.tree.pieces or self.step.reading):
            return ()
        edits: list[Edit] = []
        for step in reversed(self.steps[: self.position]):
            if not step.edit:
                known = step.carried is not None or not step.by_hand
                return (*(step.carried or ()), *reversed(edits)) if known else None
            edits.append(step.edit)
        return None

    def result_of(self, step: Step) -> Result:
        verdicts = tuple(sorted(step.confirmed.items()))
        return _score(step.tree, self.cards or None, self.acorns, self.house_rules, step.doubts, verdicts)

    def start_from(self, tree: Tree, change: str, screen: str | None = None) -> None:
        """A tree that owes nothing to the photos. The players' verdicts stay."""
        verdicts = self.step.confirmed if self.step else {}
        self.advance(Step(change=change, tree=tree, confirmed=verdicts, screen=screen))

    def advance(self, step: Step) -> None:
        self.steps = [*self.steps[: self.position], step][-MOST_STEPS:]
        self.undone = 0
        self.tree_revision += 1

    def drop_plain_reading(self) -> None:
        """A reading that nobody has touched is not worth an undo once the photos have changed."""
        if self.step and not self.step.by_hand and not self.undone:
            self.steps = self.steps[:-1]
            self.tree_revision += 1


def new_game(game_id: str, created: datetime | None = None) -> StoredGame:
    when = (created or datetime.now()).astimezone()
    return StoredGame(id=game_id, name=f"Tree of {when.day} {when:%b}, {when:%H:%M}", created=when)


@dataclass(frozen=True)
class Kept:
    """A game with the reading that its tree descends from."""

    game: StoredGame
    stored: StoredReading
    latest: StoredReading  # of the photos, whatever has been undone since

    def reading(self) -> Reading | None:
        """The reading with the corrections made. Its views point into the game's present photos."""
        if not (step := self.game.step) or not step.tree:
            return None
        names = step.renamed
        kinds = {piece.id: piece.kind for piece in step.tree.pieces}

        def corrected(found: dict[str, Seen]) -> dict[str, Seen]:
            renamed = {names.get(name, name): one for name, one in found.items()}
            return {name: replace(one, kind=kinds.get(name, one.kind)) for name, one in renamed.items()}

        views = tuple(
            replace(view, photo=self.game.photo_ids.index(photo), marks=corrected(view.marks))
            for view in self.stored.views
            if (photo := self.stored.photos[view.photo]) in self.game.photo_ids
        )
        return Reading(step.tree, views, corrected(self.stored.places), step.doubts, self.stored.warnings)
