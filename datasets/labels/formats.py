"""A data set as the readers of every format give it, and the checks that they share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from .sidecar import KINDS, Label, PhotoLabels

POINTS = ("centre", "first_end", "second_end")
# What else a point may be called in another tool: its number, or its name on the labelling page.
_POINT_NAMES = (
    ("centre", "center", "1"),
    ("first end", "joint", "hook", "foot", "one end", "one resting point", "2"),
    ("second end", "tip", "bottom", "top", "other end", "other resting point", "3"),
)
SPLITS = ("train", "val", "valid", "validation", "test", "default")
TOLERANCE = 0.002  # of a photo: tools round, so a box or a point may stick out this far
MIN_HALF_WIDTH = 0.0005  # of a photo, on each side of points in one line, so that their box has an area
MOST_NAMED = 5  # of a long list in a message


@dataclass
class Entry:
    """A photo's labels, and where the data set keeps them. A label from another tool has an empty id."""

    name: PurePosixPath  # its folder names its tree
    image: Path | None  # None when the file is missing
    source: Path  # the file that holds its labels
    content: PhotoLabels
    split: str = ""
    size: tuple[float, float] | None = None  # the width and height that the tool states
    labelled: bool = True  # False where the data set says nothing of the photo, not even that it is empty
    exported: PhotoLabels | None = None  # what Kunugi wrote beside a format that cannot hold it all


@dataclass
class DataSet:
    format: str
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    names_classes: bool = True
    names_points: bool = True  # False where only their order says which is which
    marks_hidden: bool = True  # whether the tool can mark a point as hidden
    upright: bool = False  # whether its coordinates are known to be on the upright photos


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def as_jpeg(name: PurePosixPath) -> PurePosixPath:
    """Name a photo's JPEG copy. Another suffix stays, so that `1.png` and `1.heic` do not become one file."""
    return name if name.suffix == ".jpg" else name.with_name(f"{name.name}.jpg")


def point_order(names: Sequence[object]) -> list[int]:
    """Return which of a label's three points each of a tool's names means. Raises `ValueError`."""
    meanings = {name: index for index, some in enumerate(_POINT_NAMES) for name in some}
    order = [meanings.get(re.sub(r"[\s_-]+", " ", str(name)).strip().casefold(), -1) for name in names]
    if -1 in order or len(set(order)) < len(order):
        raise ValueError(f"the points are named {', '.join(map(str, names))}. Name them {', '.join(POINTS)}")
    return order


def parse_label(kind: str, box: Sequence[float], points: Iterable[tuple[int, Any]], **extras: Any) -> Label:
    """Make a label from a box and numbered (x, y, visibility) in fractions. Raises `ValueError`."""
    faults = []

    def inside(what: str, values: Sequence[float]) -> list[float]:
        if not all(-TOLERANCE <= value <= 1 + TOLERANCE for value in values):
            shown = ", ".join(f"{value:.4g}" for value in values)
            faults.append(f"{what} is outside the photo: {shown} of its size")
        return [round(min(max(value, 0), 1), 7) for value in values]

    if (name := kind.strip().casefold()) not in KINDS:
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
        if any(kept) and (edge := edges[axis]) == edges[axis + 2]:
            edges[axis], edges[axis + 2] = max(edge - MIN_HALF_WIDTH, 0), min(edge + MIN_HALF_WIDTH, 1)
    fields = {"id": name, "source": "import", **extras, "kind": name, "box": edges, "points": kept}
    return Label.model_validate(fields).replace(id=extras.get("id", ""))
