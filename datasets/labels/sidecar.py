"""The model of a labelled piece and of a labelled photo, and the sidecar file that stores it."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, cast, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError, model_validator

from ...scoring.setup import parse_game
from ...system.files import write_whole
from ...vision.detection.prediction import Array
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
Content = TypeVar("Content", bound=BaseModel)
Keypoint = tuple[Fraction, Fraction, Literal[1, 2]]  # x, y, and COCO's flag: 1 hidden, 2 in view


class LabelError(ValueError):
    """Labels that cannot be read or written. The message names the file and the cause."""


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def replace(self, **changes: Any) -> Self:
        """Return a copy with these fields changed. They are not validated."""
        return self.model_copy(update=changes)


class Label(_Model):
    """One piece in one photo, in fractions of the upright photo. Its id holds across a tree's photos."""

    id: PieceId
    kind: Kind
    box: tuple[Fraction, Fraction, Fraction, Fraction]  # left, top, right, bottom
    points: tuple[Keypoint | None, Keypoint | None, Keypoint | None]  # centre, first and second end
    on: tuple[PieceId, ...] = ()
    source: Literal["model", "user", "import"] = "model"
    confidence: Fraction = 1.0

    @property
    def xy(self) -> Array:
        """(3, 2): the points' coordinates, with NaN for one that is not in the photo."""
        return np.array([point[:2] if point else (np.nan, np.nan) for point in self.points])

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        left, top, right, bottom = self.box
        if left >= right or top >= bottom:
            raise ValueError("the box has no area")
        return self


class Camera(_Model):
    """The projection from 3D to a photo. Cameras with the same `frame` come from one reading."""

    frame: str
    projection: tuple[Row, Row, Row]


class Vouched(_Model):
    """What the players said of their whole tree."""

    conditions: dict[str, bool] = {}  # their own verdicts, such as {"green.1": True}
    counts: dict[Kind, NonNegativeInt] = {}
    house_rules: list[str] = []  # under which the verdicts hold

    @model_validator(mode="after")
    def _knows_its_rules(self) -> Self:
        parse_game(house_rules=self.house_rules)
        return self


class GameChecks(_Model):
    """What the players did and did not check, in the game that a photo's labels come from."""

    pieces: list[PieceId] = []  # which may not be there
    supports: list[PieceId] = []  # pieces which may rest on something else
    unplaced: list[Kind] = []  # the tree may have more of these than the photos have labels
    vouched: Vouched | None = None  # where this is missing, nothing counts as checked


class PhotoLabels(_Model):
    """A labelled photo. `confirmed` says that a person found its labels right and complete."""

    format: Literal[1] = 1
    confirmed: bool = False
    labels: list[Label] = Field(max_length=MAX_LABELS)
    rejected: list[PieceId] = []  # pieces deleted from this photo, which are not proposed in it again
    camera: Camera | None = None
    game: GameChecks | None = None  # set where the labels come from a game

    @property
    def touched(self) -> bool:
        """Whether a person has worked on this photo."""
        return self.confirmed or bool(self.rejected) or any(label.source != "model" for label in self.labels)

    @property
    def trainable(self) -> bool:
        return self.confirmed or self.game is not None

    def checked(self, label: Label) -> bool:
        """Whether a person has checked one of these labels."""
        return self.confirmed or label.source != "model"

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        for name, count in Counter(label.id for label in self.labels).items():
            if count > 1:
                raise ValueError(f"more than one label has the id {name!r}")
        return self


Photos = dict[Path, PhotoLabels]  # the photos in one folder show one tree


def label_of(piece: str, mark: Mark, on: tuple[str, ...] = ()) -> Label | None:
    """Convert the model's mark to a label, clipped to the photo. Return None if it lies outside."""
    left, top, right, bottom = box = np.clip(mark.box, 0, 1).round(5).tolist()
    if not (left < right and top < bottom):
        return None
    points: Any = [
        (round(x, 5), round(y, 5), 2) if 0 <= x <= 1 and 0 <= y <= 1 else None
        for x, y in (mark.centre, *mark.ends)
    ]
    confidence = round(min(max(mark.confidence, 0), 1), 3)
    return Label(id=piece, kind=cast(Kind, mark.kind), box=box, points=points, on=on, confidence=confidence)


def ids_in(photos: Iterable[PhotoLabels]) -> set[str]:
    """Return the ids that a tree's photos use or have used."""
    return {name for photo in photos for name in (*photo.rejected, *(label.id for label in photo.labels))}


def spare_id(kind: str, taken: set[str]) -> str:
    """Return an id for one more piece of `kind`, and add it to `taken`."""
    number = max(1, len(taken) - MAX_LABELS)  # a folder of thousands of photos is not searched from 1
    while f"{kind}{number}" in taken or f"{kind}-{number}" in taken:  # people would say both alike
        number += 1
    taken.add(f"{kind}{number}")
    return f"{kind}{number}"


def problems_of(error: ValueError) -> list[str]:
    """Word each of Pydantic's faults as `labels[2].box[0]: what is wrong`. Another error is one line."""
    if not isinstance(error, ValidationError):
        return [str(error)]
    lines = []
    for fault in error.errors():
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = "there is no such key. Check its spelling and its letter case"
        lines.append(f"{place.lstrip('.')}: {message}" if place else message)
    return lines


def read_text(file: Path) -> str:
    """Read UTF-8, with or without a byte-order mark. Raises `LabelError`."""
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise LabelError(f"{file}: not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except OSError as error:
        raise LabelError(f"{file}: cannot be read ({error.strerror}).") from None


def read_json(file: Path, model: type[Content]) -> Content:
    """Read a JSON file into a Pydantic model. A `LabelError` has a line for each fault."""
    try:
        return model.model_validate_json(read_text(file))
    except ValidationError as error:
        raise LabelError("\n".join(f"{file}: {line}" for line in problems_of(error))) from None


def label_file(photo: Path) -> Path:
    return photo.with_name(photo.name + SUFFIX)


def read_labels(photo: Path) -> PhotoLabels | None:
    """Return the labels of `photo`, or None when it has none yet. Raises `LabelError`."""
    return read_json(label_file(photo), PhotoLabels) if os.path.lexists(label_file(photo)) else None


def write_labels(photo: Path, labels: PhotoLabels) -> None:
    write_whole(label_file(photo), labels.model_dump_json(exclude=None if labels.game else {"game"}))


def visible_files(folder: Path) -> list[Path]:
    """List all files under `folder` in order, without those that operating systems leave behind."""
    files: list[Path] = []
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_litter(Path(name))]
        files += (Path(root, name) for name in names if not is_litter(Path(name)))
    return sorted(files, key=lambda file: (name_order(file.parent), name_order(file)))


def photos_in(folder: Path) -> list[Path]:
    """List the photos under `folder`, without the pictures of a scanned box."""
    files = visible_files(folder)
    boxes = {file.parent for file in files if file.name == "box.json"} - {folder}
    return [one for one in files if one.suffix.lower() in PHOTO_SUFFIXES and boxes.isdisjoint(one.parents)]


def photos_with_labels(folder: Path) -> list[Path]:
    """List the photo of each label file under `folder`, whether or not it is still there."""
    files = (file for file in visible_files(folder) if file.name.endswith(SUFFIX))
    return [file.with_name(file.name.removesuffix(SUFFIX)) for file in files]


def labels_of_tree(folder: Path) -> Photos:
    """Read the labels of the photos that lie directly in `folder`. Raises `LabelError`."""
    photos = (photo for photo in photos_with_labels(folder) if photo.parent == folder)
    return {photo: labels for photo in photos if (labels := read_labels(photo))}
