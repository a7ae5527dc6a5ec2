"""`kunugi batch`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from .common import (
    BAD_INPUT,
    Acorns,
    Cards,
    HouseRules,
    Model,
    printable,
    reporting_bad_input,
    stated_by,
)


def register(app: typer.Typer) -> None:
    app.command()(batch)


def batch(
    folder: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="A folder or a zip: a camera roll, or one sub-folder a game."),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to write the scores and sheets.")],
    cards: Cards = None,
    acorns: Acorns = None,
    house_rules: HouseRules = None,
    model: Model = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Worker processes. Default: one a core.")] = None,
) -> None:
    """Find the games in a camera roll or in sub-folders, and score them.

    To give each game its cards, players and name, fill in DIR/games.toml and run it again. A second run does
    only what is missing or changed. A game.toml beside the photos overrides the options.
    """
    from tqdm import tqdm

    from ..games.batch import score_games
    from ..reports.table import ranking

    defaults = stated_by(cards=cards, acorns=acorns, house_rules=house_rules)
    with reporting_bad_input(), tqdm(mininterval=1, delay=1, leave=False) as bar:

        def progress(step: str, done: int, total: int) -> None:
            if not done:
                bar.set_description(step, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

        rows, left_out = score_games(folder, out, defaults, model, workers, progress)
    failed = [row for row in rows if row["status"] == "error"]
    for sentence in left_out:
        _say(f"Left out: {sentence}", err=True)
    for row in ranking(rows):
        _say(f"Error in {row['set']}: {row['message']}" if row in failed else _line(row), err=row in failed)
    doubtful = sum(row.get("settled") == "no" for row in rows)
    _say(f"Scored {len(rows) - len(failed)} of {len(rows)} games, {doubtful} with something to check.")
    _say(f"See {out / 'scores.csv'} and {out / 'index.html'}.")
    _say(f"To give each game its cards and players, fill in {out / 'games.toml'} and run this again.")
    _say(f"To do that in the page, and answer the checks: kunugi serve {shlex.quote(str(out))}")
    if failed:
        raise typer.Exit(BAD_INPUT)


def _line(row: dict[str, Any]) -> str:
    name = (row["name"] or row["set"]) + (f" ({row['players']})" if row["players"] else "")
    if row["total"] is None:
        return f"{name}: no total without five cards"
    unsettled = f" (unsettled: {row['lowest']} to {row['highest']})" * (row["settled"] == "no")
    return f"{row['place']}. {name}: {row['total']}{unsettled}, {row['rank']}"


def _say(line: str, err: bool = False) -> None:
    """One line, even where a name in it holds a line break."""
    typer.echo(printable(line).replace("\n", "\\n"), err=err)
