"""`kunugi score`, `demo` and `cards`."""

import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated

import typer

from .common import (
    WRONG_USAGE,
    Acorns,
    AsJson,
    Cards,
    Confirmations,
    HouseRules,
    Left,
    Model,
    Name,
    Out,
    Players,
    Verbose,
    fail,
    printable,
    reporting_bad_input,
    reporting_wrong_usage,
    stated_by,
)

DEMO_PHOTOS = Path(__file__).parent.parent / "datasets" / "demo"


def register(app: typer.Typer) -> None:
    for command in (score, demo, cards):
        app.command()(command)


def score(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="INPUT...",
            help="Photos, a folder of photos, a video, a tree file or a saved game. None: a score pad.",
        ),
    ] = None,
    cards: Cards = None,
    players: Players = None,
    name: Name = None,
    acorns: Acorns = None,
    left: Left = None,
    house_rules: HouseRules = None,
    confirm: Confirmations = None,
    ask: Annotated[
        bool | None,
        typer.Option(
            "--ask/--no-ask", help="Ask what there is to check. Default: at a terminal, without --json."
        ),
    ] = None,
    model: Model = None,
    out: Out = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Score one tree.

    A game.toml in the folder gives the settings that the options leave out.
    """
    import json

    from ..games.corrections import correct
    from ..games.edits import Confirm
    from ..games.opening import READ_THE_PHOTOS, game_in
    from ..reports.terminal import sheet_text
    from ..scoring.cards import CARDS, condition_id
    from ..scoring.setup import parse_confirmed
    from ..vision import Reader
    from .asking import ask_players

    if ask is None:
        ask = not as_json and all(
            stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)
        )
    stated = stated_by(
        cards=cards,
        acorns=acorns,
        house_rules=house_rules,
        left=left,
        name=name,
        players=",".join(players) if players else None,
    )
    with reporting_wrong_usage():
        verdicts = parse_confirmed(confirm or ())
    if not inputs and not (verdicts or (ask and cards)):
        fail("Name photos, a video, a tree file or a saved game. See 'kunugi score --help'.", WRONG_USAGE)
    _refuse_other_cards(verdicts, stated.get("cards") or CARDS)
    with reporting_bad_input():
        game = game_in(inputs or (), Reader(model), with_jpegs=out is not None)
    game.set_up(game.setup.updated(stated), retyped=tuple(stated.get("left", ())))
    _refuse_other_cards(verdicts, game.setup.rules().cards)
    if acorns and "harvester" not in game.setup.rules().cards:
        typer.echo("--acorns has no effect without Harvester among the cards.", err=True)
    if model and game.step.change != READ_THE_PHOTOS:
        typer.echo("--model has no effect, as there are no photos to read.", err=True)
    if verdicts:
        correct(game, Confirm(verdicts={condition_id(key): met for key, met in verdicts.items()}))
    unasked = game.model_copy()
    if ask:
        ask_players(game)
    if as_json:
        about = {"name": game.title, "players": game.setup.named_players}
        typer.echo(json.dumps(game.result() | (about if name or players else {}), indent=1))
    else:
        if name or game.setup.named_players:
            typer.echo(printable(": ".join(filter(None, [game.title, ", ".join(game.setup.named_players)]))))
        typer.echo(sheet_text(game.result(), printable))
    if out is not None:
        from ..games.folder import write_folder

        with reporting_bad_input():
            for note in write_folder(out, game, inputs or ()):
                typer.echo(printable(note), err=True)
    elif game != unasked:
        typer.echo("The answers are not saved. With --out DIR, the game is kept to open again.", err=True)


def _refuse_other_cards(verdicts: Iterable[tuple[str, int]], cards: Collection[str]) -> None:
    for card, _ in verdicts:
        if card not in cards:
            fail(f"--confirm names {card}, but the game's cards are {', '.join(cards)}.", WRONG_USAGE)


def demo(
    cards: Cards = None,
    model: Model = None,
    out: Out = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Score the photos that come with Kunugi."""
    score([DEMO_PHOTOS], cards, ask=False, model=model, out=out, as_json=as_json)


def cards() -> None:
    """List the cards and the house rules."""
    from ..reports.terminal import cards_text

    typer.echo(cards_text())
