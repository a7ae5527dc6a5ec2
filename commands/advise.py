"""`kunugi advise`."""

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


def register(app: typer.Typer) -> None:
    app.command()(advise)


def advise(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="As for 'kunugi score'.")],
    spend: Annotated[int, typer.Option("--spend", metavar="N", help="The acorns to spend, 2 a decoration.")],
    cards: Cards = None,
    acorns: Acorns = None,
    left: Left = None,
    house_rules: HouseRules = None,
    confirm: Confirmations = None,
    players: Players = None,
    name: Name = None,
    ask: Annotated[bool, typer.Option("--ask/--no-ask", help="First ask what there is to check.")] = False,
    model: Model = None,
    out: Out = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Say which decorations would earn the most for some acorns."""
    import json

    from ..games.advice import advice_for
    from ..games.corrections import correct
    from ..games.edits import Confirm
    from ..games.opening import game_in
    from ..reports.advice import advice_text
    from ..scoring.advice import check_spend
    from ..scoring.cards import condition_id
    from ..scoring.setup import parse_confirmed
    from ..vision import Reader
    from .asking import ask_players

    named = ",".join(players) if players else None
    stated = stated_by(
        cards=cards, acorns=acorns, house_rules=house_rules, left=left, name=name, players=named
    )
    with reporting_wrong_usage():
        check_spend(spend)
        verdicts = parse_confirmed(confirm or ())
    with reporting_bad_input():
        game = game_in(inputs, Reader(model), with_jpegs=out is not None)
    game.set_up(game.setup.updated(stated), retyped=tuple(stated.get("left", ())))
    if others := {card for card, _ in verdicts} - {*game.setup.rules().cards}:
        fail(f"--confirm names {min(others)}, which is not one of the game's cards.", WRONG_USAGE)
    if verdicts:
        correct(game, Confirm(verdicts={condition_id(key): met for key, met in verdicts.items()}))
    if ask:
        ask_players(game)
    with reporting_bad_input():
        advice = advice_for(game, spend)
    for warning in game.result()["warnings"]:
        typer.echo(f"Warning: {printable(warning)}", err=True)
    typer.echo(json.dumps(advice, indent=1) if as_json else printable(advice_text(advice, spend)))
    if out is not None:
        from ..games.folder import write_folder

        with reporting_bad_input():
            for note in write_folder(out, game, inputs):
                typer.echo(printable(note), err=True)
