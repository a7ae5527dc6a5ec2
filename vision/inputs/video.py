"""A walk-around clip as a set of photos: the sharpest frame from each stretch of the walk."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .images import photo_from_image
from .photo import LONG_SIDE, Photo, PhotoError

FRAMES = 12  # taken from a clip: about every 30 degrees of a full walk
MAX_SECONDS = 300
MAX_FRAME_PIXELS = 36_000_000  # 8K
LOOKS_PER_SECOND = 10
MAX_KEPT = 96  # frames held in memory to choose from, at up to 2 MB each
GLANCE_SIDE = 480  # px; sharpness is judged at this size
MOTION_SIZE = (48, 48)  # and movement at this one, where noise and blur no longer count
STILL = 1.0  # grey levels of mean change that sensor noise and compression cause on their own
EDGE = 0.15  # of each stretch, at either end, is passed over so that neighbouring picks stay apart


@dataclass(frozen=True)
class _Candidate:
    frame: av.VideoFrame
    rotation: int  # degrees anticlockwise that turn it upright
    seconds: float
    travelled: float  # how much the picture has changed since the start
    sharpness: float


def load_video(source: Path | bytes, name: str | None = None) -> list[Photo]:
    """Up to FRAMES upright, sharp, well-spread frames of an MP4 or MOV file. Raises `PhotoError`."""
    name = name or ("video" if isinstance(source, bytes) else source.name)
    try:
        # An open file and a fixed format keep FFmpeg from following playlists or addresses.
        with (
            io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file,
            av.open(file, "r", format="mov", metadata_errors="replace") as container,
        ):
            kept = _thinned(_candidates(container, name))
    except av.FFmpegError:
        raise PhotoError(
            f"{name} is damaged, or is no MP4 or MOV video. Copy it from the phone again."
        ) from None
    except OSError as error:
        raise PhotoError(f"{name} cannot be read: {error.strerror}.") from None
    if not kept:
        raise PhotoError(f"{name} has no frames. Copy it from the phone again.")
    return [_photo(pick, name) for pick in _spread(kept)]


def _candidates(container: av.container.InputContainer, name: str) -> Iterator[_Candidate]:
    if not container.streams.video or not container.streams.video[0].codec_context:
        raise PhotoError(f"{name} holds no picture that can be read. Record it as H.264 or HEVC.")
    stream = container.streams.video[0]
    too_long = PhotoError(f"{name} is longer than {MAX_SECONDS // 60} minutes. Trim it to one walk around.")
    if (container.duration or 0) > MAX_SECONDS * av.time_base:
        raise too_long
    if stream.width * stream.height > MAX_FRAME_PIXELS:
        raise PhotoError(f"{name} is larger than 8K, the limit for a video. Record it at 1080p.")
    stream.thread_type = "AUTO"
    due, travelled = -np.inf, 0.0
    anchor: NDArray[np.uint8] | None = None
    for frame in container.decode(stream):
        seconds = frame.time or 0.0
        if seconds > MAX_SECONDS + 1:
            raise too_long
        if seconds < due:
            continue
        due = seconds + 0.99 / LOOKS_PER_SECOND
        grey = _shrunk(frame, GLANCE_SIDE, "gray").to_ndarray()
        small = np.asarray(cv2.resize(grey, MOTION_SIZE, interpolation=cv2.INTER_AREA), np.uint8)
        change = 0.0 if anchor is None else float(cv2.absdiff(small, anchor).mean())
        if anchor is None or change > STILL:
            anchor, travelled = small, travelled + change
        sharpness = float(cv2.Laplacian(grey, cv2.CV_32F).var())
        yield _Candidate(_shrunk(frame, LONG_SIDE, "yuv420p"), frame.rotation, seconds, travelled, sharpness)


def _shrunk(frame: av.VideoFrame, side: int, pixel_format: str) -> av.VideoFrame:
    scale = min(1, side / max(frame.width, frame.height))
    width, height = (max(2, round(length * scale / 2) * 2) for length in (frame.width, frame.height))
    return frame.reformat(width, height, pixel_format, interpolation="AREA")


def _thinned(candidates: Iterator[_Candidate]) -> list[_Candidate]:
    """At most MAX_KEPT: whenever there are more, the blurrier of the two most alike goes."""
    kept: list[_Candidate] = []
    for candidate in candidates:
        kept.append(candidate)
        if len(kept) > MAX_KEPT:
            first = int(np.diff([one.travelled for one in kept]).argmin())
            del kept[first + (kept[first].sharpness >= kept[first + 1].sharpness)]
    return kept


def _spread(kept: list[_Candidate]) -> list[_Candidate]:
    """Stretches are equal in movement, not in time, so a pause on the way costs no frames."""
    stretches: dict[int, list[tuple[bool, float, int]]] = {}
    length = kept[-1].travelled / FRAMES or 1.0
    for index, candidate in enumerate(kept):
        stretch = min(FRAMES - 1, int(candidate.travelled / length))
        central = EDGE <= candidate.travelled / length - stretch <= 1 - EDGE
        stretches.setdefault(stretch, []).append((central, candidate.sharpness, index))
    return [kept[max(choices)[2]] for choices in stretches.values()]


def _photo(pick: _Candidate, name: str) -> Photo:
    pixels = np.rot90(pick.frame.to_ndarray(format="rgb24"), round(pick.rotation / 90))
    return photo_from_image(Image.fromarray(pixels), f"{name} at {pick.seconds:.1f} s")
