"""From a file in the browser to shots. JavaScript only decodes, and runs the network."""

import hashlib
from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np

from ...vision.detection.passes import Passes, passes, whole_pass
from ...vision.detection.prediction import Array, Prediction
from ...vision.inputs.photo import LONG_SIDE, Photo, PhotoError, check_size, focal_of
from ..table.intake import SMALL_SIDE, Shot
from .resampling import lanczos

MOST_PIXELS = 110_000_000  # a browser decodes a photo whole, at four bytes a pixel
MOST_LOOKS = 96  # at a video; a browser has to seek for each
QUALITY, SMALL_QUALITY = 0.92, 0.8

Size = tuple[int, int]


def _fitted(size: Size, side: int) -> Size:
    scale = min(1, side / max(size))
    return round(size[0] * scale), round(size[1] * scale)


def _wanted(size: Size) -> tuple[Size, list[tuple[int, int, float]]]:
    """The size to decode to, and the two JPEGs of a shot."""
    kept = _fitted(size, LONG_SIDE)
    return kept, [(*kept, QUALITY), (*_fitted(size, SMALL_SIDE), SMALL_QUALITY)]


def _rgb(frame: Any) -> Array:
    """From an ImageData."""
    return (
        np.frombuffer(frame.data.to_bytes(), np.uint8).reshape(frame.height, frame.width, 4)[..., :3].copy()
    )


class Pictures:
    """`page(name, *args)` calls a function of `pictures.js`, or `forward` of `network-worker.js`."""

    def __init__(self, page: Callable[..., Awaitable[Any]]) -> None:
        self._page = page

    async def photo(self, file: Any, name: str) -> list[Shot]:
        """Raises `PhotoError`."""
        if not file.size:
            raise PhotoError(f"{name} is empty. Copy it from the camera again.")
        if not (found := await self._page("measurePhoto", file)):
            raise PhotoError(
                f"{name} is no photo that this browser can open. Use JPEG or PNG: few can open HEIC."
            )
        size = found.width, found.height
        check_size(name, *size)
        if found.width * found.height > MOST_PIXELS:
            raise PhotoError(
                f"{name} has over {MOST_PIXELS // 10**6} megapixels, the limit here. Save it smaller."
            )
        if not (decoded := await self._page("decodePhoto", file, *_wanted(size))):
            raise PhotoError(f"{name} is damaged or cut short. Copy it from the camera again.")
        return [await self._shot(decoded, name, size, focal_of(found.film, size))]

    async def video(self, file: Any, name: str) -> list[Shot]:
        raise NotImplementedError

    async def glance(self, frame: Any) -> Prediction:
        """One pass over an ImageData, at its own size."""
        size = frame.width, frame.height
        return await self._run(whole_pass(Photo("camera", _rgb(frame), None, size, ""), lanczos, max(size)))

    async def _shot(self, decoded: Any, name: str, size: Size, focal: float | None) -> Shot:
        pixels = _rgb(decoded.frame)
        photo = Photo(name, pixels, focal, size, hashlib.sha256(pixels.data).hexdigest())
        jpeg, small = (content.to_bytes() for content in decoded.jpegs)
        return Shot(await self._run(passes(photo, lanczos)), pixels.shape[1], pixels.shape[0], jpeg, small)

    async def _run(self, steps: Passes) -> Prediction:
        batch = next(steps)
        try:
            while True:
                output = await self._page("forward", batch.ravel(), batch.shape)
                batch = steps.send(
                    np.frombuffer(output.data.to_memoryview(), "f4").reshape(output.channels, -1)
                )
        except StopIteration as finished:
            return finished.value
