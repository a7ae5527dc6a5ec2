"""Find where round the tree each photo was taken, from how well like detections agree between photos.

Thin pieces look too different from the next side for feature matching. But the trunk fixes a camera
except for two angles, and those can be searched.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from . import _landmarks as at
from ._cameras import TRUNK_ENDS, USUAL_FOCAL, Cameras, facing_trunk, fundamental, trunk_ends
from ._sighting import Array, Sighting

ELEVATIONS = np.radians([6, 16, 26, 36, 46, 56])
BEARINGS = np.radians(np.arange(0, 360, 7.5))
LEAST_SCORE = 0.2
MOST_OF_A_CLASS = 14
SEARCH_SLACK = 7.0  # pixels by which the trunk alone, and the coarse grid, may misplace a point
POLISH_SLACKS = (9, 7, 5.5, 4, 3, 2.2, 1.5)
STARTS = 120
FOCAL_SPREAD, STATED_FOCAL_SPREAD = 0.2, 0.02  # how far a guessed and an EXIF focal length may be out


@dataclass(frozen=True, eq=False)
class Cues:
    """The strong detections of one photo, each with a second point of the same piece."""

    labels: Array
    weights: Array
    points: Array  # (n, 2, 3), homogeneous
    errors: Array  # (n, 2) in photo units

    @classmethod
    def of(cls, sighting: Sighting) -> "Cues":
        found = sighting.found
        rank = np.arange(len(found.labels)) - np.searchsorted(found.labels, found.labels)
        kept = np.flatnonzero(
            (found.scores > LEAST_SCORE)
            & (rank < MOST_OF_A_CLASS)
            & ~np.isin(found.labels, (at.TRUNK, at.FOOT, at.TOP))
        )
        labels = found.labels[kept]
        which = np.where(labels[:, None] <= at.TRUNK, (at.CENTRE, at.FIRST_END), (at.POINT, at.OWNER))
        lone = np.isin(labels, (at.NEST, at.SHIMENAWA, at.FREE_NOTCH))
        which[lone, 1] = which[lone, 0]
        points, errors = found.keypoints[kept[:, None], which], found.errors[kept[:, None], which] * 0.7
        errors[lone, 1] = 50
        homogeneous = np.concatenate([points, np.ones((len(kept), 2, 1))], axis=2)
        return cls(
            labels, np.minimum(found.scores[kept] / 0.6, 1), homogeneous, errors * sighting.field.pixel
        )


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

    def gaps(self, matrices: Array, which: Array | slice = slice(None)) -> Array:
        """(..., pairings, 2) Sampson distances, given (..., photo pairs, 3, 3) fundamental matrices."""
        first, second, matrix = self.first[which], self.second[which], matrices[..., self.pair[which], :, :]
        forth, back = first @ np.swapaxes(matrix, -1, -2), second @ matrix
        slope = forth[..., 0] ** 2 + forth[..., 1] ** 2 + back[..., 0] ** 2 + back[..., 1] ** 2
        return np.einsum("...i,...i->...", forth, second) / np.sqrt(slope + 1e-12)


def _agreement(first: Array, second: Array) -> Array:
    """From two squared, normalised gaps: the main point must fit, and the second helps."""
    return np.exp(-0.5 * first) * (0.25 + 0.75 / (1 + 0.5 * second * (1 + 0.25 * second)))


def _tables(pairings: _Pairings, upright: Cameras, pixel: float) -> Array:
    """(photos, photos, elevations, elevations, bearings): how well two photos agree at each pair of poses."""
    shape = (len(ELEVATIONS), len(ELEVATIONS), len(BEARINGS))
    tables = np.zeros((len(upright), len(upright), *shape), "f4")
    for number, (one, other) in enumerate(pairings.photos):
        mine = np.flatnonzero(pairings.pair == number)
        if not len(mine):
            continue
        matrix = (
            fundamental(upright[one][:, None, None], upright[other][None, :, None].swung(BEARINGS))
            .reshape(-1, 3, 3)
            .astype("f4")
        )
        # Both parts of the Sampson distance are linear in products of coordinates, so one product of matrices gives all.
        forth, back = (
            np.swapaxes(matrix[:, :2], 1, 2) @ matrix[:, :2],
            matrix[:, :, :2] @ np.swapaxes(matrix[:, :, :2], 1, 2),
        )
        slopes = np.c_[forth.reshape(-1, 9), back.reshape(-1, 9)]
        squares = []
        for point in (0, 1):
            first, second = (
                pairings.first[mine, point].astype("f4"),
                pairings.second[mine, point].astype("f4"),
            )
            cross, own, others = (
                (a[:, :, None] * b[:, None]).reshape(-1, 9)
                for a, b in ((second, first), (first, first), (second, second))
            )
            variance = (pairings.variances[mine, point, None] + (SEARCH_SLACK * pixel) ** 2).astype("f4")
            squares.append(
                np.square(cross @ matrix.reshape(-1, 9).T)
                / (np.abs(np.c_[own, others] * variance @ slopes.T) + 1e-12)
            )
        agreement = _agreement(np.minimum(squares[0], 40), np.minimum(squares[1], 1e3)) * pairings.weights[
            mine, None
        ].astype("f4")
        table = np.zeros(len(matrix), "f4")
        for rivals in pairings.rivals:
            cues = rivals[mine]
            table += sum(agreement[cues == cue].max(axis=0) for cue in np.unique(cues))
        tables[one, other] = (table - table.mean()).reshape(shape)
        tables[other, one] = tables[one, other].transpose(1, 0, 2)[..., -np.arange(len(BEARINGS))]
    return tables


def _best_poses(tables: Array) -> Iterator[tuple[Array, Array]]:
    """Each photo's elevation and bearing, for one arrangement after another, the likeliest first."""
    photos, steps, rng = len(tables), len(BEARINGS), np.random.default_rng(0)
    everyone, round_about = np.arange(photos), np.arange(steps)
    # Each start grows from a good pose of two photos: the rest join, and then all settle in turn.
    order = np.argsort(rng.random((STARTS, photos)), axis=1)
    noise = rng.gumbel(size=(STARTS, tables[0, 0].size)) * tables.std() * 0.45
    seed = (tables[order[:, 0], order[:, 1]].reshape(STARTS, -1) + noise).argmax(axis=1)
    starts, heights, bearings = (
        np.arange(STARTS),
        np.zeros((STARTS, photos), int),
        np.zeros((STARTS, photos), int),
    )
    heights[starts, order[:, 0]], heights[starts, order[:, 1]], bearings[starts, order[:, 1]] = (
        np.unravel_index(seed, tables.shape[2:])
    )
    placed = np.argsort(order, axis=1) < 2
    for turn in range(2, 4 * photos):
        photo = order[:, turn % photos]
        rows = tables[everyone, photo[:, None], heights] * placed[..., None, None]
        votes = np.take_along_axis(
            rows, ((round_about - bearings[..., None]) % steps)[:, :, None], axis=3
        ).sum(axis=1)
        heights[starts, photo], bearings[starts, photo] = np.divmod(
            votes.reshape(STARTS, -1).argmax(axis=1), steps
        )
        placed[starts, photo] = True
    apart = (bearings[:, None] - bearings[:, :, None]) % steps
    totals = tables[everyone[:, None], everyone, heights[:, :, None], heights[:, None], apart].sum(
        axis=(1, 2)
    )
    tried: list[Array] = []
    for start in np.argsort(-totals, kind="stable"):
        if all(np.abs((apart[start] - other + steps // 2) % steps - steps // 2).max() > 3 for other in tried):
            tried.append(apart[start])
            yield heights[start], bearings[start]


def focal_spread(sightings: Sequence[Sighting]) -> float:
    return STATED_FOCAL_SPREAD if all(sighting.focal for sighting in sightings) else FOCAL_SPREAD


class Orbit:
    """The search for the cameras of two or more photos."""

    def __init__(self, sightings: Sequence[Sighting]) -> None:
        self._pixel = float(np.median([sighting.field.pixel for sighting in sightings]))
        self._pairings = _Pairings([Cues.of(sighting) for sighting in sightings])
        self._ends, errors = map(np.array, zip(*map(trunk_ends, sightings), strict=True))
        self._end_errors, self._focal_spread = errors * self._pixel, focal_spread(sightings)
        self._focals = [sighting.focal or USUAL_FOCAL for sighting in sightings]
        self._upright = Cameras.stack(
            [
                facing_trunk(ends, focal, ELEVATIONS)
                for ends, focal in zip(self._ends, self._focals, strict=True)
            ]
        )

    def arrangements(self) -> Iterator[tuple[Cameras, float]]:
        """Polished cameras, each set with how well it makes the photos agree."""
        for heights, bearings in _best_poses(_tables(self._pairings, self._upright, self._pixel)):
            cameras = self._upright[np.arange(len(heights)), heights].swung(BEARINGS[bearings])
            for slack in POLISH_SLACKS:
                cameras = self._polished(cameras, slack)
            yield cameras, float(self._matches(cameras, POLISH_SLACKS[-1])[0].sum())

    def _matches(self, cameras: Cameras, slack: float) -> tuple[Array, Array]:
        """How far to believe each pairing, and the variance of its gaps."""
        pairings = self._pairings
        variances = pairings.variances + (slack * self._pixel) ** 2
        squares = (
            pairings.gaps(fundamental(cameras[pairings.photos[:, 0]], cameras[pairings.photos[:, 1]])) ** 2
            / variances
        )
        belief = _agreement(*squares.T) * pairings.weights
        crowding = np.maximum(*(np.bincount(rivals, belief)[rivals] for rivals in pairings.rivals))
        return belief * belief / (crowding + 0.1), variances

    def _polished(self, cameras: Cameras, slack: float) -> Cameras:
        """One Gauss-Newton step on the gaps of the believable pairings."""
        pairings, count, nudge = self._pairings, len(cameras), 1e-5
        belief, variances = self._matches(cameras, slack)
        used = np.flatnonzero(belief > 0.03)
        nudged = cameras[None].moved(
            np.vstack([np.zeros(7), np.eye(7) * nudge])[:, None] * np.ones((count, 1))
        )
        # As it stands; each of the first camera's six steps; each of the second's; the zoom of both.
        first, second = np.r_[0:7, [0] * 6, 7][:, None], np.r_[[0] * 7, 1:8][:, None]
        gaps = pairings.gaps(
            fundamental(nudged[first, pairings.photos[:, 0]], nudged[second, pairings.photos[:, 1]]), used
        )
        gaps *= np.sqrt(belief[used, None] / (variances[used] + gaps[0] ** 2 / 4)) * (1, 0.6)
        columns = np.c_[
            (pairings.photos[pairings.pair[used], :, None] * 6 + np.arange(6)).reshape(-1, 12),
            np.full(len(used), 6 * count),
        ]
        slopes = np.zeros((len(used), 6 * count + 1, 2))
        slopes[np.arange(len(used))[:, None], columns] = np.swapaxes(gaps[1:] - gaps[0], 0, 1) / nudge
        slopes = np.swapaxes(slopes, 1, 2).reshape(-1, 6 * count + 1)
        normal, pull = slopes.T @ slopes * 0.5, slopes.T @ gaps[0].ravel()
        # The trunk's ends hold the world in place.
        misses = (nudged.project(TRUNK_ENDS) - self._ends) / self._end_errors[..., None]
        misses = (misses / np.sqrt(1 + np.square(misses[0]).sum(axis=-1, keepdims=True) / 4)).reshape(
            8, count, 4
        )
        for photo in range(count):
            own, slope = (
                np.r_[6 * photo : 6 * photo + 6, 6 * count],
                (misses[1:, photo] - misses[0, photo]) / nudge,
            )
            normal[np.ix_(own, own)] += slope @ slope.T
            pull[own] += slope @ misses[0, photo]
        normal[-1, -1] += self._focal_spread**-2
        pull[-1] += np.log(cameras.focals[0] / self._focals[0]) * self._focal_spread**-2
        step = -np.linalg.solve(normal + 30 * np.eye(len(pull)), pull)
        return cameras.moved(np.c_[step[:-1].reshape(count, 6), np.full(count, step[-1])])
