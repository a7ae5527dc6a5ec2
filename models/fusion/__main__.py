"""Refit the fusion network to the default detector: `python -m kunugi.models.fusion --help`."""

from pathlib import Path
from typing import Annotated

import typer

from ...evaluation.figures import figures
from ...evaluation.trials import find_sets
from .. import FUSION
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
    afresh: Annotated[bool, typer.Option(help="Start anew, as after a change of its inputs.")] = False,
    prior: Annotated[Path | None, typer.Option(help="The .json file for its prior.")] = None,
) -> None:
    """Train, compare, and write the new weights. Installing them is left to you."""
    sets, held = [one for folder in folders for one in find_sets(folder)], find_sets(validation)
    if out.resolve() == FUSION.resolve() or {one.resolve() for one in sets} & {one.resolve() for one in held}:
        raise typer.BadParameter("--out must not be the installed file, nor --validation among the folders.")
    table = refit(sets, steps, Weights(None, out), afresh)
    if prior:
        prior.write_text(table)
    files = (out,) if afresh else (FUSION, out)
    for file, tallies in zip(files, compare([Weights(None, file) for file in files], held), strict=True):
        typer.echo(f"{file}: {figures(tallies)['score']}")


if __name__ == "__main__":
    typer.run(main)
