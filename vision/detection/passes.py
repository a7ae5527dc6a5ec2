"""The detector's passes over a photo: a glance to find the tree, then the tree alone, plain and mirrored.

`passes` is a generator: it yields each input of the network and is sent its output. So the same code
serves ONNX Runtime here and in a browser, where the network must be awaited.
"""

import math
from collections.abc import Callable, Generator

import numpy as np

from ..filters import box_blur
from ..inputs.photo import Photo
from .layout import BLOCK, CLASSES, KINDS, NEST, SHIMENAWA, STRIDE, TREE_SIZE
from .prediction import Array, OutputMaps, Prediction

# Yields (height, width, 3) RGB bytes, and is sent the (channels, cells) output.
Passes = Generator[Array, Array, Prediction]
# Scales the (left, top, right, bottom) part of some pixels to a (width, height), with a Lanczos filter.
Resample = Callable[[Array, tuple[float, float, float, float], tuple[int, int]], Array]

GLANCE_SIDE = 512  # pixels along the photo in the first pass, which only finds the tree
CLOSER_GLANCE_SIDE = 896  # for a tree so far off that the first pass finds little:
LEAST_GLANCED = 4  # fewer plain detections than this
NARROWEST_TREE = 0.005  # photo units; a thinner box is a stray detection
MARGIN, LEAST_MARGIN = 0.09, 0.01  # round the tree: a share of its size, plus photo units
PIECE_SIZES = (108, 150)  # pixels across the usual piece, between which the network sees best
TREE_SHARES = (0.65, 1.2)  # of `TREE_SIZE`: how far a tree may shrink or grow for the sake of its pieces
LONGEST_INPUT = 1152  # pixels
MOST_ENLARGEMENT = 2.2
ZOOM_STEP = 1.1  # the second pass takes one of a few sizes, so that copies of a photo get the same one
PADDING = 114  # the grey that Ultralytics pads with
SMEAR = 9  # pixels in the blur that sharpness is measured against


def _with_mirrored(plain: Array, mirrored: Array, width: int) -> Array:
    """The mean of the outputs for a picture and for its mirror image, which err in different places."""
    first = 4 + len(CLASSES)
    other = mirrored.reshape(len(plain), -1, width // STRIDE)[..., ::-1].reshape(plain.shape).copy()
    other[0], other[first::3] = width - other[0], width - other[first::3]
    ends, other_ends = (output[first + 3 : first + 9].reshape(2, 3, -1) for output in (plain, other))
    straight, crossed = (
        np.square(ends - some)[:, :2].sum(axis=(0, 1)) for some in (other_ends, other_ends[::-1])
    )
    swapped = np.isin((plain + other)[4 : 4 + len(KINDS)].argmax(axis=0), (NEST, SHIMENAWA)) & (
        crossed < straight
    )
    other_ends[..., swapped] = other_ends[::-1][..., swapped]
    return (plain + other) / 2


def _sharpness(pixels: Array) -> float:
    """The share of the contrast between neighbours that a slight blur takes, in the worse direction."""
    grey = pixels @ np.array([0.299, 0.587, 0.114], "f4")
    shares = []
    for axis in (0, 1):
        contrast, left = (
            np.square(np.diff(image, axis=axis)).sum()
            for image in (grey, box_blur(grey, SMEAR, axis).round())
        )
        shares.append(float(1 - left / (contrast + 1)))
    return max(0.0, min(shares))


def whole_pass(photo: Photo, resample: Resample, long_side: int) -> Passes:
    """One look at all of the photo, scaled to `long_side` pixels."""
    size = np.array(photo.pixels.shape[1::-1])
    return _pass(photo, resample, np.array([-size, size]) / 2 / size.max(), long_side)


def _fitting_side(tree_size: float, piece_size: float | None) -> float:
    """Pixels along the photo that give the tree its usual size, or its pieces theirs if the two disagree."""
    side = TREE_SIZE / tree_size
    if not piece_size:
        return side
    least, most = (pixels / piece_size for pixels in PIECE_SIZES)
    return float(np.clip(np.clip(side, least, most), side * TREE_SHARES[0], side * TREE_SHARES[1]))


def passes(photo: Photo, resample: Resample) -> Passes:
    """Find the tree, then look at it alone, at about the size that the network knows best."""
    size = np.array(photo.pixels.shape[1::-1])
    glance = yield from whole_pass(photo, resample, GLANCE_SIDE)
    if glance.strength(*range(len(CLASSES))) < LEAST_GLANCED:
        glance = yield from whole_pass(photo, resample, CLOSER_GLANCE_SIDE)
    box = glance.tree_box()
    if box is None or np.abs(box[1] - box[0]).min() < NARROWEST_TREE:
        return glance
    tree_size = np.sqrt((box[1] - box[0]).prod()) + 1e-3
    half = glance.extent / 2
    box = np.clip(box + np.array([[-1], [1]]) * (tree_size * MARGIN + LEAST_MARGIN), -half, half)
    long_side = min(
        _fitting_side(tree_size, glance.piece_size()),
        LONGEST_INPUT / (box[1] - box[0]).max(),
        MOST_ENLARGEMENT * size.max(),
    )
    snapped = ZOOM_STEP ** round(math.log(long_side, ZOOM_STEP))
    return (yield from _pass(photo, resample, box, snapped, mirror_too=True))


def _pass(photo: Photo, resample: Resample, box: Array, long_side: float, mirror_too: bool = False) -> Passes:
    """Predict on the blocks that cover `box`, with the whole photo scaled to `long_side` pixels.

    Blocks count from the photo's corner, so a slightly different box shows the network the same pixels.
    """
    size = np.array(photo.pixels.shape[1::-1])
    zoom = long_side / size.max()
    edges = (box * long_side + size * zoom / 2) / BLOCK
    start = np.clip(np.round(edges[0]), 0, np.maximum(size * zoom // BLOCK - 1, 0)) * BLOCK
    extent = np.maximum(np.round(edges[1]) * BLOCK - start, BLOCK).astype(int)
    filled = np.clip(size * zoom - start + 1e-6, 1, extent).astype(int)
    source = np.minimum([start, start + filled], size * zoom) / zoom
    part = resample(photo.pixels, tuple(np.minimum(source, size).ravel()), tuple(filled.tolist()))
    picture = np.full((*extent[::-1], 3), PADDING, np.uint8)
    picture[: part.shape[0], : part.shape[1]] = part
    output = yield picture
    if mirror_too:
        output = _with_mirrored(output, (yield picture[:, ::-1]), picture.shape[1])
    maps = OutputMaps.from_yolo(
        output, len(picture) // STRIDE, (start - size * zoom / 2) / long_side, 1 / long_side
    )
    return Prediction(photo.name, photo.digest, size / size.max(), photo.focal, maps, _sharpness(part))
