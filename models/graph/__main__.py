"""Refit the graph network to the default detector: `python -m kunugi.models.graph --help`."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ...evaluation.figures import figures
from ...evaluation.trials import find_sets
from ...system.cpu import cores
from ...system.progress import watched
from ...system.workers import run_all
from ...vision.graph.network import GraphNetwork, load_network, save_network
from .. import GRAPH_WEIGHTS
from .cases import cases_in, compare_on, prefilter_rows_in

PREFILTER_TREES = 150
REFITTING_RATE = 0.05  # of the full learning rate, so that the network keeps what earlier trees taught it


def main(
    folders: Annotated[
        list[Path], typer.Argument(help="From `kunugi synth`, with seeds new to the detector.")
    ],
    validation: Annotated[
        Path, typer.Option(help="Other trees, on which the old and new networks are compared.")
    ],
    out: Annotated[Path, typer.Option(help="The .npz file to write.")],
    steps: int = 600,
    afresh: Annotated[bool, typer.Option(help="Start anew, as after a change of features.")] = False,
) -> None:
    """Train, compare, and write the new weights. Installing them is left to you."""
    from .trainer import Trainer, fit, fit_prefilter

    sets, held = [one for folder in folders for one in find_sets(folder)], find_sets(validation)
    if out.resolve() == GRAPH_WEIGHTS.resolve() or {one.resolve() for one in sets} & {
        one.resolve() for one in held
    }:
        raise typer.BadParameter("--out must not be the installed file, nor --validation among the folders.")
    if afresh:
        some = sets[:PREFILTER_TREES]
        done = dict(watched(run_all(prefilter_rows_in, some, cores()), len(some), "Prefiltering"))
        start = fit_prefilter([rows for one in some for rows in done[one] or ()])
    else:
        start = load_network()
    read = dict(watched(run_all(partial(cases_in, dict(start.weights)), sets, cores()), len(sets), "Reading"))
    cases = [case for one in sets for case in read[one] or ()]
    trainer = Trainer.after(start, cases)
    list(watched(fit(trainer, cases, steps, 1 if afresh else REFITTING_RATE), steps, "Fitting"))
    save_network(GraphNetwork({**start.weights, **trainer.finished().weights}), out)
    files = (out,) if afresh else (GRAPH_WEIGHTS, out)
    outcomes = [
        one
        for _, one in watched(run_all(partial(compare_on, files), held, cores()), len(held), "Comparing")
        if one
    ]
    for file, tallies in zip(files, zip(*outcomes, strict=True), strict=True):
        typer.echo(f"{file}: {figures(sum(tallies, Counter[str]()))['score']}")


if __name__ == "__main__":
    typer.run(main)
