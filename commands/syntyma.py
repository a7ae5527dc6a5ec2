"""`kunugi syntyma`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import AsJson, fail


def register(app: typer.Typer) -> None:
    app.command()(syntyma)


def syntyma(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One player's board, as JSON.")],
    as_json: AsJson = False,
) -> None:
    """Work out a scoring phase of Rauha: Syntyma."""
    import json

    from ..syntyma import SyntymaError, load_player, scoring_phase

    try:
        outcome = scoring_phase(load_player(file))
    except OSError as error:
        fail(f"{file} cannot be read: {error.strerror}. Check the path.")
    except SyntymaError as error:
        fail("\n".join([f"{file} cannot be scored:", *(f"  - {problem}" for problem in error.problems)]))
    if as_json:
        typer.echo(json.dumps(outcome.to_json(), indent=1))
        return
    for number, step in enumerate(outcome.steps, 1):
        changes = {"life energy": step.life_energy, "crystals": step.crystals, "spores": step.spores}
        gains = ", ".join(f"{what} {count:+}" for what, count in changes.items() if count)
        typer.echo(f"{number}. {step.source}: {step.why}" + (f" [{gains}]" if gains else ""))
    typer.echo(f"Life energy gained: {outcome.life_energy}")
    typer.echo(f"Crystals held: {outcome.crystals}")
    typer.echo(f"Water sources: {outcome.water}")
    typer.echo(f"Spores to place: {outcome.spores}")
