"""A batch's folder of results: whose it is, what it holds, and its tables."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ..reports.table import Row, index_html, placed, scores_csv
from ..system.files import write_whole
from ..vision import InputError
from ..vision.inputs.paths import files_in, readable
from .piles import is_game_input
from .record import RECORD_FILE, GameFolder, Record
from .shelf import Filed, Shelf

GAMES, SHELF, MANIFEST_FILE = "games", ".photos", ".batch.json"
CSV_FILE, INDEX_FILE = "scores.csv", "index.html"
OLDEST_HEADER = b"\xef\xbb\xbfset,status,total,rank,message,unsure,lowest,highest,source,"  # before manifests
ADVICE = "Choose another --out."


class Manifest(BaseModel):
    format: Literal[1] = 1
    title: str = ""
    games: list[str] = []  # the names of their folders
    photos: list[Filed] = []  # each pile's in the order in which they were taken
    unused: list[str] = []  # a sentence on each file of a roll that is unreadable, or a copy
    splits: dict[str, list[list[str]]] = {}  # by the digest of a pile's photos: the ids in each of its games
    tables: dict[str, str] = {}  # by file name: its digest as Kunugi wrote it


@dataclass(frozen=True)
class Results:
    path: Path

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.path / SHELF)

    def folder(self, name: str) -> GameFolder:
        return GameFolder(self.path / GAMES / name)

    def manifest(self) -> Manifest | None:
        with suppress(OSError, ValueError):
            return Manifest.model_validate(json.loads((self.path / MANIFEST_FILE).read_bytes()))
        return None

    def save(self, manifest: Manifest) -> None:
        # Python's own JSON can hold a folder's name that is not UTF-8.
        write_whole(self.path / MANIFEST_FILE, json.dumps(manifest.model_dump(), default=str))

    def check_free_for(self, source: Path) -> None:
        """Raises `InputError` unless the results would replace and hide nothing of the user's."""
        here, games, source = self.path.resolve(), (self.path / GAMES).resolve(), source.resolve()
        among = games.is_dir() and any(map(is_game_input, files_in(games)))
        if source in here.parents and here.is_dir():
            among |= any(map(is_game_input, files_in(here)))
        if among or source.is_relative_to(games):
            raise InputError(
                f"The results would be written among a game's own files in {self.path}. {ADVICE}"
            )
        for path in () if self._is_ours() else (self.path / name for name in (CSV_FILE, INDEX_FILE, GAMES)):
            if path.is_file() or (path.is_dir() and any(path.iterdir())):
                raise InputError(f"{path} is not from a batch, and the results would replace it. {ADVICE}")

    def _is_ours(self) -> bool:
        with suppress(OSError), (self.path / CSV_FILE).open("rb") as file:
            if file.read(len(OLDEST_HEADER)) == OLDEST_HEADER:
                return True
        return (self.path / MANIFEST_FILE).is_file() or any(self.path.glob(f"{GAMES}/*/{RECORD_FILE}"))

    def records(self, manifest: Manifest) -> dict[str, Record]:
        return {name: record for name in manifest.games if (record := self.folder(name).record())}

    def publish(self, manifest: Manifest) -> tuple[list[Row], list[str]]:
        """Write the tables. Returns their rows, and a sentence on each file that is in no game."""
        records = self.records(manifest)
        # A game whose photos were all moved to others is none.
        games = {
            name: one for name, one in records.items() if one.photos or not one.edited or "source" in one.row
        }
        rows = placed([{"set": name} | record.row for name, record in games.items()])
        used = {digest for record in records.values() for digest in record.photos}
        in_use = {(photo.pile, photo.file) for photo in manifest.photos if photo.digest in used}
        strays = {(photo.pile, photo.file): photo for photo in manifest.photos}
        left_out = [
            _on_stray(photo) for file, photo in strays.items() if file not in in_use
        ] + manifest.unused
        index = index_html(rows, left_out, manifest.title, GAMES, lambda name: self.folder(name).picture())
        try:
            self._write_table(INDEX_FILE, index.encode(errors="replace"), manifest)
            self._write_table(CSV_FILE, scores_csv(rows), manifest)
        finally:
            self.save(manifest)
        return rows, left_out

    def _write_table(self, name: str, content: bytes, manifest: Manifest) -> None:
        """A table that somebody has changed is kept under another name."""
        path = self.path / name
        if name in manifest.tables and path.is_file():
            before = path.read_bytes()
            if before != content and hashlib.sha256(before).hexdigest() != manifest.tables[name]:
                spares = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
                write_whole(next(spare for spare in spares if not spare.exists()), before)
                manifest.tables[name] = hashlib.sha256(before).hexdigest()
        try:
            write_whole(path, content)
        except PermissionError as error:
            cause = f"{error.strerror}, perhaps as it is open in a spreadsheet. Close it and try again"
            raise PermissionError(error.errno, cause, error.filename) from None
        manifest.tables[name] = hashlib.sha256(content).hexdigest()


def _on_stray(photo: Filed) -> str:
    what = "fits none of the games" if photo.shows_a_tree else "shows no Kunugi"
    return readable(f"{Path(photo.pile, photo.file)} {what}.")
