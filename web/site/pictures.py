"""From a file in the browser to a game's photos. JavaScript only decodes, and runs the network."""

import hashlib
import math
from typing import Any

import numpy as np

from ...games.photo import SMALL_SIDE, GamePhoto, game_photo
from ...vision.detection.passes import Passes, passes, whole_pass
from ...vision.detection.prediction import Array, Prediction
from ...vision.inputs.frames import (
    GLANCE_SIDE,
    LOOKS_PER_SECOND,
    MAX_KEPT,
    MAX_SECONDS,
    FrameChoice,
    too_long,
)
from ...vision.inputs.photo import LONG_SIDE, Photo, PhotoError, check_size, focal_of

MOST_PIXELS = 110_000_000  # a browser decodes a photo whole, at four bytes a pixel
QUALITY, SMALL_QUALITY = 0.92, 0.8

Size = tuple[int, int]


def _fitted(size: Size, side: int) -> Size:
    scale = min(1, side / max(size))
    return round(size[0] * scale), round(size[1] * scale)


def _wanted(size: Size) -> tuple[Size, list[tuple[int, int, float]]]:
    """The size to decode to, and the two JPEGs that a game keeps."""
    kept = _fitted(size, LONG_SIDE)
    return kept, [(*kept, QUALITY), (*_fitted(size, SMALL_SIDE), SMALL_QUALITY)]


class Pictures:
    """`browser.page(name, *args)` calls a function of `pictures.js`, or `forward` of `network-worker.js`."""

    def __init__(self, browser: Any) -> None:
        self._page, self._lanczos, self._free = browser.page, browser.lanczos, browser.free

    async def photo(self, file: Any, name: str) -> list[GamePhoto]:
        """Raises `PhotoError`."""
        if not file.size:
            raise PhotoError(f"{name} is empty. Copy it from the camera again.")
        if not (found := await self._page("measurePhoto", file)):
            raise PhotoError(
                f"{name} is no photo that this browser can open. Use JPEG or PNG: few can open HEIC."
            )
        size = found.width, found.height
        check_size(name, *size, MOST_PIXELS)
        if not (decoded := await self._page("decodePhoto", file, *_wanted(size))):
            raise PhotoError(f"{name} is cut short or damaged. Copy it from the camera again.")
        return [await self._game_photo(decoded, name, size, focal_of(found.film, size))]

    async def video(self, file: Any, name: str) -> list[GamePhoto]:
        """Raises `PhotoError`."""
        try:
            if not (clip := await self._page("openVideo", file)):
                raise PhotoError(
                    f"{name} is no video that this browser can play. Record it as H.264, or take photos."
                )
            size, seconds = (clip.width, clip.height), clip.seconds
            check_size(name, *size)
            if seconds > MAX_SECONDS:
                raise too_long(name)
            # Each look is a seek, which is slow, so there are no more than could be kept.
            looks, choice = min(MAX_KEPT, math.ceil(seconds * LOOKS_PER_SECOND)) or 1, FrameChoice[float]()
            for time in ((look + 0.5) * seconds / looks for look in range(looks)):
                glance = await self._frame(name, time, _fitted(size, GLANCE_SIDE), [])
                choice.look(time, self._rgb(glance.frame)[..., 1])  # green stands for brightness
            return [
                await self._game_photo(
                    await self._frame(name, time, *_wanted(size)), f"{name} at {time:.1f} s", size
                )
                for time in choice.chosen()
            ]
        finally:
            await self._page("closeVideo")

    async def glance(self, frame: Any) -> Prediction:
        """One pass over a frame, at its own size."""
        size = frame.width, frame.height
        return await self._run(
            whole_pass(Photo("camera", self._rgb(frame), None, size, ""), self._resample, max(size))
        )

    async def _frame(self, name: str, time: float, *wanted: object) -> Any:
        if not (decoded := await self._page("decodeFrame", time, *wanted)):
            raise PhotoError(f"{name} is cut short or damaged at {time:.1f} s. Copy it from the phone again.")
        return decoded

    def _array(self, typed: Any, kind: type) -> Array:
        """A copy of a JavaScript array, which is freed."""
        typed.assign_to(array := np.empty(typed.length, kind))
        self._free(typed)
        return array

    def _rgb(self, frame: Any) -> Array:
        """From the RGBA of `frameOf` in `canvases.js`."""
        shape = frame.height, frame.width, 4
        return self._array(frame.data, np.uint8).reshape(shape)[..., :3].copy()

    def _resample(self, pixels: Array, part: tuple[float, float, float, float], size: Size) -> Array:
        scaled = self._lanczos(pixels.ravel(), pixels.shape, tuple(map(float, part)), size)
        return self._array(scaled, np.uint8).reshape(size[1], size[0], 3)

    async def _game_photo(self, decoded: Any, name: str, size: Size, focal: float | None = None) -> GamePhoto:
        pixels = self._rgb(decoded.frame)
        photo = Photo(name, pixels, focal, size, hashlib.sha256(pixels.data).hexdigest())
        jpeg, small = (content.to_bytes() for content in decoded.jpegs)
        self._free(decoded.jpegs)
        prediction = await self._run(passes(photo, self._resample))
        return game_photo(photo, {"photo": jpeg, "small": small}).with_prediction(prediction)

    async def _run(self, steps: Passes) -> Prediction:
        picture = next(steps)
        try:
            while True:
                output = await self._page("forward", picture.transpose(2, 0, 1).ravel(), picture.shape[:2])
                picture = steps.send(self._array(output.data, np.float32).reshape(output.channels, -1))
        except StopIteration as finished:
            return finished.value
