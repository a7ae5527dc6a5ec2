"""Bundle adjustment: Gauss-Newton steps on the reprojection residuals, with one shared zoom."""

from collections.abc import Sequence

import numpy as np

from ..association.tracks import Track
from ..cameras.focal import FOCAL_SPREAD
from ..cameras.pinhole import Cameras, rodrigues, skew, unit
from ..detection import layout as at
from ..detection.prediction import Array, Prediction

STEPS = 5
FEWEST_POINTS, FEWEST_VIEWS = 6, 3  # with fewer points, each seen so often, the cameras stay as they are
ERROR_SHARE, LEAST_VARIANCE = (
    0.6,
    0.5,
)  # a detection's variance: that share of its squared error, plus square pixels
OUTLIER = 4  # the squared residual, in variances, that has half the weight (Cauchy)
DAMPING = 10  # Levenberg's, on the cameras' steps
HEIGHT_RANGE = (0.6, 2.0)  # a matched trunk of another height is a mistake
MOST_LEAN = np.radians(26)  # so is one that leans more, unless the cameras lean with it


def jacobians(cameras: Cameras, points: Array) -> tuple[Array, Array]:
    """Jacobians of the projection: (cameras, n, 2, 7) by a camera, and (cameras, n, 2, 3) by a point."""
    seen = cameras.in_frame(points)
    flat = seen[..., :2] / seen[..., 2:]
    by_seen = np.concatenate([np.broadcast_to(np.eye(2), (*flat.shape, 2)), -flat[..., None]], axis=-1)
    by_seen = by_seen * (cameras.focals[:, None] / seen[..., 2])[..., None, None]
    by_zoom = flat * cameras.focals[:, None, None] + by_seen[..., 2] * cameras.translations[:, None, 2:]
    by_turn = -by_seen @ skew(seen - cameras.translations[:, None])
    return np.concatenate([by_turn, by_seen, by_zoom[..., None]], axis=-1), by_seen @ cameras.rotations[
        :, None
    ]


def bundle_adjust(predictions: Sequence[Prediction], cameras: Cameras, tracks: Sequence[Track]) -> Cameras:
    count = len(cameras)
    detections = np.hstack([np.full((count, 0), -1), *(track.detections for track in tracks)])
    kept = (detections >= 0).sum(axis=0) >= min(FEWEST_VIEWS, count)
    if kept.sum() < FEWEST_POINTS:
        return cameras
    detections, points = detections[:, kept], np.vstack([track.points for track in tracks])[kept]
    weights = np.hstack([track.scores * np.sqrt(track.agreement) for track in tracks])[:, kept]
    observed, variances = np.zeros((*detections.shape, 2)), np.ones(detections.shape)
    for photo, prediction in enumerate(predictions):
        found, which = prediction.detections, detections[photo]
        errors = found.errors[which, np.where(found.labels[which] <= at.TRUNK, at.CENTRE, at.POINT)]
        observed[photo], variances[photo] = (
            found.points[which],
            (errors**2 * ERROR_SHARE + LEAST_VARIANCE) * prediction.maps.pixel**2,
        )
    first_focal = cameras.focals[0]
    # Every camera has six steps of its own, and they share the zoom.
    own = np.zeros((count, 7, 6 * count + 1))
    own[:, :6, :-1], own[:, 6, -1] = np.eye(6 * count).reshape(count, 6, -1), 1
    for _ in range(STEPS):
        residuals = cameras.project(points) - observed
        roots = np.sqrt(weights / (variances + np.square(residuals).sum(axis=-1) / OUTLIER))[..., None]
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
        normal, gradient = (
            reduced.T @ reduced + DAMPING * np.eye(6 * count + 1),
            reduced.T @ residuals.ravel(),
        )
        normal[-1, -1] += FOCAL_SPREAD**-2
        gradient[-1] += np.log(cameras.focals[0] / first_focal) * FOCAL_SPREAD**-2
        step = -np.linalg.solve(normal, gradient)
        points = points - (inverse @ (residuals + by_camera @ step[:, None]))[..., 0]
        cameras = cameras.moved(own @ step)
    return cameras


def upright(cameras: Cameras, tracks: Sequence[Track]) -> Cameras:
    """The same cameras, in the world where the matched trunk runs from the origin to z = 1."""
    trunk = next((track for track in tracks if track.kind == at.TRUNK), None)
    if trunk is None:
        return cameras
    _, foot, top = trunk.points
    height, up = np.linalg.norm(top - foot), unit(top - foot)
    lean = np.arccos(up[2])
    # People hold a phone level, so its x axis lies across the true vertical.
    roll_before, roll_after = np.abs(cameras.rotations[:, 0] @ np.c_[(0, 0, 1), up]).sum(axis=0)
    if not HEIGHT_RANGE[0] < height < HEIGHT_RANGE[1] or (lean > MOST_LEAN and roll_after >= roll_before):
        return cameras
    tilt = rodrigues(unit(np.cross((0, 0, 1), up)) * lean)
    return Cameras(
        cameras.rotations @ tilt, (cameras.translations + cameras.rotations @ foot) / height, cameras.focals
    )
