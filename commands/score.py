"""`kunugi score`, `demo` and `cards`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import (
    Acorns,
    AsJson,
    Cards,
    HouseRules,
    Model,
    Verbose,
    game_from_options,
    printable,
    reporting_bad_input,
)

DEMO_PHOTOS = Path(__file__).parent.parent / "datasets" / "demo"
DEMO_CARDS = "lighting,green,singing,hallowed,colossus"

Out = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", help="Write the marked photos, a diagram, the tree file and the sheet."
    ),
]


def register(app: typer.Typer) -> None:
    for command in (score, demo, cards):
        app.command()(command)


def score(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Photos, a folder of photos, a video, or a tree file."),
    ],
    cards: Cards = None,
    acorns: Acorns = None,
    house_rules: HouseRules = None,
    model: Model = None,
    out: Out = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Score one tree."""
    import json

    from ..games.single import score_paths, title_of
    from ..reports.terminal import sheet_text
    from ..vision import Reader

    game = game_from_options(cards, acorns, house_rules)
    with reporting_bad_input():
        scored = score_paths(inputs, game, Reader(model))
    typer.echo(json.dumps(scored.result, indent=1) if as_json else sheet_text(scored.result, printable))
    if out is not None:
        from ..reports.folder import write_folder

        with reporting_bad_input():
            for note in write_folder(out, scored, title_of(inputs)):
                typer.echo(printable(note), err=True)


def demo(
    cards: Cards = None,
    model: Model = None,
    out: Out = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Score the photos that come with Kunugi."""
    score([DEMO_PHOTOS], cards or [DEMO_CARDS], model=model, out=out, as_json=as_json)


def cards() -> None:
    """List the cards and the house rules."""
    from ..reports.terminal import cards_text

    typer.echo(cards_text())
