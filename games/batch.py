"""Score a folder or a zip of games: detect, group the photos by game, merge, read, and write the views."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from .. import __version__
from ..reports.table import Row
from ..scoring.pieces import some
from ..system.cpu import cores
from ..system.files import exclusive
from ..system.workers import Workers
from ..vision import InputError, Reader
from ..vision.advice import NO_TREE
from ..vision.inputs.paths import MAX_PHOTOS, files_in, readable
from ..vision.inputs.photo import PhotoError
from ..vision.reader import SeveralTreesError
from ..vision.separation.split import LONGEST_RUN
from .cache import InputPhoto, PhotoCache, digest_of
from .game import PlayedGame
from .grouping import FolderPhotos
from .input_folders import ROLL, Listing, is_game_input, list_inputs
from .merging import GameInput, merge
from .migration import CACHE, holds_results, open_results
from .refused import Refused
from .rereading import read_game
from .results import CSV_FILE, GAMES, INDEX_FILE, Manifest, Results, problem_of
from .setup import Setup, Stated

MOST_STRAYS = 12  # on each side of a game
DIED = "The process that {} died, perhaps for lack of memory. Run the batch again."
EMPTY = "No photos or video in this folder. Add them, or a tree file named tree.json."

Progress = Callable[[str, int, int], object]  # a step's name, and how many of how many are done
MakeReader = Callable[[Path | None, int], Reader]


def score_games(
    source: Path,
    out: Path,
    options: Stated,
    model: Path | None = None,
    workers: int | None = None,
    progress: Progress = lambda step, done, total: None,
    reader: MakeReader = Reader,
) -> tuple[list[Row], list[str]]:
    """Write every game's files and the tables. Returns this batch's rows, and what it left out."""
    if not source.exists():
        raise InputError(f"There is no folder or zip {source}. Check the path.")
    _check_free(out, source)
    workers = workers or cores()
    with _alone_in(out), _scratch_for(out) as scratch, Workers(workers) as pool:
        ours = out.resolve(), (out / GAMES).resolve(), scratch
        inputs = list_inputs(source.resolve(), scratch, ours)
        if not inputs.folders:
            nothing = f"{source} holds no photos or videos, and no sub-folders with games."
            raise InputError("\n".join([nothing, *(f"Left out: {sentence}" for sentence in inputs.named)]))
        tools = _Tools(reader, model, max(1, cores() // workers), PhotoCache(out / CACHE, scratch))
        run = _Run(open_results(out), pool, tools, options, progress)
        return run.finish(inputs)


def _check_free(out: Path, source: Path) -> None:
    """Raises `InputError` unless the results would replace and hide nothing of the user's."""
    here, games, source = out.resolve(), (out / GAMES).resolve(), source.resolve()
    among = games.is_dir() and any(map(is_game_input, files_in(games)))
    if source in here.parents and here.is_dir():
        among |= any(map(is_game_input, files_in(here)))
    if among or source.is_relative_to(games):
        raise InputError(
            f"The results would be written among a game's own files in {out}. Choose another --out."
        )
    for path in () if holds_results(out) else (out / name for name in (CSV_FILE, INDEX_FILE, GAMES)):
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise InputError(
                f"{path} is not from a batch, and the results would replace it. Choose another --out."
            )


def _alone_in(out: Path) -> AbstractContextManager[object]:
    """Lock the results against a second batch. Raises `InputError`."""
    out.mkdir(parents=True, exist_ok=True)
    return exclusive(
        out / ".batch.lock", InputError(f"Another batch is writing to {out}. Wait until it ends.")
    )


@contextmanager
def _scratch_for(out: Path) -> Iterator[Path]:
    """A temporary folder outside the results. Any that a killed batch into `out` has left is removed."""
    prefix = f"kunugi-{digest_of(str(out.resolve()))}-"
    for stale in Path(gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(stale, ignore_errors=True)
    with TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as scratch:
        yield Path(scratch).resolve()


@dataclass(frozen=True)
class _Tools:
    """What a worker needs for any job."""

    make_reader: MakeReader
    model: Path | None
    threads: int
    cache: PhotoCache


@cache
def _reader(tools: _Tools) -> Reader:
    return tools.make_reader(tools.model, tools.threads)


class _Run:
    def __init__(
        self, results: Results, pool: Workers, tools: _Tools, options: Stated, progress: Progress
    ) -> None:
        self._results, self._pool, self._tools = results, pool, tools
        self._options, self._progress = options, progress
        self._known_splits, self._manifest = results.manifest().splits, Manifest()
        self._detector = cache(lambda: digest_of(__version__, tools.make_reader(tools.model, 1).load()))
        self._named: list[str] = []  # what is left out, with the names that the results do without

    def finish(self, inputs: Listing) -> tuple[list[Row], list[str]]:
        self._results.take_settings()
        self._manifest.left_out += inputs.left_out
        self._named += inputs.named
        folders = list(map(FolderPhotos, inputs.folders))
        keys = self._detect(folders)
        self._results.take_edits()
        alone = len(folders) == 1
        groups = [self._split(one, alone) if self._is_roll(one, alone) else [_whole(one)] for one in folders]
        ids, mixed = self._score(folders, groups)
        if mixed:  # a sub-folder is taken for one game until it proves to hold several
            groups = [
                self._split(one) if place in mixed else groups[place] for place, one in enumerate(folders)
            ]
            ids, _ = self._score(folders, groups)
        self._manifest.title = inputs.title
        self._named += _idle_options(
            self._options, [game for game in self._results.store.games() if game.id in ids]
        )
        self._results.save(self._manifest)
        self._tools.cache.keep_only(keys)
        rows = self._results.write_tables()
        return [rows[one] for one in ids if one in rows], [*self._results.strays(), *self._named]

    def _detect(self, folders: Sequence[FolderPhotos]) -> set[str]:
        """Show the detector the files that it has not seen. Returns the keys of all."""
        for folder in folders:
            folder.list_files(self._detector)
        self._tools.cache.folder.mkdir(exist_ok=True)
        files = {key: path for folder in folders for key, path in folder.keys.items()}
        new = [(key, path) for key, path in files.items() if self._tools.cache.photos(key) is None]
        problems = {
            key: problem or DIED.format(f"read {path.name}")
            for (key, path), problem in self._watched(
                "Looking at the photos", partial(_detect, self._tools), new
            )
            if problem != ""
        }
        for folder in folders:
            folder.collect(self._tools.cache, problems)
            self._named += [f"{name} shows no Kunugi." for name in folder.without_tree]
        if without_tree := sum(len(folder.without_tree) for folder in folders):
            self._manifest.left_out.append(f"No Kunugi was found in {some(without_tree, 'file')}.")
        if repeats := sum(folder.repeats for folder in folders):
            self._named.append(sentence := f"{some(repeats, 'file')}: the same files a second time.")
            self._manifest.left_out.append(sentence)
        return set(files)

    def _is_roll(self, found: FolderPhotos, alone: bool) -> bool:
        too_full = len(found.photos) > (LONGEST_RUN if alone else MAX_PHOTOS)
        is_roll = found.folder.name == ROLL or too_full or _key(found) in self._known_splits
        return is_roll and not found.folder.problem

    def _split(self, found: FolderPhotos, alone: bool = False) -> list[GameInput]:
        def tests(work: Callable[[Any], Any], jobs: list[Any]) -> list[Any]:
            outcomes = {id(job): outcome for job, outcome in self._watched("Finding the games", work, jobs)}
            return [outcomes[id(job)] for job in jobs]

        games, name = self._known_splits.get(_key(found)), readable(found.folder.name)
        games = found.split(self._tools.cache, tests) if games is None else games
        self._manifest.splits[_key(found)] = games
        if not games and (alone or name != ROLL):
            return [_whole(found, searched=True)]
        self._named += map(readable, (*found.failures, *found.copies))
        self._manifest.left_out += found.copies
        if found.failures:
            self._manifest.left_out.append(f"{some(len(found.failures), 'file')} could not be read.")
        by_digest = {photo.digest: photo for photo in found.photos}
        numbered = name == ROLL or len(games) > 1
        return [
            GameInput(name or "game", found.folder, photos, {one.source for one in photos}, numbered, True)
            for photos in ([by_digest[digest] for digest in game] for game in games)
        ]

    def _score(
        self, folders: Sequence[FolderPhotos], groups: Sequence[Sequence[GameInput]]
    ) -> tuple[list[str], set[int]]:
        """Returns the games' ids, and the positions of the folders that show several trees."""
        results, inputs = self._results, [one for group in groups for one in group]
        self._note_strays(folders, inputs)
        detector = self._detector() if any(one.photos for one in inputs) else ""
        ids = merge(results.store, inputs, self._options, detector)
        searched = {game_id for game_id, one in zip(ids, inputs, strict=True) if one.searched}
        due = [game for game in results.store.games() if game.unread or not results.is_current(game)]
        jobs, mixed = [(game.id, game.id in searched) for game in due], set()
        for (game_id, _), is_mixed in self._watched(
            "Scoring", partial(_score, self._tools, results.path), jobs
        ):
            if is_mixed is None:
                results.fail(results.store.load(game_id), DIED.format("scored this game"))
            elif is_mixed:
                mixed.add(game_id)
        places = (place for place, group in enumerate(groups) for _ in group)
        return ids, {place for place, game_id in zip(places, ids, strict=True) if game_id in mixed}

    def _note_strays(self, folders: Sequence[FolderPhotos], inputs: Sequence[GameInput]) -> None:
        """Give each game the photos of a tree that fit no game, and were taken during it or next to it."""
        used = {photo.digest for one in inputs for photo in one.photos}
        self._manifest.strays = {
            photo.digest: readable(str(Path(found.folder.name, photo.name)))
            for found in folders
            for photo in found.photos
            if photo.digest not in used
        }
        photos = [photo for found in folders for photo in found.photos]
        for one in inputs:
            own, beside = {photo.digest for photo in one.photos}, dict[str, InputPhoto]()
            for place in (place for place, photo in enumerate(photos) if photo.digest in own):
                for side in (photos[:place][::-1], photos[place + 1 :]):
                    strays = takewhile(lambda photo: photo.digest not in used, side[:MOST_STRAYS])
                    beside |= {photo.digest: photo for photo in strays}
            one.strays = list(beside.values())

    def _watched(
        self, step: str, work: Callable[[Any], Any], jobs: Sequence[Any]
    ) -> Iterator[tuple[Any, Any]]:
        if jobs:
            self._progress(step, 0, len(jobs))
        for done, outcome in enumerate(self._pool.run(work, jobs), 1):
            self._progress(step, done, len(jobs))
            yield outcome


def _idle_options(options: Stated, games: Sequence[PlayedGame]) -> Iterator[str]:
    """A sentence on each option that has no effect on any game."""
    for key, value in options.items():
        using = [game for game in games if key not in game.setup.differences(Setup(**{key: value}))]
        if games and not using:
            yield f"--{key.replace('_rules', '-rule')} has no effect, as every game has its own."
        elif games and key == "acorns" and not any("harvester" in one.setup.rules().cards for one in using):
            yield "--acorns has no effect without Harvester among the cards."


def _key(found: FolderPhotos) -> str:
    return digest_of(list(found.keys))


def _whole(found: FolderPhotos, searched: bool = False) -> GameInput:
    """All of a folder's photos as one game."""
    folder, photos, without_tree = found.folder, found.photos[:MAX_PHOTOS], len(found.without_tree)
    notes = [*(f"Left out: {failure}" for failure in found.failures), *found.copies]
    if photos and without_tree:
        notes.append(f"Left out, as no Kunugi was found there: {some(without_tree, 'file')}.")
    problem = NO_TREE.format(photos="the photos") if without_tree else None
    return GameInput(
        readable(folder.name) or "game",
        folder,
        photos,
        set(found.digests.values() if folder.tree_file else (photo.source for photo in photos)),
        numbered=folder.name == ROLL,
        searched=searched,
        notes=notes,
        problem=problem or ("No photo could be read." if found.failures else EMPTY),
    )


def _detect(tools: _Tools, job: tuple[str, Path]) -> str:
    """Runs in a worker. Returns why the file cannot be read, if so."""
    try:
        tools.cache.add(*job, _reader(tools))
    except PhotoError as error:
        return str(error)
    return ""


def _score(tools: _Tools, out: Path, job: tuple[str, bool]) -> bool:
    """Runs in a worker: read one game and write its folder. Returns whether it shows several trees."""
    results, (game_id, searched) = Results(out), job
    failure = None
    try:
        with suppress(Refused):  # it stays unread, and so unsettled
            assemble = tools.cache.assemble if searched else _reader(tools).assemble
            failure = read_game(results.store, game_id, assemble)
        results.write(game_id)
    except Exception as error:  # one game's fault must not stop the others
        if results.store.holds(game_id):
            results.fail(results.store.load(game_id), problem_of(error))
        return False
    return isinstance(failure, SeveralTreesError)
