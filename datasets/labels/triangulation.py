"""Triangulate a piece from its labels in two or more photos."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...vision.detection.prediction import Array
from .matching import end_orders
from .sidecar import Label, Photos

MAX_ERROR = 0.04  # of a photo; labels with a greater reprojection error are of two pieces
MIN_PARALLAX = 10  # degrees; rays that are closer to one line say nothing of depth


class NotPlaced(Exception):
    """The labels fix no place in 3D. The message says why, and follows the piece's name and "because"."""


def shared_cameras(photo: Path, tree: Photos) -> dict[Path, Array]:
    """Return the cameras that were found together with this photo's. Each is 3 x 4, from 3D to fractions."""
    frame = own.frame if (own := tree[photo].camera) else None
    cameras = {other: labels.camera for other, labels in tree.items() if labels.camera}
    return {other: np.array(camera.projection) for other, camera in cameras.items() if camera.frame == frame}


def triangulate(labels: Mapping[Path, Label], cameras: Mapping[Path, Array]) -> Array:
    """Return (3, 3): a piece's centre and ends, the ends in the first label's order. Raises `NotPlaced`."""
    if len(cameras) < 2:
        raise NotPlaced("this photo's camera was not found together with others")
    if len(labels.keys() & cameras.keys()) < 2:
        raise NotPlaced("it is checked in this photo only. Correct or accept it in one from another side")
    photos = [photo for photo, label in labels.items() if photo in cameras and all(label.points)]
    if len(photos) < 2:
        raise NotPlaced("that takes two checked labels with all three points")
    views = np.array([cameras[photo] for photo in photos])
    points = np.array([labels[photo].xy for photo in photos])
    for view in range(1, len(photos)):
        pairs = [np.array([points[0], points[view, order]]) for order in end_orders(labels[photos[0]])]
        points[view] = min(pairs, key=lambda pair: _least_squares(views[[0, view]], pair)[1])[1]
    places, error = _least_squares(views, points)
    if not error <= MAX_ERROR:
        raise NotPlaced("its checked labels do not meet in one place. They may be of two pieces")
    rays = np.array([places[0] + np.linalg.solve(camera[:, :3], camera[:, 3]) for camera in views])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    if not np.abs(rays @ rays.T).min() < np.cos(np.radians(MIN_PARALLAX)):
        raise NotPlaced("the photos that it is checked in lie on one line of sight. Check it in a third")
    return places


def project(camera: Array, places: Array) -> Array:
    seen = np.c_[places, np.ones(len(places))] @ camera.T
    return seen[:, :2] / seen[:, 2:]


def _least_squares(cameras: Array, points: Array) -> tuple[Array, float]:
    """From (views, 3, 4) and (views, points, 2), return (points, 3) and the worst reprojection error."""
    systems = [
        (xy[:, :, None] * cameras[:, 2:3] - cameras[:, :2]).reshape(-1, 4) for xy in points.swapaxes(0, 1)
    ]
    places = np.array([np.linalg.lstsq(rows[:, :3], -rows[:, 3])[0] for rows in systems])
    return places, float(np.abs([project(camera, places) for camera in cameras] - points).max())
