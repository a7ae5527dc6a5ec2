"""Pieces that may exist, each a centre and two ends in 3D, for the network to move and weigh.

A photo shows well where an end is, but badly whose it is when two pieces lie side by side. So centres and
ends are found on their own, and every plausible way to put them together is proposed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..cameras.pinhole import lengths
from ..detection import layout as at
from ..detection.layout import NOTCH
from ..detection.prediction import Array
from .peaks import peaks_of
from .views import SPAN, Views, squared, squared_distances

MOST_PAIRS = {at.TWIG: 48, at.LEAF: 20, at.LANTERN: 20, at.SHIMENAWA: 72}
WORST_MISFIT = 1.6  # spans by which two parts may disagree on their piece
GOOD_MISFIT = 0.25  # a part that has so good a partner is not also proposed alone
SHORTEST_ROPE = 0.25  # spans
ROPE_AXES = np.array([1, 1, 0.3], "f4")  # a shimenawa's centre hangs below its ends, so height says little
VOTE_ERROR = 15.0  # pixels
MOST_QUERIES = 112  # that go on after the network's first look
ALIKE, TIP_SHARE = (
    0.13,
    0.3,
)  # spans between two queries that are look-alikes; and what a tip counts for in that


@dataclass(frozen=True, eq=False)
class Queries:
    kinds: Array  # (queries,) in rising order
    places: Array  # (queries, 3, 3) the centre and both ends

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, which: Array) -> "Queries":
        return Queries(self.kinds[which], self.places[which])


def nearer_order(votes: Array, positions: Array) -> Array:
    """(..., 2, 2) votes for two ends that have no order, each put with the nearer of two positions."""
    crossed = ((votes[..., 0, :] - votes[..., 1, :]) * (positions[..., 0, :] - positions[..., 1, :])).sum(-1)
    return np.where(crossed[..., None, None] < 0, votes[..., ::-1, :], votes)


def _voted(views: Views, peaks: Array, label: int) -> Array:
    """(peaks, n, 3): where the cells under each peak put its two ends, or an end's owner."""
    positions, depths = views.project(peaks)
    scores, _, votes = views.sample(positions)
    heat, votes = (
        scores[..., label],
        votes[:, :, [at.FIRST_END, at.SECOND_END] if label < at.TRUNK else [at.OWNER]],
    )
    best, each = heat.argmax(axis=0), np.arange(len(peaks))
    places = views.unproject(best[:, None], votes[best, each], depths[best, each, None])
    for _ in range(3):
        positions, jacobians = views.project(places)[0], views.jacobians(places)
        residuals = (
            nearer_order(votes, positions) if label in (at.NEST, at.SHIMENAWA) else votes
        ) - positions
        weights = heat[..., None] / (1 + squared(residuals) / (2 * VOTE_ERROR) ** 2)
        weighted = np.swapaxes(jacobians, -1, -2) * (weights / SPAN**2)[..., None, None]
        normal = (weighted @ jacobians).sum(axis=0) + 0.005 * np.eye(3, dtype="f4")
        places = places + np.linalg.solve(normal, (weighted @ residuals[..., None]).sum(axis=0))[..., 0]
    return places


def _best_pairs(kind: int, misfits: Array) -> tuple[Array, Array]:
    """Each part's best partners come first, so that faint pieces are tried too."""
    ranks = np.minimum(*(misfits.argsort(axis=axis).argsort(axis=axis) for axis in (0, 1)))
    one, other = np.nonzero(misfits < WORST_MISFIT)
    kept = np.argsort((misfits + ranks / 4)[one, other], kind="stable")[: MOST_PAIRS[kind]]
    return one[kept], other[kept]


def _proposals(views: Views, kind: int) -> Iterator[tuple[Array, Array]]:
    """(n, 3, 3) places, and the (n, 3) strengths of the peaks that they were taken from."""
    label = at.FREE_NOTCH if kind == NOTCH else kind
    centres, strengths = peaks_of(views, label)
    if kind == NOTCH:
        yield centres[:, None].repeat(3, axis=1), np.outer(strengths, (1, 0, 0))
        return
    bodies = np.concatenate([centres[:, None], _voted(views, centres, kind)], axis=1)
    alone, end_label = np.ones(len(bodies), bool), at.END_CLASSES[kind][0]
    if end_label is not None:
        ends, end_strengths = peaks_of(views, end_label)
        owners = _voted(views, ends, end_label)[:, 0]
        if kind == at.SHIMENAWA:
            middles = (ends[:, None] + ends) / 2
            misfits = lengths((owners[:, None] - middles) * ROPE_AXES)
            misfits = misfits + misfits.T + lengths(owners[:, None] - owners) / 2
            misfits[lengths(ends[:, None] - ends) < SHORTEST_ROPE] = np.inf
            one, other = _best_pairs(kind, np.where(np.tri(len(ends), dtype=bool), np.inf, misfits))
            between = middles[one, other] + ((owners[one] + owners[other]) / 2 - middles[one, other]) * (
                0.3,
                0.3,
                1,
            )
            paired = np.stack([between, ends[one], ends[other]], axis=1)
            yield paired, np.c_[np.zeros(len(one)), end_strengths[one], end_strengths[other]]
            opposite = ends + (owners - ends) * (2, 2, 0)
        else:
            misfits = lengths(centres[:, None] - owners) + lengths(bodies[:, None, 1] - ends)
            body, end = _best_pairs(kind, misfits)
            paired = np.stack([centres[body], ends[end], bodies[body, 2]], axis=1)
            yield paired, np.c_[strengths[body], end_strengths[end], np.zeros(len(body))]
            alone, opposite = misfits.min(axis=1, initial=np.inf) > GOOD_MISFIT, 2 * owners - ends
        unpaired = misfits.min(axis=0, initial=np.inf) > GOOD_MISFIT
        yield (
            np.stack([owners, ends, opposite], axis=1)[unpaired],
            np.outer(end_strengths[unpaired], (0, 1, 0)),
        )
    yield bodies[alone], np.outer(strengths[alone], (1, 0, 0))


def propose(views: Views) -> tuple[Queries, Array]:
    """Far more queries than there are pieces, and the (queries, 3) strengths of their peaks."""
    found = [
        (np.full(len(places), kind), places.astype("f4"), strengths.astype("f4"))
        for kind in (*range(at.TRUNK), NOTCH)
        for places, strengths in _proposals(views, kind)
    ]
    kinds, places, strengths = map(np.concatenate, zip(*found, strict=True))
    return Queries(kinds, places), strengths


def shortlist(queries: Queries, probabilities: Array) -> Array:
    """The likeliest queries. A query's look-alikes count for less, so that they crowd out no other piece."""
    points, ropes = queries.places * np.array([[1], [1], [TIP_SHARE]], "f4"), queries.kinds == at.SHIMENAWA
    first, second = queries.places[ropes, 1], queries.places[ropes, 2]
    points[ropes, 1], points[ropes, 2] = (first + second) / 2, np.abs(first - second) / 2  # in either order
    alike = np.exp(-np.minimum(squared_distances(*[points.reshape(-1, 9)] * 2), 9) / ALIKE**2 / 2)
    ahead = (queries.kinds[:, None] == queries.kinds) & (probabilities[:, None] < probabilities)
    worth = probabilities / (1 + 3 * (alike * ahead).sum(axis=1)) ** 3
    return np.sort(np.argsort(-worth, kind="stable")[:MOST_QUERIES])
