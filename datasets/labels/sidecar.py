"""Labels on a user's photos: one small file beside each photo, which is itself never changed."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ...system.files import write_whole
from ...vision.inputs.paths import PHOTO_SUFFIXES, is_litter, name_order
from ...vision.reading import Mark

Kind = Literal["twig", "leaf", "lantern", "nest", "shimenawa", "trunk"]
KINDS: tuple[Kind, ...] = get_args(Kind)  # in class order
SUFFIX = ".kunugi.json"
MAX_LABELS = 500  # a whole box has 64 pieces
TRUTH = "truth.json"  # the tree that a folder's photos show

Fraction = Annotated[float, Field(ge=0, le=1)]
PieceId = Annotated[str, Field(min_length=1, max_length=100)]
Row = tuple[float, float, float, float]
# x, y, and COCO's flag: 1 hidden behind something, 2 in plain view
Keypoint = tuple[Fraction, Fraction, Literal[1, 2]]


class LabelError(ValueError):
    """Labels that cannot be read or written. The message names the file and the cause."""


class Label(BaseModel):
    """One piece in one photo, in fractions of the upright photo. Its id holds across a tree's photos."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: PieceId
    kind: Kind
    box: tuple[Fraction, Fraction, Fraction, Fraction]  # left, top, right, bottom
    points: tuple[Keypoint | None, Keypoint | None, Keypoint | None]  # centre, first and second end
    on: tuple[PieceId, ...] = ()
    source: Literal["model", "user", "import"] = "model"
    confidence: Fraction = 1.0

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        left, top, right, bottom = self.box
        if left >= right or top >= bottom:
            raise ValueError("the box has no area")
        return self


class Camera(BaseModel):
    """How a place in 3D falls on a photo. Cameras with the same `frame` come from one reading."""

    frame: str
    projection: tuple[Row, Row, Row]


class GameDoubts(BaseModel):
    """What the players left open in the game that a photo's labels come from. Training leaves it out."""

    pieces: list[PieceId] = []  # which may not be there
    supports: list[PieceId] = []  # pieces which may rest on something else
    unplaced: list[Kind] = []  # the tree has more of these than the photos have labels


class PhotoLabels(BaseModel):
    """A label file. `confirmed` says that a person found the photo's labels right and complete."""

    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    confirmed: bool = False
    labels: list[Label] = Field(max_length=MAX_LABELS)
    rejected: list[PieceId] = []  # pieces deleted from this photo, which are not proposed in it again
    camera: Camera | None = None
    game: GameDoubts | None = None  # set where the labels come from a game that was checked

    @property
    def touched(self) -> bool:
        """Whether a person has worked on this photo."""
        return self.confirmed or bool(self.rejected) or any(label.source != "model" for label in self.labels)

    @property
    def trainable(self) -> bool:
        return self.confirmed or self.game is not None

    def checked(self, label: Label) -> bool:
        """Whether a person stands behind one of these labels."""
        return self.confirmed or label.source != "model"

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        counts = Counter(label.id for label in self.labels)
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise ValueError(f"more than one label has the id {repeated[0]!r}")
        return self


def label_of(piece: str, mark: Mark, on: tuple[str, ...] = ()) -> Label | None:
    """The model's mark as a label, cut to the photo. None when nothing of it is left."""
    left, top, right, bottom = (round(min(max(edge, 0), 1), 5) for edge in mark.box)
    if not (left < right and top < bottom):
        return None
    points = [
        (round(x, 5), round(y, 5), 2) if 0 <= x <= 1 and 0 <= y <= 1 else None
        for x, y in (mark.centre, *mark.ends)
    ]
    return Label.model_validate(
        {
            "id": piece,
            "kind": mark.kind,
            "box": (left, top, right, bottom),
            "points": points,
            "on": on,
            "confidence": round(min(max(mark.confidence, 0), 1), 3),
        }
    )


def spare_id(kind: str, taken: set[str]) -> str:
    """An id for one more piece of `kind`, which is added to `taken`."""
    number = max(1, len(taken) - MAX_LABELS)  # a folder of thousands of photos is not searched from 1
    name = "trunk" if kind == "trunk" else f"{kind}{number}"
    while name in taken or f"{kind}-{number}" in taken:  # people would say both alike
        number += 1
        name = f"{kind}{number}"
    taken.add(name)
    return name


def label_file(photo: Path) -> Path:
    return photo.with_name(photo.name + SUFFIX)


def problems_of(error: ValidationError) -> list[str]:
    """Each fault as `labels[2].box[0]: what is wrong`."""
    lines = []
    for fault in error.errors():
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = "there is no such key. Check its spelling and its letter case"
        lines.append(f"{place.lstrip('.')}: {message}" if place else message)
    return lines


def read_labels(photo: Path) -> PhotoLabels | None:
    """The labels of `photo`, or None when it has none yet."""
    file = label_file(photo)
    try:
        return PhotoLabels.model_validate_json(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return None
    except ValidationError as error:
        raise LabelError("\n".join(f"{file}: {line}" for line in problems_of(error))) from error
    except (OSError, UnicodeError) as error:
        raise LabelError(f"{file}: cannot be read as UTF-8 text ({error})") from error


def write_labels(photo: Path, labels: PhotoLabels) -> None:
    write_whole(label_file(photo), labels.model_dump_json(exclude=None if labels.game else {"game"}))


def visible_files(folder: Path) -> list[Path]:
    """All files under `folder`, in order, without the litter of operating systems."""
    files: list[Path] = []
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_litter(Path(name))]
        files += (Path(root, name) for name in names if not is_litter(Path(name)))
    return sorted(files, key=lambda file: (name_order(file.parent), name_order(file)))


def photos_in(folder: Path) -> list[Path]:
    """The photos under `folder`, without the pictures of a scanned box."""
    files = visible_files(folder)
    boxes = {file.parent for file in files if file.name == "box.json"} - {folder}
    return [
        file for file in files if file.suffix.lower() in PHOTO_SUFFIXES and boxes.isdisjoint(file.parents)
    ]


def photos_with_labels(folder: Path) -> list[Path]:
    """The photo of each label file under `folder`, whether or not it is still there."""
    return [
        file.with_name(file.name.removesuffix(SUFFIX))
        for file in visible_files(folder)
        if file.name.endswith(SUFFIX)
    ]


def labels_of_tree(folder: Path) -> dict[Path, PhotoLabels]:
    """The labels of the photos that lie directly in `folder`, and so show one tree. Raises `LabelError`."""
    photos = (photo for photo in photos_with_labels(folder) if photo.parent == folder)
    return {photo: labels for photo in photos if (labels := read_labels(photo))}


def ids_in(photos: Iterable[PhotoLabels]) -> set[str]:
    """The ids that a tree's photos use or have used."""
    return {name for photo in photos for name in (*photo.rejected, *(label.id for label in photo.labels))}
