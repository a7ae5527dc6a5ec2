"""Refit the shipped judge to the shipped detector: `python -m kunugi.models._calibrate FOLDER...`.

Each folder comes from `kunugi synth`, with seeds that the detector was not trained on.
"""

from functools import partial
from pathlib import Path

import typer

from .._system import cores
from ..commands._learning import watched
from ..commands._workers import run_all
from ..datasets._evaluation import find_sets
from ..vision._judge import SHIPPED_JUDGE, Judge, load_judge, save_judge
from ._cases import cases_in, glimpses_in

GLIMPSED_TREES = 150
REFITTING_PACE = 0.2  # of the full learning rate, so that the judge keeps what earlier trees taught it


def main(folders: list[Path], steps: int = 1500, afresh: bool = False) -> None:
    """Fitting goes on from the shipped judge. If the evidence changes, start --afresh, with more steps."""
    from ._calibration import Apprentice, fit, fit_glimpse

    sets = [one for folder in folders for one in find_sets(folder)]
    if afresh:
        some = sets[:GLIMPSED_TREES]
        done = dict(watched(run_all(glimpses_in, some, cores()), len(some), "Glimpsing"))
        judge = fit_glimpse([rows for one in some for rows in done[one] or ()])
    else:
        judge = load_judge()
    read = dict(watched(run_all(partial(cases_in, dict(judge.weights)), sets, cores()), len(sets), "Reading"))
    cases = [case for one in sets for case in read[one] or ()]
    apprentice = Apprentice.after(judge, cases)
    for _ in watched(fit(apprentice, cases, steps, 1 if afresh else REFITTING_PACE), steps, "Fitting"):
        pass
    save_judge(Judge({**judge.weights, **apprentice.finished().weights}), SHIPPED_JUDGE)


if __name__ == "__main__":
    typer.run(main)
