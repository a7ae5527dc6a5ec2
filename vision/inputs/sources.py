"""The photos that a program hands in: paths, Pillow images, or BGR arrays as in OpenCV."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .images import photo_from_image
from .paths import MAX_PHOTOS, InputError, gather, load_inputs
from .photo import Photo, PhotoError

Source = str | PathLike[str] | Image.Image | NDArray[Any]
Sources = Source | Iterable[Source]


def load_sources(sources: Sources, threads: int = 2) -> tuple[list[Photo], list[str]]:
    """The photos, and a warning for each file left out. Raises `InputError`.

    Files come first, in the order of their paths. Pictures in memory follow, in the order given.
    """
    single = isinstance(sources, str | PathLike | Image.Image) or 0 < getattr(sources, "ndim", 0) < 4
    listed: list[Any] = [sources] if single or not isinstance(sources, Iterable) else list(sources)
    paths = [Path(source) for source in listed if isinstance(source, str | PathLike)]
    pictures = [source for source in listed if not isinstance(source, str | PathLike)]
    if not listed:
        raise InputError("No photos were given. Give six or more, from all round the tree.")
    photos, warnings = load_inputs(gather(paths), threads) if paths else ([], [])
    if pictures and (count := len(photos) + len(pictures)) > MAX_PHOTOS:
        raise InputError(f"That is {count} photos, and the limit for one tree is {MAX_PHOTOS}.")
    names = (
        f"photo {number}" for number, source in enumerate(listed, 1) if not isinstance(source, str | PathLike)
    )
    return photos + list(map(_photo_of, pictures, names)), warnings


def _photo_of(picture: object, name: str) -> Photo:
    if isinstance(picture, np.ndarray):
        if picture.dtype != np.uint8 or picture.ndim < 2 or picture.shape[2:] not in ((), (3,), (4,)):
            raise InputError(
                f"{name} is an array of {picture.dtype} with the shape {picture.shape}. "
                "Give uint8 pixels as (height, width, 3), in BGR order."
            )
        picture = Image.fromarray(picture if picture.ndim == 2 else picture[..., 2::-1])
    if not isinstance(picture, Image.Image):
        raise InputError(f"{name} is a {type(picture).__name__}. Give a path, a Pillow image or a BGR array.")
    try:
        return photo_from_image(picture.copy(), name)  # shrinking would change the caller's own
    except (PhotoError, OSError) as error:
        raise InputError(str(error)) from None
