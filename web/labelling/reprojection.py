"""Reproject a piece that is labelled in two photos into the other photos of its tree."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...datasets.labels.sidecar import Label, label_of
from ...datasets.labels.triangulation import project, triangulate
from ...scoring.pieces import NEST
from ...vision.detection.prediction import Array
from ...vision.reading import Mark

PAD = 0.004  # of the photo, around the points of a proposed box


def reproject(labels: Mapping[Path, Label], cameras: Mapping[Path, Array]) -> dict[Path, Label]:
    """Propose a label in each photo that has a camera but no label. Raises `NotPlaced`.

    The first label gives the kind and the supports.
    """
    places = triangulate(labels, cameras)
    known = [(cameras[photo], one) for photo, one in labels.items() if photo in cameras and all(one.points)]
    piece, radii = known[0][1], _radii(known, places[0])
    proposed = {}
    for photo in cameras.keys() - labels.keys():
        points = project(cameras[photo], places)
        reach = np.linalg.norm(_jacobian(cameras[photo], places[0]) * radii, axis=1)
        outline = np.vstack([points - PAD, points + PAD, points[0] - reach, points[0] + reach])
        box = (*outline.min(axis=0), *outline.max(axis=0))
        centre, first, second = points.tolist()
        if label := label_of(piece.id, Mark(piece.kind, box, centre, (first, second), 0), piece.on):
            proposed[photo] = label
    return proposed


def _jacobian(camera: Array, place: Array) -> Array:
    """Return (2, 3): how far the image of a place moves for each unit that the place moves."""
    depth = camera[2] @ [*place, 1]
    return (camera[:2, :3] - np.outer(project(camera, place[None]), camera[2, :3])) / depth


def _radii(known: Sequence[tuple[Array, Label]], centre: Array) -> Array:
    """Fit the radii along x, y and z of an ellipsoid that stands for the piece's bulk.

    A nest lies flat, and so is as wide from every side. Any other piece is a ball that fits in its
    boxes, since its ends give its length.
    """
    squares = np.array([_jacobian(camera, centre) ** 2 for camera, _ in known])
    halves = np.array([np.subtract(label.box[2:], label.box[:2]) / 2 for _, label in known])
    if known[0][1].kind != NEST:
        return np.full(3, (halves / np.sqrt(squares.sum(axis=2))).min(axis=1).mean())
    rows = squares.reshape(-1, 3) @ [[1, 0], [1, 0], [0, 1]]
    return np.sqrt(np.linalg.lstsq(rows, halves.ravel() ** 2)[0].clip(0))[[0, 0, 1]]
