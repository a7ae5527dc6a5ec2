"""Midpoint triangulation of many pieces at once, by iteratively reweighted least squares.

Which observations belong to a piece is not known, so choosing them and triangulating take turns.
"""

import numpy as np

from ..cameras.pinhole import CROWN, Cameras
from ..detection.prediction import Array
from .observations import Observations

MOST_SEEDS = 260  # for one kind
SEED_OBSERVATIONS = 190  # the strongest observations of a kind, whose pairs are tried as seeds
LEAST_AGREEMENT = 0.12  # of an observation with a piece, for it to be chosen
ERROR_SHARE = 0.8  # of a keypoint's expected squared error that is taken as its variance
# Residuals are squared, and in units of their variance.
OUTLIER = 5  # the scale of the Cauchy weight
WORST_SEED, SEED_SCALE = (
    9,
    4,
)  # the epipolar residual that rules a pair out, and that by which its worth falls
REGRESSED_WEIGHT = 0.6  # in that residual, of a point that was regressed and not detected
LEAST_FITS = (0.25, 0.35, 0.55)  # that a regressed centre or end has, however far off it is
# Faint pulls, of the crown on a centre and of that on its ends, give a depth to what one photo alone shows.
CROWN_PULL, CENTRE_PULL = 1.0, 12


class Triangulator:
    def __init__(self, observations: Observations, cameras: Cameras, tolerance: float) -> None:
        self.observations, self.cameras = observations, cameras
        self.variances = (observations.errors**2 * ERROR_SHARE + tolerance**2).astype("f4")
        own = cameras[observations.photos]
        self.camera_centres, self.rays = own.centres, own[:, None].rays(observations.points)
        # Each ray's share of the normal equations for the point nearest to several.
        scale = np.square(own.focals / np.linalg.norm(self.camera_centres - CROWN, axis=1))
        self.precisions = scale[:, None] / self.variances
        normals = (np.eye(3) - self.rays[..., :, None] * self.rays[..., None, :]) * self.precisions[
            ..., None, None
        ]
        self.equations = np.concatenate([normals, normals @ self.camera_centres[:, None, :, None]], axis=-1)
        self.is_main = np.arange(3) == observations.slots[:, None]
        self.least_fits = np.where(self.is_main, 0, LEAST_FITS).astype("f4")
        # Observations by photo and slot, padded with -1: a track takes at most one from each row.
        rows = observations.photos * 3 + observations.slots
        place = np.arange(len(rows)) - np.searchsorted(rows, rows)
        self.rows = np.full((len(cameras) * 3, place.max() + 1), -1)
        self.rows[rows, place] = np.arange(len(rows))

    def triangulate(self, chosen: Array, weights: Array) -> Array:
        """(tracks, 3, 3) points, from (tracks, n) observations and their points' (tracks, n, 3) weights."""
        system = np.einsum("tnp,tnpij->tpij", weights, self.equations[chosen])
        # The centre is drawn to the crown, and the ends to the centre.
        centre = np.linalg.solve(
            system[:, 0, :, :3] + CROWN_PULL * np.eye(3), system[:, 0, :, 3:] + CROWN_PULL * CROWN[:, None]
        )
        ends = np.linalg.solve(
            system[:, 1:, :, :3] + CENTRE_PULL * np.eye(3),
            system[:, 1:, :, 3:] + CENTRE_PULL * centre[:, None],
        )
        return np.concatenate([centre[:, None], ends], axis=1)[..., 0]

    def squared_residuals(self, points: Array) -> Array:
        """(tracks, observations, 3) squared residuals, in units of each observation's own error."""
        seen = self.cameras.project(points.reshape(-1, 3)).astype("f4").reshape(len(self.cameras), -1, 3, 2)
        across, down = (
            np.swapaxes(seen[..., axis], 0, 1)[:, self.observations.photos]
            - self.observations.points[..., axis]
            for axis in (0, 1)
        )
        return (across * across + down * down) / self.variances

    def agreement(self, squares: Array) -> Array:
        fit = 1 / np.square(1 + squares / OUTLIER)
        fit *= 1 - self.least_fits
        fit += self.least_fits
        return np.cbrt(fit[..., 0] * fit[..., 1] * fit[..., 2]) ** 2

    def seeds(self, among: Array) -> Array:
        """Points from pairs of these observations whose rays nearly meet."""
        observations = self.observations
        strong = np.flatnonzero(among)[
            np.argsort(-observations.scores[among], kind="stable")[:SEED_OBSERVATIONS]
        ]
        one, other = np.nonzero(
            (observations.photos[strong, None] < observations.photos[strong])
            & (observations.slots[strong, None] == observations.slots[strong])
        )
        one, other = strong[one], strong[other]
        across = np.cross(self.rays[one], self.rays[other])
        sine = np.linalg.norm(across, axis=-1) + 1e-9
        gaps = (across * (self.camera_centres[one] - self.camera_centres[other])[:, None]).sum(axis=-1) / sine
        squares = gaps**2 / (1 / (self.precisions[one] + 1e-9) + 1 / (self.precisions[other] + 1e-9))
        misfit = np.where(self.is_main[one], squares, np.minimum(squares, OUTLIER) * REGRESSED_WEIGHT).sum(
            axis=1
        )
        worth = np.exp(-misfit / SEED_SCALE) * np.sqrt(
            observations.scores[one] * observations.scores[other] * np.minimum(sine[:, 0] * 2, 1)
        )
        # Each gets its best partner before any gets a second, so that faint pieces are tried too.
        order = np.flatnonzero(misfit < WORST_SEED)
        order = order[np.argsort(-worth[order], kind="stable")]
        turn = np.minimum(_times_before(one[order]), _times_before(other[order]))
        pairs = np.c_[one, other][order[np.argsort(turn, kind="stable")[:MOST_SEEDS]]]
        return self.triangulate(pairs, np.ones((len(pairs), 2, 3)))

    def choose(self, points: Array, free: Array) -> tuple[Array, Array, Array]:
        """For each track and row: the best free observation or -1, its agreement, its squared residuals."""
        squares = self.squared_residuals(points)
        agreement = self.agreement(squares)
        worth = np.c_[
            np.where(agreement > LEAST_AGREEMENT, agreement * np.sqrt(self.observations.scores) * free, 0),
            np.zeros(len(points)),
        ][:, self.rows]
        chosen = np.where(
            worth.max(axis=2) > 0, self.rows[np.arange(len(self.rows)), worth.argmax(axis=2)], -1
        )
        tracks = np.arange(len(points))[:, None]
        return chosen, agreement[tracks, chosen] * (chosen >= 0), squares[tracks, chosen]

    def refine(self, points: Array, free: Array) -> tuple[Array, Array, Array]:
        """Move tracks onto the observations that they choose, and choose again."""
        chosen, agreement, squares = self.choose(points, free)
        weights = np.sqrt(agreement) * self.observations.scores[chosen]
        points = self.triangulate(chosen, weights[..., None] / (1 + squares / OUTLIER))
        return points, *self.choose(points, free)[:2]


def _times_before(values: Array) -> Array:
    order = np.argsort(values, kind="stable")
    times = np.empty(len(values), int)
    times[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return times
