"""Running a batch from `root/in` to `root/out`."""

import csv
from collections import Counter
from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import patch

from pictures import CountingReader, picture

from kunugi.games.batch import score_games
from kunugi.games.setup import parse_stated

HAND = parse_stated(cards="lighting,green,singing,hallowed,colossus")


def table(root):
    """The CSV's rows by name."""
    with (root / "out" / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["set"]: row for row in csv.DictReader(file)}


def run_batch(root, game=HAND, model=None, reader=CountingReader, source="in", spawn=False):
    """The sentences on what was left out, and how many jobs each step had. Only `spawn` starts a process."""
    jobs = Counter()

    def progress(step, done, total):
        jobs[step] += bool(done)

    inline = SimpleNamespace(run=lambda work, jobs: ((job, work(job)) for job in jobs))
    with nullcontext() if spawn else patch("kunugi.games.batch.Workers", lambda count: nullcontext(inline)):
        return score_games(root / source, root / "out", game, model, 1, progress, reader)[1], jobs


def batch(root, game=HAND, model=None, **options):
    """The rows, and how many games had to be scored."""
    jobs = run_batch(root, game, model, **options)[1]
    return table(root), jobs["Scoring"]


def columns(root, *names):
    return {game: tuple(row[name] for name in names) for game, row in table(root).items()}


def photograph_games(root, **games):
    """A sub-folder for each game, with a picture for each of its seeds."""
    for name, seeds in games.items():
        (root / "in" / name).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds, 1):
            picture(seed).save(root / "in" / name / f"{number}.jpg")
