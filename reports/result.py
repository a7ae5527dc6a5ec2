"""The result JSON: a score, with where to look for each question and what its words mean."""

from collections.abc import Sequence
from typing import Any

from ..scoring import Result
from ..scoring.result import Question
from ..scoring.terms import terms_in
from ..vision.reading import Mark, Reading, View
from .advice import advice_line

Box = tuple[float, float, float, float]

MARGIN = 0.04  # around a close-up, as a fraction of the photo
# A view scores the detector's confidence in the piece, less this much for a piece wholly overlapped,
OVERLAP_COST = 0.5
# and plus this much for each photo width between the supports that the player must tell apart.
SPREAD_GAIN = 2.0


def result_json(
    result: Result, reading: Reading | None = None, warnings: Sequence[str] = ()
) -> dict[str, Any]:
    """`result.to_json()`, with the reading's warnings and photos, and one line of advice.

    Each question gains `photo` (a name), `photo_index` (a position among the photos given), `spot`
    (x, y) and `box` (left, top, right, bottom), in fractions of the upright photo. They are None
    where there is no photo to show.
    """
    data = result.to_json()
    views = reading.views if reading else ()
    data["warnings"] = list(
        dict.fromkeys([*warnings, *(reading.warnings if reading else ()), *result.warnings])
    )
    data["advice"] = advice_line(result, reading)
    data["photos"] = [view.name for view in views]
    for entry, question in zip(data["questions"], result.questions, strict=True):
        entry.update(_where(question, views), terms=terms_in(question, result.house_rules))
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
