"""A walk-around clip as a set of photos: the sharpest frame from each stretch of the walk."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .frames import GLANCE_SIDE, LOOKS_PER_SECOND, MAX_SECONDS, FrameChoice, too_long
from .images import File, opened, photo_from_image
from .photo import LONG_SIDE, Photo, PhotoError

CONTAINERS = "mov,matroska,avi,mpegts"  # FFmpeg's names; "mov" is MP4 and 3GP too
MAX_FRAME_PIXELS = 36_000_000  # 8K
WHOLE = 0.8  # of its stated length; a clip whose frames end sooner is cut short


@dataclass(frozen=True)
class _Candidate:
    frame: av.VideoFrame
    turn: NDArray[np.int32]  # (2, 2) of the display matrix, which turns or mirrors it upright
    seconds: float


def load_video(source: File, name: str | None = None) -> list[Photo]:
    """A few upright, sharp, well-spread frames of a video. Raises `PhotoError`."""
    name = name or (source.name if isinstance(source, Path) else "video")
    try:
        with _container(source, name) as container:
            picks, began = _picks(container, name), _began(container.metadata)
    except (av.FFmpegError, OSError):
        raise PhotoError(
            f"{name} is cut short or damaged, or is no video. Copy it from the phone again."
        ) from None
    if not picks:
        raise PhotoError(f"{name} has no frames. Copy it from the phone again.")
    return [_photo(pick, name, began) for pick in picks]


@dataclass(frozen=True)
class ClipFacts:
    seconds: float
    began: datetime | None  # with its zone
    identifier: str  # which the still of a Live Photo has too


def clip_facts(path: Path) -> ClipFacts | None:
    """What a video's header says, or None if it is damaged."""
    with suppress(av.FFmpegError, OSError, PhotoError), _container(path, path.name) as container:
        identifier = container.metadata.get("com.apple.quicktime.content.identifier", "")
        return ClipFacts((container.duration or 0) / av.time_base, _began(container.metadata), identifier)
    return None


@contextmanager
def _container(source: File, name: str) -> Iterator[av.container.InputContainer]:
    """An open file and a short list of formats keep FFmpeg from following playlists or addresses."""
    with (
        opened(source, name) as (file, _),
        av.open(file, "r", options={"format_whitelist": CONTAINERS}, metadata_errors="replace") as container,
    ):
        yield container


def _began(metadata: dict[str, str]) -> datetime | None:
    """In the phone's zone where it says so, and else in this computer's."""
    with suppress(KeyError, ValueError):
        return datetime.fromisoformat(metadata["com.apple.quicktime.creationdate"])
    with suppress(KeyError, ValueError, OverflowError, OSError):
        return datetime.fromisoformat(metadata["creation_time"]).astimezone()
    return None


def _picks(container: av.container.InputContainer, name: str) -> list[_Candidate]:
    stream = container.streams.best("video")  # not the cover picture
    if not isinstance(stream, av.VideoStream) or not stream.codec_context:
        raise PhotoError(f"{name} holds no picture that can be read. Record it as H.264 or HEVC.")
    # A clip's clock may start late, and some files count that wait into its duration.
    least_length = float(((stream.duration or 0) - max(stream.start_time or 0, 0)) * (stream.time_base or 0))
    if least_length > MAX_SECONDS:
        raise too_long(name)
    if stream.width * stream.height > MAX_FRAME_PIXELS:
        raise PhotoError(f"{name} is larger than 8K, the limit for a video. Record it at 1080p.")
    stream.thread_type = "AUTO"
    stretch = float(stream.sample_aspect_ratio or 1)
    due, start, shown = -np.inf, None, 0.0
    choice = FrameChoice[_Candidate]()
    for number, frame in enumerate(container.decode(stream)):
        clock = float(number / (stream.guessed_rate or 30)) if frame.pts is None else frame.time
        start = clock if start is None else start
        seconds = clock - start
        shown = seconds + float((frame.duration or 0) * (frame.time_base or 0))
        if seconds > MAX_SECONDS + 1:
            raise too_long(name)
        if seconds < due:
            continue
        due = seconds + 0.99 / LOOKS_PER_SECOND
        grey = _shrunk(frame, stretch, GLANCE_SIDE, "gray").to_ndarray().astype(np.uint8, copy=False)
        matrix = frame.side_data.get("DISPLAYMATRIX")
        turn = (
            np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2] if matrix else np.eye(2, dtype="i4")
        )
        choice.look(_Candidate(_shrunk(frame, stretch, LONG_SIDE, "yuv420p"), turn, seconds), grey)
    if shown < WHOLE * least_length:
        raise PhotoError(
            f"{name} is cut short, after {shown:.1f} of {least_length:.1f} s. Copy it from the phone again."
        )
    return choice.chosen()


def _shrunk(frame: av.VideoFrame, stretch: float, side: int, pixel_format: str) -> av.VideoFrame:
    """With square pixels, from those that are `stretch` times as wide as high."""
    size = frame.width * stretch, frame.height
    width, height = (max(2, round(length * min(1, side / max(size)) / 2) * 2) for length in size)
    return frame.reformat(width, height, pixel_format, interpolation="AREA")


def _photo(pick: _Candidate, name: str, began: datetime | None) -> Photo:
    pixels, turn = pick.frame.to_ndarray(format="rgb24"), pick.turn
    if abs(turn[0, 1]) > abs(turn[0, 0]):
        pixels, turn = pixels.swapaxes(0, 1), turn[::-1]
    across, down = np.where(turn.diagonal() < 0, -1, 1)
    photo = photo_from_image(Image.fromarray(pixels[::down, ::across]), f"{name} at {pick.seconds:.1f} s")
    if not began:
        return photo
    taken, ahead = began.replace(tzinfo=None) + timedelta(seconds=pick.seconds), began.utcoffset()
    return replace(photo, taken=taken, offset=None if ahead is None else ahead // timedelta(minutes=1))
