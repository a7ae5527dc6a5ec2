"""Labels from tools that ignore a photo's EXIF rotation, or state its size as if they did."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import ExifTags, Image

from .formats import SLACK
from .sidecar import Label

Size = tuple[float, float]


def stored_as(image: Path) -> tuple[int, Size]:
    """A photo's EXIF orientation, and its size before it is turned. One that cannot be read has neither."""
    try:
        with Image.open(image) as file:
            orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
            return orientation if orientation in range(1, 9) else 1, file.size
    except (OSError, ValueError, SyntaxError):
        return 1, (1, 1)


def same_shape(one: Size, other: Size) -> bool:
    return math.isclose(one[0] / one[1], other[0] / other[1], rel_tol=0.02)


def is_on_its_side(image: Path, stated: Size) -> bool:
    """Whether a stated size is that of the stored pixels, where the upright photo has the other shape."""
    orientation, size = stored_as(image)
    return orientation > 4 and same_shape(stated, size) and not same_shape(stated, size[::-1])


def turned(labels: Sequence[Label], orientation: int) -> list[Label]:
    """Labels that were drawn on the stored pixels, as they lie on the upright photo."""

    def turn(x: float, y: float) -> Size:
        x, y = (y, x) if orientation > 4 else (x, y)
        return 1 - x if orientation in (2, 3, 6, 7) else x, 1 - y if orientation in (3, 4, 7, 8) else y

    return [_moved(label, turn) for label in labels]


def rescaled(labels: Sequence[Label], stated: Size) -> list[Label] | None:
    """Labels that were drawn upright, but divided by the stored size. None if they do not fit upright."""
    ratio = stated[0] / stated[1]
    if any(label.box[2] * ratio > 1 + SLACK or label.box[3] / ratio > 1 + SLACK for label in labels):
        return None
    return [_moved(label, lambda x, y: (x * ratio, y / ratio)) for label in labels]


def _moved(label: Label, move: Callable[[float, float], Size]) -> Label:
    def place(x: float, y: float) -> list[float]:
        return [round(min(value, 1), 7) for value in move(x, y)]

    xs, ys = zip(place(*label.box[:2]), place(*label.box[2:]), strict=True)
    points = tuple(point and (*place(*point[:2]), point[2]) for point in label.points)
    return label.model_copy(update={"box": (min(xs), min(ys), max(xs), max(ys)), "points": points})
