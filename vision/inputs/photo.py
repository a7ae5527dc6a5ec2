"""A decoded photo: all that the stages after decoding know of it."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

LONG_SIDE = 1600  # of the pixels kept; the detector looks at fewer


class PhotoError(ValueError):
    """A photo or a video that cannot be used. The message names it and the cause."""


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright picture. Nothing of its metadata is kept but the focal length and the time."""

    name: str
    pixels: NDArray[np.uint8] = field(repr=False)  # (height, width, 3), RGB, at most LONG_SIDE a side
    focal: float | None  # in units of the long side
    size: tuple[int, int]  # the upright original's width and height
    digest: str  # of the pixels
    taken: datetime | None = None  # by the local clock
