"""Run a network of one fixed size, which is what Ultralytics exports by default, on a picture of any size."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from .layout import BLOCK, CLASSES, KEYPOINTS, STRIDE
from .passes import PADDING
from .prediction import Array

OVERLAP = 0.3  # of a tile, at the least, so that each cell has some picture on every side of it


def tiled(network: Callable[[Array], Array], batch: Array, size: Sequence[int]) -> Array:
    """The (channels, cells) output. Each cell comes from the tile in which it lies furthest from an edge."""
    (height, width), first = np.maximum(batch.shape[2:], size), 4 + len(CLASSES)
    padded = np.full((1, 3, height, width), PADDING / 255, "f4")
    padded[..., : batch.shape[2], : batch.shape[3]] = batch
    output = np.zeros((first + 3 * KEYPOINTS, height // STRIDE, width // STRIDE), "f4")
    best = np.full(output.shape[1:], -1)
    rows, columns = (np.minimum(line, line[::-1]) for line in (np.arange(side // STRIDE) for side in size))
    inwards = np.minimum(rows[:, None], columns)
    for top, left in product(_starts(height, size[0]), _starts(width, size[1])):
        tile = network(padded[..., top : top + size[0], left : left + size[1]]).reshape(-1, *inwards.shape)
        for axis, shift in enumerate((left, top)):
            tile[[axis, *range(first + axis, len(tile), 3)]] += shift
        cells = np.s_[
            ..., top // STRIDE : top // STRIDE + len(rows), left // STRIDE : left // STRIDE + len(columns)
        ]
        np.copyto(output[cells], tile, where=inwards > best[cells])
        np.maximum(best[cells], inwards, out=best[cells])
    return output[:, : batch.shape[2] // STRIDE, : batch.shape[3] // STRIDE].reshape(len(output), -1)


def _starts(length: int, side: int) -> Array:
    count = 1 + int(np.ceil((length - side) / (side * (1 - OVERLAP))))
    return np.linspace(0, (length - side) / BLOCK, count).round().astype(int) * BLOCK
