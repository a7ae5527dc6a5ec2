"""Score a folder of games, doing only what is missing or has changed."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .. import __version__
from ..reports.folder import RESULT_FILE, SHEET_FILE, TREE_FILE, corrected_tree_file, write_folder
from ..reports.table import Row, error_row, index_html, scored_row, scores_csv
from ..scoring.setup import Game
from ..system.cpu import cores
from ..system.files import write_whole
from ..system.workers import run_all
from ..vision import Reader
from ..vision.inputs.paths import InputError, files_in, is_litter, is_media, name_order, readable
from . import game_file
from .single import score_paths

GAMES = "games"  # the folder of results that holds a folder a game
DONE_FILE = ".done.json"  # a game's row, and what it was worked out from; written last
DONE_FORMAT = 1

MakeReader = Callable[[Path | None, int], Reader]


@dataclass(frozen=True)
class Job:
    name: str
    source: Path  # the folder of photos, or a tree file
    game: Game
    out: Path
    key: str  # changes whenever the result could
    reader: MakeReader
    model: Path | None
    threads: int


def score_games(
    folder: Path,
    out: Path,
    defaults: Game,
    model: Path | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
    reader: MakeReader = Reader,
) -> list[Row]:
    """Write every game's files, `scores.csv` and `index.html`, and return the rows."""
    games = _game_folders(folder, out)
    (out / GAMES).mkdir(parents=True, exist_ok=True)
    workers = workers or cores()
    threads = max(1, cores() // min(workers, len(games)))
    fingerprint = cache(lambda: reader(model, 1).load())
    rows: dict[str, Row] = {}
    jobs = []
    for path in games:
        results = out / GAMES / path.name
        try:
            source, game, state = _plan(path, results, defaults)
        except (InputError, OSError) as error:
            rows[path.name] = _failed(path.name, results, error)
            continue
        key = _digest((__version__, game, state, fingerprint() if source == path else None))
        if row := _done_row(results, key):
            rows[path.name] = row
        else:
            jobs.append(Job(path.name, source, game, results, key, reader, model, threads))

    progress(0, len(jobs))
    for done, (job, row) in enumerate(run_all(_score_game, jobs, workers), 1):
        died = "The process that scored this game died, perhaps for lack of memory. Run the batch again."
        rows[job.name] = row or _failed(job.name, job.out, died)
        progress(done, len(jobs))

    ordered = [rows[path.name] for path in games]
    write_whole(out / "index.html", index_html(ordered, GAMES, readable(folder.resolve().name)))
    write_whole(out / "scores.csv", scores_csv(ordered))
    return ordered


def _game_folders(folder: Path, out: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Check the path.")
    ours = (out.resolve(), (out / GAMES).resolve())
    if folder.resolve() == ours[1]:
        raise InputError(f"The results would be written among the photos in {folder}. Choose another --out.")
    games = [
        path
        for path in folder.iterdir()
        if path.is_dir() and not is_litter(path) and path.resolve() not in ours
    ]
    if not games:
        raise InputError(
            f"{folder} has no sub-folders. Put each game in one, or use 'kunugi score' for one game."
        )
    return sorted(games, key=name_order)


def _plan(folder: Path, results: Path, defaults: Game) -> tuple[Path, Game, object]:
    """What to score, with which cards, and the state of the files concerned."""
    files = files_in(folder)
    named = {file.name.casefold(): file for file in files}
    settings = next((named[name] for name in game_file.NAMES if name in named), None)
    game = game_file.load_game(settings, defaults) if settings else defaults
    media = [file for file in files if is_media(file)]
    tree_file = corrected_tree_file(results) or named.get(TREE_FILE)
    others = [file for file in files if file.suffix.lower() == ".json"]
    if tree_file is None and not media and len(others) == 1:
        tree_file = others[0]
    if tree_file:
        with tree_file.open("rb") as file:
            return tree_file, game, hashlib.file_digest(file, "sha256").hexdigest()
    if not media:
        raise InputError("No photos or video in this folder. Add them, or a tree file named tree.json.")
    return folder, game, [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in media]


def _digest(state: object) -> str:
    return hashlib.sha256(ascii(state).encode()).hexdigest()


def _done_row(results: Path, key: str) -> Row | None:
    try:
        done = json.loads((results / DONE_FILE).read_bytes())
        current = done["format"] == DONE_FORMAT and done["key"] == key
    except (OSError, ValueError, LookupError, TypeError):
        return None
    whole = all((results / name).is_file() for name in (RESULT_FILE, SHEET_FILE, TREE_FILE))
    return done["row"] if current and whole else None


@cache
def _reader(make: MakeReader, model: Path | None, threads: int) -> Reader:
    return make(model, threads)


def _score_game(job: Job) -> Row:
    """Runs in a worker."""
    try:
        (job.out / DONE_FILE).unlink(missing_ok=True)
        scored = score_paths([job.source], job.game, _reader(job.reader, job.model, job.threads))
        write_folder(job.out, scored, readable(job.name), pictures=False)
        row = scored_row(job.name, scored.result, "photos" if scored.reading else "tree file")
        write_whole(job.out / DONE_FILE, json.dumps({"format": DONE_FORMAT, "key": job.key, "row": row}))
    except (InputError, OSError) as error:
        return _failed(job.name, job.out, error)
    except Exception as error:  # one game's fault must not stop the others
        return _failed(job.name, job.out, f"Kunugi failed on this game: {error!r}")
    return row


def _failed(name: str, results: Path, error: object) -> Row:
    """An error row. The game's earlier score goes, as it no longer stands; its tree file stays."""
    if results.is_dir():
        for stale in (DONE_FILE, RESULT_FILE, SHEET_FILE):
            (results / stale).unlink(missing_ok=True)
    return error_row(name, str(error))
