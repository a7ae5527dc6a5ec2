"""Refit the shipped network to the shipped detector: `python -m kunugi.models.graph FOLDER...`.

Each folder comes from `kunugi synth`, with seeds that the detector was not trained on.
"""

from functools import partial
from pathlib import Path

import typer

from ...evaluation.trials import find_sets
from ...system.cpu import cores
from ...system.progress import watched
from ...system.workers import run_all
from ...vision.graph.network import GRAPH_WEIGHTS, GraphNetwork, load_network, save_network
from .cases import cases_in, glimpses_in

GLIMPSED_TREES = 150
REFITTING_PACE = (
    0.2  # of the full learning rate, so that the graph network keeps what earlier trees taught it
)


def main(folders: list[Path], steps: int = 1500, afresh: bool = False) -> None:
    """Fitting goes on from the shipped network. If the evidence changes, start --afresh, with more steps."""
    from .trainer import Trainer, fit, fit_glimpse

    sets = [one for folder in folders for one in find_sets(folder)]
    if afresh:
        some = sets[:GLIMPSED_TREES]
        done = dict(watched(run_all(glimpses_in, some, cores()), len(some), "Glimpsing"))
        network = fit_glimpse([rows for one in some for rows in done[one] or ()])
    else:
        network = load_network()
    read = dict(
        watched(run_all(partial(cases_in, dict(network.weights)), sets, cores()), len(sets), "Reading")
    )
    cases = [case for one in sets for case in read[one] or ()]
    trainer = Trainer.after(network, cases)
    for _ in watched(fit(trainer, cases, steps, 1 if afresh else REFITTING_PACE), steps, "Fitting"):
        pass
    save_network(GraphNetwork({**network.weights, **trainer.finished().weights}), GRAPH_WEIGHTS)


if __name__ == "__main__":
    typer.run(main)
