"""A played game: its setup, its photos, their readings, and its tree after each of the players' answers.

Every command and page works on this one model. It is also the stored format, so a change to these classes
needs a new `format`, and a way to read this one.
"""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, NonNegativeInt, PlainSerializer, PlainValidator, model_validator

from .. import __version__
from ..reports.result import result_json
from ..scoring import Result, Tree, score
from ..scoring.cards import HAND
from ..scoring.doubts import Doubt
from ..scoring.setup import Game
from ..system.timing import stage
from ..vision.reading import Mark, Place, Reading, View
from .edits import Edit
from .photo import Content, GamePhoto, Id, bytes_of, new_id
from .play_log import PlayLog
from .setup import Setup

MOST_STEPS = 200  # that can be undone; entering a full tree by hand takes 65

Seen = TypeVar("Seen", Mark, Place)
StoredTree = Annotated[
    Tree,
    PlainValidator(lambda value: value if isinstance(value, Tree) else Tree.from_json(value)),
    PlainSerializer(Tree.to_json),
]


@lru_cache(maxsize=32)  # scoring with doubts is slow, and most changes leave them alone
def _score(
    tree: Tree | None, doubts: tuple[Doubt, ...], verdicts: tuple[tuple[str, bool], ...], rules: Game
) -> Result:
    with stage("score"):
        return score(tree, rules.cards, rules.acorns, rules.house_rules, doubts, verdicts, rules.left)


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
    """One entry of the undo history: the tree and the players' verdicts after a change."""

    change: str
    tree: StoredTree | None = None  # None on the score pad
    doubts: tuple[Doubt, ...] = ()
    confirmed: dict[str, bool] = {}
    assumed: tuple[str, ...] = ()  # those verdicts that only fill the score pad's blanks
    vouched_pieces: tuple[str, ...] = ()  # that the players placed, or answered for
    vouched_tree: bool = False  # whether they said that every piece is right
    reading: Id | None = None  # the id of the reading that it descends from
    by_hand: bool = True
    renamed: dict[str, str] = {}  # from a piece's id in the reading to its id since it changed kind
    screen: str | None = None  # on which the change was made
    edit: Edit | None = None  # that made it of the step before; None for a whole new tree
    carried: tuple[Edit, ...] | None = None  # the corrections that a new reading took over

    @property
    def verdicts(self) -> dict[str, bool]:
        """The verdicts that the players gave one by one. Only these hold for another tree."""
        return {name: met for name, met in self.confirmed.items() if name not in self.assumed}


class Tally(BaseModel):
    """A score's summary for the list of games. It is stored because scoring is slow."""

    total: int
    rank: str
    range: tuple[int, int]
    settled: bool
    met: dict[str, tuple[bool | None, ...]] = {}  # by card
    version: str = __version__


class Claim(BaseModel):
    """The last write to one subject, such as a condition, by which a conflicting change is detected."""

    value: str
    screen: str | None
    revision: int


class Origin(BaseModel):
    """What the last batch found of a game, by which the next one knows it and tells what has changed."""

    name: str  # of its folder in the results
    sources: tuple[str, ...] = ()  # the digests of its input files
    photos: tuple[str, ...] = ()  # the digests of their pixels
    tree_file: str = ""  # the digest of its tree file or saved game
    detector: str = ""
    given: Setup = Setup()  # by the options and the game files
    keys_in_files: tuple[str, ...] = ()  # those of `given` that a file states
    problem: str | None = None  # with a game file or a tree file, which makes its row an error


class PlayedGame(BaseModel):
    """Its fields are given new values, and never changed in place."""

    format: Literal[3] = 3
    id: str = Field(default_factory=new_id)
    setup: Setup = Setup()
    play: PlayLog | None = None  # if it was played with Kunugi at the table
    leftovers_asked: bool = False
    origin: Origin | None = None
    notes: tuple[str, ...] = ()  # on its input files
    photos: list[GamePhoto] = []
    aside: list[GamePhoto] = []  # strays, and photos that were removed and can be put back
    photos_read: tuple[str, ...] = ()  # at the last try to read them
    latest_reading: Id | None = None  # what that gave, which the tree may not descend from
    problem: str | None = None  # or why it gave none
    steps: list[Step] = []
    undone: NonNegativeInt = 0  # how many of the last steps
    tally: Tally | None = None
    revision: int = 0  # counts all changes
    tree_revision: int = 0  # counts changes of the tree
    received: tuple[str, ...] = ()  # the keys of the last changes, since a page may send one twice
    claims: dict[str, Claim] = {}
    readings: dict[str, Content] = Field(default={}, exclude=True, repr=False)  # as JSON, by their ids
    tree_file: Path | None = Field(default=None, exclude=True)  # the one that it was opened from

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.undone >= max(1, len(self.steps)):
            raise ValueError("more steps are undone than were made")
        self.setup.rules()
        return self

    @property
    def title(self) -> str:
        if name := self.setup.name or (self.origin and self.origin.name):
            return name
        date = self.setup.date
        return f"Tree of {date.day} {date:%b}, {date:%H:%M}" if date else "New game"

    @property
    def is_empty(self) -> bool:
        """Whether it was started, and no more."""
        stated = self.setup.stated().keys() - {"date"}
        return not (self.photos or self.aside or self.steps or self.play or self.origin or stated)

    @property
    def history(self) -> list[Step]:
        """The steps that are in force."""
        return self.steps[: len(self.steps) - self.undone]

    @property
    def step(self) -> Step:
        """The present step, or an empty one."""
        return self.history[-1] if self.steps else Step(change="started the score pad", by_hand=False)

    @property
    def photo_ids(self) -> tuple[str, ...]:
        return tuple(photo.id for photo in self.photos)

    @property
    def unread(self) -> bool:
        return set(self.photo_ids) != set(self.photos_read)

    @property
    def corrections(self) -> tuple[Edit, ...] | None:
        """What the players have said since the photos were read. None where the tree is their own work."""
        if not self.step.tree or not (self.step.tree.pieces or self.step.reading):
            return ()
        edits: list[Edit] = []
        for step in reversed(self.history):
            if not step.edit:
                known = step.carried is not None or not step.by_hand
                return (*(step.carried or ()), *reversed(edits)) if known else None
            edits.append(step.edit)
        return None

    def stored_reading(self, reading_id: str | None) -> StoredReading:
        if not reading_id:
            return StoredReading()
        with suppress(ValueError):
            return StoredReading.model_validate_json(bytes_of(self.readings.get(reading_id)) or b"")
        return StoredReading(warnings=("The reading is lost or damaged, so the photos show no pieces.",))

    def add_reading(self, reading: StoredReading) -> str:
        self.readings = self.readings | {(reading_id := new_id()): reading.model_dump_json().encode()}
        return reading_id

    def reading(self) -> Reading | None:
        """The reading with the corrections made. Its views point into the game's present photos."""
        if not (step := self.step).tree:
            return None
        stored, kinds = self.stored_reading(step.reading), {one.id: one.kind for one in step.tree.pieces}

        def corrected(found: dict[str, Seen]) -> dict[str, Seen]:
            renamed = {step.renamed.get(name, name): one for name, one in found.items()}
            return {name: replace(one, kind=kinds.get(name, one.kind)) for name, one in renamed.items()}

        views = tuple(
            replace(view, photo=self.photo_ids.index(photo), marks=corrected(view.marks))
            for view in stored.views
            if (photo := stored.photos[view.photo]) in self.photo_ids
        )
        return Reading(step.tree, views, corrected(stored.places), step.doubts, stored.warnings)

    def score(self, step: Step | None = None) -> Result:
        """The score now, or at another step. The players see its tree, which may differ from the step's."""
        step = step or self.step
        return _score(step.tree, step.doubts, tuple(sorted(step.confirmed.items())), self.setup.rules())

    def result(self) -> dict[str, Any]:
        """The result JSON."""
        warnings, setup = list(self.notes), self.setup
        if "harvester" in setup.rules().cards and setup.without_acorns and set(setup.acorns) - {None}:
            warnings.append(f"Harvester still needs the acorns of {' and '.join(setup.without_acorns)}.")
        return result_json(self.score(), self.reading(), warnings)

    def new_tally(self) -> Tally | None:
        if not self.steps or len(self.setup.cards) != HAND:
            return None
        result = self.score()
        assert result.total is not None and result.rank and result.total_range
        settled = result.settled and not self.unread
        met = {card.id: tuple(one.met for one in card.conditions) for card in result.cards}
        return Tally(total=result.total, rank=result.rank, range=result.total_range, settled=settled, met=met)

    def stored_tally(self) -> Tally | None:
        """None also if another release made it."""
        return self.tally if self.tally and self.tally.met and self.tally.version == __version__ else None

    def set_up(self, setup: Setup, retyped: tuple[str, ...] = ()) -> None:
        """Change the setup. Raises `GameError`.

        An answered count wins over the leftovers, so it goes for each kind that is changed or `retyped`.
        """
        setup.rules()
        kinds = {*retyped, *(kind for kind, _ in setup.left.items() ^ self.setup.left.items())}

        def without_counts(step: Step) -> Step:
            doubts = tuple(one for one in step.doubts if one.topic != "count" or one.kind not in kinds)
            return step.model_copy(update={"doubts": doubts})

        self.setup, self.steps = setup, list(map(without_counts, self.steps))

    def advance(self, step: Step) -> None:
        self.steps = [*self.history, step][-MOST_STEPS:]
        self.undone = 0
        self.tree_revision += 1
