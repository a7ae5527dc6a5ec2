"""Knowing a photo again after it was shrunk or compressed, and choosing the better copy."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from .photo import Photo

# Two photos are one when, at this size, no pixel differs by more than this many grey levels. A copy
# that a messenger has shrunk and compressed differs by about 2, and the next side of a tree by 100.
THUMBNAIL_SIZE, COPY_LEVELS = (64, 64), 8
SAMPLED = slice(None, None, 97)  # pixels that are compared first, which tells most photos apart

Merit = tuple[int, ...]


def thumbnail(photo: Photo) -> bytes:
    grey = Image.fromarray(photo.pixels).convert("L")
    return grey.resize(THUMBNAIL_SIZE, Image.Resampling.BILINEAR, reducing_gap=4.0).tobytes()


def merit(photo: Photo, file_size: int) -> Merit:
    """Higher for a better copy: more usable pixels, a camera's metadata, and less compression."""
    return max(photo.pixels.shape), bool(photo.focal), bool(photo.taken), max(photo.size), file_size


def originals(thumbnails: Sequence[bytes], merits: Sequence[Merit]) -> list[int]:
    """For each photo, the position of its best copy. Of equal ones that is the first."""
    levels = [np.frombuffer(small, np.uint8) for small in thumbnails]
    samples = np.array([grey[SAMPLED] for grey in levels], np.int16)
    best = np.full(len(levels), -1)
    for photo in sorted(range(len(levels)), key=merits.__getitem__, reverse=True):
        if best[photo] < 0:
            alike = (np.abs(samples - samples[photo]).max(axis=1) <= COPY_LEVELS) & (best < 0)
            for other in np.flatnonzero(alike):
                if np.abs(levels[other] - levels[photo].astype(np.int16)).max() <= COPY_LEVELS:
                    best[other] = photo
    return best.tolist()
