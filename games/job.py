"""One game of a batch: whether it needs scoring, from what, and the scoring itself."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from .. import __version__
from ..reports.folder import open_game
from ..reports.result import Scored
from ..vision import InputError, Reader
from ..vision.inputs.paths import readable
from ..vision.reader import SeveralTreesError
from .game_file import Settings
from .record import SAVED_FILE, GameFolder, Record
from .shelf import Filed, ShelfScout, content_digest, digest_of

MakeReader = Callable[[Path | None, int], Reader]


@dataclass(frozen=True)
class Tools:
    """What a worker needs for any job."""

    make_reader: MakeReader
    model: Path | None
    threads: int
    scout: ShelfScout

    @property
    def reader(self) -> Reader:
        return _reader(self)


@cache
def _reader(tools: Tools) -> Reader:
    return tools.make_reader(tools.model, tools.threads)


@dataclass(frozen=True)
class Job:
    name: str
    settings: Settings
    photos: tuple[Filed, ...]
    tree_file: Path | None = None
    warnings: tuple[str, ...] = ()
    problem: str | None = None
    sorted: bool = False  # whether the photos were already searched for other trees


@dataclass(frozen=True)
class Planned:
    job: Job
    folder: GameFolder
    record: Record
    reopen: bool  # whether the game in the folder stands, so that its sources need no reading
    notes: tuple[str, ...]


def plan(folder: GameFolder, job: Job) -> Planned | None:
    """None if the folder is up to date. An earlier game of the same name makes way."""
    try:
        contents = [content_digest(job.tree_file)] if job.tree_file else [one.content for one in job.photos]
    except OSError as error:
        contents, job = [], replace(job, problem=job.problem or _on_file(error))
    before, notes = folder.record(), []
    if before and not before.is_of(set(contents)):
        if before.edited or folder.is_edited(before):
            aside = folder.set_aside().relative_to(folder.path.parent.parent)
            notes.append(readable(f"An earlier game of this name had corrections, and is kept in {aside}."))
        folder.clear()
        before = None
    date = job.settings.date or min((photo.taken for photo in job.photos if photo.taken), default=None)
    record = Record(
        given=replace(job.settings, date=date),
        sources=tuple(dict.fromkeys(contents)),
        inputs=digest_of(__version__, contents, [photo.id for photo in job.photos], job.warnings),
        photos=tuple(photo.digest for photo in job.photos),
        edited=folder.is_edited(before),
    )
    reopen = record.edited
    if before:
        record.chosen, record.sources = before.chosen, record.sources or before.sources
        record.photos = before.photos if record.edited and before.photos else record.photos
        same = before.inputs == record.inputs and before.trees == folder.trees()
        emptied = before.edited and not folder.tree_file.exists()  # in the page
        if same and (emptied or (folder.is_whole() and before.given == record.given and not job.problem)):
            return None
        reopen |= same and folder.is_whole()
    record.key = digest_of(record.inputs, record.given, folder.trees())
    return Planned(job, folder, record, reopen, tuple(notes))


def score_job(tools: Tools, planned: Planned) -> bool:
    """Runs in a worker. False, and nothing is written, where the photos show several trees."""
    folder, record = planned.folder, planned.record
    try:
        if planned.job.problem:
            raise InputError(planned.job.problem)
        scored = _reopened(planned) if planned.reopen else _read(tools, planned.job)
        settings = record.settings
        name = settings.name or readable(planned.job.name)
        scored = replace(
            scored, game=settings.game, name=name, players=settings.players, played=settings.date
        )
        folder.write(record, scored, planned.notes)
        return True
    except SeveralTreesError:
        return False
    except InputError as error:
        problem = str(error)
    except OSError as error:
        problem = _on_file(error)
    except Exception as error:  # one game's fault must not stop the others
        problem = f"Kunugi failed on this game: {error!r}"
    folder.fail(record, readable(" ".join([problem, *planned.notes])))
    return True


def _reopened(planned: Planned) -> Scored:
    """Cards and acorns that were given to it at the command line stay."""
    scored, before = open_game(planned.folder.path), planned.folder.record()
    if before and (planned.folder.path / SAVED_FILE).is_file() and before.row["status"] == "ok":
        last = asdict(before.settings)
        planned.record.choose(
            **{key: value for key, value in asdict(scored.game).items() if value != last[key]}
        )
    return scored


def _read(tools: Tools, job: Job) -> Scored:
    if job.tree_file:
        return open_game(job.tree_file)
    if not job.photos:
        raise InputError("No photos or video in this folder. Add them, or a tree file named tree.json.")
    shelf = tools.scout.shelf
    try:
        if job.sorted:
            reading = tools.scout.reading(job.photos)
        else:
            reading = tools.reader.assemble(list(map(shelf.prediction, job.photos)))
    except InputError as error:
        raise type(error)(" ".join([str(error), *job.warnings])) from None
    reading = replace(reading, warnings=(*map(readable, job.warnings), *reading.warnings))
    return Scored(job.settings.game, reading, pictures=tuple(map(shelf.picture, job.photos)))


def _on_file(error: OSError) -> str:
    return f"{error.filename} cannot be used: {error.strerror}."
