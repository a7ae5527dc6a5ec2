"""Polish and rank many rough arrangements of three photos at once, by the trifocal constraint.

Pairs of photos alone agree with too many wrong poses. Three rays through one point meet in pairs, and
their shadows on the table cross at one spot. All four gaps are linear in the products of the three
cues' coordinates, so one matrix product weighs every triple of like cues under every arrangement.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..detection.prediction import Array
from .cues import Cues
from .pinhole import TRUNK_ENDS, Cameras, fundamental_matrix, skew

MOST_TRIPLES = 2500  # the strongest are kept
USED_TRIPLES = 40  # the most believable, which move an arrangement
LONE_SHARE = 0.4  # of its weight, for a cue with no second point to bear it out
# At each step: how many pixels the arrangements may be out, and how many of them go on.
SCHEDULE = ((14, 300), (12, 300), (10, 100), (8, 100), (6, 50), (5, 50), (4, 30), (3, 30), (3, 30))
AT_ONCE = 50  # arrangements, so that their gaps stay in the processor's cache
DAMPING, OVERSHOOT = 60, 1.3  # of each step; beliefs follow the cameras, so a plain step falls short
ALIKE = 0.04  # two arrangements whose rotations differ by less are one
UNCONFIRMED_SHARE = 0.2  # of its belief, for a triple whose second points disagree
NO_MATCH = 0.2  # the belief that a cue is in no triple, against which its triples compete
WEIGHT_POWER = 0.6  # evens out the weights, so that faint triples count too


def _gap_forms(cameras: Cameras) -> Array:
    """(..., 4, 27) from (..., 3) cameras: what turns a triple's products into its gaps, at any scale."""
    first, second, third = (
        Cameras(cameras.rotations[..., n, :, :], cameras.translations[..., n, :], cameras.focals[..., n])
        for n in range(3)
    )
    forms = np.zeros((*first.focals.shape, 4, 3, 3, 3))
    forms[..., 0, :, :, 2] = fundamental_matrix(second, first)
    forms[..., 1, :, 2, :] = fundamental_matrix(third, first)
    forms[..., 2, 2, :, :] = fundamental_matrix(third, second)
    level_rays = np.swapaxes(cameras.rotations, -1, -2) * [[1], [1], [0]]
    level_rays[..., 2] *= cameras.focals[..., None]
    # A shadow is a line on the table, and three lines cross where their determinant is 0.
    one, other, last = np.moveaxis(skew(cameras.centres * (1, 1, 0) + (0, 0, 1)) @ level_rays, -3, 0)
    crossed = np.swapaxes(other, -1, -2)[..., None, :, :] @ skew(np.swapaxes(one, -1, -2))
    forms[..., 3, :, :, :] = crossed @ last[..., None, :, :]
    return forms.reshape(*forms.shape[:-3], 27)


class ThreeViews:
    """Every way to take cues of one class from each of three photos, which must have a class in common.

    `ends` are the trunk's in each photo, and `end_errors` how far those may be out.
    """

    def __init__(self, cues: Sequence[Cues], ends: Array, end_errors: Array, pixel: float) -> None:
        self._ends, self._end_errors, self._pixel = ends, end_errors, pixel
        first, second, third = (some.labels for some in cues)
        which = np.array(np.nonzero((first[:, None, None] == second[:, None]) & (second[:, None] == third)))
        weights = np.prod([some.weights[own] for some, own in zip(cues, which, strict=True)], axis=0)
        kept = np.argsort(-weights, kind="stable")[:MOST_TRIPLES]
        chosen = list(zip(cues, which[:, kept], strict=True))
        points = np.array([some.points[own] for some, own in chosen])
        errors = np.array([some.errors[own] for some, own in chosen])
        self._products = np.einsum("tpa,tpb,tpc->pabct", *points).reshape(2, 27, -1).astype("f4")
        self._variances = np.square(errors).mean(axis=0).T.astype("f4")
        lone = (points[0, :, 0] == points[0, :, 1]).all(axis=1)
        self._weights = (weights[kept] * np.where(lone, LONE_SHARE, 1)).astype("f4") ** WEIGHT_POWER
        self._members = np.hstack([np.eye(len(some.labels), dtype="f4")[own] for some, own in chosen])
        # How the products change with each of the six coordinates, in the middle of the cues.
        middles, coordinates = np.tile(points[:, :, 0].mean(axis=1), (6, 1, 1)), np.arange(6)
        middles[coordinates, coordinates // 2] = np.eye(3)[coordinates % 2]
        self._jacobian = np.einsum("sa,sb,sc->abcs", *np.swapaxes(middles, 0, 1)).reshape(27, 6)

    def _forms(self, cameras: Cameras) -> Array:
        """Scaled so that the gaps are in photo units."""
        forms = _gap_forms(cameras)
        return forms / np.linalg.norm(forms @ self._jacobian, axis=-1, keepdims=True).clip(1e-9)

    def _beliefs(self, cameras: Cameras, variances: Array) -> Array:
        """(arrangements, triples): how far to believe each. Those that share a cue share its belief."""
        forms, beliefs = self._forms(cameras).astype("f4"), []
        for some in np.split(forms, range(AT_ONCE, len(forms), AT_ONCE)):
            gaps = (some.reshape(-1, 27) @ self._products).reshape(2, len(some), 4, -1)
            main, other = np.einsum("pagt,pagt->pat", gaps, gaps) / (4 * variances[:, None])
            belief = (
                self._weights
                / (1 + main * main)
                * (UNCONFIRMED_SHARE + (1 - UNCONFIRMED_SHARE) / (1 + other * other))
            )
            beliefs.append(belief * belief / (belief @ self._members @ self._members.T / 3 + NO_MATCH))
        return np.vstack(beliefs)

    def _polished(self, cameras: Cameras, beliefs: Array, variances: Array) -> Cameras:
        """One Gauss-Newton step on the gaps of the believable triples, and on the trunk's ends."""
        nudge, count, no_zoom = 1e-5, len(cameras), ((0, 0), (0, 0), (0, 1))
        used = np.argsort(-beliefs, axis=1)[:, :USED_TRIPLES]
        # As each stands, and after each of its cameras' six steps.
        nudged = cameras[:, None].moved(np.pad(np.eye(19, 18, -1).reshape(19, 3, 6), no_zoom) * nudge)
        products = self._products[:, :, used].transpose(2, 1, 0, 3).reshape(count, 27, -1)
        gaps = (self._forms(nudged).reshape(count, -1, 27) @ products).reshape(count, 19, 4, -1)
        spreads = np.swapaxes(variances[:, used], 0, 1).reshape(count, 1, 1, -1)
        trust = np.tile(np.take_along_axis(beliefs, used, axis=1), 2)[:, None, None]
        gaps *= np.sqrt(trust / (spreads + np.square(gaps[:, :1]).sum(axis=2, keepdims=True) / 4))
        residuals = (nudged.project(TRUNK_ENDS) - self._ends) / self._end_errors[..., None]
        residuals /= np.sqrt(2 + np.square(residuals[:, :1]).sum(axis=-1, keepdims=True) / 2)
        both = np.concatenate([part.reshape(count, 19, -1) for part in (gaps, residuals)], axis=2)
        jacobian = (both[:, 1:] - both[:, :1]) / nudge
        steps = -np.linalg.solve(
            jacobian @ np.swapaxes(jacobian, 1, 2) + DAMPING * np.eye(18), jacobian @ both[:, 0, :, None]
        )
        return cameras.moved(np.pad(steps.reshape(count, 3, 6) * OVERSHOOT, no_zoom))

    def best(self, cameras: Cameras) -> Iterator[Cameras]:
        """From (arrangements, 3) rough cameras: the better ones, polished, the best first."""
        for tolerance, left in SCHEDULE:
            variances = self._variances + np.float32(tolerance * self._pixel) ** 2
            beliefs = self._beliefs(cameras, variances)
            kept = np.argsort(-beliefs.sum(axis=1), kind="stable")[:left]
            cameras = self._polished(cameras[kept], beliefs[kept], variances)
        turns = cameras.rotations @ np.swapaxes(cameras.rotations[:, :1], -1, -2)
        given: list[int] = []
        for number, turn in enumerate(turns):
            if all(np.abs(turn - turns[other]).max() > ALIKE for other in given):
                given.append(number)
                yield cameras[number]
