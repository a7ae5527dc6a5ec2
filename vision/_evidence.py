"""The evidence that each track is a real piece, as numbers for a judge. Lengths are in `Rig.span`s."""

from functools import cached_property

import numpy as np

from . import _landmarks as at
from ._matching import NOTCH
from ._rig import Rig
from ._sighting import Array

# For each kind of track, the class that shows at its centre and at each end.
_CLASSES = np.array(
    [[kind, *(kind if end is None else end for end in at.END_CLASSES[kind])] for kind in range(NOTCH)]
    + [[at.FREE_NOTCH] * 3]
)


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


class Evidence:
    def __init__(self, rig: Rig) -> None:
        self.rig, self.photos = rig, len(rig.sightings)
        self.kinds = np.array([track.kind for track in rig.tracks], int)
        self.points = np.reshape([track.points for track in rig.tracks], (-1, 3, 3))
        self.points[self.kinds == NOTCH, 1:] = self.points[self.kinds == NOTCH, :1]
        self.gains = np.reshape(
            [track.agreement * track.scores for track in rig.tracks], (-1, self.photos, 3)
        )
        self.weights = self.gains.sum(axis=(1, 2)) / self.photos

    def probe(self, part: str, points: Array) -> tuple[Array, Array]:
        """A part of every photo's field under (..., 3) points, photos first; and whether each is in view."""
        values, inside = [], []
        for sighting, seen in zip(
            self.rig.sightings, self.rig.cameras.project(points.reshape(-1, 3)), strict=True
        ):
            rows, columns, in_view = sighting.field.cells(seen.reshape(*points.shape[:-1], 2))
            values.append(getattr(sighting.field, part)[rows, columns])
            inside.append(in_view)
        return np.array(values), np.array(inside)

    @cached_property
    def heat(self) -> Array:
        """(photos, tracks, 3, classes): the scores under each track's points, peaks or not."""
        scores, inside = self.probe("scores", self.points)
        return scores * inside[..., None]

    @cached_property
    def own_heat(self) -> Array:
        """(photos, tracks, 3)"""
        return np.take_along_axis(self.heat, _CLASSES[self.kinds][None, :, :, None], axis=3)[..., 0]

    @cached_property
    def setting(self) -> Array:
        """How many photos there are, how much of the way round they go, and how clearly they read."""
        bearings = np.sort(self.rig.cameras.bearings)
        strongest = np.sort(self.gains.sum(axis=2).max(axis=1))[-12:]
        gap = np.diff(np.r_[bearings, bearings[0] + 360]).max() / 360
        fits = self.rig.fits
        return np.array(
            [
                np.log(min(self.photos, 12)),
                1 / self.photos,
                self.photos == 2,
                gap,
                strongest.mean(),
                fits.mean(),
                fits.min(),
            ]
        )

    @cached_property
    def gaps(self) -> Array:
        """(3, tracks, tracks): between centres, the nearest ends, and like ends on average."""
        apart = lengths(self.points[:, None, :, None] - self.points[None, :, None]) / self.rig.span
        ropes = (self.kinds == at.SHIMENAWA)[:, None]
        straight, crossed = (
            (apart[..., 1, 1] + apart[..., 2, 2]) / 2,
            (apart[..., 1, 2] + apart[..., 2, 1]) / 2,
        )
        ends = np.where(ropes, apart[..., 1:, 1:].min(axis=(2, 3)), apart[..., 1, 1])
        return np.array([apart[..., 0, 0], ends, np.minimum(straight, crossed)]) + 9 * np.eye(len(self.kinds))

    def _rivalry(self, strengths: Array) -> list[Array]:
        """The strength of close neighbours, of the same kind and of others, that could be the same piece."""
        same = self.kinds[:, None] == self.kinds
        return [
            (np.exp(-self.gaps[gap] / reach) * among * strengths).max(axis=1)
            for gap in range(3)
            for among, reach in ((same, 0.12), (same, 0.35), (~same, 0.1))
        ]

    def _coherence(self) -> list[Array]:
        """Whether the photos, asked along a track's body and at its ends, point to that same piece."""
        spots = np.concatenate([self.points, (self.points[:, :1] + self.points[:, 1:]) / 2], axis=1)
        (keypoints, inside), (confidences, _) = (
            self.probe(part, spots) for part in ("keypoints", "confidences")
        )
        seen = self.rig.cameras.project(self.points.reshape(-1, 3)).reshape(self.photos, -1, 3, 2)
        pixels = np.array([sighting.field.pixel for sighting in self.rig.sightings])[:, None]
        tracks, holder = (
            np.arange(len(self.kinds)),
            np.where(self.kinds == at.TWIG, at.HOLDER_TWIG, at.HOLDER_DECORATION),
        )

        def points_to(spot: int, keypoint: Array | int, point: int) -> Array:
            misses = lengths(keypoints[:, tracks, spot, keypoint] - seen[:, :, point]) / pixels
            return inside[:, :, spot] / (1 + (misses / 14) ** 2)

        columns = [
            points_to(1, at.OWNER, 0),
            points_to(2, at.OWNER, 0),
            points_to(1, at.POINT, 1),
            points_to(0, at.CENTRE, 0),
        ]
        columns += [
            np.maximum(points_to(0, at.FIRST_END, end), points_to(0, at.SECOND_END, end)) for end in (1, 2)
        ]
        for spot in (0, 3, 4):
            sort = confidences[:, tracks, spot, holder]
            columns += [sort, sort * points_to(spot, holder, 0), sort * points_to(spot, at.HOLDER_JOINT, 1)]
        return [summary * 2 for column in columns for summary in (column.mean(axis=0), column.max(axis=0))]

    @cached_property
    def alone(self) -> Array:
        """(tracks, features)"""
        tracks, span, count = self.rig.tracks, self.rig.span, len(self.kinds)
        same = self.kinds[:, None] == self.kinds
        by_photo = -np.sort(-np.c_[self.gains.sum(axis=2), np.zeros((count, 3))], axis=1)
        detected = self.gains > 0
        agreement = np.array([track.agreement for track in tracks])
        centre, first, second = np.swapaxes(self.points, 0, 1) / span
        sizes = np.c_[lengths(centre - first), lengths(centre - second), lengths(first - second)]
        peers = same * self.weights**2 + 1e-9
        usual_size, usual_weight = (
            peers @ value / peers.sum(axis=1, keepdims=True) for value in (sizes, self.weights[:, None])
        )
        others = self.heat.mean(axis=0)
        np.put_along_axis(others, _CLASSES[self.kinds][..., None], 0, axis=2)
        columns = [
            np.eye(NOTCH + 1)[self.kinds],
            np.tile(self.setting, (count, 1)),
            self.gains.mean(axis=1) * 2,
            self.gains.max(axis=1),
            detected.mean(axis=1),
            agreement.sum(axis=1) / np.maximum(detected.sum(axis=1), 1),
            by_photo[:, :4],
            np.log(self.weights + 0.01),
            np.log(self.weights[:, None] / usual_weight + 0.01),
            np.log([min(track.photos, 8) for track in tracks]),
            (detected[..., 0] & detected[..., 1:].any(axis=2)).mean(axis=1),
            np.array([track.taken for track in tracks]) / self.photos * 3,
            *np.quantile(self.own_heat, (0.1, 0.5, 0.9), axis=0) * 2,
            self.own_heat.mean(axis=0) * 2,
            others.max(axis=2) * 2,
            *self._coherence(),
            self.probe("scores", self.points[:, 0])[1].mean(axis=0),
            self.points[:, 0, 2].clip(-0.3, 2),
            centre[:, 2].clip(-0.3, 0.6) * 3,
            lengths(centre[:, :2]).clip(0, 5) / 2,
            lengths(centre - np.average(centre, 0, self.weights**2 + 1e-9)).clip(0, 6) / 3,
            sizes.clip(0, 3),
            np.log((sizes + 0.05) / (usual_size + 0.05)).clip(-2, 2),
            (centre - first)[:, 2] / (sizes[:, 0] + 0.02),
            (same & (self.weights > self.weights[:, None])).sum(axis=1) / 8,
            *self._rivalry(np.minimum(self.weights / (self.weights[:, None] + 0.01), 3) / 2),
        ]
        return np.column_stack(columns).astype("f4")

    def in_company(self, chances: Array, held: Array, holding: Array) -> Array:
        """(tracks, features), given each track's first chance, how well it is held, and how much it holds."""
        same = self.kinds[:, None] == self.kinds
        log_odds = np.log((chances + 1e-3) / (1.001 - chances)) / 3
        likelier = (same & (chances > chances[:, None])) @ chances / 8
        return np.column_stack(
            [self.alone, chances, log_odds, likelier, held, holding, *self._rivalry(chances)]
        ).astype("f4")

    def of_absence(self, chances: Array) -> Array:
        """(kinds, features): signs that pieces of each kind went without a track."""
        member = self.kinds == np.arange(NOTCH + 1)[:, None]
        wavering = chances * (1 - chances)
        faint = np.exp(-self.weights / 0.25) * chances
        overall = np.r_[self.setting, np.log1p(chances.sum()), np.log1p(wavering.sum())]
        return np.column_stack(
            [
                np.eye(NOTCH + 1),
                np.tile(overall, (NOTCH + 1, 1)),
                *(np.log1p(member @ value) for value in (chances, wavering, faint)),
            ]
        ).astype("f4")
