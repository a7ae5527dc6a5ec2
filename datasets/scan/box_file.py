"""Load a scanned box for the simulator."""

from pathlib import Path

import cv2
import numpy as np
import shapely
from scipy import ndimage

from ..simulator.box import Array, Box, Pixels, Shape
from .box_format import BoxError, Piece, read_box
from .masks import borders, centre_of, shrunk

__all__ = ["BoxError", "load_box"]

ART_PIXELS_PER_MM = 2.0  # a rendered photo shows no more
OUTLINE_TOLERANCE = 0.25  # mm; finer than the teeth of a leaf, coarser than a mask's pixels
FRINGE = 0.4  # mm of a piece's rim in which the surface's colour mixes with its own


def load_box(path: Path) -> Box:
    """Read a box folder or its file. Raises `BoxError`.

    A trunk without a notch could bear nothing. It is left out, so that the simulator invents one.
    """
    box, pieces = read_box(path)
    if not any(piece.entry.notches for piece in pieces if piece.entry.kind == "trunk"):
        pieces = [piece for piece in pieces if piece.entry.kind != "trunk"]
    return Box(tuple(_shape(piece) for piece in pieces), box.thickness_mm, box.edge_colour, box.bare)


def _shape(piece: Piece) -> Shape:
    entry, scale, centre = piece.entry, piece.pixels_per_mm, centre_of(piece.mask)
    origin = np.array(entry.foot or (centre.real, centre.imag))

    def millimetres(pixels: Array) -> Array:
        return (pixels - origin) * (1, -1) / scale

    shell, *holes = (millimetres(ring.astype(float)) for ring in borders(piece.mask))
    # A border runs through the middle of the outermost pixels, half a pixel inside the wood.
    wood = shapely.Polygon(shell, [hole for hole in holes if len(hole) > 3]).buffer(0.5 / scale, quad_segs=1)
    if wood.is_empty:
        raise BoxError(f"{entry.name}-mask.png shows only a line. Paint the piece white on black.")
    outline = max(shapely.get_parts(wood), key=lambda part: part.area).simplify(OUTLINE_TOLERANCE)
    notches = np.reshape(entry.notches, (-1, 3)).astype(float)
    return Shape(
        entry.kind,
        outline,
        _art(piece, np.reshape(outline.bounds, (2, 2)) * (1, -1) * scale + origin, scale),
        np.c_[millimetres(notches[:, :2]), np.radians(notches[:, 2])],
        millimetres(np.reshape(entry.rests, (-1, 2)).astype(float)),
        entry.count,
    )


def _art(piece: Piece, corners: Array, scale: float) -> Pixels:
    """Crop the picture between two corners, and fill the surface round the piece with its own colours."""
    inside = shrunk(piece.mask, FRINGE * scale)
    rows, columns = ndimage.distance_transform_edt(
        ~(inside if inside.any() else piece.mask), return_distances=False, return_indices=True
    )
    (left, top), (right, bottom) = np.sort(corners, axis=0).round().astype(int).clip(0)
    art = piece.picture[rows, columns][top : bottom + 1, left : right + 1]
    size = (np.array(art.shape[1::-1]) / scale * ART_PIXELS_PER_MM).round().astype(int).clip(2)
    return np.asarray(cv2.resize(art, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
