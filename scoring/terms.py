"""What the words in a check mean, as the rulings have them."""

import re
from collections.abc import Collection, Mapping

from .cards import CONDITIONS, condition_id
from .measures import BRANCH_LINKS
from .pieces import some
from .result import Question

# By name: the words that call for it, and its meaning. The page has a drawing of each.
TERMS = {
    "last twig": ("last twig", "A last twig holds no other twig. Leaves in it change nothing."),
    "branch": (
        "branch",
        "A branch is one twig in the trunk with all that grows from it. "
        "Its length is its longest row of twigs.",
    ),
    "stacked": (
        "decorations alone|stacked",
        "A decoration is stacked when decorations alone hold it: it touches no twig, nor the trunk.",
    ),
    "pair": ("pair", "A pair is one decoration of each of the two kinds. They need not touch."),
    "loop": (
        "loop|closed chain",
        "A loop is a closed chain of linked shimenawas that goes round the trunk, seen from above. "
        "The trunk is no link in it.",
    ),
    "sequence": ("sequence", "A sequence is a whole group of two or more linked shimenawas."),
    "linked": (
        "linked|sequence|loop|closed chain",
        "Two shimenawas are linked when they rest on the same piece, or one rests on the other.",
    ),
}


def terms_in(question: Question, house_rules: Collection[str] = ()) -> list[dict[str, str]]:
    """The `name` and `text` of each term that a question, or the condition that it asks, uses."""
    asked = [one.text for key, one in CONDITIONS.items() if question.id == f"condition:{condition_id(key)}"]
    words = " ".join([question.text, *asked])
    texts = {name: text for name, (pattern, text) in TERMS.items() if re.search(pattern, words)}
    if "linked" in texts and BRANCH_LINKS in house_rules:
        texts["linked"] += " By your house rule, two twigs of one branch link them too."
    return [{"name": name, "text": text} for name, text in texts.items()]


def left_text(left: Mapping[str, int]) -> str:
    """The leftovers as a sheet shows them, or nothing."""
    return f"Left over: {', '.join(some(number, kind) for kind, number in left.items())}" if left else ""
