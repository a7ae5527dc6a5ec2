"""Score a folder or a zip of games, doing only what is missing or has changed."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

from .. import __version__
from ..reports.table import Row
from ..scoring.setup import Game
from ..system.cpu import cores
from ..system.workers import Workers
from ..vision import InputError, Reader
from ..vision.inputs.paths import MAX_PHOTOS, readable
from ..vision.inputs.photo import PhotoError
from ..vision.separation.split import LONGEST_RUN
from .game_file import Settings
from .job import Job, MakeReader, Tools, plan, score_job
from .piles import ROLL, Pile, piles_in, unpacked
from .results import GAMES, Manifest, Results
from .shelf import Filed, ShelfScout, digest_of
from .sorting import Sorted, Source, games_in, sort_pile, sources_in

SCRATCH = ".scratch"  # in the results, while the batch runs
DIED = "The process that {} died, perhaps for lack of memory. Run the batch again."

Progress = Callable[[str, int, int], object]  # a step's name, and how many of how many are done


def score_games(
    source: Path,
    out: Path,
    defaults: Game,
    model: Path | None = None,
    workers: int | None = None,
    progress: Progress = lambda step, done, total: None,
    reader: MakeReader = Reader,
) -> tuple[list[Row], list[str]]:
    """Write every game's files and the tables. Returns the rows, and a sentence on each file left out."""
    if not source.exists():
        raise InputError(f"There is no folder or zip {source}. Check the path.")
    results, workers = Results(out), workers or cores()
    results.check_free_for(source)
    ours = out.resolve(), (out / GAMES).resolve()
    with _scratch(out / SCRATCH) as scratch, Workers(workers) as team:
        top = unpacked(source.resolve(), scratch, ours)
        piles, title = piles_in(top, Settings(**asdict(defaults)), ours)
        if not piles:
            raise InputError(f"{source} holds no photos or videos, and no sub-folders with games.")
        tools = Tools(reader, model, max(1, cores() // workers), ShelfScout(results.shelf, scratch))
        return _Run(results, team, tools, progress).finish(piles, title or readable(top.name))


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class _Run:
    def __init__(self, results: Results, team: Workers, tools: Tools, progress: Progress) -> None:
        self._results, self._team, self._tools, self._progress = results, team, tools, progress
        self._before = results.manifest() or Manifest()
        self._manifest = Manifest(tables=self._before.tables)

    def finish(self, piles: Sequence[Pile], title: str) -> tuple[list[Row], list[str]]:
        results, manifest = self._results, self._manifest
        seen_by = cache(lambda: (__version__, self._tools.make_reader(self._tools.model, 1).load()))
        files = {pile.name: sources_in(pile, seen_by) for pile in piles}
        for folder in (results.path / GAMES, results.shelf.folder):
            folder.mkdir(exist_ok=True)
        results.save(self._before)  # by which an interrupted run's folder is known as a batch's
        problems = self._shelve([source for sources, _ in files.values() for source in sources])
        self._taken = {pile.name.casefold() for pile in piles}
        found, jobs = {}, {}
        for pile in piles:
            sources, failures = files[pile.name]
            found[pile.name] = sort_pile(pile, sources, results.shelf, problems)
            found[pile.name].failures += failures
            manifest.photos += found[pile.name].photos
            jobs[pile.name] = self._jobs(pile, found[pile.name], alone=len(piles) == 1)
        mixed = self._score([job for some in jobs.values() for job in some])
        for pile in piles:
            if pile.name in mixed:
                jobs[pile.name] = self._split(pile, found[pile.name])
                self._score(jobs[pile.name])
        manifest.title, manifest.games = title, [job.name for some in jobs.values() for job in some]
        try:
            return results.publish(manifest)
        finally:
            results.shelf.keep_only({source.key for sources, _ in files.values() for source in sources})

    def _shelve(self, sources: Sequence[Source]) -> dict[str, str]:
        """Show the detector the files that it has not seen. Returns, by key, why any could not be read."""
        new = [source for source in sources if not self._results.shelf.looks(source.key)]
        outcomes = self._watched("Looking at the photos", partial(_shelve, self._tools), new)
        return {
            source.key: problem or DIED.format(f"read {source.path.name}")
            for source, problem in outcomes
            if problem != ""
        }

    def _jobs(self, pile: Pile, found: Sorted, alone: bool) -> list[Job]:
        """A sub-folder is taken for one game until it proves to hold several, unless it is too full."""
        roll = pile.name == ROLL or len(found.photos) > (LONGEST_RUN if alone else MAX_PHOTOS)
        if (roll or _key(found) in self._before.splits) and not pile.problem:
            return self._split(pile, found, alone)
        return [self._whole(pile, found)]

    def _whole(self, pile: Pile, found: Sorted) -> Job:
        problem = pile.problem
        if not (problem or pile.tree_file or found.photos):
            problem = " ".join(found.failures) or None
        warnings = *(f"Left out: {failure}" for failure in found.failures), *found.copies
        photos = tuple(found.photos[:MAX_PHOTOS])
        return Job(pile.name or "game-1", pile.settings, photos, pile.tree_file, warnings, problem)

    def _split(self, pile: Pile, found: Sorted, alone: bool = False) -> list[Job]:
        def tests(work: Callable[[Any], Any], jobs: list[Any]) -> list[Any]:
            outcomes = {id(job): outcome for job, outcome in self._watched("Finding the games", work, jobs)}
            return [outcomes[id(job)] for job in jobs]

        games = self._before.splits.get(_key(found))
        games = games_in(found, self._tools.scout, tests) if games is None else games
        self._manifest.splits[_key(found)] = games
        if not games and (alone or pile.name != ROLL):
            return [replace(self._whole(pile, found), sorted=bool(found.clues))]
        self._manifest.unused += map(readable, (*found.failures, *found.copies))
        by_id = {photo.id: photo for photo in found.photos}
        groups = [tuple(by_id[photo] for photo in game) for game in games]
        names = [pile.name] if pile.name and len(groups) == 1 else self._names(pile.name or "game", groups)
        return [
            Job(name, pile.settings, group, sorted=True) for name, group in zip(names, groups, strict=True)
        ]

    def _names(self, stem: str, groups: Sequence[Sequence[Filed]]) -> list[str]:
        """Numbers in order. A game of the last run keeps its name, and so its corrections."""
        known = {
            name: record
            for name, record in self._results.records(self._before).items()
            if name.rpartition("-")[0] == stem and name.casefold() not in self._taken and record.sources
        }
        kept = []
        for group in groups:
            contents = {photo.content for photo in group}
            kept.append(name := next((name for name, record in known.items() if record.is_of(contents)), ""))
            known.pop(name, None)
        taken = self._taken | set(map(str.casefold, kept))
        fresh = (name for number in count(1) if (name := f"{stem}-{number}").casefold() not in taken)
        return [name or next(fresh) for name in kept]

    def _score(self, jobs: Sequence[Job]) -> set[str]:
        """Returns the names of those that show several trees."""
        due = [planned for job in jobs if (planned := plan(self._results.folder(job.name), job))]
        mixed = set()
        for planned, scored in self._watched("Scoring", partial(score_job, self._tools), due):
            if scored is None:
                planned.folder.fail(planned.record, DIED.format("scored this game"))
            elif not scored:
                mixed.add(planned.job.name)
        return mixed

    def _watched(
        self, step: str, work: Callable[[Any], Any], jobs: Sequence[Any]
    ) -> Iterator[tuple[Any, Any]]:
        if jobs:
            self._progress(step, 0, len(jobs))
        for done, outcome in enumerate(self._team.run(work, jobs), 1):
            self._progress(step, done, len(jobs))
            yield outcome


def _key(found: Sorted) -> str:
    return digest_of([photo.id for photo in found.photos])


def _shelve(tools: Tools, source: Source) -> str:
    """Runs in a worker. Returns why the file cannot be read, if so."""
    try:
        tools.scout.shelf.add(source.key, source.path, tools.reader)
    except PhotoError as error:
        return str(error)
    return ""
