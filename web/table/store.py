"""Games in a folder: a sub-folder each, with `game.json`, the photos, their predictions and the readings."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from ...system.files import replace_file, sync_folder, write_whole
from ..refused import Refused
from .game import ID, Kept, StoredGame, StoredReading

_GAME_FILE = "game.json"
# The other files of a game. Each is written once, and goes when the game no longer names its id.
_PART = re.compile(rf"(?:photo|small|prediction|reading)-({ID})\.(?:jpg|bin|json)")


def new_id() -> str:
    return secrets.token_hex(6)


_parsed = lru_cache(maxsize=32)(StoredGame.model_validate_json)  # every open page asks every two seconds


class Store:
    """Every change is on disk before it is answered. One process uses it, for one call at a time."""

    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def ids(self) -> list[str]:
        return [folder.name for folder in self.root.iterdir() if self.holds(folder.name)]

    def holds(self, game_id: str) -> bool:
        return bool(re.fullmatch(ID, game_id)) and (self.root / game_id / _GAME_FILE).is_file()

    def folder(self, game_id: str) -> Path:
        if not self.holds(game_id):
            raise Refused("This game is not here. It may have been deleted.", 404)
        return self.root / game_id

    def add(self, game: StoredGame, parts: dict[str, bytes] | None = None) -> None:
        """The game appears once all of its files are written."""
        folder = self.root / game.id
        folder.mkdir(exist_ok=True)
        try:
            for name, content in (parts or {}).items():
                write_whole(folder / name, content)
            self._save(game)
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        sync_folder(self.root)

    def load(self, game_id: str) -> StoredGame:
        file = self.folder(game_id) / _GAME_FILE
        try:
            return _parsed(file.read_bytes()).model_copy(update={"id": game_id})
        except ValueError as error:
            raise Refused(f"{file} is damaged, or was saved by a newer Kunugi.") from error

    def kept(self, game_id: str) -> Kept:
        game = self.load(game_id)
        reading_id = game.step.reading if game.step else None
        stored = self.reading(game, reading_id)
        return Kept(
            game, stored, stored if game.sighted in (None, reading_id) else self.reading(game, game.sighted)
        )

    def reading(self, game: StoredGame, reading_id: str | None) -> StoredReading:
        if not reading_id:
            return StoredReading()
        file = self.reading_file(game, reading_id)
        try:
            return StoredReading.model_validate_json(file.read_bytes())
        except (FileNotFoundError, ValueError):
            return StoredReading(warnings=(f"{file} is lost or damaged, so the photos show no pieces.",))

    @contextmanager
    def changing(self, game_id: str) -> Iterator[StoredGame]:
        """The game, whose fields may be given new values. It is saved unless the block raises."""
        game = self.load(game_id)
        yield game
        game.revision += 1
        self._save(game)

    def delete(self, game_id: str) -> None:
        """The game is gone at once, even if one of its files is still open somewhere."""
        replace_file(self.folder(game_id), self.root / f".deleted-{new_id()}")
        for folder in self.root.glob(".deleted-*"):
            shutil.rmtree(folder, ignore_errors=True)

    def add_reading(self, game: StoredGame, reading: StoredReading) -> str:
        reading_id = new_id()
        write_whole(self.reading_file(game, reading_id), reading.model_dump_json())
        return reading_id

    def picture(self, game: StoredGame, photo_id: str, small: bool = False) -> bytes:
        """A game that came as a file has no small copies."""
        for file in (self.photo_file(game, photo_id, small), self.photo_file(game, photo_id)):
            with suppress(FileNotFoundError):
                return file.read_bytes()
        raise Refused("A photo of this game is no longer here.", 404)

    def reading_file(self, game: StoredGame, reading_id: str) -> Path:
        return self.root / game.id / f"reading-{reading_id}.json"

    def photo_file(self, game: StoredGame, photo_id: str, small: bool = False) -> Path:
        return self.root / game.id / f"{'small' if small else 'photo'}-{photo_id}.jpg"

    def prediction_file(self, game: StoredGame, photo_id: str) -> Path:
        return self.root / game.id / f"prediction-{photo_id}.bin"

    def _save(self, game: StoredGame) -> None:
        folder = self.root / game.id
        write_whole(folder / _GAME_FILE, game.model_dump_json())
        named = game.file_ids
        for file in folder.iterdir():
            if file.suffix == ".partial" or ((part := _PART.fullmatch(file.name)) and part[1] not in named):
                with suppress(OSError):  # if it is open on Windows, it goes with the next change
                    file.unlink()
