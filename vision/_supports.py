"""The evidence for what holds each end of each track: where things lie, and what the photos say there."""

import numpy as np

from . import _landmarks as at
from ._cameras import TRUNK_ENDS
from ._evidence import Evidence, lengths
from ._matching import NOTCH
from ._sighting import Array

CANDIDATES = 9  # for each end: the trunk, and the nearest others
LEAST_CHANCE = 0.02  # of a track that could hold another
THE_TRUNK = -1  # in place of a track's number
PATH = np.array(
    [0.3, 0.6]
)  # shares of the way from an end to a candidate's centre, where the photos are asked


def _to_segment(points: Array, start: Array, end: Array) -> Array:
    along = end - start
    share = (((points - start) * along).sum(axis=-1) / (lengths(along) ** 2 + 1e-9)).clip(0, 1)
    return points - start - share[..., None] * along


def _cosine(one: Array, other: Array) -> Array:
    return (one * other).sum(axis=-1) / (lengths(one) * lengths(other) + 1e-6)


class Supports:
    """Ends, in the order of their tracks, each with its candidates. A nest's one end is its centre."""

    def __init__(self, evidence: Evidence, chances: Array) -> None:
        self._evidence, kinds = evidence, evidence.kinds
        slots = {at.NEST: (0,), at.SHIMENAWA: (1, 2), at.TRUNK: (), NOTCH: ()}
        ends = [(track, slot) for track, kind in enumerate(kinds) for slot in slots.get(kind, (1,))]
        self.tracks, self.slots = np.array(ends, int).reshape(-1, 2).T
        self._spots = evidence.points[self.tracks, self.slots]
        # The trunk is the last row, which THE_TRUNK picks.
        self._kinds, self._chances = np.r_[kinds, at.TRUNK], np.r_[chances, 1]
        self._points = np.vstack([evidence.points, [[TRUNK_ENDS.mean(axis=0), *TRUNK_ENDS]]])
        own = kinds[self.tracks, None]
        legal = np.where(
            own <= at.LEAF, kinds == at.TWIG, (kinds < at.TRUNK) & ~((own == at.NEST) & (kinds == at.NEST))
        )
        legal &= (np.arange(len(kinds)) != self.tracks[:, None]) & (chances > LEAST_CHANCE)
        far = (
            lengths(self._off(np.arange(len(kinds))[None])) / evidence.rig.span
            + 0.25 * (kinds != at.TWIG)
            + 0.3 * (chances < 0.5)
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
        span, spots = self._evidence.rig.span, self._spots[:, None]
        centre, first, second = np.moveaxis(self._points[self.candidates], -2, 0)
        own = self._evidence.points[self.tracks, None]
        off, axis = self._off(self.candidates) / span, second - first
        size = lengths(axis) + 0.1 * span
        along = ((spots - first) * axis).sum(axis=-1) / size**2
        heading = np.where(self.slots[:, None, None] > 0, own[..., 0, :] - spots, 0)
        nearest = np.where(self.legal & (self._chances[self.candidates] > 0.5), lengths(off), 9).min(
            axis=1, keepdims=True
        )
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
            np.exp(-np.abs(along - 1) * 6),
            _cosine(heading, spots - first),
            _cosine(heading, spots - centre),
            _cosine(heading, axis),
            _cosine(heading, off),
            axis[..., 2] / size,
            lengths(spots[..., :2]).clip(0, 3 * span) / span,
            spots[..., 2].clip(0, 2.5),
            np.tanh((lengths(spots - (0, 0, 0.7)) - lengths(first - (0, 0, 0.7))) / span * 2),
        ]

    def _votes(self) -> list[Array]:
        """Whether the photos, asked at the spot and on the way to each candidate, name that candidate."""
        evidence, kinds = self._evidence, self._kinds[self.candidates]
        cameras, centres = evidence.rig.cameras, self._points[self.candidates, 0]
        pixels = np.array([sighting.field.pixel for sighting in evidence.rig.sightings])[:, None, None]
        seen = cameras.project(self._points.reshape(-1, 3)).reshape(len(cameras), -1, 3, 2)[
            :, self.candidates
        ]
        sort = np.select(
            [kinds == at.TWIG, kinds == at.TRUNK], [at.HOLDER_TWIG, at.HOLDER_TRUNK], at.HOLDER_DECORATION
        )
        end, candidate = np.indices(kinds.shape)

        def ask(spots: Array) -> tuple[Array, Array, Array, Array]:
            (points, inside), (confidences, _) = (
                evidence.probe(part, spots) for part in ("keypoints", "confidences")
            )
            own = candidate if spots.shape[1] > 1 else 0
            named = points[:, end, own, sort] - seen[..., 0, :]
            joint = points[:, end, own, at.HOLDER_JOINT] - seen[..., 1, :]
            misses = (
                lengths(named) / pixels * (kinds != at.TRUNK),
                lengths(joint) / pixels * (kinds == at.TWIG),
            )
            return confidences[:, end, own, sort] * inside, *misses, confidences[:, :, 0]

        def naming(chance: Array, centre: Array, joint: Array, reach: float) -> Array:
            return chance / (1 + (centre / reach) ** 2 + (joint / reach / 1.3) ** 2)

        chance, centre, joint, confidences = ask(self._spots[:, None])
        heat = evidence.own_heat[:, self.tracks, self.slots, None]
        trust = (heat + 0.03) ** 1.5
        trust /= trust.sum(axis=0)
        keen = trust * (confidences[..., at.HOLDER_JOINT, None] + 0.01)
        keen /= keen.sum(axis=0)
        named = naming(chance, centre, joint, 18) * self.legal * self._chances[self.candidates]
        share = (trust * named**2 / (np.square(named).sum(axis=2, keepdims=True) + 1e-4)).sum(axis=0)
        columns = [
            share,
            np.log(share + 0.01) / 2,
            share - share.max(axis=1, keepdims=True),
            named.max(axis=0),
            heat.mean(axis=0),
        ]
        columns += [
            (trust * confidences[..., holder, None]).sum(axis=0) for holder in (*at.HOLDERS, at.HOLDER_JOINT)
        ]
        for value in (
            chance,
            np.log(chance + 0.01) / 2,
            np.log1p(centre / 8),
            np.log1p(joint / 8),
            *(naming(chance, centre, joint, reach) for reach in (10, 30)),
        ):
            columns += [(trust * value).sum(axis=0), (keen * value).sum(axis=0)]
        towards = np.where(
            (kinds == at.TRUNK)[..., None], (self._spots * (0, 0, 0.85)).clip(0, 1)[:, None], centres
        )
        for part in PATH:
            chance, centre, joint, _ = ask(self._spots[:, None] * (1 - part) + towards * part)
            columns += [chance.mean(axis=0), naming(chance, centre, joint, 20).mean(axis=0)]
        return columns

    def evidence(self) -> Array:
        """(ends, candidates, features)"""
        own, kinds = self._kinds[self.tracks, None], self._kinds[self.candidates]
        columns = [
            *(own == kind for kind in range(at.TRUNK)),
            *(kinds == kind for kind in range(at.TRUNK + 1)),
            *self._evidence.setting[[0, 1, 4, 5]],
            np.log(self._chances[self.candidates] + 0.01),
            self._chances[self.tracks, None],
            *self._geometry(),
            *self._votes(),
        ]
        return np.stack(np.broadcast_arrays(*columns), axis=-1).astype("f4")

    def summary(self, log_odds: Array) -> tuple[Array, Array]:
        """For each track: how well its ends are held, and how many slotted and other pieces it holds."""
        count = len(self._evidence.kinds)
        totals = np.logaddexp.reduce(log_odds, axis=1)
        held = np.c_[np.full(count, 9.0), np.full(count, -9.0)]
        np.minimum.at(held[:, 0], self.tracks, totals)
        np.maximum.at(held[:, 1], self.tracks, totals)
        # Were a candidate surely there, how much of each end would it take?
        boosted = log_odds - np.log(self._chances[self.candidates] + 0.01)
        shares = np.exp(boosted - np.logaddexp(totals[:, None], boosted)) * self._chances[self.tracks, None]
        slotted = (self._kinds[self.tracks] <= at.LEAF)[:, None]
        holding = [
            np.bincount(self.candidates.ravel() % (count + 1), (shares * among).ravel(), count + 1)[:count]
            for among in (slotted, ~slotted)
        ]
        return held.clip(-9, 9) / 4, np.log1p(np.column_stack(holding) * 2)
