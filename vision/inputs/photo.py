"""A decoded photo: all that the stages after decoding know of it."""

import math
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

LONG_SIDE = 1600  # of the pixels kept; the detector looks at fewer
MAX_PIXELS = 260_000_000  # the largest phone cameras take 200 million
MIN_SIDE = 32
FILM_DIAGONAL = math.hypot(36, 24)  # mm; EXIF gives the focal length as on 35 mm film


class PhotoError(ValueError):
    """A photo or a video that cannot be used. The message names it and the cause."""


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright picture. Nothing of its metadata is kept but the focal length, the time and the clock."""

    name: str
    pixels: NDArray[np.uint8] = field(repr=False)  # (height, width, 3), RGB, at most LONG_SIDE a side
    focal: float | None  # in units of the long side
    size: tuple[int, int]  # the upright original's width and height
    digest: str  # of the pixels
    taken: datetime | None = None  # by the local clock
    offset: int | None = None  # minutes by which that clock is ahead of UTC
    camera: str = ""  # its make and model


def check_size(name: str, width: int, height: int, most: int = MAX_PIXELS) -> None:
    """Raises `PhotoError` for a picture of more than `most` pixels, or too small to show a tree."""
    if width * height > most:
        megapixels = f"{width * height / 1e6:.0f} megapixels. The limit is {most // 10**6}"
        raise PhotoError(f"{name} has {megapixels}: save it smaller.")
    if min(width, height) * LONG_SIDE / max(width, height, LONG_SIDE) < MIN_SIDE:
        raise PhotoError(f"{name} is too small or too narrow to show a tree ({width} x {height}).")


def focal_of(film: object, size: tuple[int, int]) -> float | None:
    """In units of the long side, from what EXIF holds as the focal length on 35 mm film."""
    if not isinstance(film, int) or film <= 0:
        return None
    return film / FILM_DIAGONAL * math.hypot(*size) / max(size)
