"""Small image filters in NumPy, for the steps of a reading that also run in a browser.

Pyodide has builds of SciPy and OpenCV, but its npm package leaves them out and PyPI has none. The site is
built from those two registries alone, and every phone would download a whole library for three filters.
"""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def maximum_filter(values: Array) -> Array:
    """Return the greatest of each 3 x 3 neighbourhood, over the first two axes."""
    for _ in range(2):
        padded = np.concatenate([values[:1], values, values[-1:]])
        values = np.maximum(np.maximum(padded[:-2], padded[2:]), values).swapaxes(0, 1)
    return values


def filter_matrix(kernel: Array, length: int) -> Array:
    """Return M such that `rows @ M` smooths rows of that length with `kernel`, mirrored at the edges."""
    before = len(kernel) // 2
    padded = np.pad(np.eye(length), ((0, 0), (before, len(kernel) - 1 - before)), "reflect")
    return (
        np.lib.stride_tricks.sliding_window_view(padded, len(kernel), axis=1) @ kernel / kernel.sum()
    ).astype("f4")


def gaussian_kernel(sigma: float) -> Array:
    reach = round(2.5 * sigma)
    return np.exp(-0.5 * np.square(np.arange(-reach, reach + 1) / sigma))


def box_blur(values: Array, width: int, axis: int) -> Array:
    """Return the mean of `width` neighbours along an axis, mirrored at the edges."""
    lines = np.moveaxis(values, axis, 0)
    padded = np.pad(lines, [(width // 2, (width - 1) // 2)] + [(0, 0)] * (lines.ndim - 1), "reflect")
    total = reduce(np.add, (padded[shift : shift + len(lines)] for shift in range(width)))
    return np.moveaxis(total / np.float32(width), 0, axis)
