"""The pairs of queries that exchange messages: rivals for one piece, and ends with what may hold them.

The bare numbers only scale inputs. Changing one means training the network afresh.
"""

from dataclasses import dataclass

import numpy as np

from ..cameras.pinhole import TRUNK_ENDS, cosines, lengths
from ..detection import layout as at
from ..detection.layout import NOTCH
from ..detection.prediction import Array
from .queries import Queries
from .sight import Sight, columns
from .views import CONFIDENCES, squared, squared_distances

RIVALS = 8  # for each query
CANDIDATES = 12  # for each end: the trunk, and the nearest others
THE_TRUNK = -1  # in place of a query's number
# Spans by which a rival of another kind counts as further, a decoration as a candidate, and a doubtful query.
OTHER_KIND, DECORATION, UNLIKELY = 0.25, 0.2, 0.55
PATH = np.array([0, 0.25, 0.55], "f4")  # shares of the way to a candidate's centre, where the views are asked
UNDERNEATH = np.array([0, 0, -0.1], "f4")  # and one more spot, just below the end


def unlikeness(queries: Queries) -> Array:
    """(queries, queries) spans: small for two that share a centre or an end."""
    centres, first, second = np.swapaxes(queries.places, 0, 1)

    def apart(one: Array, other: Array) -> Array:
        return np.sqrt(squared_distances(one, other))

    ends, crossed, ropes = apart(first, first), apart(first, second), queries.kinds == at.SHIMENAWA
    either = np.minimum(np.minimum(crossed, crossed.T), np.minimum(ends, apart(second, second)))
    between = apart(centres, centres)
    return np.minimum(between, np.where(ropes[:, None] & ropes, either, ends)) + between / 4


def _nearest(distances: Array, count: int) -> Array:
    return distances.argsort(axis=1, kind="stable").take(np.arange(count), axis=1, mode="clip")


def rivals_of(queries: Queries, probabilities: Array) -> tuple[Array, Array]:
    """(queries, RIVALS) numbers, and (queries, RIVALS, inputs) on each of those pairs."""
    kinds, places, own = queries.kinds, queries.places, np.arange(len(queries))[:, None]
    far = unlikeness(queries) + OTHER_KIND * (kinds[:, None] != kinds) - UNLIKELY / 2 * probabilities
    rivals = _nearest(far + 99 * np.eye(len(kinds)), RIVALS)
    same, apart = kinds[rivals] == kinds[own], lengths(places[:, None, :, None] - places[rivals][:, :, None])
    crossed = apart[..., 1, 2] + apart[..., 2, 1] < apart[..., 1, 1] + apart[..., 2, 2]
    crossed &= same & (kinds[own] == at.SHIMENAWA)
    apart[crossed] = apart[crossed][..., [0, 2, 1]]
    axes = places[:, 2] - places[:, 1]
    return rivals, columns(
        same,
        rivals == own,
        np.log(apart.clip(0, 4) + 0.03) / 1.5 + 0.5,
        np.exp(-np.diagonal(apart, axis1=2, axis2=3) / 0.12) * 2,
        cosines(axes[own], axes[rivals]) * np.where(crossed, -1, 1),
        np.log((lengths(axes)[own] + 0.1) / (lengths(axes)[rivals] + 0.1)).clip(-2, 2),
        np.tanh((places[own, 0, 2] - places[rivals, 0, 2]) * 4),
        leading=2,
    )


def off_spine(spots: Array, points: Array) -> Array:
    """The shortest way to each spot from a spine, which runs from one end to the centre to the other end."""
    ways = []
    for end in (1, 2):
        along, way = points[..., end, :] - points[..., 0, :], spots - points[..., 0, :]
        share = (np.einsum("...i,...i->...", way, along) / (squared(along) + 1e-6)).clip(0, 1)
        ways.append(way - share[..., None] * along)
    return np.where((squared(ways[0]) < squared(ways[1]))[..., None], *ways)


@dataclass(frozen=True, eq=False)
class Contacts:
    """The ends that rest on something, in the order of their queries. A nest's one end is its centre."""

    owners: Array  # (ends,) the query that each belongs to
    slots: Array  # (ends,) which of its points it is
    candidates: Array  # (ends, CANDIDATES) queries that may hold it, or THE_TRUNK
    legal: Array  # (ends, CANDIDATES)

    @classmethod
    def of(cls, queries: Queries, probabilities: Array) -> "Contacts":
        kinds = queries.kinds
        resting = np.c_[kinds == at.NEST, (kinds != at.NEST) & (kinds != NOTCH), kinds == at.SHIMENAWA]
        owners, slots = np.nonzero(resting)
        own = kinds[owners, None]
        legal = np.where(
            own <= at.LEAF, kinds == at.TWIG, (kinds != NOTCH) & ((own != at.NEST) | (kinds != at.NEST))
        )
        legal &= np.arange(len(kinds)) != owners[:, None]
        far = np.sqrt(squared(off_spine(queries.places[owners, slots, None], queries.places)))
        far += DECORATION * (kinds != at.TWIG) + UNLIKELY * (1 - np.sqrt(probabilities))
        nearest = _nearest(np.where(legal, far, np.inf), CANDIDATES - 1)
        legal = np.take_along_axis(legal, nearest, axis=1) & (np.arange(CANDIDATES - 1) < len(kinds))
        return cls(owners, slots, np.insert(nearest, 0, THE_TRUNK, axis=1), np.insert(legal, 0, True, axis=1))

    @property
    def points(self) -> Array:
        """(ends,) their numbers among all the queries' points."""
        return self.owners * 3 + self.slots

    def inputs(self, sight: Sight) -> tuple[Array, Array]:
        """(ends, CANDIDATES, inputs) on how each pair lies, and (views, ends, CANDIDATES, inputs)."""
        trunk = np.vstack([TRUNK_ENDS.mean(axis=0), TRUNK_ENDS], dtype="f4") * sight.views.height
        holders = np.concatenate([sight.queries.places, trunk[None]])[self.candidates]
        kinds = np.r_[sight.queries.kinds, at.TRUNK][self.candidates]
        return self._geometry(sight.queries, holders, kinds), self._by_view(sight, holders, kinds)

    def _geometry(self, queries: Queries, holders: Array, kinds: Array) -> Array:
        own, spots = queries.places[self.owners, None], queries.places[self.owners, self.slots, None]
        centre, first, second = np.moveaxis(holders, -2, 0)
        off, axis, arm = off_spine(spots, holders), second - first, centre - first
        size, way, heading = lengths(axis) + 0.1, spots - first, own[..., 0, :] - spots
        # Pieces are flat, and mostly stand upright or lie across. So the offset from each such plane tells.
        across = np.cross(arm, (0, 0, 1)) / (lengths(arm[..., :2])[..., None] + 0.02)
        above = np.cross(across, arm) / (lengths(arm)[..., None] + 0.02)
        offsets = np.stack([np.abs((way * across).sum(-1)), (way * above).sum(-1), off[..., 2]], axis=-1)
        along = (way * axis).sum(axis=-1) / size**2
        distances = np.dstack(
            [
                lengths(off),
                lengths(off[..., :2]),
                lengths(spots[..., None, :] - holders),
                lengths(off_spine(own, holders[:, :, None])),
            ]
        )
        return columns(
            queries.kinds[self.owners, None, None] == np.arange(at.TRUNK),
            kinds[..., None] == np.arange(at.TRUNK + 1),
            np.log(distances + 0.04) + 1,
            np.log(distances[..., :5] / size[..., None] + 0.04) + 1,
            np.tanh(offsets * 3) * 2,
            np.tanh(offsets * 12),
            np.tanh((spots[..., None, 2] - holders[..., 2]) * 3),
            along.clip(-1, 2) * 2 - 1,
            np.exp(-np.abs(along - 1) * 6),
            np.stack([cosines(heading, other) for other in (way, spots - centre, axis, off)], axis=-1),
            np.abs(cosines(heading, across)),
            axis[..., 2] / size,
            np.log(size),
            np.tanh(lengths(spots[..., :2])) * 2 - 1,
            leading=2,
        )

    def _by_view(self, sight: Sight, holders: Array, kinds: Array) -> Array:
        """Whether each view names the candidate as the holder, at the end and on the way to it."""
        views, spots = sight.views, sight.queries.places[self.owners, self.slots, None]
        is_twig, is_trunk = kinds == at.TWIG, kinds == at.TRUNK
        on_trunk = (spots * np.array([0, 0, 0.85], "f4")).clip(0, views.height)
        towards = np.where(is_trunk[..., None], on_trunk, holders[:, :, 0]) - spots
        asked = np.stack([*(spots + towards * share for share in PATH), spots + UNDERNEATH + 0 * towards], 2)
        positions, seen = views.project(asked)[0], sight.positions[:, self.candidates]
        sort = np.select([is_twig, is_trunk], [at.HOLDER_TWIG, at.HOLDER_TRUNK], at.HOLDER_DECORATION)[
            ..., None
        ]
        cells = views.cells(positions)
        chance, centre = views.pick(cells, CONFIDENCES.start + sort, sort)
        sureness, joint = views.pick(cells, CONFIDENCES.start + at.HOLDER_JOINT, at.HOLDER_JOINT)
        to_centre = squared(centre - seen[..., :1, :]) * ~is_trunk[..., None]
        to_joint = squared(joint - seen[..., 1:2, :]) * is_twig[..., None]
        named = chance / (1 + to_centre / 18**2 + to_joint / 24**2) * self.legal[..., None]
        here, boxes = positions[..., 0, :], sight.boxes[:, self.candidates]
        in_box = (here - boxes[..., 0, :]) / (np.abs(boxes[..., 1, :] - boxes[..., 0, :]) + 10) * 2 - 1
        said, way = centre[..., 0, :] - here, seen[..., 0, :] - here
        others = np.stack(
            [
                np.tanh(np.abs(in_box[..., 0])),
                np.tanh(in_box[..., 1]),
                np.tanh((here[..., 1] - boxes[..., 0, 1]) / 15),
                np.sqrt(sight.heat[:, self.candidates, 0]),
                cosines(said, way),
                np.log((squared(said) + 100) / (squared(way) + 100)) / 2,
                np.log(squared(off_spine(here, seen)) / 400 + 0.1) / 2,
            ],
            axis=-1,
        )
        return columns(
            named * 3,
            named**2 / (np.square(named).max(axis=2, keepdims=True) + 1e-3),
            chance * 2 - 0.5,
            sureness[..., 0] * 3,
            np.log(to_centre / 400 + 0.05) / 2,
            np.log(to_joint[..., :2] / 400 + 0.05) / 2,
            others * ~is_trunk[..., None],
            leading=3,
        )
