"""A batch's folder of results: the store of its games, and the sheets and tables that are views of it."""

import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from itertools import count
from pathlib import Path, PurePath
from typing import Literal

from pydantic import BaseModel

from .. import __version__
from ..reports.poster import png_of
from ..reports.standings import evenings
from ..reports.table import Row, about, error_row, index_html, picture_address, placed, scored_row, scores_csv
from ..system.files import checksum_file, is_edited, locked, write_together, write_whole
from ..vision.inputs.paths import InputError, name_order, readable
from .cache import digest_of
from .folder import DIAGRAM_FILE, POSTER_FILE, RESULT_FILE, SHEET_FILE, overlays_in, report_files
from .game import PlayedGame
from .league import entries_of, evening_poster
from .merging import start_again, take_over
from .opening import EDITED_THE_FILE, TREE_FILE, open_game
from .refused import Refused
from .saved_game import dump_game
from .settings_file import SETTINGS_FILE, SettingsFile
from .store import Store
from .tree_file import tree_file_of

GAMES, STORE, MANIFEST_FILE = "games", ".games", ".batch.json"
CSV_FILE, INDEX_FILE, SAVED_FILE, ROW_FILE = "scores.csv", "index.html", "tree.kunugi", ".row.json"
NO_TREE = "This game has no tree yet."


class Manifest(BaseModel):
    """What the last batch found, besides its games."""

    format: Literal[2] = 2
    title: str = ""
    left_out: list[str] = []
    strays: dict[str, str] = {}  # by digest: the name of each photo of a tree that fits no game
    splits: dict[str, list[list[str]]] = {}  # by the digest of a folder's photos: those of each of its games


class Written(BaseModel):
    """The game and revision that a folder shows, and its table row. It is saved after the folder's files."""

    game: str = ""
    revision: int = -1
    version: str = __version__
    failed: bool = False  # in writing, so it is tried again
    row: Row = {}


class Results:
    """Any number of processes may write the views. Each time, they are made from the store as it stands."""

    def __init__(self, path: Path) -> None:
        self.path, self.store = path, Store(path / STORE)
        self.problem: str | None = None  # why the last `catch_up` left a view behind
        self._tables_lag, self._settings = True, SettingsFile(path / SETTINGS_FILE)
        (path / GAMES).mkdir(exist_ok=True)

    def manifest(self) -> Manifest:
        with suppress(OSError, ValueError):
            return Manifest.model_validate_json((self.path / MANIFEST_FILE).read_bytes())
        return Manifest()

    def save(self, manifest: Manifest) -> None:
        write_whole(self.path / MANIFEST_FILE, manifest.model_dump_json())

    def folder(self, game: PlayedGame) -> Path:
        return self.path / GAMES / PurePath(game.origin.name if game.origin else game.id).name

    def written(self, game: PlayedGame) -> Written:
        written = _written(self.folder(game))
        return written if written.game == game.id else Written()

    def is_current(self, game: PlayedGame) -> bool:
        """Whether a game's folder shows it as it stands: no file is missing, or edited since."""
        folder, written = self.folder(game), self.written(game)
        if (written.revision, written.version, written.failed) != (game.revision, __version__, False):
            return False
        files = [folder / name for name in (TREE_FILE, SAVED_FILE, RESULT_FILE, SHEET_FILE) if game.steps]
        if not all(map(Path.is_file, files)):
            return False
        is_newer = any(file.stat().st_mtime > (folder / ROW_FILE).stat().st_mtime for file in files)
        return not (is_newer and _edited_in(folder))

    def take_settings(self) -> None:
        """Apply what the organiser has changed in the file of settings. Raises `InputError`."""
        if self._settings.is_edited():
            with self._lock(""):
                self._settings.apply(self.store, self._by_name(self.store.games()))

    def _by_name(self, games: Iterable[PlayedGame]) -> dict[str, PlayedGame]:
        return {self.folder(game).name: game for game in games if not is_emptied(game)}

    def take_edits(self) -> None:
        """Apply the edits made in the games' folders. A deleted tree file resets its game to the inputs."""
        for game in self.store.games():
            folder, is_shown = self.folder(game), self.written(game).revision == game.revision
            if is_shown and (folder / SAVED_FILE).is_file() and not (folder / TREE_FILE).exists():
                with self.store.changing(game.id) as [stored]:
                    start_again(stored)
            elif _edited_in(folder):
                self.write(game.id)

    def write(self, game_id: str) -> None:
        """Rewrite one game's folder. What goes wrong becomes its row."""
        folder = self.folder(self.store.load(game_id))
        with self._lock(folder.name):
            if self.folder(game := self.store.load(game_id)) != folder:
                return  # a batch has just renamed it, and will write it
            try:
                folder.mkdir(exist_ok=True)
                notes = self._take_edits_of(game)
                game = self.store.load(game_id)
                row = _write_files(folder, game, notes)
                written = Written(game=game.id, revision=game.revision, row=row)
            except Exception as error:  # one game's fault must not stop the others
                self.fail(game, problem_of(error))
            else:
                self.note(folder, written)

    def note(self, folder: Path, written: Written) -> None:
        folder.mkdir(exist_ok=True)
        write_whole(folder / ROW_FILE, written.model_dump_json())

    def fail(self, game: PlayedGame, problem: str) -> None:
        row = error_row(readable(problem))
        written = Written(game=game.id, revision=self.written(game).revision, failed=True, row=row)
        self.note(self.folder(game), written)

    def _take_edits_of(self, game: PlayedGame) -> list[str]:
        """Edited files become the game's next step. If it has changed too, they are only kept."""
        folder = self.folder(game)
        if not (edited := _edited_in(folder)):
            return []
        with self.store.changing(game.id) as [stored]:
            if is_taken := self.written(stored).revision == stored.revision:
                other = open_game(folder)
                if folder / SAVED_FILE in edited:  # by `kunugi score`, perhaps with other options
                    stored.set_up(other.setup.updated({"name": stored.setup.name, "date": stored.setup.date}))
                take_over(
                    stored, other, EDITED_THE_FILE if folder / TREE_FILE in edited else "opened the game"
                )
        if not is_taken:
            kept = keep_copies(folder, edited)
            return [f"Files that were edited while the game changed are not used, but kept in {kept.name}."]
        text = tree_file_of(self.store.load(game.id), settings=False).text().encode()
        if folder / TREE_FILE in edited and (folder / TREE_FILE).read_bytes() != text:
            keep_copies(folder, [folder / TREE_FILE])
        return []

    def catch_up(self) -> None:
        """Rewrite the views that lag behind the store."""
        unusable = None
        try:
            try:
                self.take_settings()
            except InputError as error:
                unusable = str(error)
            for game in self.store.games():
                if not self.is_current(game):
                    self._tables_lag = True
                    self.write(game.id)
            if self._tables_lag or self._abandoned():
                self.write_tables()
        except (OSError, Refused) as error:
            self.problem = problem_of(error)
        else:
            failed = (written for written in map(self.written, self.store.games()) if written.failed)
            self.problem = next((written.row.get("message") for written in failed), unusable)

    def write_tables(self) -> dict[str, Row]:
        """Returns the rows, by game id."""
        with self._lock(""):
            games = sorted(self.store.games(), key=lambda game: name_order(self.folder(game)))
            rows = {game.id: self._row(game) for game in games if not is_emptied(game)}
            for game_id in set(self.store.ids()) - {game.id for game in games}:
                problem = error_row(f"{STORE}/{game_id} is damaged, or was saved by a newer Kunugi.")
                rows[game_id] = {"set": game_id} | about("", (), None) | problem
            rows = dict(zip(rows, placed(list(rows.values())), strict=True))
            manifest = self.manifest()
            posters, left_out = self._write_posters(games, manifest.title), self.strays() + manifest.left_out
            index = index_html(list(rows.values()), left_out, manifest.title, GAMES, posters)
            write_table(self.path / INDEX_FILE, index.encode(errors="replace"))
            write_table(self.path / CSV_FILE, scores_csv(list(rows.values())))
            self._settings.write(self._by_name(games))
            for folder in self._abandoned():
                _remove_files(folder)
                (folder / ROW_FILE).unlink()
                with suppress(OSError):
                    folder.rmdir()
        self._tables_lag = False
        return rows

    def _write_posters(self, games: list[PlayedGame], title: str) -> dict[str, str]:
        """Draw the posters of the evenings that have changed. Returns every evening's file name."""
        by_id, names = {game.id: game for game in games}, {}
        for day, ranked in evenings(entries_of(games)[0]).items():
            poster, stamp = self.path / f"evening-{day}.png", self.path / f".evening-{day}"
            state = digest_of(__version__, title, [(one.id, by_id[one.id].revision) for one in ranked])
            with suppress(Refused):  # a photo is damaged, which its game's row says
                if not (poster.is_file() and stamp.is_file() and stamp.read_text() == state):
                    png = png_of(evening_poster(title, ranked, by_id.__getitem__))
                    write_together({poster: png, stamp: state.encode()})
                names[day] = poster.name
        for stamp in self.path.glob(".evening-*"):
            if (name := f"{stamp.name[1:]}.png") not in names.values():
                write_together({self.path / name: None, stamp: None})
        return names

    def strays(self) -> list[str]:
        """A sentence on each photo of a tree that neither the batch nor the players have given to a game."""
        used = {photo.digest for game in self.store.games() for photo in game.photos}
        strays = self.manifest().strays
        return [f"{strays[digest]} fits none of the games." for digest in strays if digest not in used]

    def _row(self, game: PlayedGame) -> Row:
        setup, row = game.setup, self.written(game).row or error_row("This game has not been scored yet.")
        return {"set": self.folder(game).name} | row | about(setup.name, setup.named_players, setup.date)

    def _abandoned(self) -> list[Path]:
        """The folders of games that were deleted or renamed."""
        folders = [file.parent for file in self.path.glob(f"{GAMES}/*/{ROW_FILE}")]
        own = [folder for folder in map(self.folder, self.store.games()) if folder.exists()]
        return [folder for folder in folders if not any(map(folder.samefile, own))]

    def _lock(self, name: str) -> AbstractContextManager[object]:
        return locked(self.path / STORE / f".view-{name.casefold()[:40]}.lock")


def problem_of(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename} cannot be used: {error.strerror}."
    return str(error) if isinstance(error, InputError | Refused) else f"Kunugi failed on this game: {error!r}"


def _written(folder: Path) -> Written:
    with suppress(OSError, ValueError):
        return Written.model_validate_json((folder / ROW_FILE).read_bytes())
    return Written()


def _edited_in(folder: Path) -> list[Path]:
    return list(filter(is_edited, (folder / TREE_FILE, folder / SAVED_FILE)))


def is_emptied(game: PlayedGame) -> bool:
    """A game whose photos were all moved to others has no row."""
    return bool(game.origin and game.origin.photos) and not game.photos and not game.steps


def _write_files(folder: Path, game: PlayedGame, notes: list[str]) -> Row:
    problem = game.origin and game.origin.problem
    if not game.steps:
        _remove_files(folder)
        return error_row(" ".join([problem or game.problem or NO_TREE, *game.notes, *notes]))
    tree_file, reading = tree_file_of(game, settings=False), game.reading()
    own = {folder / SAVED_FILE: dump_game(game, tree_file), folder / TREE_FILE: tree_file.text().encode()}
    stale = dict.fromkeys(overlays_in(folder))
    write_together({**own, **stale, **report_files(folder, game)}, watched=own)
    if problem:
        return error_row(" ".join([problem, *notes]))
    views = reading.views if reading else ()
    source = "photos" if views and game.step.change != EDITED_THE_FILE else "tree file"
    notes += [game.problem] if game.problem else []
    row = scored_row(
        game.result(), source, [*notes, *["Its photos have changed, and are not read yet."] * game.unread]
    )
    picture = picture_address(game.score().tree, views, lambda photo: game.photos[photo].decoded())
    return row | {"picture": picture} | ({"settled": "no"} if game.unread else {})


def _remove_files(folder: Path) -> None:
    """Remove the views. What somebody has edited stays."""
    own = [file for file in (folder / TREE_FILE, folder / SAVED_FILE) if not is_edited(file)]
    reports = [folder / name for name in (RESULT_FILE, SHEET_FILE, DIAGRAM_FILE, POSTER_FILE)]
    for file in (*own, *map(checksum_file, own), *reports, *overlays_in(folder)):
        file.unlink(missing_ok=True)


def keep_copies(folder: Path, files: list[Path]) -> Path:
    """Copy files into a new folder inside a game's."""
    earlier = next(path for number in count(1) if not (path := folder / f"earlier-{number}").exists())
    for file in files:
        earlier.mkdir(exist_ok=True)
        shutil.copyfile(file, earlier / file.name)
    return earlier


def write_table(path: Path, content: bytes) -> None:
    """A table that somebody has changed is kept under another name."""
    before = path.read_bytes() if path.is_file() else None
    spares = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
    if before is not None and before != content and is_edited(path):
        write_whole(
            next(spare for spare in spares if not spare.exists() or spare.read_bytes() == before), before
        )
    try:
        if before != content:
            write_together({path: content}, watched=[path])
    except PermissionError as error:
        cause = f"{error.strerror}, perhaps as it is open in a spreadsheet. Close it and try again"
        raise PermissionError(error.errno, cause, error.filename) from None
