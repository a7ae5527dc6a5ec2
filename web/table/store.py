"""Games on disk: a folder each, with `game.json`, the photos and the readings."""

import re
import secrets
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from threading import Lock

from ...system.files import write_whole
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ...vision.inputs.photo import Photo
from ..server.app import Refused
from .game import Kept, StoredGame, StoredPhoto, StoredReading

THUMBNAIL_SIDE = 320
_ID = re.compile("[0-9a-f]{12}")


def new_id() -> str:
    return secrets.token_hex(6)


class Store:
    """Every change is on disk before it is answered, and each file is written whole or not at all."""

    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self._locks: defaultdict[str, Lock] = defaultdict(Lock)

    def ids(self) -> list[str]:
        return [file.parent.name for file in self.root.glob("*/game.json") if _ID.fullmatch(file.parent.name)]

    def folder(self, game_id: str) -> Path:
        if not _ID.fullmatch(game_id) or not (self.root / game_id / "game.json").is_file():
            raise Refused("This game is not here. It may have been deleted.", 404)
        return self.root / game_id

    def create(self) -> StoredGame:
        now = datetime.now().astimezone()
        game = StoredGame(id=new_id(), name=f"Tree of {now.day} {now:%b}, {now:%H:%M}", created=now)
        (self.root / game.id).mkdir()
        self._save(game)
        return game

    def load(self, game_id: str) -> StoredGame:
        file = self.folder(game_id) / "game.json"
        try:
            return StoredGame.model_validate_json(file.read_bytes()).model_copy(update={"id": game_id})
        except ValueError as error:
            raise Refused(f"{file} is damaged, or was saved by a newer Kunugi.") from error

    def kept(self, game_id: str) -> Kept:
        with self._locks[game_id]:
            game = self.load(game_id)
            return Kept(game, self.stored_reading(game))

    def stored_reading(self, game: StoredGame) -> StoredReading:
        if not game.step or not game.step.reading:
            return StoredReading()
        file = self.root / game.id / f"reading-{game.step.reading}.json"
        try:
            return StoredReading.model_validate_json(file.read_bytes())
        except (FileNotFoundError, ValueError):
            return StoredReading(warnings=(f"{file} is lost or damaged, so the photos show no pieces.",))

    @contextmanager
    def changing(self, game_id: str) -> Iterator[StoredGame]:
        """The game, to change in place. It is saved unless the block raises."""
        with self._locks[game_id]:
            game = self.load(game_id)
            yield game
            game.revision += 1
            self._save(game)
            self._tidy(game)

    def delete(self, game_id: str) -> None:
        with self._locks[game_id]:
            shutil.rmtree(self.folder(game_id))

    def add_photo(self, game: StoredGame, photo: Photo) -> StoredPhoto:
        height, width = photo.pixels.shape[:2]
        stored = StoredPhoto(
            id=new_id(), name=photo.name, width=width, height=height, focal=photo.focal, digest=photo.digest
        )
        write_whole(self.photo_file(game, stored.id), jpeg_of(photo.pixels))
        write_whole(self.photo_file(game, stored.id, small=True), jpeg_of(photo.pixels, THUMBNAIL_SIDE))
        game.photos.append(stored)
        return stored

    def add_reading(self, game: StoredGame, reading: StoredReading) -> str:
        reading_id = new_id()
        write_whole(self.root / game.id / f"reading-{reading_id}.json", reading.model_dump_json().encode())
        return reading_id

    def photo_file(self, game: StoredGame, photo_id: str, small: bool = False) -> Path:
        return self.root / game.id / f"{'small' if small else 'photo'}-{photo_id}.jpg"

    def photo(self, game: StoredGame, stored: StoredPhoto) -> Photo:
        return replace(load_photo(self.photo_file(game, stored.id), stored.name), focal=stored.focal)

    def _save(self, game: StoredGame) -> None:
        write_whole(self.root / game.id / "game.json", game.model_dump_json().encode())

    def _tidy(self, game: StoredGame) -> None:
        """Deletes the photos and readings that the game no longer names."""
        named = {*game.photo_ids, *(step.reading for step in game.steps)}
        for file in (self.root / game.id).iterdir():
            kind, _, file_id = file.stem.partition("-")
            if kind in ("photo", "small", "reading") and _ID.fullmatch(file_id) and file_id not in named:
                file.unlink()
