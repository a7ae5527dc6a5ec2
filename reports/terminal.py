"""The score sheet and the list of cards, as text for a terminal."""

import textwrap
from collections.abc import Callable
from typing import Any

import typer

from ..scoring.cards import CARDS, HAND
from ..scoring.measures import HOUSE_RULES

WIDTH = 100
VERDICTS = {True: ("yes", "green"), False: ("no", "red"), None: ("unknown", "yellow")}
# How to supply a missing fact.
HINTS = {
    "acorns": "Add --acorns, such as --acorns 9,2,1.",
    "notches": "Set free_trunk_notches in the tree file.",
    "loop": "Set loop_around_trunk in the tree file.",
}


def sheet_text(result: dict[str, Any], escape: Callable[[str], str]) -> str:
    """`escape` is applied to all that may hold a user's text."""
    lines = []
    for card in result["cards"]:
        lines.append(typer.style(f"{card['name']}: {card['points']} of 4", bold=True))
        lines += [_condition(condition) for condition in card["conditions"]]
    lines += ["", *_total(result)]
    if result["house_rules"]:
        lines.append(f"House rules: {', '.join(result['house_rules'])}")
    if result["questions"]:
        lines += ["", typer.style("To check", bold=True)]
        for number, question in enumerate(result["questions"], 1):
            lines.append(_wrapped(f"  {number}. ", escape(_question(question))))
        if any(question.get("photo") for question in result["questions"]):
            lines.append("  --out DIR marks the pieces on the photos, and writes a tree file to correct.")
    if result["warnings"]:
        lines += ["", typer.style("Warnings", bold=True)]
        lines += [_wrapped("  - ", escape(warning)) for warning in result["warnings"]]
    return "\n".join(lines)


def cards_text() -> str:
    lines = []
    for card in CARDS.values():
        lines.append(f"{typer.style(card.id, bold=True)}: {card.name} ({card.level})")
        lines += [f"  {condition.worth}  {condition.text}" for condition in card.conditions]
    lines += ["", "Numbers in conditions mean 'at least'.", "", typer.style("House rules", bold=True)]
    return "\n".join(lines + [f"  {name}: {text}" for name, text in HOUSE_RULES.items()])


def _condition(condition: dict[str, Any]) -> str:
    word, colour = VERDICTS[condition["met"]]
    if not condition["sure"] and condition["met"] is not None:
        word, colour = f"{word}?", "yellow"
    points = f"+{condition['worth']}" if condition["met"] else ""
    words = condition["why"] if condition["met"] is not None else f"{condition['text']}: {condition['why']}"
    return f"  {typer.style(f'{word:<7}', fg=colour)} {points:<2}  {words}"


def _total(result: dict[str, Any]) -> list[str]:
    if result["total"] is None:
        return [f"For a total and a rank, name the game's {HAND} cards with --cards."]
    lines = [typer.style(f"Total: {result['total']} of 20. {result['rank']}", bold=True)]
    low, high = result["total_range"]
    if low != high:
        lines.append(f"It could be from {low} to {high}: the photos leave the conditions marked ? in doubt.")
    return lines


def _question(question: dict[str, Any]) -> str:
    parts = [question["text"]]
    if question.get("photo") is None:
        parts.append(HINTS.get(question["topic"], ""))
    else:
        read, *others = (answer["text"] for answer in question["answers"])
        if question["topic"] == "support":
            parts.append(f"Read as {read}; could be {', or '.join(others)}.")
        if question["piece"]:
            across, down = question["spot"]
            parts.append(f"See {question['photo']}, {across:.0%} across and {down:.0%} down.")
    cards = dict.fromkeys(CARDS[card].name for card, _ in question["settles"])
    return " ".join(filter(None, [*parts, f"({', '.join(cards)})"]))


def _wrapped(bullet: str, text: str) -> str:
    indent = " " * len(bullet)
    return textwrap.fill(text, WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False)
