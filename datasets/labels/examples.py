"""Convert labelled photos to the examples that training and measuring take."""

from pathlib import Path

import numpy as np

from ...system.timing import log
from ...vision.detection.layout import TRUNK
from ...vision.inputs.images import load_photo
from ..examples import Example, holders_of, simulated_examples
from .check import valid_labels
from .contribution import opened, scanned_box
from .sidecar import KINDS, GameChecks, LabelError, PhotoLabels
from .truth import is_played, photo_sets, supports_by_end, true_tree, vouched_in

__all__ = [
    "LabelError",
    "example_of",
    "find_examples",
    "is_played",
    "opened",
    "photo_sets",
    "scanned_box",
    "true_tree",
    "vouched_in",
]
ADVICE = "Confirm them in 'kunugi annotate', check the games and add them again, or pass --unconfirmed."


def find_examples(folder: Path, confirmed_only: bool = True) -> list[Example]:
    """Return every simulated photo under `folder`, and every one that is confirmed or comes from a game.

    Raises `LabelError` for labels that `kunugi dataset check` fails, and `PhotoError` for a damaged photo.
    """
    scenes = sorted(folder.rglob("scene.json"))
    simulated = [example for scene in scenes for example in simulated_examples(scene.parent)]
    labelled = [
        example_of(photo, labels, confirmed_only)
        for photo, labels in valid_labels(folder).items()
        if labels.trainable or not confirmed_only
    ]
    if idle := sum(bool(one.unplaced) and not one.seen[one.kinds != TRUNK].any() for one in labelled):
        log.warning("Warning: nobody vouched for a piece in %d of the photos in %s. %s", idle, folder, ADVICE)
    return simulated + labelled


def example_of(photo: Path, stored: PhotoLabels, confirmed_only: bool = True) -> Example:
    """Convert a labelled photo. What is hidden or unchecked is not `seen`, so it adds nothing to the loss."""
    height, width = load_photo(photo, str(photo)).pixels.shape[:2]
    labels, unchecked = stored.labels, _unchecked(stored, confirmed_only)
    boxes = np.reshape([label.box for label in labels], (-1, 2, 2))
    points = np.reshape([label.xy for label in labels], (-1, 3, 2))
    points[:, 0] = np.where(np.isnan(points[:, 0]), boxes.mean(axis=1), points[:, 0])
    seen, supports = np.zeros((len(labels), 3), bool), {}
    for label, shows in zip(labels, seen, strict=True):
        checked = stored.confirmed or label.source == "user"
        # A piece that was only placed from 3D may be hidden in this photo.
        if checked or (label.confidence > 0 and label.id not in unchecked.pieces):
            shows[:] = True, *(point is not None and point[2] == 2 for point in label.points[1:])
            if checked or label.id not in unchecked.supports:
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
        unplaced=tuple(map(KINDS.index, unchecked.unplaced)),
    )


def _unchecked(stored: PhotoLabels, confirmed_only: bool) -> GameChecks:
    """Return what training must leave out of a game's photo."""
    if stored.confirmed or not stored.game:
        return GameChecks()
    pieces = [label for label in stored.labels if label.kind != KINDS[TRUNK]]
    if not confirmed_only:  # all but the doubtful pieces that the tree leaves out
        return GameChecks(pieces=[label.id for label in pieces if label.source == "model" and not label.on])
    if not stored.game.vouched:
        return GameChecks(pieces=[label.id for label in pieces], unplaced=list(KINDS[:TRUNK]))
    imported = [label.id for label in pieces if label.source == "import"]
    return stored.game.replace(pieces=[*stored.game.pieces, *imported])
