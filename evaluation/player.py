"""A simulated player, who answers a reading's questions from the true tree."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from ..scoring import Result, Tree, score
from ..scoring.answers import YES_OR_NO, answer
from ..scoring.cards import CARDS, HAND, condition_id
from ..scoring.doubts import Doubt

SEEN_CARDS = tuple(card for card in CARDS if card != "harvester")
SHUFFLES = 3  # of the ten cards, each dealt as two hands, so that every card is played equally often


def check_tallies(truth: Tree, tree: Tree | None, doubts: Sequence[Doubt] = ()) -> Counter[str]:
    """What checking costs and yields for one reading. One that gave no `tree` is wholly wrong.

    Of all "hands" from the cards that photos can score, those "right after checks" have no condition that
    is both wrong and sure. Of a few "hands played", the player gives "answers" until no question is left,
    and those "right after answers" then have all their conditions right.
    """
    hands = list(combinations(SEEN_CARDS, HAND))
    tallies = Counter({"hands": len(hands), "hands played": 2 * SHUFFLES})
    if tree is None:
        return tallies
    true = _verdicts(score(truth, SEEN_CARDS))
    misleading = {
        card.id
        for card in score(tree, SEEN_CARDS, doubts=doubts).cards
        if any(one.settled and one.met != true[one.id] for one in card.conditions)
    }
    tallies["right after checks"] = sum(misleading.isdisjoint(hand) for hand in hands)
    shuffler = random.Random(repr(truth))
    for _ in range(SHUFFLES):
        deck = shuffler.sample(SEEN_CARDS, len(SEEN_CARDS))
        for hand in (deck[:HAND], deck[HAND:]):
            result, answers = play(truth, tree, doubts, hand)
            tallies["answers"] += answers
            tallies["right after answers"] += _verdicts(result).items() <= true.items()
    return tallies


def play(truth: Tree, tree: Tree | None, doubts: Sequence[Doubt], cards: Sequence[str]) -> tuple[Result, int]:
    """Answer the first question until none is left. Returns the last result, and the number of answers.

    A true tree does not say which of its pieces a question means. So in place of a question on one piece,
    the player checks a condition that it would settle, which may take more answers.
    """
    true, counts = _verdicts(score(truth, cards)), Counter(piece.kind for piece in truth.pieces)
    confirmed: dict[str, bool] = {}
    answers = 0
    while (result := score(tree, cards, doubts=doubts, confirmed=confirmed)).questions:
        question = result.questions[0]
        if question.topic == "count" and (number := counts[question.kind or ""]) < len(question.answers):
            given = question.id, number
        else:
            condition = condition_id(question.settles[0])
            given = f"condition:{condition}", YES_OR_NO.index(bool(true[condition]))
        tree, doubts, confirmed = answer(tree, doubts, confirmed, *given)
        answers += 1
    return result, answers


def _verdicts(result: Result) -> dict[str, bool | None]:
    return {condition.id: condition.met for card in result.cards for condition in card.conditions}
