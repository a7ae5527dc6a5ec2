"""Refine voted poses by their epipolar residuals, with soft matches in place of known correspondences."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from ..detection.prediction import Array, Prediction, usual_pixel
from .cues import Cues
from .focal import FOCAL_SPREAD, Focals
from .pinhole import TRUNK_ENDS, Cameras, fundamental_matrix
from .three_views import ThreeViews
from .trunk import facing_trunk, trunk_ends
from .voting import ELEVATIONS, likely_poses, plausible_triangles

POLISH_TOLERANCES = (8, 6, 5, 4, 3, 2)
UNCONFIRMED_SHARE = 0.25  # of its belief, for a pairing whose second points disagree
SECOND_WEIGHT = 0.6  # of a second point's residual against the main one's
LEAST_BELIEF = 0.03  # of a pairing that moves the cameras
NO_MATCH = 0.1  # the belief that a cue has no partner, against which its pairings compete
DAMPING = 30  # Levenberg's, on each step


class _Pairings:
    """Every way to pair a cue with one of its class in a later photo."""

    def __init__(self, cues: Sequence[Cues]) -> None:
        self.photos = np.array(list(combinations(range(len(cues)), 2)))
        starts = np.cumsum([0, *(len(some.labels) for some in cues)])
        rows = []
        for number, (first, second) in enumerate(self.photos):
            one, other = np.nonzero(cues[first].labels[:, None] == cues[second].labels)
            rows.append(np.c_[np.full(len(one), number), one + starts[first], other + starts[second]])
        self.pair, one, other = np.vstack(rows).T
        points, errors, weights = (
            np.concatenate([getattr(some, part) for some in cues]) for part in ("points", "errors", "weights")
        )
        self.first, self.second = points[one], points[other]
        self.variances = (errors[one] ** 2 + errors[other] ** 2) / 2
        self.weights = weights[one] * weights[other]
        # Pairings that compete for one cue share a number.
        self.rivals = [self.pair * starts[-1] + cue for cue in (one, other)]

    def sampson(self, matrices: Array, which: Array | slice = slice(None)) -> Array:
        """(..., pairings, 2) Sampson distances, given (..., photo pairs, 3, 3) fundamental matrices."""
        first, second, matrix = self.first[which], self.second[which], matrices[..., self.pair[which], :, :]
        forth, back = first @ np.swapaxes(matrix, -1, -2), second @ matrix
        slope = forth[..., 0] ** 2 + forth[..., 1] ** 2 + back[..., 0] ** 2 + back[..., 1] ** 2
        return np.einsum("...i,...i->...", forth, second) / np.sqrt(slope + 1e-12)


def _agreement(first: Array, second: Array) -> Array:
    """From two squared, normalised Sampson distances: the main point must fit, and the second helps."""
    return np.exp(-0.5 * first) * (
        UNCONFIRMED_SHARE + (1 - UNCONFIRMED_SHARE) / (1 + 0.5 * second * (1 + 0.25 * second))
    )


class EpipolarSearch:
    """The search for the cameras of two or more photos."""

    def __init__(self, predictions: Sequence[Prediction], focals: Focals) -> None:
        self._pixel = usual_pixel(predictions)
        self._cues = [Cues.of(prediction) for prediction in predictions]
        self._pairings = _Pairings(self._cues)
        self._ends, errors = map(np.array, zip(*map(trunk_ends, predictions), strict=True))
        self._end_errors = errors * self._pixel
        self._focals = [focals[prediction] for prediction in predictions]
        self._upright = Cameras.stack(
            [
                facing_trunk(ends, focal, ELEVATIONS)
                for ends, focal in zip(self._ends, self._focals, strict=True)
            ]
        )

    def arrangements(self) -> Iterator[Cameras]:
        """Polished cameras, the likeliest first."""
        if len(self._cues) == 3 and set.intersection(*(set(some.labels) for some in self._cues)):
            triples = ThreeViews(self._cues, self._ends, self._end_errors, self._pixel)
            yield from triples.best(plausible_triangles(self._cues, self._upright))
            return
        for cameras in likely_poses(self._cues, self._upright):
            for tolerance in POLISH_TOLERANCES:
                cameras = self._polished(cameras, tolerance)
            yield cameras

    def _matches(self, cameras: Cameras, tolerance: float) -> tuple[Array, Array]:
        """How far to believe each pairing, and the variance of its Sampson distances."""
        pairings = self._pairings
        variances = pairings.variances + (tolerance * self._pixel) ** 2
        squares = (
            pairings.sampson(
                fundamental_matrix(cameras[pairings.photos[:, 0]], cameras[pairings.photos[:, 1]])
            )
            ** 2
            / variances
        )
        belief = _agreement(*squares.T) * pairings.weights
        crowding = np.maximum(*(np.bincount(rivals, belief)[rivals] for rivals in pairings.rivals))
        return belief * belief / (crowding + NO_MATCH), variances

    def _polished(self, cameras: Cameras, tolerance: float) -> Cameras:
        """One Gauss-Newton step on the Sampson distances of the believable pairings."""
        pairings, count, nudge = self._pairings, len(cameras), 1e-5
        belief, variances = self._matches(cameras, tolerance)
        used = np.flatnonzero(belief > LEAST_BELIEF)
        nudged = cameras[None].moved(
            np.vstack([np.zeros(7), np.eye(7) * nudge])[:, None] * np.ones((count, 1))
        )
        # As it stands; each of the first camera's six steps; each of the second's; the zoom of both.
        first, second = np.r_[0:7, [0] * 6, 7][:, None], np.r_[[0] * 7, 1:8][:, None]
        sampson = pairings.sampson(
            fundamental_matrix(nudged[first, pairings.photos[:, 0]], nudged[second, pairings.photos[:, 1]]),
            used,
        )
        sampson *= np.sqrt(belief[used, None] / (variances[used] + sampson[0] ** 2 / 4)) * (1, SECOND_WEIGHT)
        columns = np.c_[
            (pairings.photos[pairings.pair[used], :, None] * 6 + np.arange(6)).reshape(-1, 12),
            np.full(len(used), 6 * count),
        ]
        jacobian: Array = np.zeros((len(used), 6 * count + 1, 2))
        jacobian[np.arange(len(used))[:, None], columns] = np.swapaxes(sampson[1:] - sampson[0], 0, 1) / nudge
        jacobian = np.swapaxes(jacobian, 1, 2).reshape(-1, 6 * count + 1)
        normal, gradient = jacobian.T @ jacobian * 0.5, jacobian.T @ sampson[0].ravel()
        # The trunk's ends hold the world in place.
        residuals = (nudged.project(TRUNK_ENDS) - self._ends) / self._end_errors[..., None]
        residuals = (
            residuals / np.sqrt(1 + np.square(residuals[0]).sum(axis=-1, keepdims=True) / 4)
        ).reshape(8, count, 4)
        for photo in range(count):
            own, slope = (
                np.r_[6 * photo : 6 * photo + 6, 6 * count],
                (residuals[1:, photo] - residuals[0, photo]) / nudge,
            )
            normal[np.ix_(own, own)] += slope @ slope.T
            gradient[own] += slope @ residuals[0, photo]
        normal[-1, -1] += FOCAL_SPREAD**-2
        gradient[-1] += np.log(cameras.focals[0] / self._focals[0]) * FOCAL_SPREAD**-2
        step = -np.linalg.solve(normal + DAMPING * np.eye(len(gradient)), gradient)
        return cameras.moved(np.c_[step[:-1].reshape(count, 6), np.full(count, step[-1])])
