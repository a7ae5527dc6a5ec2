"""Pixels as a JPEG file that holds nothing else, so no photo's position can come along."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def jpeg_of(pixels: NDArray[np.uint8], side: int | None = None) -> bytes:
    """With `side`, a small copy to look at. Without, one good enough to read again or to train on."""
    image = Image.fromarray(pixels)
    if side:
        image.thumbnail((side, side))
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80 if side else 92)
    return jpeg.getvalue()
