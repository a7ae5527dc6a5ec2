"""Which label in one list is which piece of another, judged by where they lie in the same photo."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ...scoring.pieces import NEST, SHIMENAWA, TRUNK
from .sidecar import Label

Array = NDArray[np.float64]

SAME_PIECE = 0.45  # the similarity from which two labels are of one piece
SAME_PLACE = 0.9  # that from which they are, though their kinds differ
UNORDERED = (NEST, SHIMENAWA)  # either end may come first


def points_of(label: Label) -> Array:
    """(3, 2), with NaN for a point that is not in the photo."""
    return np.array([point[:2] if point else (np.nan, np.nan) for point in label.points])


def similarities(earlier: Sequence[Label], later: Sequence[Label]) -> Array:
    """(earlier, later), from 0 to 1. Boxes or points may agree, since some tools keep only one of the two."""
    return np.reshape(
        [[_similarity(old, new) for new in later] for old in earlier], (len(earlier), len(later))
    )


def matches(similarity: Array) -> dict[int, int]:
    """From each column to its row in the best assignment, where the two are alike enough."""
    alike = similarity >= SAME_PIECE
    rows, columns = linear_sum_assignment(similarity**2 * alike, maximize=True)
    return {int(column): int(row) for row, column in zip(rows, columns, strict=True) if alike[row, column]}


def _similarity(old: Label, new: Label) -> float:
    (left, top, right, bottom), other = old.box, new.box
    across, down = min(right, other[2]) - max(left, other[0]), min(bottom, other[3]) - max(top, other[1])
    if across < 0 or down < 0 or (old.kind == TRUNK) != (new.kind == TRUNK):
        return 0.0
    areas = (right - left) * (bottom - top) + (other[2] - other[0]) * (other[3] - other[1])
    best = across * down / (areas - across * down)
    for order in ([0, 1, 2], [0, 2, 1])[: 1 + (old.kind in UNORDERED)]:
        gaps = np.linalg.norm(points_of(old) - points_of(new)[order], axis=1)
        if not np.isnan(gaps).all():
            best = max(best, 1 - 2 * float(np.nanmean(gaps) / np.hypot(right - left, bottom - top)))
    # A piece of the same kind that lies about there comes first.
    return best if old.kind == new.kind else (SAME_PIECE + 0.1) * (best >= SAME_PLACE)
