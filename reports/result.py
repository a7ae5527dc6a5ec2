"""A scored game, and its result JSON: the score, with where to look for each question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..scoring import Result, Tree, score
from ..scoring.answers import answer
from ..scoring.result import Question
from ..scoring.setup import Game
from ..system.timing import stage
from ..vision.inputs.paths import InputError
from ..vision.reading import Mark, Reading, View

if TYPE_CHECKING:
    from ..vision.inputs.photo import Photo

Box = tuple[float, float, float, float]

MARGIN = 0.04  # around a close-up, as a fraction of the photo
# A view scores the detector's confidence in the piece, less this much for a piece wholly overlapped,
OVERLAP_COST = 0.5
# and plus this much for each photo width between the supports that the player must tell apart.
SPREAD_GAIN = 2.0


@dataclass(frozen=True)
class Picture:
    """A whole upright photo as a JPEG without metadata. `size` is in pixels, or in proportion to them."""

    name: str
    jpeg: bytes = field(repr=False)
    size: tuple[int, int]
    focal: float | None = None
    digest: str = ""
    prediction: bytes | None = field(default=None, repr=False)  # the detector's output, as the page keeps it


@dataclass(frozen=True)
class Scored:
    """A whole game: all that the reports draw on, and all that a saved game keeps.

    The reading holds the tree and its doubts as corrected so far. A tree file is a reading without views,
    and the score pad has none. Its views point into its own photos or, lacking those, into `pictures`.
    """

    game: Game
    reading: Reading | None
    confirmed: Mapping[str, bool] = field(default_factory=dict)
    name: str = ""
    played: datetime | None = None
    players: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()
    tree_file: Path | None = None  # the one that it was opened from

    @cached_property
    def score(self) -> Result:
        game, reading = self.game, self.reading
        tree, doubts = (reading.tree, reading.doubts) if reading else (None, ())
        with stage("score"):
            return score(tree, game.cards or None, game.acorns, game.house_rules, doubts, self.confirmed)

    @cached_property
    def result(self) -> dict[str, Any]:
        return result_json(self.score, self.reading)

    @property
    def tree(self) -> Tree:
        return self.score.tree

    @cached_property
    def photos(self) -> Sequence["Photo"]:
        """Decoded. Raises `InputError` for a damaged picture."""
        if self.reading and self.reading.photos:
            return self.reading.photos
        return [_decoded(picture) for picture in self.pictures]

    def answered(self, question: str, index: int) -> "Scored":
        """The game after an answer to one of its questions. Raises `LookupError` for no such."""
        reading = self.reading
        tree, doubts = (reading.tree, reading.doubts) if reading else (None, ())
        tree, doubts, confirmed = answer(tree, doubts, self.confirmed, question, index)
        corrected = replace(reading, tree=tree, doubts=doubts) if reading and tree else None
        return replace(self, reading=corrected, confirmed=confirmed)


def _decoded(picture: Picture) -> "Photo":
    from ..vision.inputs.images import load_photo
    from ..vision.inputs.photo import PhotoError

    try:
        return load_photo(picture.jpeg, picture.name)
    except PhotoError:
        raise InputError(f"The photo {picture.name} in the saved game is damaged.") from None


def result_json(
    result: Result, reading: Reading | None = None, warnings: Sequence[str] = ()
) -> dict[str, Any]:
    """`result.to_json()`, with the reading's warnings and photos.

    Each question gains `photo` (a name), `photo_index` (a position among the photos given), `spot`
    (x, y) and `box` (left, top, right, bottom), in fractions of the upright photo. They are None
    where there is no photo to show.
    """
    data = result.to_json()
    views = reading.views if reading else ()
    data["warnings"] = [*warnings, *(reading.warnings if reading else ()), *data["warnings"]]
    data["photos"] = [view.name for view in views]
    for entry, question in zip(data["questions"], result.questions, strict=True):
        entry.update(_where(question, views))
    return data


def _where(question: Question, views: Sequence[View]) -> dict[str, Any]:
    showing = [view for view in views if question.piece in view.marks]
    if question.piece and showing:
        name = question.piece
        supports = {piece for answer in question.answers for piece in answer.pieces}
        view = max(showing, key=lambda view: (_clarity(view, name, supports), view.name))
        mark = view.marks[name]
        spot, box = mark.centre, _around([mark])
        if question.topic == "support" and mark.kind in ("twig", "leaf", "lantern"):
            spot = mark.ends[0]
    elif question.topic != "acorns" and any(view.marks for view in views):
        # No one piece to point at: show the whole tree, in the photo that shows the pieces concerned best.
        def shown(view: View) -> tuple[float, float, int]:
            concerned = sum(mark.confidence for name, mark in view.marks.items() if name in question.pieces)
            return concerned, sum(mark.confidence for mark in view.marks.values()), len(view.marks)

        view = max(views, key=shown)
        box = _around(list(view.marks.values()))
        spot = ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2)
    else:
        return dict.fromkeys(("photo", "photo_index", "spot", "box"))
    return {"photo": view.name, "photo_index": view.photo, "spot": _inside(spot), "box": _inside(box)}


def _clarity(view: View, name: str, supports: set[str]) -> float:
    mark = view.marks[name]
    if _inside(mark.centre) != [round(float(value), 4) for value in mark.centre]:
        return -1.0
    others = (other for piece, other in view.marks.items() if piece != name and piece not in supports)
    overlap = min(1.0, sum(_shared(mark.box, other.box) for other in others))
    across = [view.marks[piece].centre[0] for piece in supports if piece in view.marks]
    spread = max(across) - min(across) if across else 0.0
    return mark.confidence - OVERLAP_COST * overlap + SPREAD_GAIN * min(spread, 0.1)


def _shared(box: Box, other: Box) -> float:
    """The share of `box` that `other` covers."""
    width = min(box[2], other[2]) - max(box[0], other[0])
    height = min(box[3], other[3]) - max(box[1], other[1])
    if width <= 0 or height <= 0:
        return 0.0
    return width * height / ((box[2] - box[0]) * (box[3] - box[1]))


def _around(marks: Sequence[Mark]) -> Box:
    left, top, right, bottom = zip(*(mark.box for mark in marks), strict=True)
    return min(left) - MARGIN, min(top) - MARGIN, max(right) + MARGIN, max(bottom) + MARGIN


def _inside(values: Sequence[float]) -> list[float]:
    return [round(min(1.0, max(0.0, float(value))), 4) for value in values]
