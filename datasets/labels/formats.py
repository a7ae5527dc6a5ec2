"""What the label formats of other tools have in common."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ValidationError

from .sidecar import KINDS, Label, PhotoLabels, problems_of, spare_id

POINTS = ("centre", "first_end", "second_end")
# What else a point may be called in another tool: its number, or its name on the labelling page.
_POINT_NAMES = (
    ("centre", "center", "1"),
    ("first end", "joint", "hook", "foot", "one end", "one resting point", "2"),
    ("second end", "tip", "bottom", "top", "other end", "other resting point", "3"),
)
SPLITS = ("train", "val", "valid", "validation", "test", "default")
SLACK = 0.002  # of a photo: tools round, so a box or a point may stick out this far
HAIR = 0.0005  # of a photo, on each side of points that lie in one line, so that their box has an area


@dataclass
class Entry:
    """One photo of a data set."""

    name: PurePosixPath  # its folder names its tree
    image: Path | None  # None when the file is missing
    source: str  # where its labels stand, for messages
    split: str = ""
    labels: list[Label] = field(default_factory=list)
    size: tuple[float, float] | None = None  # the width and height that the tool states
    confirmed: bool = True
    labelled: bool = True  # False where the data set says nothing of the photo, not even that it is empty
    named: set[str] = field(default_factory=set)  # the labels whose ids and supports the format held
    own: PhotoLabels | None = None  # the whole label file, in Kunugi's format


@dataclass
class DataSet:
    format: str
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    names_classes: bool = True
    names_points: bool = True  # False where only their order says which is which
    tells_hidden: bool = True  # whether the tool can mark a point as hidden
    upright: bool = False  # whether its coordinates are known to be on the upright photos


def point_order(names: Sequence[object]) -> list[int]:
    """Which of a label's three points each of a tool's names means. Raises `ValueError`."""
    meanings = {name: index for index, some in enumerate(_POINT_NAMES) for name in some}
    order = [meanings.get(re.sub(r"[\s_-]+", " ", str(name)).strip().casefold(), -1) for name in names]
    if -1 in order or len(set(order)) < len(order):
        raise ValueError(f"the points are named {', '.join(map(str, names))}. Name them {', '.join(POINTS)}")
    return order


def checked_label(
    kind: str,
    box: Sequence[float],
    points: Iterable[tuple[int, Sequence[float]]],
    taken: set[str],
    **extras: Any,
) -> Label:
    """A label from a box and numbered (x, y, visibility) in fractions. A `ValueError` names every fault."""
    faults = []

    def inside(what: str, values: Sequence[float]) -> list[float]:
        if not all(-SLACK <= value <= 1 + SLACK for value in values):
            faults.append(
                f"{what} is outside the photo: {', '.join(f'{value:.4g}' for value in values)} of its size"
            )
        return [round(min(max(value, 0), 1), 7) for value in values]

    name = kind.strip().casefold()
    if name not in KINDS:
        faults.append(f"the class {kind!r} is none of {', '.join(KINDS)}")
    edges = inside("the box", box)
    kept: list[object] = [None] * len(POINTS)
    for index, (x, y, visibility) in points:
        if visibility not in (0, 1, 2):
            faults.append(f"the point {POINTS[index]} has the visibility {visibility:g}, not 0, 1 or 2")
        elif visibility:
            kept[index] = (*inside(f"the point {POINTS[index]}", (x, y)), int(visibility))
    if faults:
        raise ValueError("; ".join(faults))
    for axis in (0, 1):
        if any(kept) and edges[axis] == edges[axis + 2]:
            edges[axis], edges[axis + 2] = max(edges[axis] - HAIR, 0), min(edges[axis] + HAIR, 1)
    fields = {"source": "import", **extras, "kind": name, "box": edges, "points": kept}
    try:
        label = Label.model_validate(fields if "id" in fields else fields | {"id": spare_id(name, taken)})
    except ValidationError as error:
        raise ValueError("; ".join(problems_of(error))) from None
    return label
