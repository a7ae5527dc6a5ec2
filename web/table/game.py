"""A game at the table, as it is stored: its cards, its photos, and its tree after each correction.

These classes are the stored format. A change to them needs a new `format`, and a way to read this one.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, PlainSerializer, PlainValidator

from ...scoring import Tree
from ...scoring.doubts import Doubt
from ...vision.reading import Mark, Place, Reading, View

MOST_STEPS = 200  # that can be undone; entering a full tree by hand takes 65

Seen = TypeVar("Seen", Mark, Place)
TreeFile = Annotated[
    Tree,
    PlainValidator(lambda value: value if isinstance(value, Tree) else Tree.from_json(value)),
    PlainSerializer(Tree.to_json),
]


class StoredPhoto(BaseModel):
    id: str
    name: str
    width: int
    height: int
    focal: float | None
    digest: str


class StoredReading(BaseModel):
    """Where a reading saw the pieces. It never changes, so it has a file of its own."""

    format: Literal[1] = 1
    photos: tuple[str, ...] = ()  # the ids of the photos that its views point into
    views: tuple[View, ...] = ()
    places: dict[str, Place] = {}
    warnings: tuple[str, ...] = ()


class Step(BaseModel):
    """The tree after one change."""

    change: str
    tree: TreeFile
    doubts: tuple[Doubt, ...] = ()
    reading: str | None = None  # the id of the reading that it descends from
    by_hand: bool = True
    renamed: dict[str, str] = {}  # from a piece's id in the reading to its id since it changed kind


class StoredGame(BaseModel):
    format: Literal[1] = 1
    id: str
    name: str
    created: datetime
    cards: tuple[str, ...] = ()
    acorns: tuple[int, ...] | None = None
    house_rules: tuple[str, ...] = ()
    photos: list[StoredPhoto] = []
    photos_read: tuple[str, ...] = ()  # at the last try to read them
    problem: str | None = None  # why that try gave no tree
    steps: list[Step] = []
    undone: int = 0  # how many of the last steps
    revision: int = 0  # counts all changes
    tree_revision: int = 0  # counts changes of the tree

    @property
    def step(self) -> Step | None:
        return self.steps[-1 - self.undone] if self.steps else None

    @property
    def photo_ids(self) -> tuple[str, ...]:
        return tuple(photo.id for photo in self.photos)

    @property
    def unread(self) -> bool:
        return self.photo_ids != self.photos_read

    @property
    def corrected(self) -> bool:
        """Whether the tree holds work of the players, undone or not, that a new reading would replace."""
        return self.undone > 0 or bool(self.step and self.step.by_hand and self.step.tree.pieces)

    def advance(self, step: Step) -> None:
        self.steps = [*self.steps[: len(self.steps) - self.undone], step][-MOST_STEPS:]
        self.undone = 0
        self.tree_revision += 1

    def drop_plain_reading(self) -> None:
        """A reading that nobody has touched is not worth an undo once the photos have changed."""
        if self.step and not self.step.by_hand and not self.undone:
            self.steps.pop()
            self.tree_revision += 1


@dataclass(frozen=True)
class Kept:
    """A game with the reading that its tree descends from."""

    game: StoredGame
    stored: StoredReading

    def reading(self) -> Reading | None:
        """The reading with the corrections made. Its views point into the game's present photos."""
        if not (step := self.game.step):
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
