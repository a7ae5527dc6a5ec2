"""Bundle adjustment: move cameras and points together until they agree with the detections."""

from collections.abc import Sequence

import numpy as np

from ..association.tracks import Track
from ..cameras.epipolar import focal_spread
from ..cameras.pinhole import USUAL_FOCAL, Cameras, rodrigues, skew
from ..detection import layout as at
from ..detection.prediction import Array, Prediction

STEPS = 5


def jacobians(cameras: Cameras, points: Array) -> tuple[Array, Array]:
    """How projections move: (cameras, n, 2, 7) with a camera's steps, (cameras, n, 2, 3) with a point."""
    seen = cameras.in_frame(points)
    flat = seen[..., :2] / seen[..., 2:]
    by_seen = np.concatenate([np.broadcast_to(np.eye(2), (*flat.shape, 2)), -flat[..., None]], axis=-1)
    by_seen = by_seen * (cameras.focals[:, None] / seen[..., 2])[..., None, None]
    by_zoom = flat * cameras.focals[:, None, None] + by_seen[..., 2] * cameras.shifts[:, None, 2:]
    by_turn = -by_seen @ skew(seen - cameras.shifts[:, None])
    return np.concatenate([by_turn, by_seen, by_zoom[..., None]], axis=-1), by_seen @ cameras.rotations[
        :, None
    ]


def bundle_adjust(predictions: Sequence[Prediction], cameras: Cameras, tracks: Sequence[Track]) -> Cameras:
    count = len(cameras)
    detections = np.hstack([np.full((count, 0), -1), *(track.detections for track in tracks)])
    kept = (detections >= 0).sum(axis=0) >= min(3, count)
    if kept.sum() < 6:
        return cameras
    detections, points = detections[:, kept], np.vstack([track.points for track in tracks])[kept]
    trust = np.hstack([track.scores * np.sqrt(track.agreement) for track in tracks])[:, kept]
    wanted, variances = np.zeros((*detections.shape, 2)), np.ones(detections.shape)
    for photo, prediction in enumerate(predictions):
        found, which = prediction.detections, detections[photo]
        errors = found.errors[which, np.where(found.labels[which] <= at.TRUNK, at.CENTRE, at.POINT)]
        wanted[photo], variances[photo] = (
            found.points[which],
            (errors**2 * 0.6 + 0.5) * prediction.maps.pixel**2,
        )
    stated, spread = predictions[0].focal or USUAL_FOCAL, focal_spread(predictions)
    # Every camera has six steps of its own, and they share the zoom.
    own = np.zeros((count, 7, 6 * count + 1))
    own[:, :6, :-1], own[:, 6, -1] = np.eye(6 * count).reshape(count, 6, -1), 1
    for _ in range(STEPS):
        residuals = cameras.project(points) - wanted
        roots = np.sqrt(trust / (variances + np.square(residuals).sum(axis=-1) / 4))[..., None]
        by_camera, by_point = (jacobian * roots[..., None] for jacobian in jacobians(cameras, points))
        residuals, by_camera = residuals * roots, by_camera @ own[:, None]
        by_camera, by_point, residuals = (
            np.swapaxes(part, 0, 1).reshape(len(points), 2 * count, -1)
            for part in (by_camera, by_point, residuals)
        )
        # The points are eliminated first (the Schur complement), which leaves a small system.
        inverse = np.linalg.solve(
            np.swapaxes(by_point, 1, 2) @ by_point + np.eye(3), np.swapaxes(by_point, 1, 2)
        )
        reduced = (by_camera - by_point @ (inverse @ by_camera)).reshape(-1, 6 * count + 1)
        normal, pull = reduced.T @ reduced + 10 * np.eye(6 * count + 1), reduced.T @ residuals.ravel()
        normal[-1, -1] += spread**-2
        pull[-1] += np.log(cameras.focals[0] / stated) * spread**-2
        step = -np.linalg.solve(normal, pull)
        points = points - (inverse @ (residuals + by_camera @ step[:, None]))[..., 0]
        cameras = cameras.moved(own @ step)
    return cameras


def upright(cameras: Cameras, tracks: Sequence[Track]) -> Cameras:
    """The same cameras, in the world where the matched trunk runs from the origin to z = 1."""
    trunk = next((track for track in tracks if track.kind == at.TRUNK and track.photos > 1), None)
    if trunk is None:
        return cameras
    _, foot, top = trunk.points
    height = np.linalg.norm(top - foot)
    if not 0.6 < height < 1.6 or (top - foot)[2] < 0.9 * height:
        return cameras
    tilt = rodrigues(np.cross((0, 0, 1), (top - foot) / height))
    return Cameras(
        cameras.rotations @ tilt, (cameras.shifts + cameras.rotations @ foot) / height, cameras.focals
    )
