"""What the label formats of other tools have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ValidationError

from .sidecar import KINDS, Label, problems_of, spare_id

POINTS = ("centre", "first_end", "second_end")
SPLITS = ("train", "val", "valid", "validation", "test", "default")
SLACK = 0.002  # of a photo: tools round, so a box or a point may stick out this far


@dataclass
class Entry:
    """One photo of a data set."""

    name: PurePosixPath  # its folder names its tree
    image: Path | None  # None when the file is missing
    source: str  # where its labels stand, for messages
    split: str = ""
    labels: list[Label] = field(default_factory=list)
    size: tuple[float, float] | None = None  # the width and height that the labels were drawn on
    confirmed: bool = True
    has_ids: bool = False  # whether the format held the pieces' ids and supports


@dataclass
class DataSet:
    format: str
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def checked_label(
    kind: str, box: Sequence[float], points: Iterable[Sequence[float]], taken: set[str], **extras: Any
) -> Label:
    """A label from a box and (x, y, visibility) points in fractions. Raises `ValueError` with every fault."""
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
    for index, (x, y, visibility) in enumerate(points):
        if visibility not in (0, 1, 2):
            faults.append(f"the point {POINTS[index]} has the visibility {visibility:g}, not 0, 1 or 2")
        elif visibility:
            kept[index] = (*inside(f"the point {POINTS[index]}", (x, y)), int(visibility))
    if faults:
        raise ValueError("; ".join(faults))
    fields = {"source": "import", **extras, "kind": name, "box": edges, "points": kept}
    try:
        label = Label.model_validate(fields if "id" in fields else fields | {"id": spare_id(name, taken)})
    except ValidationError as error:
        raise ValueError("; ".join(problems_of(error))) from None
    return label
