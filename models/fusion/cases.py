"""What the fusion network learns from: some views of a simulated tree, their queries, and the true pieces.

The detector runs once a photo. Each tree then gives many cases, as subsets and crops of its views.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...evaluation.ground_truth import GroundTruth, true_prediction
from ...vision.advice import shows_a_tree
from ...vision.cameras.pinhole import CROWN, lengths, rodrigues
from ...vision.detection import layout as at
from ...vision.detection.prediction import Array, Prediction
from ...vision.fusion.queries import Queries, propose
from ...vision.fusion.views import SPAN, Views

# Shares of the cases. True detections make the network suit a detector that is better than today's.
ONE_SIDED, CROPPED, FEW, TRUE_SHARE = 0.1, 0.13, 0.07, 0.06
SAME_PIECE = 28 / SPAN  # as seen in the usual view, within which a query is that piece
# By kind: what its centre and each end count for in that distance.
SHARES = np.array([*[(0.55, 0.45, 0)] * 3, (1, 0, 0), (0.4, 0.3, 0.3), (0, 0, 0), (2, 0, 0)], "f4")


@dataclass(frozen=True, eq=False)
class _Faded(Views):
    """Views by a detector that is surer or less sure of each class."""

    powers: Array  # (views, classes)

    def sample(self, positions: Array) -> tuple[Array, Array, Array]:
        scores, confidences, votes = super().sample(positions)
        return (scores + 1e-6) ** self.each(self.powers, scores.ndim), confidences, votes


@dataclass(frozen=True, eq=False)
class Case:
    rows: Path  # the file of its views' rows, which the cases of a tree share
    views: Views  # without them
    queries: Queries
    strengths: Array
    truths: Queries  # the pieces and the trunk, then the free notches
    holders: Array  # (pieces, 2) the truths that hold each end

    def varied(self, rng: Generator) -> "Case":
        """With its rows, and the errors that found cameras have: a leaning world, and each a little out."""
        views, count = self.views, len(self.views)
        world = rodrigues(rng.normal(0, 0.02, 3)) * rng.lognormal(0, 0.03)
        spread = rng.choice([0.002, 0.005, 0.025], (count, 1), p=[0.5, 0.47, 0.03])
        turns, crown = rodrigues(rng.normal(size=(count, 3)) * spread), CROWN * views.height
        shifts = crown - turns @ crown + rng.normal(0, 0.004, (count, 3))
        linear = views.matrices[..., :3]
        matrices = np.dstack(
            [linear @ turns @ np.linalg.inv(world), views.matrices[..., 3:] + linear @ shifts[..., None]]
        )
        powers = np.exp(
            rng.normal(0, 0.12) + rng.normal(0, 0.08, len(at.CLASSES)) + rng.normal(0, 0.1, (count, 1))
        )
        views = _Faded(
            np.asarray(np.load(self.rows, mmap_mode="r")),
            views.starts,
            views.grids,
            views.frames,
            matrices.astype("f4"),
            views.peaks,
            views.height * rng.lognormal(-0.06, 0.08),
            powers.astype("f4"),
        )
        places = self.queries.places + rng.normal(0, 0.02, self.queries.places.shape)
        queries, truths = (
            Queries(kinds, (some @ world.T).astype("f4"))
            for kinds, some in ((self.queries.kinds, places), (self.truths.kinds, self.truths.places))
        )
        return replace(self, views=views, queries=queries, truths=truths)

    def is_cut(self) -> bool:
        """Whether a piece is out of all frames but one."""
        shown = self.views.margins(self.views.project(self.truths.places[:, 0])[0])[..., 0] > 0
        return bool(shown.sum(axis=0).min() < min(2, len(self.views)))

    def misses(self, queries: Queries) -> tuple[Array, Array]:
        """(queries, truths): how far apart they are, under 1 if they could be one piece.

        Also whether their ends are the other way round. A depth that the views cannot tell does not count.
        """
        jacobians = self.views.jacobians(CROWN[None] * self.views.height).reshape(-1, 3) / SPAN
        metric = np.linalg.cholesky(jacobians.T @ jacobians / len(self.views) + 1e-3 * np.eye(3)).astype("f4")
        one, other = np.nonzero(queries.kinds[:, None] == self.truths.kinds)
        own, true, kinds = (
            queries.places[one] @ metric,
            self.truths.places[other] @ metric,
            queries.kinds[one],
        )
        straight, crossed = lengths(own - true), lengths(own - true[:, [0, 2, 1]])
        swap = (crossed.sum(axis=1) < straight.sum(axis=1)) & ((kinds == at.SHIMENAWA) | (kinds == at.NEST))
        misses = np.full((len(queries), len(self.truths)), 99.0)
        swaps = np.zeros(misses.shape, bool)
        misses[one, other] = (np.where(swap[:, None], crossed, straight) * SHARES[kinds]).sum(
            axis=1
        ) / SAME_PIECE
        swaps[one, other] = swap
        return misses, swaps


def _chosen(rng: Generator, count: int) -> Array:
    """Some of the photos of a walk round the tree."""
    start, lot = rng.integers(count), rng.random()
    if lot < ONE_SIDED:
        return (start + np.arange(max(2, count * rng.uniform(0.3, 0.6)), dtype=int)) % count
    number = (
        rng.integers(1, 4) if lot < ONE_SIDED + FEW else rng.choice([4, 5, 6, 6, 6, 6, 7, 8, 10, 12, 12, 24])
    )
    number = min(number, count)
    return (start + (np.arange(number) + rng.uniform(0, 0.99, number)) * count / number).astype(int) % count


def _cropped(rng: Generator, views: Views, truths: Queries) -> Views:
    """As if taken from too near, or aimed too low."""
    positions = views.project(truths.places)[0].reshape(len(views), -1, 2)
    first, last = positions.min(axis=1), positions.max(axis=1)
    usual = rng.uniform(0, [[0.25, 0.4], [0.25, 0.05]]) - 0.5 * (
        rng.random((2, 2)) < [[0.7, 0.1], [0.7, 0.7]]
    )
    shares = (usual + rng.normal(0, 0.05, (len(views), 2, 2))) * (last - first)[:, None]
    frames = np.stack(
        [
            np.maximum(views.frames[:, 0], first + shares[:, 0]),
            np.minimum(views.frames[:, 1], last - shares[:, 1]),
        ],
        axis=1,
    )
    return replace(views, frames=frames.astype("f4"))


def cases_of(truth: GroundTruth, predictions: Sequence[Prediction], folder: Path) -> Iterator[Case]:
    """One for every two photos. Their rows are written to `folder`."""
    rng = np.random.default_rng([truth.seed, 1])
    if rng.random() < TRUE_SHARE:
        predictions = [true_prediction(truth.examples[prediction.name]) for prediction in predictions]
    if not (predictions := list(filter(shows_a_tree, predictions))):
        return
    every = Views.of(predictions, truth.cameras(predictions))
    np.save(rows := folder / f"{truth.seed}.npy", every.rows)
    truths = Queries(truth.kinds, (truth.places * every.height).astype("f4"))
    for _ in range(len(every) // 2):
        some = _chosen(rng, len(every))
        parts = {part: getattr(every, part)[some] for part in ("starts", "grids", "frames", "matrices")}
        views = replace(every, **parts, peaks=[every.peaks[view] for view in some])
        if rng.random() < CROPPED:
            views = _cropped(rng, views, truths)
        queries, strengths = propose(views)
        if len(queries):
            yield Case(
                rows, replace(views, rows=np.zeros(0), peaks=()), queries, strengths, truths, truth.holders
            )
