"""The few questions that settle a score, and their wording."""

from collections.abc import Sequence
from dataclasses import replace

from .cards import WORTHS
from .doubts import Doubt, Option
from .edits import OPEN_FACTS, doubt_id
from .pieces import LANTERN, LEAF, TRUNK, TWIG, plural
from .result import Answer, Question
from .tree import Tree
from .weighing import Key, Weighing

# Every unsure condition gets its best question. Others join while there are fewer than FEW, if they
# settle at least this share of some condition's uncertainty.
FEW = 5
WORTH_ASKING = 0.1

_FACTS = {("colossus", 0): OPEN_FACTS[0], ("sanctuary", 0): OPEN_FACTS[1]}


def questions(tree: Tree, weighing: Weighing, unsure: Sequence[Key]) -> list[Question]:
    """Most valuable first: by the points at stake that the answer is expected to settle."""
    numbers = range(len(weighing.doubts))
    shares = {key: [weighing.share_settled(number, key) for number in numbers] for key in unsure}
    best = {key: max(numbers, key=shares[key].__getitem__) for key in unsure}

    def settles(number: int) -> tuple[Key, ...]:
        return tuple(key for key in unsure if best[key] == number or shares[key][number] >= WORTH_ASKING)

    def value(number: int) -> float:
        return sum(WORTHS[key[1]] * weighing.chance_wrong(key) * shares[key][number] for key in unsure)

    ranked = sorted(filter(settles, numbers), key=value, reverse=True)
    needed = set(best.values())
    extra = [number for number in ranked if number not in needed][: max(0, FEW - len(needed))]
    asked = [number for number in ranked if number in needed or number in extra]
    # Two pieces of one kind may both be hidden, but a player can only be asked for one more at a time.
    by_text: dict[str, Question] = {}
    for number in asked:
        question = _question(tree, weighing.doubts[number], settles(number))
        first = by_text.get(question.text, question)
        by_text[question.text] = replace(
            first, settles=tuple(dict.fromkeys(first.settles + question.settles))
        )
    return list(by_text.values())


def missing_facts(unknown: Sequence[Key], asked: Sequence[Question]) -> list[Question]:
    """A question for each fact without which a condition has no verdict."""
    found = [
        _question(Tree(), _FACTS[key], (key,))
        for key in unknown
        if key in _FACTS and all(question.id != doubt_id(_FACTS[key]) for question in asked)
    ]
    if harvest := tuple(key for key in unknown if key not in _FACTS):
        found.append(Question("acorns", "acorns", "How many acorns has each player left?", None, (), harvest))
    return found


def _question(tree: Tree, doubt: Doubt, settles: tuple[Key, ...]) -> Question:
    kinds = {piece.id: piece.kind for piece in tree.pieces}
    kind = kinds.get(doubt.piece, doubt.kind)
    known = sum(piece.kind == kind for piece in tree.pieces)
    verb = {LANTERN: "hang from", TWIG: "slot into", LEAF: "slot into"}.get(kind, "rest on")
    text = {
        "present": f"Is {doubt.piece} really a {kind} on the tree?",
        "support": f"What does {doubt.piece} {verb}?",
        "hidden": f"The reading has {known} {plural(kind, known)}. Does the tree have one more?",
        "notches": "How many notches of the trunk are empty?",
        "loop": "Does a closed chain of shimenawas go all the way around the trunk?",
    }[doubt.topic]
    piece = doubt.piece if doubt.topic in ("present", "support", "notches") else None
    answers = tuple(_answer(doubt, option) for option in doubt.options)
    return Question(doubt_id(doubt), doubt.topic, text, piece, answers, settles)


def _answer(doubt: Doubt, option: Option) -> Answer:
    if doubt.topic == "support":
        return Answer(" and ".join("the trunk" if name == TRUNK else name for name in option.on), option.on)
    if doubt.topic == "notches":
        return Answer(str(option.number or "None"))
    return Answer("Yes" if option.present else "No")
