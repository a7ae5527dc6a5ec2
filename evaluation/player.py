"""What players get: a reading is scored for a game's cards, and its checks get true answers."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import pairwise

from ..scoring import Result, Tree, score
from ..scoring.answers import YES_OR_NO, answer
from ..scoring.cards import CARDS, HAND, condition_id
from ..scoring.doubts import Doubt
from ..scoring.pieces import IN_THE_BOX
from ..scoring.result import Verdict
from ..scoring.setup import Game, parse_game

SEEN_CARDS = tuple(card for card in CARDS if card != "harvester")
FEW_ANSWERS = 3  # that players give without minding


def games_of(truth: Tree, own: Game | None) -> list[Game]:
    """A tree's own game, without leftovers. Or else two, dealt from the ten cards that photos can score."""
    if own:
        return [replace(own, left=())]
    deck = list(SEEN_CARDS)
    random.Random(repr(truth)).shuffle(deck)
    return [parse_game(deck[:HAND]), parse_game(deck[HAND:])]


def with_true_leftovers(truth: Tree, game: Game) -> Game:
    counts = Counter(piece.kind for piece in truth.pieces)
    return replace(game, left=tuple((kind, max(0, box - counts[kind])) for kind, box in IN_THE_BOX.items()))


def game_tallies(
    truth: Tree, tree: Tree | None, doubts: Sequence[Doubt], game: Game, answering: bool = True
) -> Counter[str]:
    """With no `tree`, a game is wholly wrong. Conditions that the truth leaves open are left out."""
    true = {one.id: one for one in _verdicts(score(truth, **asdict(game))) if one.met is not None}
    total, met = _points(true.values()), sum(bool(one.met) for one in true.values())
    most = sum(one.worth for one in true.values())
    tallies = Counter({f"played {name}": 1 for name in true})
    tallies.update({"games": 1, "games answered": answering, "conditions": len(true), "true total": total})
    for guess, right, points in (("met", met, most), ("no", len(true) - met, 0)):
        tallies.update({f"{guess}: conditions right": right, f"{guess}: games right": right == len(true)})
        tallies.update({f"{guess}: points over": points - total, f"{guess}: points off": abs(points - total)})

    def wrong(result: Result) -> list[Verdict]:
        return [one for one in _verdicts(result) if one.id in true and one.met != true[one.id].met]

    if tree is None:
        tallies.update({"points over": -total, "points off": total} | {f"wrong {name}": 1 for name in true})
        return tallies
    rounds = play(truth, tree, doubts, game)
    read = next(rounds)
    verdicts, faults = [one for one in _verdicts(read) if one.id in true], wrong(read)
    over, (lowest, highest) = _points(verdicts) - total, read.total_range or (0, most)
    tallies.update(f"wrong {one.id}" for one in faults)
    tallies.update(
        {
            "conditions right": len(true) - len(faults),
            "games right": not faults,
            "points over": over,
            "points off": abs(over),
            "unsure": sum(not one.sure for one in verdicts),
            "wrong": len(faults),
            "wrong and unsure": sum(not one.sure for one in faults),
            "right after checks": not any(one.sure for one in faults),
            "in range": lowest <= total <= highest,
        }
    )
    if answering:
        results = [read, *rounds]
        ranges = [result.total_range or (0, most) for result in results]
        tallies.update(
            {
                "answers": len(results) - 1,
                "right after answers": not wrong(results[-1]),
                "right after few": not wrong(results[: FEW_ANSWERS + 1][-1]),
                "widened": sum(new[0] < old[0] or new[1] > old[1] for old, new in pairwise(ranges)),
            }
        )
    return tallies


def play(truth: Tree, tree: Tree | None, doubts: Sequence[Doubt], game: Game) -> Iterator[Result]:
    """The result as read, and after each true answer to its first question, until none is left.

    A true tree does not say which of its pieces a question means. So in place of a question on one piece,
    the player checks a condition that it would settle, which may take more answers.
    """
    true = {one.id: one.met for one in _verdicts(score(truth, **asdict(game)))}
    counts, confirmed = Counter(piece.kind for piece in truth.pieces), dict[str, bool]()
    while True:
        yield (result := score(tree, doubts=doubts, confirmed=confirmed, **asdict(game)))
        for question in result.questions:
            if question.topic == "count" and (number := counts[question.kind or ""]) < len(question.answers):
                given = question.id, number
                break
            condition = condition_id(question.settles[0])
            if (met := true[condition]) is not None:
                given = f"condition:{condition}", YES_OR_NO.index(met)
                break
        else:
            return
        tree, doubts, confirmed = answer(tree, doubts, confirmed, *given)


def _verdicts(result: Result) -> list[Verdict]:
    return [condition for card in result.cards for condition in card.conditions]


def _points(verdicts: Iterable[Verdict]) -> int:
    return sum(one.worth for one in verdicts if one.met)
