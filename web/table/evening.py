"""A batch's games in the page. They are copied into a store among its results, which follow each change."""

import hashlib
import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock

from PIL import Image
from pydantic import TypeAdapter

from ...games.evening import Entry, Shot, entries, update
from ...games.record import GameFolder
from ...reports.result import Picture, Scored
from ...system.files import replace_file, write_whole
from ...vision import InputError
from ...vision.inputs.paths import readable
from ..refused import Refused, disk_problem
from .exchange import scored_of, store_scored
from .store import Store, new_id

_REVISIONS = TypeAdapter(dict[str, int])


class Evening:
    """Raises `InputError` if `results` are not a batch's."""

    def __init__(self, results: Path) -> None:
        self.results, self.folder = results, results / ".page"
        self.title = readable(results.resolve().name)
        self.problem: str | None = None  # why the results lag behind
        self._entries = {_id_of(entry): entry for entry in entries(results)}
        self._record = self.folder / "written.json"
        self._written: dict[str, int] = {}  # by game: its revision that the results show

    def stock(self) -> Path:
        """Stores the games that are new, and returns the store's folder."""
        store = Store(self.folder / "games")
        for game_id in set(store.ids()) - self._entries.keys():  # a later batch has given it another result
            replace_file(store.folder(game_id), self.folder / f"earlier-{new_id()}")
        with suppress(OSError, ValueError):
            self._written = _REVISIONS.validate_json(self._record.read_bytes())
        for game_id, entry in self._entries.items():
            if not store.holds(game_id):
                self._written[game_id] = 0
                _store(store, game_id, entry)
        return store.root

    def catch_up(self, store: Store, turn: Lock) -> None:
        """Rewrites the results of each game that has changed. `turn` guards the store."""
        problem = None
        for game_id, entry in self._entries.items():
            try:
                with turn:
                    game = store.load(game_id)
                    if game.revision == self._written.get(game_id, 0):
                        continue
                    scored = replace(scored_of(store, game_id, predictions=True), played=entry.date)
                update(
                    self.results,
                    entry.set,
                    entry.key,
                    name=game.name,
                    players=game.players,
                    game=scored.game,
                    digests=[photo.digest for photo in game.photos],
                    scored=scored if game.step else None,
                    problem=game.problem,
                )
                self._written[game_id] = game.revision
                write_whole(self._record, _REVISIONS.dump_json(self._written))
            except (InputError, OSError, Refused) as error:
                problem = str(disk_problem(error) if isinstance(error, OSError) else error)
        self.problem = problem


def _id_of(entry: Entry) -> str:
    return hashlib.sha256(ascii((entry.set, entry.key)).encode()).hexdigest()[:12]


def _store(store: Store, game_id: str, entry: Entry) -> None:
    pictures, strays = (tuple(map(_picture, shots)) for shots in (entry.shots, entry.strays))
    scored = Scored(
        entry.game, entry.reading, entry.confirmed, entry.name, entry.date, entry.players, pictures
    )
    folder = GameFolder(entry.folder)
    store_scored(store, game_id, scored, not folder.is_edited(folder.record()), strays, entry.problem)


def _picture(shot: Shot) -> Picture:
    jpeg = shot.jpeg.read_bytes()
    prediction = shot.prediction.read_bytes() if shot.prediction.is_file() else None
    return Picture(shot.name, jpeg, Image.open(io.BytesIO(jpeg)).size, shot.focal, shot.digest, prediction)
