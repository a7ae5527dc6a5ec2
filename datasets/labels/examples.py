"""A user's labelled photos, as training and measuring take them."""

from pathlib import Path

import numpy as np

from ...vision.detection.layout import KINDS
from ...vision.inputs.images import load_photo
from ..examples import Example, holders_of, simulated_examples
from .check import valid_labels
from .contribution import opened, scanned_box
from .sidecar import GameDoubts, LabelError, PhotoLabels
from .truth import is_played, photo_sets, supports_by_end, true_tree

__all__ = [
    "LabelError",
    "example_of",
    "find_examples",
    "is_played",
    "opened",
    "photo_sets",
    "scanned_box",
    "true_tree",
]


def find_examples(folder: Path, confirmed_only: bool = True) -> list[Example]:
    """Every simulated photo under `folder`, and every one that is confirmed or comes from a checked game.

    Raises `LabelError` for labels that `kunugi dataset check` fails, and `PhotoError` for a damaged photo.
    """
    simulated = [
        example
        for scene in sorted(folder.rglob("scene.json"))
        for example in simulated_examples(scene.parent)
    ]
    return simulated + [
        example_of(photo, labels)
        for photo, labels in valid_labels(folder).items()
        if labels.trainable or not confirmed_only
    ]


def example_of(photo: Path, stored: PhotoLabels) -> Example:
    """What is hidden or doubtful is not `seen`, so that the detector may find it or not."""
    height, width = load_photo(photo, str(photo)).pixels.shape[:2]
    labels, doubts = stored.labels, stored.game or GameDoubts()
    boxes = np.reshape([label.box for label in labels], (-1, 2, 2))
    points = np.reshape([label.xy for label in labels], (-1, 3, 2))
    points[:, 0] = np.where(np.isnan(points[:, 0]), boxes.mean(axis=1), points[:, 0])
    seen, supports = np.zeros((len(labels), 3), bool), {}
    for label, shows in zip(labels, seen, strict=True):
        checked = stored.checked(label)
        # A piece that was only placed from 3D may be hidden in this photo.
        if checked or (label.confidence > 0 and label.id not in doubts.pieces):
            shows[:] = True, *(point is not None and point[2] == 2 for point in label.points[1:])
            if checked or label.id not in doubts.supports:
                supports[label.id] = supports_by_end(label, stored)
    return Example(
        photo,
        str(photo.parent),
        (width, height),
        kinds=np.array([KINDS.index(label.kind) for label in labels], int),
        boxes=boxes * (width, height),
        points=points * (width, height),
        seen=seen,
        holders=holders_of([label.id for label in labels], supports),
        unplaced=() if stored.confirmed else tuple(map(KINDS.index, doubts.unplaced)),
    )
