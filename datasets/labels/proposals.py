"""Labels that the model proposes: from a reading of a tree's photos, or from a piece fixed in two of them."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...scoring.pieces import NEST, SHIMENAWA, TRUNK
from ...vision.reading import Mark, Reading, View
from .sidecar import Camera, Label, PhotoLabels, label_of, spare_id

Array = NDArray[np.float64]

# Two labels of one piece that miss each other by more than this share of the photo are of two pieces.
MOST_MISS = 0.04
# Rays that are closer than this, in degrees, to one line say nothing of depth.
LEAST_ANGLE = 10
PAD = 0.004  # of the photo, around the points of a proposed box


def labels_of_view(view: View, reading: Reading) -> PhotoLabels:
    """The tree's pieces in one photo. Those that the reading doubts and leaves out get no label."""
    supports = {piece.id: piece.on for piece in reading.tree.pieces} | {TRUNK: ()}
    labels = (label_of(name, mark, supports[name]) for name, mark in view.marks.items() if name in supports)
    frame = hashlib.sha256(repr([one.projection for one in reading.views]).encode()).hexdigest()[:12]
    camera = view.projection and Camera.model_validate({"frame": frame, "projection": view.projection})
    return PhotoLabels(labels=[label for label in labels if label], camera=camera or None)


def labels_of_marks(marks: Sequence[Mark], taken: set[str]) -> list[Label]:
    """Detections that were not matched across photos, under ids that are not `taken`. There is one trunk."""
    surest = sorted(marks, key=lambda mark: -mark.confidence)
    trunks = [label_of(TRUNK, mark) for mark in surest if mark.kind == TRUNK]
    others = [label_of(spare_id(mark.kind, taken), mark) for mark in surest if mark.kind != TRUNK]
    return [label for label in (*trunks[:1], *others) if label]


def carry_over(fixed: Mapping[Path, Label], cameras: Mapping[Path, Array]) -> dict[Path, Label]:
    """One piece, labelled in the photos that `fixed` names, as it lies in the other photos of `cameras`.

    A camera is 3 x 4, from a place in 3D to fractions of its photo. The answer is empty unless two
    labels agree on a place. The first label gives the kind and the supports.
    """
    known = [(cameras[name], label) for name, label in fixed.items() if name in cameras and all(label.points)]
    if len(known) < 2:
        return {}
    model = known[0][1]
    views = np.array([camera for camera, _ in known])
    points = np.array([[point[:2] for point in label.points if point] for _, label in known])
    places, miss = _triangulate(views, points)
    if model.kind in (NEST, SHIMENAWA):  # their ends have no order, so try each photo's both ways
        for index in range(1, len(known)):
            turned = points.copy()
            turned[index, 1:] = points[index, :0:-1]
            if (other := _triangulate(views, turned))[1] < miss:
                points, (places, miss) = turned, other
    if not miss <= MOST_MISS or not _has_parallax(views, places[0]):
        return {}
    corners = _corners(views, places, [label for _, label in known])
    proposed = {}
    for name in cameras.keys() - fixed.keys():
        spots = _project(cameras[name], places)
        outline = np.vstack([spots, _project(cameras[name], corners)])
        left, top, right, bottom = np.r_[outline.min(axis=0) - PAD, outline.max(axis=0) + PAD].tolist()
        centre, first, second = ((x, y) for x, y in spots.tolist())
        if label := label_of(
            model.id, Mark(model.kind, (left, top, right, bottom), centre, (first, second), 0), model.on
        ):
            proposed[name] = label
    return proposed


def _project(camera: Array, places: Array) -> Array:
    seen = np.c_[places, np.ones(len(places))] @ camera.T
    return seen[:, :2] / seen[:, 2:]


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


def _corners(cameras: Array, places: Array, labels: Sequence[Label]) -> Array:
    """Points around the piece's centre that stand for its bulk: as far as its boxes reach, at the least."""
    radii = []
    for camera, label in zip(cameras, labels, strict=True):
        centre = _project(camera, places[:1])[0]
        depth = camera[2] @ np.r_[places[0], 1]
        # How far the picture moves, along x and y, for each unit that the piece moves across the view.
        scale = np.linalg.norm(camera[:2, :3] - np.outer(centre, camera[2, :3]), axis=1) / abs(depth)
        radii.append(np.min(np.subtract(label.box[2:], label.box[:2]) / 2 / scale))
    return places[0] + np.mean(radii) * np.vstack([np.eye(3), -np.eye(3)])
