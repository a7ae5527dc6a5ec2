"""A user's labelled photos as examples to train and measure on."""

from pathlib import Path

import numpy as np

from ...vision.detection.layout import KINDS
from ...vision.inputs.images import load_photo
from ..examples import Example, holders_of, simulated_examples
from .sidecar import OUTSIDE, LabelledPhoto, labelled_photos


def _users_example(photo: LabelledPhoto, folder: Path) -> Example:
    height, width = load_photo(photo.path).pixels.shape[:2]
    marks = photo.marks.values()
    points = np.reshape(
        [[(np.nan, np.nan) if at == OUTSIDE else at for at in (m.centre, *m.ends)] for m in marks], (-1, 3, 2)
    )
    boxes = np.reshape([mark.box for mark in marks], (-1, 2, 2))
    points[:, 0] = np.where(np.isnan(points[:, 0]), boxes.mean(axis=1), points[:, 0])
    return Example(
        photo.path,
        str(folder / photo.group),
        (width, height),
        kinds=np.array([KINDS.index(mark.kind) for mark in marks], int),
        boxes=boxes * (width, height),
        points=points * (width, height),
        seen=~np.isnan(points[..., 0]),
        holders=holders_of(list(photo.marks), photo.supports),
    )


def find_examples(folder: Path, confirmed_only: bool = True) -> list[Example]:
    """Every simulated or labelled photo under `folder`."""
    simulated = [
        example
        for scene in sorted(folder.rglob("scene.json"))
        for example in simulated_examples(scene.parent)
    ]
    return simulated + [_users_example(photo, folder) for photo in labelled_photos(folder, confirmed_only)]
