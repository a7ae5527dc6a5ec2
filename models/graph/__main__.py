"""Refit the graph network to the default detector: `python -m kunugi.models.graph --help`."""

from pathlib import Path
from typing import Annotated

import typer

from ...evaluation.figures import figures
from ...evaluation.trials import find_sets
from ...vision.graph.network import save_network
from .. import GRAPH_WEIGHTS
from .refit import Weights, compare, refit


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
    prior: Annotated[Path | None, typer.Option(help="The .json file for its prior.")] = None,
) -> None:
    """Train, compare, and write the new weights. Installing them is left to you."""
    sets, held = [one for folder in folders for one in find_sets(folder)], find_sets(validation)
    if out.resolve() == GRAPH_WEIGHTS.resolve() or {one.resolve() for one in sets} & {
        one.resolve() for one in held
    }:
        raise typer.BadParameter("--out must not be the installed file, nor --validation among the folders.")
    network, table = refit(sets, steps, afresh=afresh)
    save_network(network, out)
    if prior:
        prior.write_text(table)
    files = (out,) if afresh else (GRAPH_WEIGHTS, out)
    for file, tallies in zip(files, compare([Weights(None, file) for file in files], held), strict=True):
        typer.echo(f"{file}: {figures(tallies)['score']}")


if __name__ == "__main__":
    typer.run(main)
