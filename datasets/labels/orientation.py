"""Turn labels upright that come from a tool which ignores a photo's EXIF orientation."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import ExifTags, Image

from ...vision.inputs.images import load_photo
from .formats import TOLERANCE, Entry
from .matching import SAME_PIECE, similarities
from .sidecar import Label

Size = tuple[float, float]


def upright_labels(entry: Entry, image: Path, earlier: Sequence[Label], drawn_on: str | None) -> list[Label]:
    """Return an entry's labels as they lie on the upright photo. Raises `ValueError` if that is unclear.

    They were drawn on the "upright" photo or on its "stored" pixels. Where `drawn_on` does not say which,
    the stated size or the `earlier` labels decide.
    """
    (orientation, size), labels = _orientation_and_size(image), entry.content.labels
    ratio = entry.size[0] / entry.size[1] if entry.size and is_on_its_side(image, entry.size) else 1
    if entry.size and ratio == 1 and not _same_shape(entry.size, size[::-1] if orientation > 4 else size):
        width, height = load_photo(image, str(image)).size
        raise ValueError(f"the size given for {entry.name} does not fit the image ({width} x {height})")
    if orientation == 1 or not labels:
        return labels

    def turn(x: float, y: float) -> Size:
        x, y = (y, x) if orientation > 4 else (x, y)
        return 1 - x if orientation in (2, 3, 6, 7) else x, 1 - y if orientation in (3, 4, 7, 8) else y

    stored = [_moved(label, turn) for label in labels]
    fits_upright = all(max(label.box[2] * ratio, label.box[3] / ratio) <= 1 + TOLERANCE for label in labels)
    if drawn_on == "stored" or not fits_upright:
        return stored
    # Labels that were drawn upright may have been divided by the stored size.
    upright = [_moved(label, lambda x, y: (x * ratio, y / ratio)) for label in labels]
    as_upright, as_stored = (
        (similarities(earlier, some).max(axis=0, initial=0) >= SAME_PIECE).sum() for some in (upright, stored)
    )
    if not drawn_on and as_stored > 2 * as_upright:
        return stored
    if drawn_on or as_upright > 2 * as_stored or ratio == 1:
        return upright
    raise ValueError(
        f"{entry.name} is stored on its side, and its labels may or may not be turned with it. "
        "Pass --drawn-on upright if the tool showed it upright, as browsers do, or --drawn-on stored"
    )


def is_on_its_side(image: Path, stated: Size) -> bool:
    """Whether a stated size is that of the stored pixels, where the upright photo has the other shape."""
    orientation, size = _orientation_and_size(image)
    return orientation > 4 and _same_shape(stated, size) and not _same_shape(stated, size[::-1])


def _orientation_and_size(image: Path) -> tuple[int, Size]:
    try:
        with Image.open(image) as file:
            orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
            return orientation if orientation in range(1, 9) else 1, file.size
    except (OSError, ValueError, SyntaxError):
        return 1, (1, 1)


def _same_shape(one: Size, other: Size) -> bool:
    return math.isclose(one[0] / one[1], other[0] / other[1], rel_tol=0.02)


def _moved(label: Label, move: Callable[[float, float], Size]) -> Label:
    def place(x: float, y: float) -> list[float]:
        return [round(min(value, 1), 7) for value in move(x, y)]

    xs, ys = zip(place(*label.box[:2]), place(*label.box[2:]), strict=True)
    points = tuple(point and (*place(*point[:2]), point[2]) for point in label.points)
    return label.replace(box=(min(xs), min(ys), max(xs), max(ys)), points=points)
