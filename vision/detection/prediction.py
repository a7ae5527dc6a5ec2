"""What the detector saw in one photo. Nothing here or beyond knows how it was seen.

Positions are in photo units: measured from the middle of the upright photo, with its long side 1.
Tolerances are in detector pixels, of which a tree is about `TREE_SIZE` across.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..filters import maximum_filter
from ..reading import Mark, Point2
from . import layout as at
from .layout import CLASSES, ERROR_UNIT, KEYPOINTS, KINDS, STRIDE

Array = NDArray[Any]

LEAST_SCORE = 0.07  # fainter peaks are not detections, though other views can still ask about them
MOST_OF_A_CLASS = 26
# Cells of one class that point to within this many pixels of each other have found the same thing.
MERGE_RADII = np.array([13, 10, 9, 10, 12, 60, 7, 7, 7, 7, 14, 14, 7])
PLAIN_SCORE = 0.3  # a detection this strong is more likely real than not
FAINT_SHARE = 0.6  # of a score that counts: cells this faint still join a peak's average
OWN_PEAK_SCORE, OWN_PEAK_REACH = (
    0.45,
    0.7,
)  # a cell this sure, pointing within so many cells, is a peak anyway
CONFIDENCE_RANGE = (0.02, 0.9)  # keeps a keypoint's expected error between half a pixel and 200
STRENGTH_START, STRENGTH_WIDTH = (
    0.15,
    0.35,
)  # a detection counts towards `strength` from here, fully after so much
BOX_SCORE = 0.25  # that a piece needs to widen the tree's box
SIZE_SCORE = 0.15  # that it needs to count towards the usual size
FURTHEST, FURTHEST_MORE = 3.2, 60  # from the tree's middle: times the median distance, plus pixels
END_SCORE = 0.2  # that a point needs to stand in for a piece's regressed end,
END_ERRORS, END_MORE = 2, 4  # if it lies within so many expected errors of it, plus pixels


@dataclass(frozen=True, eq=False)
class OutputMaps:
    """The detector's output over a grid of cells."""

    corner: Array  # the grid's top left
    pixel: float  # a detector pixel, in photo units
    scores: Array  # (rows, columns, classes)
    keypoints: Array  # (rows, columns, keypoints, 2)
    confidences: Array  # (rows, columns, keypoints)
    boxes: Array  # (rows, columns, 2, 2) opposite corners

    @classmethod
    def from_yolo(cls, output: Array, rows: int, corner: Array, pixel: float) -> "OutputMaps":
        """From a pose head's (4 + classes + 3 x keypoints, cells) output, which counts in pixels."""
        grid = output.T.reshape(rows, -1, len(output))
        keypoints = grid[..., 4 + len(CLASSES) :].reshape(rows, -1, KEYPOINTS, 3)
        boxes = grid[..., None, :2] + grid[..., None, 2:4] * [[-0.5], [0.5]]
        # Training's focal loss draws scores towards a half. This makes them probabilities again.
        scores = np.square(grid[..., 4 : 4 + len(CLASSES)])
        scores /= scores + np.square(1 - grid[..., 4 : 4 + len(CLASSES)])
        places = [(points * pixel + corner).astype("f4") for points in (keypoints[..., :2], boxes)]
        return cls(
            corner,
            pixel,
            scores,
            places[0],
            keypoints[..., 2].copy(),
            places[1],
        )

    def cells(self, points: Array) -> tuple[Array, Array, Array]:
        """The row and column under each point, and whether it lies on the grid at all."""
        place = np.floor((points - self.corner) / (self.pixel * STRIDE))
        nearest = np.clip(place, 0, np.array(self.scores.shape[1::-1]) - 1).astype(int)
        return nearest[..., 1], nearest[..., 0], (place == nearest).all(axis=-1)


@dataclass(frozen=True, eq=False)
class Detections:
    """Peaks of the output maps, strongest first within each class."""

    labels: Array  # (n,)
    scores: Array  # (n,)
    keypoints: Array  # (n, keypoints, 2)
    errors: Array  # (n, keypoints) expected, in detector pixels
    boxes: Array  # (n, 2, 2)

    @cached_property
    def points(self) -> Array:
        """(n, 2): a piece's centre, or the point itself."""
        return self.keypoints[
            np.arange(len(self.labels)), np.where(self.labels <= at.TRUNK, at.CENTRE, at.POINT)
        ]

    def best(self, label: int) -> int | None:
        found = np.flatnonzero(self.labels == label)
        return int(found[0]) if len(found) else None


def non_maximum_suppression(maps: OutputMaps) -> Detections:
    """NMS by the points that cells regress, not by boxes. A peak is averaged with what it suppresses."""
    rows, columns, labels = np.nonzero(maps.scores > LEAST_SCORE * FAINT_SHARE)
    scores = maps.scores[rows, columns, labels]
    points = maps.keypoints[rows, columns, np.where(labels <= at.TRUNK, at.CENTRE, at.POINT)] / maps.pixel
    own_cell = (np.c_[columns, rows] + 0.5) * STRIDE + maps.corner / maps.pixel
    # A cell beside a higher one leads a detection only where it is sure of a thing of its own.
    on_top = scores >= maximum_filter(maps.scores)[rows, columns, labels]
    on_top |= (scores > OWN_PEAK_SCORE) & (
        np.linalg.norm(points - own_cell, axis=1) < STRIDE * OWN_PEAK_REACH
    )
    peaks, shares = [], []
    for label in range(len(CLASSES)):
        left = np.flatnonzero(labels == label)
        left = left[np.argsort(-scores[left], kind="stable")]
        for _ in range(MOST_OF_A_CLASS):
            leaders = left[on_top[left]]
            if not len(leaders) or scores[leaders[0]] < LEAST_SCORE:
                break
            same = np.square(points[left] - points[leaders[0]]).sum(axis=1) < MERGE_RADII[label] ** 2
            share = np.zeros(len(scores), "f4")
            share[left[same]] = scores[left[same]] ** 2
            peaks.append(leaders[0])
            shares.append(share / share.sum())
            left = left[~same]
    blend = np.reshape(shares, (len(peaks), len(scores)))
    keypoints = np.tensordot(blend, maps.keypoints[rows, columns], 1)
    # The two ends of a nest or shimenawa may swap from cell to cell, so they cannot be averaged.
    unordered = np.isin(labels[peaks], (at.NEST, at.SHIMENAWA))
    ends = slice(at.FIRST_END, at.SECOND_END + 1)
    keypoints[unordered, ends] = maps.keypoints[rows[peaks], columns[peaks]][unordered, ends]
    confidences = (blend @ maps.confidences[rows, columns]).clip(*CONFIDENCE_RANGE)
    boxes = np.tensordot(blend, maps.boxes[rows, columns], 1)
    return Detections(
        labels[peaks], scores[peaks], keypoints, ERROR_UNIT * (1 - confidences) / confidences, boxes
    )


@dataclass(frozen=True, eq=False)
class Prediction:
    name: str
    digest: str  # of the photo, which puts any set of them in one order
    extent: Array  # the photo's width and height
    focal: float | None
    maps: OutputMaps
    sharpness: float = 1.0  # of the tree: from 0, a smear, to 1

    @cached_property
    def detections(self) -> Detections:
        return non_maximum_suppression(self.maps)

    def strength(self, *labels: int) -> float:
        """Roughly how many things of these classes are plain to see."""
        scores = self.detections.scores[np.isin(self.detections.labels, labels)]
        return float(np.clip((scores - STRENGTH_START) / STRENGTH_WIDTH, 0, 1).sum())

    def piece_size(self) -> float | None:
        """The diagonal of the usual piece's box, where enough pieces show."""
        found = self.detections
        boxes = found.boxes[(found.labels < at.TRUNK) & (found.scores > SIZE_SCORE)]
        return float(np.median(np.linalg.norm(np.ptp(boxes, axis=1), axis=1))) if len(boxes) > 2 else None

    def tree_box(self) -> Array | None:
        """Opposite corners of the pieces seen, without those that lie far from the rest."""
        found = self.detections
        plain = (found.labels <= at.TRUNK) & (
            found.scores > min(BOX_SCORE, found.scores.max(initial=0) * FAINT_SHARE)
        )
        plain[np.flatnonzero(found.labels == at.TRUNK)[1:]] = False
        if not plain.any():
            return None
        distance = np.linalg.norm(
            found.points - np.average(found.points[plain], 0, found.scores[plain] ** 2), axis=1
        )
        plain &= distance <= np.median(distance[plain]) * FURTHEST + FURTHEST_MORE * self.maps.pixel
        foot = found.best(at.FOOT)
        corners = np.vstack(
            [
                *found.boxes[plain],
                *([found.points[foot]] if foot is not None and found.scores[foot] > BOX_SCORE else []),
            ]
        )
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    def fractions(self, point: Array) -> Point2:
        x, y = (point / self.extent + 0.5).tolist()
        return x, y

    def mark(self, kind: int, box: Array, points: Array, confidence: float) -> Mark:
        centre, first, second = map(self.fractions, points)
        return Mark(
            KINDS[kind],
            (*self.fractions(box[0]), *self.fractions(box[1])),
            centre,
            (first, second),
            confidence,
        )

    def marks(self) -> list[Mark]:
        """The pieces that this photo alone shows."""
        found, marks = self.detections, []
        for piece in np.flatnonzero((found.labels <= at.TRUNK) & (found.scores > PLAIN_SCORE)):
            kind, points = int(found.labels[piece]), found.keypoints[piece, :3].copy()
            if kind == at.TRUNK and piece != found.best(at.TRUNK):
                continue
            for end, label in enumerate(at.END_CLASSES[kind], 1):
                precise = found.points[(found.labels == label) & (found.scores > END_SCORE)]
                gaps = np.linalg.norm(precise - points[end], axis=1) / self.maps.pixel
                if len(gaps) and gaps.min() < END_ERRORS * found.errors[piece, end] + END_MORE:
                    points[end] = precise[gaps.argmin()]
            marks.append(self.mark(kind, found.boxes[piece], points, float(found.scores[piece])))
        return marks


def usual_pixel(predictions: Sequence[Prediction]) -> float:
    return float(np.median([prediction.maps.pixel for prediction in predictions]))
