"""A score's questions, asked at a terminal."""

from dataclasses import replace
from typing import Any

import typer

from ..reports.result import Scored
from ..reports.terminal import question_text, wrapped
from ..scoring.setup import GameError, parse_game
from .common import printable

STOP = ("q", "quit")


def asked(scored: Scored) -> Scored:
    """The game after the players' answers. Each answer may settle other questions, or raise one."""
    passed: set[str] = set()
    if scored.result["questions"]:
        for warning in scored.result["warnings"]:
            typer.echo(wrapped("", printable(warning)), err=True)
        typer.echo("Check these on the tree. Enter skips one, and q skips the rest.", err=True)
    while question := next((one for one in scored.result["questions"] if one["id"] not in passed), None):
        typer.echo(f"\n{wrapped('', printable(question_text(question)))}", err=True)
        try:
            typed = typer.prompt(printable(_choices(question)), "", show_default=False, err=True).strip()
        except typer.Abort:
            typed = STOP[0]
        if typed.casefold() in STOP:
            break
        if not typed:
            passed.add(question["id"])
            continue
        try:
            scored = _answered(scored, question, typed)
        except GameError as error:
            typer.echo(printable(str(error)), err=True)
    if passed or question:
        typer.echo(err=True)
    return scored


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


def _answered(scored: Scored, question: dict[str, Any], typed: str) -> Scored:
    if question["topic"] == "acorns":
        return replace(scored, game=replace(scored.game, acorns=parse_game(acorns=typed).acorns))
    for index, answer in enumerate(question["answers"]):
        text = answer["text"].casefold()
        short = {"count": index, "notches": index, "support": index + 1}.get(question["topic"], text[0])
        if typed.casefold().rstrip(".") in (text, str(short)):
            return scored.answered(question["id"], index)
    raise GameError(f"{typed!r} is not one of the answers.")
