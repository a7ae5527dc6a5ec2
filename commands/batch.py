"""`kunugi batch`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import (
    BAD_INPUT,
    Acorns,
    Cards,
    HouseRules,
    Model,
    game_from_options,
    printable,
    reporting_bad_input,
)


def register(app: typer.Typer) -> None:
    app.command()(batch)


def batch(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder with one sub-folder a game.")],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to write the scores and sheets.")],
    cards: Cards = None,
    acorns: Acorns = None,
    house_rules: HouseRules = None,
    model: Model = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Games scored at once. Default: one a core.")
    ] = None,
) -> None:
    """Score each sub-folder as one game.

    A game.toml in a sub-folder overrides the options. A second run does only what is missing or changed.
    """
    from tqdm import tqdm

    from ..games.batch import score_games

    defaults = game_from_options(cards, acorns, house_rules)
    with reporting_bad_input(), tqdm(desc="Scoring", unit="game", mininterval=1, leave=False) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        rows = score_games(folder, out, defaults, model, workers, progress)
    failed = [row for row in rows if row["status"] == "error"]
    for row in failed:
        typer.echo(printable(f"Error in {row['set']}: {row['message']}"), err=True)
    doubtful = sum(bool(row.get("unsure")) for row in rows)
    summary = f"Scored {len(rows) - len(failed)} of {len(rows)} games, {doubtful} with something to check."
    typer.echo(printable(f"{summary}\nSee {out / 'scores.csv'} and {out / 'index.html'}."))
    if failed:
        raise typer.Exit(BAD_INPUT)
