"""Edge features: the evidence for what holds each end of each track, from geometry and from each photo.

The bare numbers only scale features for the network. Changing one means training it afresh.
"""

from functools import cached_property

import numpy as np

from ..association.tracks import NOTCH
from ..cameras.pinhole import TRUNK_ENDS, cosines, lengths
from ..detection import layout as at
from ..detection.prediction import Array
from .track_features import TrackFeatures

CANDIDATES = 14  # for each end: the trunk, and the nearest others
THE_TRUNK = -1  # in place of a track's number
PATH = (0.25, 0.55)  # shares of the way from an end to a candidate's centre, where the photos are asked
DECORATION, UNLIKELY = (
    0.2,
    0.55,
)  # spans by which a decoration is further as a candidate, and a doubtful track
PLAUSIBLE = 0.3  # the probability of a candidate with which the others' distances are compared


def _to_segment(points: Array, start: Array, end: Array) -> Array:
    along = end - start
    share = (((points - start) * along).sum(axis=-1) / (lengths(along) ** 2 + 1e-9)).clip(0, 1)
    return points - start - share[..., None] * along


class SupportFeatures:
    """Ends, in the order of their tracks, each with its candidates. A nest's one end is its centre.

    Only the `kept` tracks take part, and they are numbered by their positions in it.
    """

    def __init__(self, evidence: TrackFeatures, kept: Array, probabilities: Array) -> None:
        self._evidence, self._kept, kinds = evidence, kept, evidence.kinds[kept]
        slots = {at.NEST: (0,), at.SHIMENAWA: (1, 2), at.TRUNK: (), NOTCH: ()}
        ends = [(track, slot) for track, kind in enumerate(kinds) for slot in slots.get(kind, (1,))]
        self.tracks, self.slots = np.array(ends, int).reshape(-1, 2).T
        self._spots = evidence.points[kept[self.tracks], self.slots]
        # The trunk is the last row, which THE_TRUNK picks.
        self._kinds, self._probabilities = np.r_[kinds, at.TRUNK], np.r_[probabilities, 1]
        self._points = np.vstack([evidence.points[kept], [[TRUNK_ENDS.mean(axis=0), *TRUNK_ENDS]]])
        own = kinds[self.tracks, None]
        legal = np.where(
            own <= at.LEAF, kinds == at.TWIG, (kinds < at.TRUNK) & ~((own == at.NEST) & (kinds == at.NEST))
        )
        legal &= np.arange(len(kinds)) != self.tracks[:, None]
        far = (
            lengths(self._off(np.arange(len(kinds))[None])) / evidence.scene.span
            + DECORATION * (kinds != at.TWIG)
            + UNLIKELY * (1 - np.sqrt(probabilities))
        )
        order = np.argsort(
            np.c_[np.where(legal, far, np.inf), np.full((len(ends), CANDIDATES), np.inf)],
            axis=1,
            kind="stable",
        )[:, : CANDIDATES - 1]
        order = np.where(order < len(kinds), order, self.tracks[:, None])
        self.candidates = np.c_[np.full(len(ends), THE_TRUNK), order]
        self.legal = np.c_[np.ones(len(ends), bool), np.take_along_axis(legal, order, axis=1)]

    def _off(self, candidates: Array) -> Array:
        """The shortest way from each candidate's spine, end to centre to end, to the spot."""
        centre, first, second = np.moveaxis(self._points[candidates], -2, 0)
        one, other = (_to_segment(self._spots[:, None], end, centre) for end in (first, second))
        return np.where((lengths(one) < lengths(other))[..., None], one, other)

    def _geometry(self) -> list[Array]:
        span, spots = self._evidence.scene.span, self._spots[:, None]
        centre, first, second = np.moveaxis(self._points[self.candidates], -2, 0)
        own = self._points[self.tracks, None]
        off, axis = self._off(self.candidates) / span, second - first
        size = lengths(axis) + 0.1 * span
        along = ((spots - first) * axis).sum(axis=-1) / size**2
        heading = np.where(self.slots[:, None, None] > 0, own[..., 0, :] - spots, 0)
        nearest = np.where(
            self.legal & (self._probabilities[self.candidates] > PLAUSIBLE), lengths(off), 9
        ).min(axis=1, keepdims=True)
        rests = np.minimum(*(lengths(own[..., end, :] - spots + off * span) for end in (1, 2))) / span
        return [
            *(np.log(lengths(spots - point) / span + 0.05) for point in (centre, first, second)),
            np.log(lengths(off) + 0.03),
            np.log(lengths(off[..., :2]) + 0.03),
            np.tanh(off[..., 2] * 4),
            np.tanh((lengths(off) - nearest) * 3),
            (lengths(off) * span / size).clip(0, 2),
            np.log(size / span),
            np.log(rests + 0.05),
            along.clip(-1, 2),
            np.tanh((own[..., 0, 2] - centre[..., 2]) / span * 2),
            np.log(lengths(own[..., 0, :] - centre) / span + 0.05),
            np.abs(cosines(own[..., 2, :] - own[..., 1, :], axis)),
            np.exp(-np.abs(along - 1) * 6),
            cosines(heading, spots - first),
            cosines(heading, spots - centre),
            cosines(heading, axis),
            cosines(heading, off),
            axis[..., 2] / size,
            lengths(spots[..., :2]).clip(0, 3 * span) / span,
            spots[..., 2].clip(0, 2.5),
            np.tanh((lengths(spots - (0, 0, 0.7)) - lengths(first - (0, 0, 0.7))) / span * 2),
        ]

    @cached_property
    def by_photo(self) -> Array:
        """(photos, ends, candidates, features): whether a photo names the candidate, at the end or near."""
        evidence, kinds = self._evidence, self._kinds[self.candidates]
        pixels, (end, candidate) = evidence.pixels[:, None, None], np.indices(kinds.shape)
        seen, here = evidence.seen(self._points)[:, self.candidates], evidence.seen(self._spots)[:, :, None]
        is_twig, is_trunk = kinds == at.TWIG, kinds == at.TRUNK
        sort = np.select([is_twig, is_trunk], [at.HOLDER_TWIG, at.HOLDER_TRUNK], at.HOLDER_DECORATION)

        def ask(spots: Array) -> tuple[Array, Array, Array, Array]:
            """The chance of the candidate's sort, where its centre and joint are said to be, how surely."""
            points, confidences, inside = evidence.probe(spots, "keypoints", "confidences")
            cell = slice(None), end, candidate % spots.shape[1]
            centre, joint = points[(*cell, sort)], points[(*cell, at.HOLDER_JOINT)]
            return confidences[(*cell, sort)] * inside, centre, joint, confidences[(*cell, at.HOLDER_JOINT)]

        def misses(centre: Array, joint: Array) -> tuple[Array, Array]:
            to_centre, to_joint = lengths(centre - seen[..., 0, :]), lengths(joint - seen[..., 1, :])
            return to_centre / pixels * ~is_trunk, to_joint / pixels * is_twig

        def naming(chance: Array, centre: Array, joint: Array, reach: float) -> Array:
            to_centre, to_joint = misses(centre, joint)
            return chance / (1 + (to_centre / reach) ** 2 + (to_joint / reach / 1.3) ** 2)

        chance, centre, joint, sureness = ask(self._spots[:, None])
        named = naming(chance, centre, joint, 18) * self.legal
        heat = np.sqrt(evidence.own_heat[:, self._kept[self.tracks], self.slots, None])
        share = named**2 / (np.square(named).max(axis=2, keepdims=True) + 1e-3)
        columns = [share, share * heat, named, named * heat, heat, chance, sureness]
        columns += [naming(chance, centre, joint, 8), *(np.log1p(miss / 8) for miss in misses(centre, joint))]
        for said, point, counts in ((centre, seen[..., 0, :], ~is_trunk), (joint, seen[..., 1, :], is_twig)):
            columns += [cosines((said - here) / pixels[..., None], point - here) * counts]
            columns += [np.log1p(lengths(way - here) / pixels / 20) * counts for way in (said, point)]
        # What lies near an end in every photo may hold it; what lies near it in a few only misleads those.
        gaps = [
            lengths(
                _to_segment(here / pixels[..., None], *(seen[..., p, :] / pixels[..., None] for p in (0, e)))
            )
            for e in (1, 2)
        ]
        columns.append(np.log1p(np.minimum(*gaps) / 8))
        on_trunk = (self._spots * (0, 0, 0.85)).clip(0, 1)[:, None]
        towards = np.where(is_trunk[..., None], on_trunk, self._points[self.candidates, 0])
        for part in PATH:
            chance, centre, joint, _ = ask(self._spots[:, None] * (1 - part) + towards * part)
            columns += [chance, naming(chance, centre, joint, 20)]
        return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype="f4")

    def evidence(self) -> Array:
        """(ends, candidates, features)"""
        own, kinds = self._kinds[self.tracks, None], self._kinds[self.candidates]
        trust = self._evidence.own_heat[:, self._kept[self.tracks], self.slots, None, None] ** 1.5 + 0.005
        columns = [
            *(own == kind for kind in range(at.TRUNK)),
            *(kinds == kind for kind in range(at.TRUNK + 1)),
            self.slots[:, None] == 2,
            *self._geometry(),
            *np.moveaxis((self.by_photo * trust).sum(axis=0) / trust.sum(axis=0), -1, 0),
        ]
        return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype="f4")
