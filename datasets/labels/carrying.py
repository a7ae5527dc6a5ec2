"""A piece that is labelled in two photos, placed in 3D and carried over to the others."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...scoring.pieces import NEST
from ...vision.reading import Mark
from .matching import UNORDERED, Array, points_of
from .sidecar import Label, PhotoLabels, label_of

# Two labels of one piece that miss each other by more than this share of the photo are of two pieces.
MOST_MISS = 0.04
# Rays that are closer than this, in degrees, to one line say nothing of depth.
LEAST_ANGLE = 10
PAD = 0.004  # of the photo, around the points of a proposed box


class NotPlaced(Exception):
    """The labels fix no place in 3D. The message says why, and follows the piece's name and "because"."""


def cameras_with(photo: Path, tree: Mapping[Path, PhotoLabels]) -> dict[Path, Array]:
    """The cameras that were found together with this photo's. Each is 3 x 4, from 3D to fractions."""
    own = tree[photo].camera
    return {
        other: np.array(labels.camera.projection)
        for other, labels in tree.items()
        if own and labels.camera and labels.camera.frame == own.frame
    }


def place_of(fixed: Mapping[Path, Label], cameras: Mapping[Path, Array]) -> Array:
    """(3, 3): a piece's centre and ends, the ends in the first label's order. Raises `NotPlaced`."""
    known = _usable(fixed, cameras)
    views = np.array([camera for camera, _ in known])
    points = np.array([points_of(label) for _, label in known])
    if known[0][1].kind in UNORDERED:
        for index in range(1, len(known)):
            misses = [
                _triangulate(views[[0, index]], np.array([points[0], points[index, order]]))[1]
                for order in ([0, 1, 2], [0, 2, 1])
            ]
            if misses[1] < misses[0]:
                points[index] = points[index, [0, 2, 1]]
    places, miss = _triangulate(views, points)
    if not miss <= MOST_MISS:
        raise NotPlaced("its checked labels do not meet in one place. They may be of two pieces")
    if not _has_parallax(views, places[0]):
        raise NotPlaced("the photos that it is checked in lie on one line of sight. Check it in a third")
    return places


def carry_over(fixed: Mapping[Path, Label], cameras: Mapping[Path, Array]) -> dict[Path, Label]:
    """One piece, labelled in the photos that `fixed` names, as it lies in the other photos of `cameras`.

    The first label gives the kind and the supports. Raises `NotPlaced`.
    """
    places, known = place_of(fixed, cameras), _usable(fixed, cameras)
    model, radii = known[0][1], _radii(known, places[0])
    proposed = {}
    for name in cameras.keys() - fixed.keys():
        spots = _project(cameras[name], places)
        reach = np.linalg.norm(_jacobian(cameras[name], places[0]) * radii, axis=1)
        outline = np.vstack([spots - PAD, spots + PAD, spots[0] - reach, spots[0] + reach])
        left, top, right, bottom = np.r_[outline.min(axis=0), outline.max(axis=0)].tolist()
        centre, first, second = ((x, y) for x, y in spots.tolist())
        if label := label_of(
            model.id, Mark(model.kind, (left, top, right, bottom), centre, (first, second), 0), model.on
        ):
            proposed[name] = label
    return proposed


def _usable(fixed: Mapping[Path, Label], cameras: Mapping[Path, Array]) -> list[tuple[Array, Label]]:
    if len(cameras) < 2:
        raise NotPlaced("this photo's camera was not found together with others")
    placed = [(cameras[name], label) for name, label in fixed.items() if name in cameras]
    if len(placed) < 2:
        raise NotPlaced("it is checked in this photo only. Correct or accept it in one from another side")
    if len(known := [(camera, label) for camera, label in placed if all(label.points)]) < 2:
        raise NotPlaced("that takes two checked labels with all three points")
    return known


def _project(camera: Array, places: Array) -> Array:
    seen = np.c_[places, np.ones(len(places))] @ camera.T
    return seen[:, :2] / seen[:, 2:]


def _jacobian(camera: Array, place: Array) -> Array:
    """(2, 3): how far the picture of a place moves for each unit that the place moves."""
    return (camera[:2, :3] - np.outer(_project(camera, place[None]), camera[2, :3])) / (
        camera[2] @ [*place, 1]
    )


def _triangulate(cameras: Array, points: Array) -> tuple[Array, float]:
    """(views, 3, 4) and (views, points, 2) to (points, 3), and the worst miss in fractions of a photo."""
    places = []
    for spots in points.swapaxes(0, 1):
        rows = (spots[:, :, None] * cameras[:, 2:3] - cameras[:, :2]).reshape(-1, 4)
        places.append(np.linalg.lstsq(rows[:, :3], -rows[:, 3])[0])
    found = np.array(places)
    return found, float(np.abs([_project(camera, found) for camera in cameras] - points).max())


def _has_parallax(cameras: Array, place: Array) -> bool:
    rays = np.array([place + np.linalg.solve(camera[:, :3], camera[:, 3]) for camera in cameras])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    return bool(np.abs(rays @ rays.T).min() < np.cos(np.radians(LEAST_ANGLE)))


def _radii(known: Sequence[tuple[Array, Label]], centre: Array) -> Array:
    """The radii along x, y and z of an ellipsoid that stands for the piece's bulk.

    A nest lies flat, and so is as wide from every side. Any other piece is a ball that fits in its
    boxes, since its ends give its length.
    """
    squares = np.array([_jacobian(camera, centre) ** 2 for camera, _ in known])
    halves = np.array([np.subtract(label.box[2:], label.box[:2]) / 2 for _, label in known])
    if known[0][1].kind != NEST:
        return np.full(3, (halves / np.sqrt(squares.sum(axis=2))).min(axis=1).mean())
    rows = squares.reshape(-1, 3) @ [[1, 0], [1, 0], [0, 1]]
    return np.sqrt(np.linalg.lstsq(rows, halves.ravel() ** 2)[0].clip(0))[[0, 0, 1]]
