"""A batch's cache of the detector's work, so that no photo is seen twice and none stays in memory.

Of a photo that shows no tree it keeps nothing: no pixels, and no name.
"""

import hashlib
import pickle
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter

from ..system.files import write_whole
from ..vision import Reader, Reading
from ..vision.advice import shows_a_tree
from ..vision.detection.prediction import Prediction
from ..vision.detection.prediction_file import load_prediction
from ..vision.inputs.copies import Merit, merit, thumbnail
from ..vision.inputs.paths import load_file
from ..vision.pipeline import Stages, run
from ..vision.separation.candidates import counts_in
from ..vision.separation.verification import Verifier
from .photo import GamePhoto, bytes_of, game_photo

HASHED_BYTES = 100_000_000  # of a longer file, its length stands for the rest


class InputPhoto(GamePhoto):
    """A photo or a video's frame among a batch's inputs, with what tells its copies and its game."""

    taken: datetime | None
    offset: int | None = None  # minutes by which its clock is ahead of UTC
    clock: str = ""  # the same for the photos of one device
    counts: list[float]
    merit: Merit
    thumbnail: str  # hexadecimal
    source: str = ""  # the digest of its file


_INDEX = TypeAdapter(list[InputPhoto])


def digest_of(*state: object) -> str:
    return hashlib.sha256(ascii(state).encode()).hexdigest()[:24]


def _series(path: Path) -> tuple[str, str]:
    """What a device's file names share: IMG and .jpg."""
    return re.split("[^A-Za-z]", path.name)[0][:3], path.suffix


def file_digest(path: Path) -> str:
    digest = hashlib.sha256(str(path.stat().st_size).encode())
    with path.open("rb") as file:
        while file.tell() < HASHED_BYTES and (chunk := file.read(1_000_000)):
            digest.update(chunk)
    return digest.hexdigest()[:24]


@dataclass(frozen=True)
class PhotoCache(Verifier):
    """The files of one `key` are those of one input file, as one model saw it.

    As a `Verifier` it leaves each reading in this run's `scratch`, since a verified group is mostly a game.
    """

    folder: Path
    scratch: Path

    def add(self, key: str, path: Path, reader: Reader) -> None:
        """Raises `PhotoError`."""
        index = []
        for decoded in load_file(path):
            if shows_a_tree(prediction := reader.predict(decoded)):
                photo = game_photo(decoded).with_prediction(prediction)
                for part, file in photo.paths_in(self.folder, f"{key}-").items():
                    write_whole(file, bytes_of(photo.files[part]) or b"")
                summary = {
                    "taken": decoded.taken,
                    "offset": decoded.offset,
                    "clock": digest_of(decoded.camera, decoded.offset, _series(path)),
                    "counts": counts_in(prediction),
                    "merit": merit(decoded, path.stat().st_size),
                    "thumbnail": thumbnail(decoded).hex(),
                }
                index.append(photo.model_dump() | summary)
        write_whole(self.folder / f"{key}-index.json", _INDEX.dump_json(_INDEX.validate_python(index)))

    def photos(self, key: str) -> list[InputPhoto] | None:
        """Those of a file that show a tree, or None if the file is not in the cache."""
        with suppress(OSError, ValueError):
            photos = _INDEX.validate_json((self.folder / f"{key}-index.json").read_bytes())
            for photo in photos:
                paths = photo.paths_in(self.folder, f"{key}-")
                photo.files = {part: path.resolve(strict=True) for part, path in paths.items()}
            return photos
        return None

    def keep_only(self, keys: Collection[str]) -> None:
        for file in self.folder.glob(f"{'[0-9a-f]' * 24}-*"):
            if file.name.partition("-")[0] not in keys:
                file.unlink()

    def load(self, source: GamePhoto) -> Prediction:
        return load_prediction(bytes_of(source.files["prediction"]) or b"")

    def read(self, sources: Sequence[GamePhoto], predictions: Sequence[Prediction]) -> Stages:
        stages = run(predictions)
        self._reading_file(predictions).write_bytes(pickle.dumps(stages.reading))
        return stages

    def assemble(self, predictions: Sequence[Prediction]) -> Reading:
        """Read photos that were already searched for other trees. Raises `NoTreeError`."""
        known = bytes_of(self._reading_file(predictions))
        return pickle.loads(known) if known else run(predictions).reading

    def _reading_file(self, predictions: Sequence[Prediction]) -> Path:
        return self.scratch / f"{digest_of([one.digest for one in predictions])}.reading"
