"""Perspective-n-point without known correspondences: one photo's camera, from pieces already placed in 3D.

Like pieces vote for a pose, and Gauss-Newton steps on soft matches refine the best few.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..association.tracks import Track
from ..cameras.cues import Cues
from ..cameras.pinhole import TRUNK_ENDS, Cameras, lengths
from ..cameras.trunk import facing_trunk, trunk_ends
from ..cameras.voting import BEARINGS, ELEVATIONS
from ..detection import layout as at
from ..detection.prediction import Array, Prediction
from ..filters import filter_matrix
from .bundle_adjustment import jacobians

SURE_SHARE = 0.16  # of a photo. A wrong camera or tree explains 0.05 to 0.1, and the right one over 0.2
SCALES = np.exp(np.linspace(-0.3, 0.7, 7))  # by which the trunk may be misjudged; mostly it seems too short
BIN, BINS = 16.0, 17  # pixels in each bin of the vote on the shift, and bins across
TRIED = 10  # poses from each vote
TOLERANCES = (28, 20, 14, 10, 7, 5, 4, 3, 2.5)  # pixels that the camera may be out, at each step
FEWEST_PAIRINGS = 4
FULL_EVIDENCE = 1.5  # with which a track has its full weight
INLIER, SECOND_INLIER = 2.5, 4  # squared residuals, in variances, of a pairing's main and second point
UNCONFIRMED_SHARE = 0.3  # of its belief, for a pairing whose second points disagree
NO_MATCH = 0.05  # the belief that a cue has no partner, against which its pairings compete
HALF_TRUNK = 150  # pixels, for level cameras whose distance the crown then sets
GRID_VARIANCE = 60  # square pixels that the grid of poses adds to a second point's error
VAGUE_VARIANCE, VAGUE_SHARE = 1000, 0.6  # a pairing with no second point to speak of counts for less
PEAK_BINS, BACKGROUND_BINS, BACKGROUND_SHARE = (
    2,
    6,
    0.7,
)  # the vote's peaks, less so much of their surroundings
DAMPING = 20  # Levenberg's, on each step
# They leave out the outer bins, which take the votes that fall outside.
_BLURS = [filter_matrix(np.ones(width), BINS)[1:-1] for width in (PEAK_BINS, BACKGROUND_BINS)]


def _all_round(ends: Array, focal: float) -> Cameras:
    grid = facing_trunk(ends, focal, ELEVATIONS)[:, None].swung(BEARINGS)
    return Cameras(grid.rotations.reshape(-1, 3, 3), grid.translations.reshape(-1, 3), grid.focals.ravel())


def _spread(points: Array, weights: Array) -> Array:
    """The mean distance of (..., n, 2) points from their middle."""
    middles = np.average(points, -2, weights)[..., None, :]
    return np.average(lengths(points - middles), -1, weights) + 1e-6


class PnP:
    def __init__(self, tracks: Sequence[Track], prediction: Prediction) -> None:
        rows = []
        for track in tracks:
            if track.kind != at.TRUNK:
                labels = (
                    (at.FREE_NOTCH, None, None)
                    if track.kind == at.NOTCH
                    else (track.kind, *at.END_CLASSES[track.kind])
                )
                for slot, label in enumerate(labels):
                    second = slot if label in (at.NEST, at.SHIMENAWA, at.FREE_NOTCH) else int(slot == 0)
                    if label is not None:
                        rows.append(
                            (
                                label,
                                min(track.evidence / FULL_EVIDENCE, 1),
                                *track.points[[slot, second]].ravel(),
                            )
                        )
        table = np.reshape(rows, (-1, 8))
        self._prediction, self._pixel, self._cues = prediction, prediction.maps.pixel, Cues.of(prediction)
        self._points, self._point_weights = table[:, 2:].reshape(-1, 3), table[:, 1] ** 2 + 1e-9
        self._point, self._cue = np.nonzero(table[:, :1] == self._cues.labels)
        self._weights = (table[self._point, 1] * self._cues.weights[self._cue]).astype("f4")
        # From here on, positions are in detector pixels.
        self._wanted = np.ascontiguousarray(self._cues.points[self._cue, :, :2].T / self._pixel, "f4")
        self._variances = np.square(self._cues.errors[self._cue].T / self._pixel, dtype="f4")

    def _seen(self, cameras: Cameras) -> Array:
        """(x and y, main and second point, cameras, pairings)"""
        seen = cameras.project(self._points).reshape(len(cameras), -1, 2, 2) / self._pixel
        return seen.transpose(3, 2, 0, 1).astype("f4").take(self._point, axis=-1)

    def _beliefs(self, cameras: Cameras, tolerance: float) -> tuple[Array, Array, Array]:
        residuals, variances = self._seen(cameras) - self._wanted[:, :, None], self._variances + tolerance**2
        main, second = np.square(residuals).sum(axis=0) / variances[:, None]
        confirmed = UNCONFIRMED_SHARE + (1 - UNCONFIRMED_SHARE) / (1 + second / SECOND_INLIER)
        beliefs = np.exp(-np.minimum(main / INLIER, 20)) * confirmed * self._weights
        crowding = (beliefs @ np.eye(len(self._cues.labels), dtype="f4")[self._cue])[:, self._cue]
        return beliefs * beliefs / (crowding + NO_MATCH), residuals[:, 0], variances[0]

    def _by_trunk(self, focal: float) -> Cameras:
        ends = trunk_ends(self._prediction)[0]
        return self._guesses(_all_round(ends, focal), TRUNK_ENDS.mean(axis=0), ends.mean(axis=0))

    def _by_crown(self, focal: float) -> Cameras:
        """From level cameras that see the pieces lie where they do and spread as far, whatever the trunk."""
        grid = _all_round(np.array([[0, HALF_TRUNK], [0, -HALF_TRUNK]]) * self._pixel, focal)
        points, cues, weights = self._points[::2], self._cues.points[:, 0, :2], self._cues.weights**2
        crown, middle = np.average(points, 0, self._point_weights), np.average(cues, 0, weights)
        depths = focal * _spread(grid.in_frame(points)[..., :2], self._point_weights) / _spread(cues, weights)
        translations = np.outer(depths, [*middle / focal, 1]) - grid.rotations @ crown
        return self._guesses(replace(grid, translations=translations), crown, middle)

    def _guesses(self, grid: Cameras, place: Array, spot: Array) -> Cameras:
        """The poses at which most pieces vote for one shift of the picture. All see `place` at `spot`."""
        seen, wanted, variance = (
            self._seen(grid),
            self._wanted[:, :, None],
            self._variances[1] + GRID_VARIANCE,
        )
        turn = np.square(seen[:, 1] - seen[:, 0] - (wanted[:, 1] - wanted[:, 0])).sum(axis=0)
        weights = (
            self._weights * np.where(variance > VAGUE_VARIANCE, VAGUE_SHARE, 1) / (1 + turn / (3 * variance))
        )
        pivot = (spot / self._pixel).astype("f4")[:, None, None]
        seen, wanted = (seen[:, 0] - pivot) / BIN, (wanted[:, 0] - pivot) / BIN + BINS / 2
        starts, votes = np.arange(len(grid))[:, None] * BINS**2, []
        for scale in SCALES.tolist():
            across, down = (wanted - seen * scale).clip(0, BINS - 1).astype("i2")
            counts = np.bincount(
                (down * BINS + across + starts).ravel(), weights.ravel(), len(grid) * BINS**2
            )
            inside = counts.reshape(-1, BINS, BINS)[:, 1:-1, 1:-1].astype("f4")
            peak, background = (blur.T @ inside @ blur for blur in _BLURS)
            votes.append((peak - BACKGROUND_SHARE * background).reshape(len(grid), -1) * scale)
        by_pose = np.stack(votes, axis=1).reshape(len(grid), -1)
        peaks = by_pose.max(axis=1)
        ring = peaks.reshape(len(ELEVATIONS), -1)
        summits = ((ring >= np.roll(ring, 1, axis=1)) & (ring >= np.roll(ring, -1, axis=1))).ravel()
        poses = np.argsort(-peaks * summits, kind="stable")[:TRIED]
        which, row, column = np.unravel_index(by_pose[poses].argmax(axis=1), (len(SCALES), BINS, BINS))
        cameras = grid[poses]
        middle = cameras.in_frame(place[None])[:, 0]
        target = spot + (np.c_[column, row] - BINS / 2) * BIN * self._pixel
        depth = middle[:, 2:] / SCALES[which, None]
        return replace(
            cameras,
            translations=cameras.translations
            + np.c_[target / cameras.focals[:, None] * depth, depth]
            - middle,
        )

    def best(self, focal: float, start: Cameras | None = None) -> tuple[Cameras, float] | None:
        """The best camera, and the share of the photo's strong detections that it explains."""
        if len(self._cue) < FEWEST_PAIRINGS:
            return None
        # The trunk may be mistaken, in just the photos that need this.
        guesses = self._by_trunk(focal), self._by_crown(focal)
        starts = [some[number] for some in guesses for number in range(len(some))]
        cameras = Cameras.stack(starts if start is None else [start, *starts])
        of_point = np.eye(len(self._point_weights), dtype="f4")[self._point]
        for tolerance in TOLERANCES:
            beliefs, residuals, variances = self._beliefs(cameras, tolerance)
            # A point's pairings share its Jacobian, so they are added up first.
            weights, pulls = beliefs / variances @ of_point, residuals * beliefs / variances @ of_point
            jacobian = (
                jacobians(cameras, self._points[::2])[0][..., :6].reshape(len(cameras), -1, 6) / self._pixel
            )
            transposed = np.swapaxes(jacobian, 1, 2)
            steps = -np.linalg.solve(
                transposed * weights.repeat(2, axis=1)[:, None] @ jacobian + DAMPING * np.eye(6),
                transposed @ np.moveaxis(pulls, 0, -1).reshape(len(cameras), -1, 1),
            )
            cameras = cameras.moved(np.c_[steps[..., 0], np.zeros(len(cameras))])
        shares = self._beliefs(cameras, TOLERANCES[-1])[0].sum(axis=1) / self._cues.weights.sum()
        return cameras[shares.argmax()], float(shares.max())
