"""Labelled photos in the one form that training and measuring use, whoever labelled them."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..vision.detection.layout import KINDS
from ..vision.detection.prediction import Array


@dataclass(frozen=True, eq=False, slots=True)
class Example:
    """A photo of n pieces. Coordinates are pixels of the photo as `load_photo` gives it; NaN is unknown."""

    path: Path
    group: str  # the same for all photos of one tree
    size: tuple[int, int]
    kinds: Array  # (n,) class numbers
    boxes: Array  # (n, 2, 2) opposite corners
    points: Array  # (n, 3, 2) the centre and both ends
    seen: Array  # (n, 3) whether each point shows well enough to be asked for
    holders: Array  # (n, 2) which piece holds each end, or -1
    notches: Array | None = None  # (m, 3) the trunk's free notches and whether each shows; None if unlabelled
    surface: Array = field(
        default_factory=lambda: np.zeros((0, 3))
    )  # (k, 3) points, and the piece under each
    unplaced: tuple[int, ...] = ()  # kinds of which the photo may show more pieces than it has labels


LEAST_SEEN = 0.2  # the share of a piece that must show for the detector to be asked for it


def holders_of(names: list[str], supports: dict[str, Any]) -> Array:
    ends = [(supports.get(name) or [None])[end] for name in names for end in (0, -1)]
    return np.array([names.index(end) if end in names else -1 for end in ends], int).reshape(-1, 2)


def simulated_examples(folder: Path) -> list[Example]:
    """The photos of one tree that the simulator rendered."""
    scene = json.loads((folder / "scene.json").read_bytes())
    truth = json.loads((folder / "truth.json").read_bytes())["pieces"] if scene["places"] else []
    examples = []
    for name, photo in scene["photos"].items():
        pieces = photo["pieces"].values()
        surface = [
            (x, y, n)
            for n, piece in enumerate(pieces)
            for x, y in zip(piece["surface"][::2], piece["surface"][1::2], strict=True)
        ]
        examples.append(
            Example(
                folder / name,
                str(folder),
                tuple(photo["size"]),
                kinds=np.array([KINDS.index(piece["kind"]) for piece in pieces], int),
                boxes=np.reshape([piece["box"] for piece in pieces], (-1, 2, 2)),
                points=np.reshape([piece["points"] for piece in pieces], (-1, 3, 2)),
                seen=np.array(
                    [[piece["seen"] >= LEAST_SEEN, *piece["ends_seen"]] for piece in pieces], bool
                ).reshape(-1, 3),
                holders=holders_of(list(photo["pieces"]), {piece["id"]: piece["on"] for piece in truth}),
                notches=np.reshape(photo["free_trunk_notches"], (-1, 3)),
                surface=np.array(surface, np.int16).reshape(-1, 3),
            )
        )
    return examples
