"""Photos that the detector has seen, kept on disk so that none is seen twice and none stays in memory."""

import hashlib
import pickle
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from ..reports.result import Picture
from ..system.files import write_whole
from ..vision import Reader, Reading
from ..vision.advice import shows_a_tree
from ..vision.detection.prediction import Prediction
from ..vision.detection.prediction_file import dump_prediction, load_prediction
from ..vision.inputs.copies import Merit, merit, thumbnail
from ..vision.inputs.jpeg import jpeg_of
from ..vision.inputs.paths import load_file
from ..vision.pipeline import Stages, run
from ..vision.separation.guesses import counts_in
from ..vision.separation.scout import Scout

HASHED_BYTES = 100_000_000  # of a longer file, its length stands for the rest


class Filed(BaseModel):
    """A photo, or a frame of a video, on the shelf."""

    id: str
    name: str
    size: tuple[int, int]
    focal: float | None
    digest: str
    taken: datetime | None
    shows_a_tree: bool
    file: str = ""  # its path within its pile
    content: str = ""  # the digest of that file
    pile: str = ""


class Look(BaseModel):
    """A photo with what tells its copies and its tree."""

    photo: Filed
    counts: list[float]
    merit: Merit
    thumbnail: str  # hexadecimal


class _Index(BaseModel):
    looks: list[Look]


def digest_of(*state: object) -> str:
    return hashlib.sha256(ascii(state).encode()).hexdigest()[:24]


def content_digest(path: Path) -> str:
    digest = hashlib.sha256(str(path.stat().st_size).encode())
    with path.open("rb") as file:
        while file.tell() < HASHED_BYTES and (chunk := file.read(1_000_000)):
            digest.update(chunk)
    return digest.hexdigest()[:24]


@dataclass(frozen=True)
class Shelf:
    """The files of one `key` are those of one input file, as one model saw it."""

    folder: Path

    def add(self, key: str, path: Path, reader: Reader) -> None:
        """Raises `PhotoError`."""
        looks = []
        for number, photo in enumerate(load_file(path)):
            prediction, (height, width) = reader.predict(photo), photo.pixels.shape[:2]
            filed = Filed(
                id=f"{key}-{number}",
                name=photo.name,
                size=(width, height),
                focal=photo.focal,
                digest=photo.digest,
                taken=photo.taken,
                shows_a_tree=shows_a_tree(prediction),
            )
            write_whole(self.jpeg_file(filed), jpeg_of(photo.pixels))
            write_whole(self.prediction_file(filed), dump_prediction(prediction))
            worth, small = merit(photo, path.stat().st_size), thumbnail(photo).hex()
            looks.append(Look(photo=filed, counts=counts_in(prediction), merit=worth, thumbnail=small))
        write_whole(self.folder / f"{key}-index.json", _Index(looks=looks).model_dump_json())

    def looks(self, key: str) -> list[Look]:
        """Nothing for a file that is not on the shelf."""
        with suppress(OSError, ValueError):
            looks = _Index.model_validate_json((self.folder / f"{key}-index.json").read_bytes()).looks
            files = (find(look.photo) for look in looks for find in (self.jpeg_file, self.prediction_file))
            return looks if all(file.is_file() for file in files) else []
        return []

    def jpeg_file(self, photo: Filed) -> Path:
        return self.folder / f"{photo.id}.jpg"

    def prediction_file(self, photo: Filed) -> Path:
        return self.folder / f"{photo.id}.prediction"

    def prediction(self, photo: Filed) -> Prediction:
        return load_prediction(self.prediction_file(photo).read_bytes())

    def picture(self, photo: Filed) -> Picture:
        return Picture(photo.name, self.jpeg_file(photo).read_bytes(), photo.size, photo.focal, photo.digest)

    def keep_only(self, keys: Collection[str]) -> None:
        for file in self.folder.glob(f"{'[0-9a-f]' * 24}-*"):
            if file.name.partition("-")[0] not in keys:
                file.unlink()


@dataclass(frozen=True)
class ShelfScout(Scout):
    """Leaves each reading in this run's scratch folder, as a group that holds up is mostly a whole game."""

    shelf: Shelf
    scratch: Path

    def load(self, source: Filed) -> Prediction:
        return self.shelf.prediction(source)

    def read(self, sources: Sequence[Filed], predictions: Sequence[Prediction]) -> Stages:
        stages = run(predictions)
        self._file(sources).write_bytes(pickle.dumps(stages.reading))
        return stages

    def reading(self, photos: Sequence[Filed]) -> Reading:
        """Raises `NoTreeError`."""
        if self._file(photos).is_file():
            return pickle.loads(self._file(photos).read_bytes())
        return run(list(map(self.load, photos))).reading

    def _file(self, photos: Sequence[Filed]) -> Path:
        return self.scratch / f"{digest_of([photo.id for photo in photos])}.reading"
