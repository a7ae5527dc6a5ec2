"""Running a batch from `root/in` to `root/out`."""

import csv
from collections import Counter

from pictures import CountingReader

from kunugi.games.batch import score_games
from kunugi.scoring.setup import parse_game

HAND = parse_game("lighting,green,singing,hallowed,colossus")


def table(root):
    """The CSV's rows by name."""
    with (root / "out" / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["set"]: row for row in csv.DictReader(file)}


def run_batch(root, game=HAND, model=None, reader=CountingReader, source="in"):
    """The sentences on what was left out, and how many jobs each step had."""
    jobs = Counter()

    def progress(step, done, total):
        jobs[step] += bool(done)

    return score_games(root / source, root / "out", game, model, 1, progress, reader)[1], jobs


def batch(root, game=HAND, model=None):
    """The rows, and how many games had to be scored."""
    jobs = run_batch(root, game, model)[1]
    return table(root), jobs["Scoring"]
