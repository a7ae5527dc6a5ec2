"""Lanczos resampling as Pillow does it, in NumPy. A canvas would scale differently in each browser."""

import math

import numpy as np

from ...vision.detection.prediction import Array

LOBES = 3


def lanczos(pixels: Array, part: tuple[float, float, float, float], size: tuple[int, int]) -> Array:
    """The (left, top, right, bottom) part of (height, width, 3) bytes, scaled to a (width, height)."""
    left, top, right, bottom = part
    columns, across = _taps(left, right, size[0], pixels.shape[1])
    rows, down = _taps(top, bottom, size[1], pixels.shape[0])
    first = columns.min()
    tall = _blended(pixels[:, first : columns.max() + 1], rows, down)
    return _blended(tall.swapaxes(0, 1).copy(), columns - first, across).swapaxes(0, 1)


def _taps(start: float, end: float, count: int, length: int) -> tuple[Array, Array]:
    """(count, taps): the lines that each new line blends, and their weights."""
    step = (end - start) / count
    width = max(step, 1)
    centres = start + (np.arange(count)[:, None] + 0.5) * step
    lines = np.floor(centres - LOBES * width + 0.5).astype(int) + np.arange(math.ceil(2 * LOBES * width))
    offsets = (lines + 0.5 - centres) / width
    inside = (np.abs(offsets) < LOBES) & (lines >= 0) & (lines < length)
    weights = np.sinc(offsets) * np.sinc(offsets / LOBES) * inside
    return lines.clip(0, length - 1), (weights / weights.sum(axis=1, keepdims=True)).astype("f4")


def _blended(pixels: Array, lines: Array, weights: Array) -> Array:
    total = np.full((len(lines), *pixels.shape[1:]), 0.5, "f4")
    for line, weight in zip(lines.T, weights.T, strict=True):
        total += pixels[line] * weight[:, None, None]
    return total.clip(0, 255).astype(np.uint8)
