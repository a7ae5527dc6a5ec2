"""Read and write a scanned box: `box.json`, and a picture and a mask of each piece."""

import hashlib
import json
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ...vision.inputs.images import load_photo
from ...vision.inputs.photo import PhotoError
from .masks import Mask, largest_part, length_of

FORMAT = 1
BOX_FILE, PICTURES, PREVIEW = "box.json", "cutouts", "preview.jpg"
SEAL = ".scanned"  # a digest of what the scan wrote, by which a correction is noticed
MAX_FILE_BYTES = 1_000_000  # a full box takes about 10 kB
MAX_PIECES = 200  # the game has 64
MAX_SHEETS = 2  # of the trunk
RESTS = {"lantern": 1, "shimenawa": 2}
LEAST_WOOD = 100  # pixels; a mask with fewer is blank but for specks

Kind = Literal["trunk", "twig", "leaf", "lantern", "nest", "shimenawa"]
Level = Annotated[int, Field(ge=0, le=255)]


class BoxError(ValueError):
    """A box that cannot be scanned, read or written. The message says what to do."""


class _Typed(BaseModel):
    """A JSON object whose keys may have any letter case and stray spaces, but no misspelling."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return _without_repeats([(key.strip().casefold(), value) for key, value in data.items()])


class Entry(_Typed):
    """One piece's line in `box.json`. Points are pixels of its picture, from the top left."""

    name: Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,60}$")]
    kind: Kind
    length_mm: Annotated[float, Field(ge=5, le=600)]  # between its two furthest points
    count: Annotated[int, Field(ge=1, le=50)] = 1
    # Each slot's bottom, and where it opens in degrees: 0 is right, 90 is up.
    notches: Annotated[tuple[tuple[float, float, float], ...], Field(max_length=50)] = ()
    rests: tuple[tuple[float, float], ...] = ()
    foot: tuple[float, float] | None = None

    @field_validator("name", "kind", mode="before")
    @classmethod
    def _fold(cls, word: Any) -> Any:
        return word.strip().casefold() if isinstance(word, str) else word

    @model_validator(mode="after")
    def _can_be_placed(self) -> Self:
        rests = RESTS.get(self.kind, 0)
        if self.kind in ("twig", "leaf") and not self.notches:
            raise ValueError(f"a {self.kind} needs its own slot as the first of its notches")
        if len(self.rests) != rests or len(set(self.rests)) != rests:
            raise ValueError(f"a {self.kind} has {('no rests', 'one rest', 'two different rests')[rests]}")
        if (self.foot is None) == (self.kind == "trunk"):
            raise ValueError("a trunk sheet needs a foot, and no other piece has one")
        return self


class BoxFile(_Typed):
    format: Literal[1] = 1
    thickness_mm: Annotated[float, Field(ge=0.5, le=10)] = 3.0
    edge_colour: tuple[Level, Level, Level] = (70, 48, 30)
    bare: bool = False
    pieces: Annotated[tuple[Entry, ...], Field(min_length=1, max_length=MAX_PIECES)]

    @model_validator(mode="after")
    def _is_one_box(self) -> Self:
        if sum(piece.kind == "trunk" for piece in self.pieces) > MAX_SHEETS:
            raise ValueError(f"a trunk has at most {MAX_SHEETS} sheets")
        return self


@dataclass(frozen=True, eq=False)
class Piece:
    entry: Entry
    picture: NDArray[np.uint8]  # RGB
    mask: Mask  # of the picture's size

    @property
    def pixels_per_mm(self) -> float:
        return length_of(self.mask) / self.entry.length_mm


def read_box(path: Path) -> tuple[BoxFile, list[Piece]]:
    """Read a box folder or its file. Raises `BoxError` with all of its problems."""
    file = path / BOX_FILE if path.is_dir() else path
    box = _parse(file)
    pieces, problems = [], []
    for entry in box.pieces:
        try:
            pieces.append(_read_piece(file.parent / PICTURES, entry))
        except (BoxError, PhotoError) as error:
            problems.append(str(error))
    if problems:
        raise _unusable(file, problems)
    return box, pieces


def _unusable(file: Path, problems: list[str]) -> BoxError:
    return BoxError("\n".join([f"{file} cannot be used:", *(f"  - {problem}" for problem in problems)]))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise ValueError(f"{key!r} is given twice")
    return dict(pairs)


def _parse(file: Path) -> BoxFile:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        advice = "Name the folder that 'kunugi scan' wrote."
        raise BoxError(f"{file} cannot be read: {error.strerror}. {advice}") from None
    if len(content) > MAX_FILE_BYTES:
        raise BoxError(f"{file} is larger than {MAX_FILE_BYTES // 10**6} MB, the limit for a box file.")
    try:
        data = json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        advice = "Look for a stray or missing comma or quotes that are not straight, and save it as UTF-8."
        raise BoxError(f"{file} is not valid JSON: {error}. {advice}") from None
    if isinstance(data, dict) and data.get("format", FORMAT) != FORMAT:
        raise BoxError(f"{file} has format {data['format']!r}, but this Kunugi reads format {FORMAT}.")
    try:
        return BoxFile.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
        # A list whose only entry is wrong is also reported as empty.
        causes = [problem for problem in problems if problem["type"] != "too_short"] or problems
        raise _unusable(file, [_worded(problem["loc"], problem["msg"]) for problem in causes]) from None


def _worded(place: tuple[int | str, ...], message: str) -> str:
    steps = " ".join(f"number {step + 1}," if isinstance(step, int) else step for step in place)
    message = message.removeprefix("Value error, ").replace("Extra inputs are not permitted", "unknown key")
    return f"{steps.rstrip(',') or 'the box'}: {message}."


def _read_piece(folder: Path, entry: Entry) -> Piece:
    picture, mask = (load_photo(folder / f"{entry.name}{ending}.png") for ending in ("", "-mask"))
    if not picture.size == mask.size == picture.pixels.shape[1::-1]:
        raise BoxError(f"{picture.name} and {mask.name} must keep the size that the scan gave them.")
    wood = cv2.cvtColor(mask.pixels, cv2.COLOR_RGB2GRAY) > 127
    if wood.sum() < LEAST_WOOD or largest_part(wood).sum() < LEAST_WOOD:
        raise BoxError(f"{mask.name} is blank. Paint the piece white on black.")
    width, height = picture.size
    for x, y, *_ in (*entry.notches, *entry.rests, *([entry.foot] if entry.foot else [])):
        if not (0 <= x <= width and 0 <= y <= height):
            raise BoxError(f"({x:g}, {y:g}) lies outside {picture.name}, which is {width} x {height} pixels.")
    return Piece(entry, picture.pixels, largest_part(wood))


def _digest(folder: Path) -> str:
    pictures = sorted(path for path in (folder / PICTURES).rglob("*.png") if not path.name.startswith("."))
    digest = hashlib.sha256()
    for file in (folder / BOX_FILE, *pictures):
        digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()


def check_replaceable(folder: Path) -> None:
    """Raise `BoxError` if writing a box to this folder would lose anything but an untouched scan."""
    if folder.exists() and not folder.is_dir():
        raise BoxError(f"{folder} is a file. Give --out a folder.")
    if not any((folder / name).exists() for name in (BOX_FILE, PICTURES, PREVIEW)):
        return
    if not (folder / SEAL).is_file() or (folder / SEAL).read_bytes() != _digest(folder).encode():
        raise BoxError(
            f"{folder} holds a corrected box, or other files of the same names, and is left as it is. "
            "Give --out another folder, or delete this one first."
        )


def write_box(folder: Path, box: BoxFile, pieces: list[Piece], preview: Image.Image) -> None:
    """Write a box, with one piece a line so that it is easy to correct."""
    check_replaceable(folder)
    (folder / PICTURES).mkdir(parents=True, exist_ok=True)
    lines = ",\n".join(f" {json.dumps(entry.model_dump(exclude_defaults=True))}" for entry in box.pieces)
    head = json.dumps(box.model_dump(exclude={"pieces"}))[:-1]
    # Everything is written aside first, so that a full disk costs no earlier scan.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        new = Path(scratch)
        (new / PICTURES).mkdir()
        for piece in pieces:
            Image.fromarray(piece.picture).save(new / PICTURES / f"{piece.entry.name}.png", compress_level=1)
            Image.fromarray(piece.mask).convert("L").save(new / PICTURES / f"{piece.entry.name}-mask.png")
        (new / BOX_FILE).write_text(f'{head}, "pieces": [\n{lines}\n]}}\n', encoding="utf-8")
        preview.save(new / PREVIEW, quality=90)
        (new / SEAL).write_text(_digest(new))
        for stale in (folder / PICTURES).glob("*.png"):
            stale.unlink()
        shutil.copytree(new / PICTURES, folder / PICTURES, dirs_exist_ok=True)
        for name in (BOX_FILE, PREVIEW, SEAL):
            (new / name).replace(folder / name)
