"""The detections that cameras are found from."""

from dataclasses import dataclass

import numpy as np

from ..detection import layout as at
from ..detection.prediction import Array, Prediction
from .trunk import trunk_ends

LEAST_SCORE = 0.14
MOST_OF_A_CLASS = 12
FULL_SCORE = 0.6  # at which a cue has its full weight
ERROR_SHARE = 0.7  # of a keypoint's expected error that falls along one axis
NO_SECOND_POINT = 50  # pixels of error, so that a cue's repeated point says nothing
LAYOUT_TOLERANCE = (0.13, 0.25)  # across and down, in spreads of the pieces; a hand's height varies
REACH_SHARE = 0.55  # of the tree's size, from its foot to its crown


@dataclass(frozen=True, eq=False)
class Cues:
    """The strong detections of one photo, each with a second point of the same piece."""

    labels: Array
    weights: Array
    points: Array  # (n, 2, 3), homogeneous
    errors: Array  # (n, 2) in photo units
    sideways: Array  # (n,) how far to the right of the trunk's axis, in reaches
    reach: float  # about how far the crown lies from the foot

    @classmethod
    def of(cls, prediction: Prediction) -> "Cues":
        found = prediction.detections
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
        points, errors = (
            found.keypoints[kept[:, None], which],
            found.errors[kept[:, None], which] * ERROR_SHARE,
        )
        errors[lone, 1] = NO_SECOND_POINT
        homogeneous = np.concatenate([points, np.ones((len(kept), 2, 1))], axis=2)
        foot, top = trunk_ends(prediction)[0]
        axis, reach = (
            (top - foot) / np.linalg.norm(top - foot),
            at.TREE_SIZE * REACH_SHARE * prediction.maps.pixel,
        )
        sideways = (points[:, 0] - foot) @ (-axis[1], axis[0]) / reach
        return cls(
            labels,
            np.minimum(found.scores[kept] / FULL_SCORE, 1),
            homogeneous,
            errors * prediction.maps.pixel,
            sideways,
            reach,
        )

    def _layout(self) -> Array:
        points = self.points[:, 0, :2] - np.average(self.points[:, 0, :2], 0, self.weights)
        return points / (np.sqrt(np.average(np.square(points).sum(axis=1), 0, self.weights)) + 1e-9)

    def similarity(self, other: "Cues") -> float:
        """The share of cues that have one of their class in the same part of the other's tree."""
        if not (len(self.labels) and len(other.labels)):
            return 0.0
        gaps = (self._layout()[:, None] - other._layout()) / LAYOUT_TOLERANCE
        near = np.exp(-np.square(gaps).sum(axis=-1) / 2) * (self.labels[:, None] == other.labels)
        shared = near.max(axis=1) @ self.weights + near.max(axis=0) @ other.weights
        return float(shared / (self.weights.sum() + other.weights.sum()))
