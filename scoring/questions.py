"""The easiest questions that settle a score, and their wording."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .answers import MOST_NOTCHES, YES_OR_NO
from .cards import CONDITIONS, FULL_TRUNK, LOOP, Key, condition_id
from .doubts import Doubt, Option, counts_in
from .measures import STACKED_COUNT, Finding
from .pieces import IN_THE_BOX, KINDS, LANTERN, LEAF, TRUNK, TWIG, plural
from .result import Answer, Question
from .setup import Game
from .tree import Tree
from .weighing import Readings, Weighing

# A condition is unsure when the other plausible readings overturn it more often than this.
UNSURE_ABOVE = 0.09

# A player's effort, where checking one condition is 1. A count wins a tie, since it also corrects the
# tree. One piece of the reading is hard to find on the real tree.
COUNT_EFFORT, PIECE_EFFORT = 0.85, 1.5
LABORIOUS = {("museum", 1): 2.0, ("museum", 2): 1.6, ("sylvan", 1): 1.6}  # every piece must be looked at
MOST_ANSWERS = 5  # that a question on one piece offers
LIKELY = 0.6  # a condition that a question settles this often gets no question of its own yet

_WHOLE_TREE_TOTALS = {(card, 1) for card, _ in CONDITIONS} - {
    (card, 1) for card in ("green", "sanctuary", "harvester", "colossus")
}
_YES_OR_NO = tuple(Answer("Yes" if met else "No") for met in YES_OR_NO)


class _Candidate(NamedTuple):
    question: Question
    effort: float
    settles: dict[Key, float]  # by unsure condition: the share of its doubt that the answer should end


def questions(
    weighing: Weighing, game: Game, findings: Mapping[Key, Finding], unsure: Sequence[Key]
) -> list[Question]:
    """Each in turn settles the most conditions that are left, for its effort. Most valuable first."""

    def candidate(question: Question, effort: float, groups: Sequence[Readings]) -> _Candidate:
        shares = {key: _share_settled(weighing.met[key], groups) for key in unsure}
        return _Candidate(question, effort, {key: share for key, share in shares.items() if share > LIKELY})

    def value(question: Question) -> float:
        return sum(CONDITIONS[key].worth * weighing.chance_wrong(key) for key in question.settles)

    candidates = []
    for key in unsure:
        own = candidate(
            on_condition(key, game, findings[key]), LABORIOUS.get(key, 1), weighing.by_verdict(key)
        )
        candidates.append(own._replace(settles=own.settles | {key: 1}))
    if unsure:
        candidates += [candidate(*other) for other in _on_the_tree(weighing)]
    asked, left = [], list(unsure)
    while left:
        best = max(candidates, key=lambda one: sum(one.settles.get(key, 0) for key in left) / one.effort)
        asked.append(replace(best.question, settles=tuple(key for key in left if key in best.settles)))
        left = [key for key in left if key not in best.settles]
    return sorted(asked, key=value, reverse=True)


def _share_settled(met: Readings, groups: Sequence[Readings]) -> float:
    """The chance that a condition is sure once the group is known, less the share of its errors that stay."""
    size = sum(group.bit_count() for group in groups)
    settled = errors = 0
    for group in groups:
        agreeing = (group & met).bit_count()
        fewer = min(agreeing, group.bit_count() - agreeing)
        if fewer <= UNSURE_ABOVE * group.bit_count():
            settled, errors = settled + group.bit_count(), errors + fewer
    return settled / size - errors / max(1, min(met.bit_count(), size - met.bit_count()))


def _on_the_tree(weighing: Weighing) -> Iterator[tuple[Question, float, list[Readings]]]:
    """Counts and single pieces, each with its effort and with the readings that give each answer."""
    for kind in KINDS:
        if kind not in counts_in(weighing.doubts):
            yield _on_count(weighing.tree, kind), COUNT_EFFORT, weighing.by_count(kind)
    unseen = {doubt.piece for doubt in weighing.doubts if doubt.topic == "hidden"}
    for doubt, groups in zip(weighing.doubts, weighing.by_option(), strict=True):
        named = {doubt.piece, *(name for option in doubt.options for name in option.on)}
        if doubt.topic in ("present", "support") and len(groups) <= MOST_ANSWERS and not named & unseen:
            yield _on_piece(weighing.tree, doubt), PIECE_EFFORT, groups


def on_condition(key: Key, game: Game, finding: Finding | None) -> Question:
    text = CONDITIONS[key].question
    if key in _WHOLE_TREE_TOTALS and STACKED_COUNT not in game.house_rules:
        text = f"{text[:-1]}, not counting any held by decorations alone?"
    read = None if finding is None or finding.met is None else YES_OR_NO.index(finding.met)
    pieces = tuple(dict.fromkeys(finding.pieces)) if finding else ()
    return Question(
        f"condition:{condition_id(key)}", "condition", text, None, _YES_OR_NO, (key,), read, pieces
    )


def missing_facts(unknown: Sequence[Key]) -> list[Question]:
    """A question for each fact without which a condition has no verdict."""
    found = []
    if LOOP in unknown:
        found.append(Question("loop:trunk", "loop", CONDITIONS[LOOP].question, None, _YES_OR_NO, (LOOP,)))
    if FULL_TRUNK in unknown:
        text = "How many notches of the trunk are empty?"
        answers = tuple(Answer(str(number or "None")) for number in range(MOST_NOTCHES + 1))
        found.append(Question("notches:trunk", "notches", text, TRUNK, answers, (FULL_TRUNK,)))
    if harvest := tuple(key for key in unknown if key[0] == "harvester"):
        found.append(Question("acorns", "acorns", "How many acorns has each player left?", None, (), harvest))
    return found


def _on_count(tree: Tree, kind: str) -> Question:
    pieces = tuple(piece.id for piece in tree.pieces if piece.kind == kind)
    text = f"How many {plural(kind)} {'hang' if kind == LANTERN else 'are'} on the tree?"
    answers = tuple(Answer(str(number)) for number in range(IN_THE_BOX[kind] + 1))
    read = len(pieces) if len(pieces) < len(answers) else None
    return Question(f"count:{kind}", "count", text, None, answers, (), read, pieces, kind)


def _on_piece(tree: Tree, doubt: Doubt) -> Question:
    piece = next((piece for piece in tree.pieces if piece.id == doubt.piece), None)
    if doubt.topic == "present":
        text = f"Is {doubt.piece} really a {doubt.kind} on the tree?"
        stands = [option.present == bool(piece) for option in doubt.options]
    else:
        verb = {LANTERN: "hang from", TWIG: "slot into", LEAF: "slot into"}.get(doubt.kind, "rest on")
        text = f"What does {doubt.piece} {verb}?"
        stands = [bool(piece and option.on == piece.on) for option in doubt.options]
    answers = tuple(_answer(doubt, option) for option in doubt.options)
    read = stands.index(True) if any(stands) else None
    return Question(doubt.id, doubt.topic, text, doubt.piece, answers, (), read, (doubt.piece,), doubt.kind)


def _answer(doubt: Doubt, option: Option) -> Answer:
    if doubt.topic == "present":
        return Answer("Yes" if option.present else "No")
    return Answer(" and ".join("the trunk" if name == TRUNK else name for name in option.on), option.on)
