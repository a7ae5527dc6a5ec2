"""What each view shows where the queries project: the network's input for each view and query.

The bare numbers only scale inputs. Changing one means training the network afresh.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from ..cameras.pinhole import cosines, lengths
from ..detection import layout as at
from ..detection.layout import NOTCH
from ..detection.prediction import Array
from .queries import Queries, nearer_order
from .views import BOX, SPAN, Views, squared

# For each kind, the class that shows at its centre and at each end.
CLASSES = np.array(
    [[kind, *(kind if end is None else end for end in at.END_CLASSES[kind])] for kind in range(NOTCH)]
    + [[at.FREE_NOTCH] * 3]
)
# The spots where a query is sampled, as mixtures of its points: those, and one towards each end.
SPOTS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.5, 0.5, 0], [0.4, 0, 0.6]], "f4")
# The votes that bear on a query: the spot that casts each, its keypoint, and the point that it is for.
SPOT, KEYPOINT, POINT = np.transpose(
    [
        *[(0, at.CENTRE, 0), (0, at.FIRST_END, 1), (0, at.SECOND_END, 2), (0, at.POINT, 0)],
        *[(1, at.POINT, 1), (1, at.OWNER, 0), (2, at.POINT, 2), (2, at.OWNER, 0)],
        *[(spot, at.HOLDER_TWIG, 0) for spot in (0, 2, 3, 4)],
        *[(spot, at.HOLDER_JOINT, 1) for spot in (0, 2, 3, 4)],
        *[(spot, at.HOLDER_DECORATION, 0) for spot in (0, 3, 4)],
    ]
)
# By kind, which of those votes mean anything.
_USED = np.array(
    [
        [1, 1, 1, 0, 1, 1, 0, 0, *[1] * 8, 0, 0, 0],
        [1, 1, 1, 0, 1, 1, 0, 0, *[0] * 8, 1, 1, 1],
        [1, 1, 1, 0, 1, 1, 0, 0, *[0] * 11],
        [1, 1, 1, *[0] * 16],
        [1, 1, 1, 0, 1, 1, 1, 1, *[0] * 8, 1, 1, 1],
        [0] * 19,
        [0, 0, 0, 1, *[0] * 15],
    ],
    "f4",
)
CLAIM_REACH, COVER_REACH = 9.0, 30.0  # pixels within which two points share a peak, and a piece hides another
SAME_POINT, SAME_SIZE = 0.15, 0.05  # in spans, and in logs


def columns(*parts: Array, leading: int) -> Array:
    """Arrays side by side, as one last axis. They broadcast in their `leading` axes."""
    shape = np.broadcast_shapes(*(part.shape[:leading] for part in parts))
    flat = (part.reshape(*part.shape[:leading], int(np.prod(part.shape[leading:]))) for part in parts)
    return np.concatenate([np.broadcast_to(part, (*shape, part.shape[-1])) for part in flat], -1, dtype="f4")


class Sight:
    def __init__(self, views: Views, queries: Queries) -> None:
        self.views, self.queries = views, queries
        positions, depths = views.project(SPOTS @ queries.places)
        self.positions, self.depths = positions[:, :, :3], depths[:, :, 0] - views.crown_depths[:, None]
        self._scores, self._confidences, votes = views.sample(positions)
        own = CLASSES[queries.kinds]
        self.heat = self._scores[
            :, np.arange(len(queries))[:, None], np.arange(3), own
        ]  # (views, queries, 3)
        self.boxes = votes[:, :, 0, BOX]
        votes = votes[:, :, SPOT, KEYPOINT]
        unordered = (queries.kinds == at.NEST) | (queries.kinds == at.SHIMENAWA)
        votes[:, unordered, 1:3] = nearer_order(votes[:, unordered, 1:3], self.positions[:, unordered, 1:])
        self.residuals = (votes - self.positions[:, :, POINT]) / SPAN  # (views, queries, votes, 2)
        self._misses = squared(self.residuals) * SPAN**2
        self._counts = _USED[queries.kinds] * (self._confidences[:, :, SPOT, at.CENTRE] > 0)

    @cached_property
    def trust(self) -> Array:
        """(views, queries, votes): a first guess at each vote's weight, which the network corrects."""
        named = KEYPOINT >= at.HOLDER_TWIG
        heat = np.where(
            named, self._confidences[:, :, SPOT, KEYPOINT] / 30, self.heat[:, :, np.minimum(SPOT, 2)]
        )
        return (heat + 0.003) * self._counts * 100 / (100 + self._misses)

    @cached_property
    def jacobians(self) -> Array:
        """(views, queries, 3, 2, 3), in spans."""
        return self.views.jacobians(self.queries.places) / SPAN

    @cached_property
    def by_view(self) -> Array:
        """(views, queries, inputs)"""
        places, away = self.queries.places, self.queries.places[:, 0] - self.views.centres[:, None]
        sides = np.abs(self.boxes[:, :, 1] - self.boxes[:, :, 0]) / SPAN
        return columns(
            self.heat * 2,
            np.log(self.heat + 0.005) / 2 + 1,
            np.sqrt(self._scores[:, :, :3]) * 2,
            self._confidences[:, :, :3] * 2 - 0.5,
            self._confidences[:, :, 3:, at.HOLDER_TWIG : at.HOLDER_TRUNK] * 2 - 0.5,
            self._counts * (2.5 - np.log(self._misses + 4) / 2.5),
            self._counts * 100 / (50 + self._misses),
            np.tanh(self.views.margins(self.positions) / 40),
            np.log(sides + 0.1),
            np.log(lengths(self.positions[:, :, 1] - self.positions[:, :, 2]) / SPAN + 0.1),
            np.tanh(self.depths / 2),
            cosines(places[:, 2] - places[:, 1], away) ** 2,
            2 * away[..., 2] / lengths(away),
            leading=2,
        )

    @cached_property
    def shapes(self) -> Array:
        """(queries, inputs): what each is, how it lies on the tree, and how the views go round."""
        kinds, (centre, first, second) = self.queries.kinds, np.swapaxes(self.queries.places, 0, 1)
        sizes = np.c_[lengths(centre - first), lengths(centre - second), lengths(first - second)]
        sag, axis = centre - (first + second) / 2, second - first
        bearings = np.sort(np.arctan2(*self.views.centres[:, :2].T))
        gap = np.diff(np.r_[bearings, bearings[0] + 2 * np.pi]).max()
        return columns(
            np.eye(NOTCH + 1)[kinds] * 2,
            np.array(
                [[np.log(len(bearings) / 6), 2 / len(bearings), gap / 3, np.log(self.views.height / 2.5)]]
            ),
            (self.queries.places[..., 2] / self.views.height).clip(-0.3, 2) * 2 - 1.5,
            np.tanh(centre[:, 2] * 2),
            np.tanh(lengths(self.queries.places[..., :2]) / 2) * 2 - 1,
            np.log(sizes.clip(0, 3) + 0.1) + 0.5,
            np.tanh(2 * np.c_[lengths(sag[:, :2]), sag[:, 2], axis[:, 2]] / (sizes[:, 2:] + 0.1)),
            np.tanh(4 * (sizes[:, 0] - sizes[:, 1]) / (sizes[:, 2] + 0.1)),
            (centre - first)[:, 2] / (sizes[:, 0] + 0.02),
            cosines((centre - first)[:, :2], centre[:, :2]),
            leading=1,
        )

    @cached_property
    def overlaps(self) -> tuple[Array, Array]:
        """How far each query bears on each other one, were it real.

        (views, queries, 4, queries): by explaining the heat at one of its points, or by hiding it.
        (queries, 5, queries): by taking one of its points, or by having its size, since a box has few sizes.
        """
        kinds, places, positions = self.queries.kinds, self.queries.places, self.positions
        in_views = np.zeros((len(self.views), len(kinds), 4, len(kinds)), "f4")
        in_space = np.zeros((len(kinds), 5, len(kinds)), "f4")
        sizes = np.log(lengths(places[:, [0, 2]] - places[:, 1:2]) + 0.1)[None, ..., None]
        for kind, (start, stop) in enumerate(pairwise(np.searchsorted(kinds, range(NOTCH + 2)))):
            some, others = slice(start, stop), 1 - np.eye(stop - start, dtype="f4")[:, None]
            for order in ([0, 1, 2], [0, 2, 1])[: 1 + (kind == at.SHIMENAWA)]:
                near = _nearness(positions[:, some], positions[:, some][:, :, order], CLAIM_REACH)
                same = _nearness(places[None, some], places[None, some][:, :, order], SAME_POINT)[0]
                in_views[:, some, :3, some] = np.maximum(in_views[:, some, :3, some], near * (1 - same))
                in_space[some, :3, some] = np.maximum(in_space[some, :3, some], same * others)
            in_space[some, 3:, some] = (
                _nearness(sizes[:, some], sizes[:, some], SAME_SIZE)[0] * (1 - same[:, :1]) / 2
            )
        behind = self.depths[:, :, None] > self.depths[:, None] + SAME_POINT
        in_views[:, :, 3] = _nearness(positions[:, :, :1], positions[:, :, :1], COVER_REACH)[:, :, 0] * behind
        return in_views, in_space


def _nearness(one: Array, other: Array, reach: float) -> Array:
    """(views, n, points, n) from two (views, n, points, axes)."""
    other = np.ascontiguousarray(other.transpose(3, 0, 2, 1))
    apart = sum((one[..., axis, None] - along[:, None]) ** 2 for axis, along in enumerate(other))
    return np.reciprocal(1 + np.square(apart / reach**2))
