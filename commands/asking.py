"""The leftovers and a score's questions, asked at a terminal."""

import sys
from typing import Any

import typer

from ..games.corrections import correct
from ..games.edits import Answer
from ..games.game import PlayedGame
from ..games.setup import parse_stated
from ..reports.terminal import question_text, wrapped
from ..scoring.setup import GameError
from .common import printable

STOP = ("q", "quit")
LEFTOVERS = "How many pieces are not on the tree? Give any kinds, such as lantern=3,nest=5. Enter skips this"


def ask_players(game: PlayedGame) -> None:
    """Ask for the leftovers, and then each question. An answer may settle other questions, or raise one.

    Piped answers are for the result's questions alone, since a script has `--left`.
    """
    lacks_leftovers = game.step.doubts and not (game.leftovers_asked or game.setup.left)
    if lacks_leftovers and sys.stdin and sys.stdin.isatty() and not _ask_leftovers(game):
        return
    passed: set[str] = set()
    if game.result()["questions"]:
        for warning in game.result()["warnings"]:
            typer.echo(wrapped("", printable(warning)), err=True)
        typer.echo("Check these on the tree. Enter skips one, and q skips the rest.", err=True)
    while question := next((one for one in game.result()["questions"] if one["id"] not in passed), None):
        typer.echo(f"\n{wrapped('', printable(question_text(question)))}", err=True)
        for term in question["terms"]:
            typer.echo(wrapped("  ", term["text"]), err=True)
        if (typed := _prompt(_choices(question))) is None:
            break
        if not typed:
            passed.add(question["id"])
            continue
        try:
            _answer(game, question, typed)
        except GameError as error:
            typer.echo(printable(str(error)), err=True)
    if passed or question:
        typer.echo(err=True)


def _prompt(text: str) -> str | None:
    """None if the players want no more questions."""
    try:
        typed = typer.prompt(printable(text), "", show_default=False, err=True).strip()
    except typer.Abort:
        return None
    return None if typed.casefold() in STOP else typed


def _ask_leftovers(game: PlayedGame) -> bool:
    """Returns whether to ask on."""
    while typed := _prompt(LEFTOVERS):
        try:
            game.set_up(game.setup.updated(parse_stated(left=typed)))
            break
        except GameError as error:
            typer.echo(printable(str(error)), err=True)
    return typed is not None


def _choices(question: dict[str, Any]) -> str:
    texts = [answer["text"] for answer in question["answers"]]
    match question["topic"]:
        case "acorns":
            return "One number a player, such as 9,2,1"
        case "count" | "notches":
            return f"A number from 0 to {len(texts) - 1}"
        case "support":
            return ", ".join(f"{number} for {text}" for number, text in enumerate(texts, 1))
    return "yes or no"


def _answer(game: PlayedGame, question: dict[str, Any], typed: str) -> None:
    if question["topic"] == "acorns":
        setup = game.setup.updated(parse_stated(acorns=typed))
        if setup.without_acorns:
            raise GameError(
                f"That leaves out {' and '.join(setup.without_acorns)}. Give one number a player."
            )
        return game.set_up(setup)
    for index, answer in enumerate(question["answers"]):
        text = answer["text"].casefold()
        short = {"count": index, "notches": index, "support": index + 1}.get(question["topic"], text[0])
        if typed.casefold().rstrip(".") in (text, str(short)):
            return correct(game, Answer(question=question["id"], index=index, **answer))
    raise GameError(f"{typed!r} is not one of the answers.")
