"""The score sheet and the list of cards, as text for a terminal."""

import textwrap
from collections.abc import Callable
from typing import Any

import typer

from ..scoring.cards import CARDS, HAND, condition_id
from ..scoring.measures import HOUSE_RULES
from ..scoring.terms import left_text

WIDTH = 100
VERDICTS = {True: ("yes", "green"), False: ("no", "red"), None: ("unknown", "yellow")}
# How to supply a missing fact without being asked.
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
    if result["advice"]:
        lines.append(wrapped("", escape(result["advice"])))
    if result["left"]:
        lines.append(left_text(result["left"]))
    if result["house_rules"]:
        lines.append(f"House rules: {', '.join(result['house_rules'])}")
    if result["questions"]:
        lines += ["", typer.style("To check", bold=True)]
        for number, question in enumerate(result["questions"], 1):
            words = f"{question_text(question)} {HINTS.get(question['topic'], '')}"
            settles = ", ".join(condition_id(key) for key in question["settles"])
            lines.append(wrapped(f"  {number}. ", escape(words.strip() + f" ({settles})" * bool(settles))))
        terms = dict.fromkeys(term["text"] for one in result["questions"] for term in one["terms"])
        lines += [wrapped("  ", text) for text in terms]
        for key in [key for question in result["questions"] for key in question["settles"]][:1]:
            lines.append(f"  Settle any condition with --confirm, such as --confirm {condition_id(key)}=yes.")
    if result["warnings"]:
        lines += ["", typer.style("Warnings", bold=True)]
        lines += [wrapped("  - ", escape(warning)) for warning in result["warnings"]]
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
    plain = condition["met"] is not None and condition["confirmed"] is None
    words = condition["why"] if plain else f"{condition['text']}: {condition['why']}"
    return f"  {typer.style(f'{word:<7}', fg=colour)} {points:<2}  {words}"


def _total(result: dict[str, Any]) -> list[str]:
    if result["total"] is None:
        return [f"For a total and a rank, name the game's {HAND} cards with --cards."]
    lines = [typer.style(f"Total: {result['total']} of 20. {result['rank']}", bold=True)]
    low, high = result["total_range"]
    if not result["settled"]:
        lines.append(f"Not settled: it could be from {low} to {high}, by what is marked ? or unknown.")
    return lines


def question_text(question: dict[str, Any]) -> str:
    """A question with what was read, and where to see a piece."""
    parts, answers = [question["text"]], [answer["text"] for answer in question["answers"]]
    if question["read"] is not None and question["topic"] in ("count", "support"):
        parts.append(f"Read as {answers[question['read']]}.")
    if question["piece"] and question["photo"]:
        across, down = question["spot"]
        parts.append(f"See {question['photo']}, {across:.0%} across and {down:.0%} down.")
    return " ".join(parts)


def wrapped(bullet: str, text: str) -> str:
    indent = " " * len(bullet)
    return textwrap.fill(text, WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False)
