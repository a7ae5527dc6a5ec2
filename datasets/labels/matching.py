"""Match two lists of labels of one photo by where they lie."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...scoring.pieces import NEST, SHIMENAWA, TRUNK
from ...vision.detection.prediction import Array
from .sidecar import Label

SAME_PIECE = 0.45  # the similarity from which two labels are of one piece
SAME_PLACE = 0.9  # that from which they are, though their kinds differ
UNORDERED = (NEST, SHIMENAWA)  # either end may come first


def end_orders(label: Label) -> list[list[int]]:
    """List the orders in which this piece's three points may have been drawn."""
    return [[0, 1, 2], [0, 2, 1]] if label.kind in UNORDERED else [[0, 1, 2]]


def similarities(earlier: Sequence[Label], later: Sequence[Label]) -> Array:
    """Return (earlier, later), from 0 to 1: the boxes' IoU, or the nearness of the points if that is more."""
    return np.reshape([_similarity(old, new) for old in earlier for new in later], (len(earlier), len(later)))


def matches(similarity: Array) -> dict[int, int]:
    """Map each column to its row in the best assignment, where the two are alike enough."""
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
    for order in end_orders(old):
        gaps = np.linalg.norm(old.xy - new.xy[order], axis=1)
        if not np.isnan(gaps).all():
            best = max(best, 1 - 2 * float(np.nanmean(gaps) / np.hypot(right - left, bottom - top)))
    # A piece of the same kind that lies about there comes first.
    return best if old.kind == new.kind else (SAME_PIECE + 0.1) * (best >= SAME_PLACE)
