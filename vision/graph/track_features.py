"""Node features: the evidence that each track is a real piece. Lengths are in `Reconstruction.span`s.

The bare numbers only scale features for the network. Changing one means training it afresh.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..association.tracks import NOTCH, Track
from ..association.triangulation import CROWN
from ..cameras.pinhole import cosines, lengths
from ..detection import layout as at
from ..detection.prediction import Array
from ..reconstruction.incremental import Reconstruction
from .hypotheses import Hypotheses

# For each kind of track, the class that shows at its centre and at each end.
_CLASSES = np.array(
    [[kind, *(kind if end is None else end for end in at.END_CLASSES[kind])] for kind in range(NOTCH)]
    + [[at.FREE_NOTCH] * 3]
)


class TrackFeatures:
    """For the scene's own tracks and their alternatives."""

    def __init__(self, scene: Reconstruction) -> None:
        self.scene, self.photos = scene, len(scene.predictions)
        self.pixels = np.array([prediction.maps.pixel for prediction in scene.predictions])
        self._parts = {kind: Hypotheses(scene, kind) for kind in (at.TWIG, at.SHIMENAWA)}
        self.tracks: Sequence[Track] = [
            *scene.tracks,
            *(t for some in self._parts.values() for t in some.tracks()),
        ]
        self.kinds = np.array([track.kind for track in self.tracks], int)
        self.points = np.reshape([track.points for track in self.tracks], (-1, 3, 3))
        self.points[self.kinds == NOTCH, 1:] = self.points[self.kinds == NOTCH, :1]
        self.detections, self._agreement, self._scores = (
            np.array([getattr(track, part) for track in self.tracks])
            for part in ("detections", "agreement", "scores")
        )
        self.gains = self._agreement * self._scores  # (tracks, photos, 3), as are the three above
        self.weights = self.gains.sum(axis=(1, 2)) / self.photos

    def seen(self, points: Array) -> Array:
        """(photos, ..., 2) from (..., 3)."""
        return self.scene.cameras.project(points.reshape(-1, 3)).reshape(self.photos, *points.shape[:-1], 2)

    def probe(self, points: Array, *parts: str) -> list[Array]:
        """Parts of each photo's output maps under (..., 3) points, and whether each is in view."""
        values = []
        for prediction, seen in zip(self.scene.predictions, self.seen(points), strict=True):
            rows, columns, in_view = prediction.maps.cells(seen)
            values.append([*(getattr(prediction.maps, part)[rows, columns] for part in parts), in_view])
        return [np.array(part) for part in zip(*values, strict=True)]

    @cached_property
    def heat(self) -> Array:
        """(photos, tracks, 3, classes): the scores under each track's points, peaks or not."""
        scores, inside = self.probe(self.points, "scores")
        return scores * inside[..., None]

    @cached_property
    def own_heat(self) -> Array:
        """(photos, tracks, 3)"""
        return np.take_along_axis(self.heat, _CLASSES[self.kinds][None, :, :, None], axis=3)[..., 0]

    @cached_property
    def setting(self) -> Array:
        """How many photos there are, how much of the way round they go, and how clearly they read."""
        bearings, fits = np.sort(self.scene.cameras.bearings), self.scene.fits
        strongest = np.sort(self.gains[: len(self.scene.tracks)].sum(axis=2).max(axis=1))[-12:]
        gap = np.diff(np.r_[bearings, bearings[0] + 360]).max() / 360
        few = np.log(min(self.photos, 8)), 1 / min(self.photos, 8), self.photos == 2
        return np.array([*few, gap, strongest.mean(), fits.mean(), fits.min()])

    def _pointing(self) -> list[Array]:
        """Whether each photo, asked along a track's body and at its ends, points to that same piece."""
        centre, ends = self.points[:, :1], self.points[:, 1:]
        spots = np.hstack([self.points, centre * 0.65 + ends * 0.35, centre * 0.3 + ends * 0.7])
        spots[self.kinds == at.SHIMENAWA, 3:, 2] -= 0.07 * self.scene.span  # it sags
        keypoints, confidences, inside = self.probe(spots, "keypoints", "confidences")
        seen, tracks = self.seen(self.points), np.arange(len(self.kinds))
        holder = np.where(self.kinds == at.TWIG, at.HOLDER_TWIG, at.HOLDER_DECORATION)

        def points_to(spot: int, keypoint: Array | int, point: int, reach: float = 14) -> Array:
            misses = lengths(keypoints[:, tracks, spot, keypoint] - seen[:, :, point]) / self.pixels[:, None]
            return inside[:, :, spot] / (1 + (misses / reach) ** 2)

        columns = [
            points_to(0, at.CENTRE, 0, 6),
            confidences[:, :, 0, at.CENTRE],
            *np.moveaxis(inside, 2, 0)[:3],
        ]
        for end, keypoint in ((1, at.FIRST_END), (2, at.SECOND_END)):
            either = np.maximum(points_to(0, at.FIRST_END, end), points_to(0, at.SECOND_END, end))
            columns += [points_to(end, at.OWNER, 0), points_to(end, at.POINT, end, 4)]
            columns += [np.where(self.kinds == at.SHIMENAWA, either, points_to(0, keypoint, end))]
            columns += [confidences[:, :, end, at.OWNER], confidences[:, :, 0, keypoint]]
        for spot in (0, 3, 4, 5, 6):
            sort = confidences[:, tracks, spot, holder]
            columns += [sort, sort * points_to(spot, holder, 0), sort * points_to(spot, at.HOLDER_JOINT, 1)]
        return columns

    def _viewpoint(self) -> list[Array]:
        """How well each photo could have seen a track: end on or side on, in front or behind others."""
        camera_centres, span = self.scene.cameras.centres[:, None], self.scene.span
        depths = (
            lengths(self.points - camera_centres[:, None]) - lengths(CROWN - camera_centres)[:, None]
        ) / span
        seen, own = self.seen(self.points) / self.pixels[:, None, None, None], slice(len(self.scene.tracks))
        axes, away = self.points[:, 2] - self.points[:, 1], self.points[:, 0] - camera_centres
        columns = [depths[..., 0] / 2, cosines(axes, away) ** 2, away[..., 2] / lengths(away)]
        for point in range(3):
            near = 1 / (1 + (lengths(seen[:, :, None, point] - seen[:, None, own, 0]) / 30) ** 4)
            before = depths[:, None, own, 0] < depths[:, :, None, point] - 0.15
            columns.append(np.log1p((near * before) @ np.minimum(self.weights[own] * 2, 1)))
        return [*columns, np.broadcast_to(self.scene.fits[:, None], depths.shape[:2])]

    @cached_property
    def by_photo(self) -> Array:
        """(photos, tracks, features)"""
        others = self.heat.copy()
        np.put_along_axis(others, _CLASSES[self.kinds][None, ..., None], 0, axis=3)
        detected = [np.swapaxes(part, 0, 1) for part in (self.gains, self._agreement, self._scores)]
        columns = *detected, np.sqrt(self.own_heat), others.max(axis=3), *self._pointing(), *self._viewpoint()
        return np.dstack(columns).astype("f4")

    def _backing(self) -> Array:
        """(tracks, features): whether centres and ends that were placed on their own bear a track out."""
        columns = np.zeros((len(self.kinds), 3, 4))
        for kind, parts in self._parts.items():
            own = self.points[self.kinds == kind]
            for slot, (points, weights) in enumerate((parts.centres, parts.ends, parts.ends)):
                if len(points):
                    gaps = lengths(own[:, None, slot] - points[:, min(slot, 1)]) / self.scene.span
                    nearness = 1 / (1 + (gaps / 0.08) ** 2)
                    best = (nearness * np.sqrt(weights)).argmax(axis=1)
                    near, other = nearness[np.arange(len(own)), best], int(slot == 0)
                    astray = lengths(own[:, other] - points[best, other]) / self.scene.span
                    backing = (
                        near,
                        near * weights[best] * 2,
                        near * np.log(weights[best]),
                        near / (0.5 + astray * 4),
                    )
                    columns[self.kinds == kind, slot] = np.column_stack(backing)
        return columns.reshape(len(columns), -1)

    @cached_property
    def alone(self) -> Array:
        """(tracks, features)"""
        tracks, span, count = self.tracks, self.scene.span, len(self.kinds)
        is_own = np.arange(count) < len(self.scene.tracks)
        peers = (self.kinds[:, None] == self.kinds) * is_own * self.weights**2 + 1e-9
        peers /= peers.sum(axis=1, keepdims=True)
        centre, first, second = np.swapaxes(self.points, 0, 1) / span
        sizes = np.c_[lengths(centre - first), lengths(centre - second), lengths(first - second)]
        # A box has few sizes of each piece, so a real one is likely to have a twin.
        twins = np.exp(-np.square((sizes[:, None] - sizes) / (0.06 * sizes + 0.01)))
        elsewhere = lengths(centre[:, None] - centre) > 0.25
        detected, sag = self.gains > 0, centre - (first + second) / 2
        columns = [
            np.eye(NOTCH + 1)[self.kinds],
            is_own,
            np.tile(self.setting, (count, 1)),
            self.by_photo.mean(axis=0),
            self.gains.max(axis=1),
            -np.sort(-np.c_[self.gains.sum(axis=2), np.zeros((count, 3))], axis=1)[:, :4],
            np.log(self.gains.mean(axis=1) + 0.02),
            np.log(self.weights + 0.01),
            np.log(self.weights / (peers @ self.weights) + 0.01),
            np.log([min(track.photos, 8) for track in tracks]),
            (detected[..., 0] & detected[..., 1:].any(axis=2)).mean(axis=1),
            np.array([track.taken for track in tracks]) / self.photos * 3,
            *np.sqrt(np.quantile(self.own_heat, (0.15, 0.5), axis=0)),
            self._backing(),
            self.points[:, 0, 2].clip(-0.3, 2),
            centre[:, 2].clip(-0.3, 0.6) * 3,
            lengths(centre[:, :2]).clip(0, 5) / 2,
            lengths(centre - np.average(centre, 0, is_own * self.weights**2 + 1e-9)).clip(0, 6) / 3,
            sizes.clip(0, 3),
            np.log((sizes + 0.05) / (peers @ sizes + 0.05)).clip(-2, 2),
            np.einsum("ab,abs->as", peers * elsewhere, twins) * 2,
            np.log((sizes[:, 0] + 0.05) / (sizes[:, 1] + 0.05)).clip(-2, 2),
            (np.c_[lengths(sag[:, :2]), sag[:, 2], (first - second)[:, 2]] / (sizes[:, 2:] + 0.1)).clip(
                -1, 1
            ),
            (centre - first)[:, 2] / (sizes[:, 0] + 0.02),
            cosines((centre - first)[:, :2], centre[:, :2]),
        ]
        return np.column_stack(columns).astype("f4")
