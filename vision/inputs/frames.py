"""Which frames of a walk to keep: the sharpest from each stretch. In NumPy alone, so it runs in a browser."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from .photo import PhotoError

FRAMES = 12  # taken from a clip: about every 30 degrees of a full walk
MAX_SECONDS = 300
LOOKS_PER_SECOND = 10
MAX_KEPT = 96  # frames held in memory to choose from, at up to 2 MB each
GLANCE_SIDE = 480  # px; sharpness is judged at this size
MOTION_SIDE = 48  # and movement at this one, where noise and blur no longer count
STILL = 1.0  # grey levels of mean change that sensor noise and compression cause on their own
EDGE = 0.15  # of each stretch, at either end, is passed over so that neighbouring picks stay apart

Frame = TypeVar("Frame")


def too_long(name: str) -> PhotoError:
    return PhotoError(f"{name} is longer than {MAX_SECONDS // 60} minutes. Trim it to one walk around.")


@dataclass(frozen=True)
class _Candidate(Generic[Frame]):
    frame: Frame
    travelled: float  # how much the picture has changed since the start
    sharpness: float


def _coarse(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    for _ in range(2):
        edges = np.linspace(0, len(grey), min(len(grey), MOTION_SIDE) + 1).astype(int)
        grey = (np.add.reduceat(grey, edges[:-1]) / np.diff(edges)[:, None]).T.astype(np.float32)
    return grey


class FrameChoice(Generic[Frame]):
    """Is shown a clip's frames in order, and picks up to FRAMES of them."""

    def __init__(self) -> None:
        self._kept: list[_Candidate[Frame]] = []
        self._anchor: NDArray[np.float32] | None = None
        self._travelled = 0.0

    def look(self, frame: Frame, glance: NDArray[np.uint8]) -> None:
        """`glance` is the frame in grey, GLANCE_SIDE long."""
        grey = glance.astype(np.float32)
        coarse = _coarse(grey)
        anchor = self._anchor if self._anchor is not None and self._anchor.shape == coarse.shape else None
        change = 0.0 if anchor is None else float(np.abs(coarse - anchor).mean())
        if anchor is None or change > STILL:
            self._anchor, self._travelled = coarse, self._travelled + change
        around = np.pad(grey, 1, "edge")
        laplacian = around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:] - 4 * grey
        kept = self._kept
        kept.append(_Candidate(frame, self._travelled, float(laplacian.var())))
        if len(kept) > MAX_KEPT:  # the blurrier of the two most alike goes
            first = int(np.diff([one.travelled for one in kept]).argmin())
            del kept[first + (kept[first].sharpness >= kept[first + 1].sharpness)]

    def chosen(self) -> list[Frame]:
        """Stretches are equal in movement, not in time, so a pause on the way costs no frames."""
        stretches: dict[int, list[tuple[bool, float, int]]] = {}
        length = self._travelled / FRAMES or 1.0
        for index, candidate in enumerate(self._kept):
            stretch = min(FRAMES - 1, int(candidate.travelled / length))
            central = EDGE <= candidate.travelled / length - stretch <= 1 - EDGE
            stretches.setdefault(stretch, []).append((central, candidate.sharpness, index))
        return [self._kept[max(choices)[2]].frame for choices in stretches.values()]
