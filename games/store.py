"""Games on the disk: a folder each, with `game.json`, the photos, their predictions and the readings.

`batch`, `serve` and the site all keep games here. A change is made under the store's lock, on the game as it
then stands. New files are written first, so replacing `game.json` is the one step that makes the change.
"""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..scoring.setup import MAX_PLAYERS
from ..system.files import locked, replace_file, sync_folder, write_whole
from .game import PlayedGame
from .photo import ID, Content, bytes_of, new_id
from .refused import Refused

GAME_FILE = "game.json"
_PART = re.compile(rf"(photo|small|prediction|reading)-{ID}\.(jpg|bin|json)|\..*\.partial")


class Store:
    """Any number of threads and processes may use one store at once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def ids(self) -> list[str]:
        return sorted(folder.name for folder in self.root.iterdir() if self.holds(folder.name))

    def holds(self, game_id: str) -> bool:
        return bool(re.fullmatch(ID, game_id)) and (self.root / game_id / GAME_FILE).is_file()

    def load(self, game_id: str) -> PlayedGame:
        """Raises `Refused`."""
        folder = self.root / game_id
        if not self.holds(game_id) or (content := bytes_of(folder / GAME_FILE)) is None:
            raise Refused("This game is not here. It may have been deleted.", 404)
        try:
            return _parsed(folder, content).model_copy()
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Refused(f"{folder / GAME_FILE} is damaged, or was saved by a newer Kunugi.") from error

    def games(self) -> Iterator[PlayedGame]:
        """All that can be read."""
        for game_id in self.ids():
            with suppress(Refused):
                yield self.load(game_id)

    def add(self, game: PlayedGame) -> None:
        """Store a new game. If its id is taken, nothing happens."""
        with self._lock():
            if not self.holds(game.id):
                (self.root / game.id).mkdir(exist_ok=True)
                try:
                    self._save(game)
                except OSError:
                    shutil.rmtree(self.root / game.id, ignore_errors=True)
                    raise
                sync_folder(self.root)

    @contextmanager
    def changing(self, *game_ids: str) -> Iterator[list[PlayedGame]]:
        """The games as they stand. Unless the block raises, those that it changes are saved, in order."""
        with self._lock():
            before = list(map(self.load, game_ids))
            yield (games := [game.model_copy() for game in before])
            for game, old in zip(games, before, strict=True):
                if game != old:
                    game.revision += 1
                    self._save(game)

    def delete(self, game_id: str, revision: int | None = None) -> None:
        """Remove a game at once, even if one of its files is open, unless it has changed since `revision`."""
        with self._lock():
            if self.holds(game_id) and (revision is None or revision == self.load(game_id).revision):
                replace_file(self.root / game_id, self.root / f".deleted-{new_id()}")
            for folder in self.root.glob(".deleted-*"):
                shutil.rmtree(folder, ignore_errors=True)

    def _lock(self) -> AbstractContextManager[object]:
        return locked(self.root.with_name(f".{self.root.name.lstrip('.')}.lock"))

    def _save(self, game: PlayedGame) -> None:
        folder = self.root / game.id
        game.tally = game.new_tally()
        parts: dict[Path, Content | None] = {
            path: game.readings.get(name) for name, path in _reading_paths(game, folder).items()
        }
        for photo in (*game.photos, *game.aside):
            parts |= {path: photo.files.get(part) for part, path in photo.paths_in(folder).items()}
        for path, content in parts.items():
            if content != path and (new := bytes_of(content)) is not None:
                write_whole(path, new)
        write_whole(folder / GAME_FILE, game.model_dump_json())
        for file in folder.iterdir():
            if _PART.fullmatch(file.name) and file not in parts:
                with suppress(OSError):  # if it is open on Windows, it goes with the next change
                    file.unlink()


def _reading_paths(game: PlayedGame, folder: Path) -> dict[str, Path]:
    names = game.latest_reading, *(step.reading for step in game.steps)
    return {name: folder / f"reading-{name}.json" for name in names if name}


@lru_cache(maxsize=64)  # every open page asks every two seconds
def _parsed(folder: Path, content: bytes) -> PlayedGame:
    game = PlayedGame.model_validate(_upgraded(json.loads(content)))
    game.id, game.readings = folder.name, {**_reading_paths(game, folder)}
    for photo in (*game.photos, *game.aside):
        photo.files = {**photo.paths_in(folder)}
    return game


def _upgraded(data: dict[str, Any]) -> dict[str, Any]:
    """A stored game of format 1 or 2 in today's format."""
    if data["format"] not in (1, 2):
        return data
    seats = data.get("seats") or [{"acorns": count} for count in data.get("acorns") or ()]
    seats += [{}] * (MAX_PLAYERS - len(seats))
    setup = {key: data[key] for key in ("name", "cards", "house_rules") if key in data} | {
        "date": data["created"],
        "players": [seat.get("name", "") for seat in seats],
        "acorns": [seat.get("acorns") for seat in seats],
    }
    new = {"format": 3, "setup": setup, "latest_reading": data.get("sighted"), "tally": None}
    return data | new | {"leftovers_asked": bool(data.get("steps"))}
