"""The easiest questions that settle a score, and their wording."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from .answers import MOST_NOTCHES, YES_OR_NO
from .cards import CONDITIONS, FULL_TRUNK, LOOP, Key, condition_id
from .doubts import Doubt, Option
from .measures import STACKED_COUNT, Finding
from .pieces import IN_THE_BOX, KINDS, LANTERN, LEAF, TRUNK, TWIG, plural
from .posterior import Group, Posterior, Samples
from .result import Answer, Question
from .setup import Game
from .tree import Tree

# A condition is unsure when it is overturned more often than this. Once sure, it takes more to reopen it.
UNSURE_ABOVE, REOPENED_ABOVE = 0.08, 0.25

# A player's effort, where checking one condition is 1. A count wins a tie, since it also corrects the
# tree. One piece of the reading is hard to find on the real tree.
COUNT_EFFORT, PIECE_EFFORT = 0.85, 1.5
LABORIOUS = {("museum", 1): 2.0, ("museum", 2): 1.6, ("sylvan", 1): 1.6}  # every piece must be looked at
MOST_ANSWERS = 5  # that a question on one piece offers
LIKELY = 0.6  # a condition that a question settles this often gets no question of its own yet

_WHOLE_TREE_TOTALS = {("museum", 0), *((card, 1) for card, _ in CONDITIONS)} - {
    (card, 1) for card in ("green", "sanctuary", "harvester", "colossus")
}
_YES_OR_NO = tuple(Answer("Yes" if met else "No") for met in YES_OR_NO)


class _Candidate(NamedTuple):
    question: Question
    effort: float
    settles: dict[Key, float]  # by unsure condition: the share of its doubt that the answer should end


def questions(
    posterior: Posterior,
    tree: Tree,
    findings: Mapping[Key, Finding],
    unsure: Mapping[Key, Set[str]],
    recounts: Collection[str],
) -> list[Question]:
    """Each in turn settles the most conditions that are left, for its effort. Most valuable first.

    `unsure` gives each condition with the kinds that must be counted before it can be sure. The kinds
    in `recounts` are counted first, whatever that settles.
    """
    samples = posterior.samples

    def candidate(
        question: Question, effort: float, groups: Sequence[Group], keys: Iterable[Key]
    ) -> _Candidate:
        counts = {question.kind} if question.topic == "count" else set()
        shares = {key: _share_settled(posterior.split(key, groups)) for key in keys if unsure[key] <= counts}
        return _Candidate(question, effort, {key: share for key, share in shares.items() if share > LIKELY})

    def value(question: Question) -> float:
        chances = {key: posterior.chance_met(key) for key in question.settles}
        return sum(CONDITIONS[key].worth * min(chance, 1 - chance) for key, chance in chances.items())

    candidates = []
    for key in unsure:
        question, same_card = (
            on_condition(key, samples.game, findings[key]),
            [k for k in unsure if k[0] == key[0]],
        )
        own = candidate(question, LABORIOUS.get(key, 1), samples.by_verdict(key), same_card)
        candidates.append(own._replace(settles=own.settles | {key: 1}))
    if unsure or recounts:
        candidates += [candidate(*other, unsure) for other in _on_the_tree(samples, tree)]
    first = [
        replace(one.question, settles=tuple(one.settles))
        for one in candidates
        if one.question.topic == "count" and one.question.kind in recounts
    ]
    asked, left = [], [key for key in unsure if not any(key in question.settles for question in first)]
    while left:
        best = max(candidates, key=lambda one: sum(one.settles.get(key, 0) for key in left) / one.effort)
        asked.append(replace(best.question, settles=tuple(key for key in left if key in best.settles)))
        left = [key for key in left if key not in best.settles]
    return first + sorted(asked, key=value, reverse=True)


def _share_settled(groups: Sequence[tuple[float, float]]) -> float:
    """The chance that a condition is sure once the group is known, less the share of its errors that stay."""
    settled = errors = 0.0
    for chance, met in groups:
        if (wrong := min(met, chance - met)) <= UNSURE_ABOVE * chance:
            settled, errors = settled + chance, errors + wrong
    met = sum(met for _, met in groups)
    return settled - errors / max(UNSURE_ABOVE, min(met, 1 - met))


def _on_the_tree(samples: Samples, tree: Tree) -> Iterator[tuple[Question, float, list[Group]]]:
    """Counts and single pieces, each with its effort and with the samples that give each answer."""
    certain = {
        doubt.kind for doubt in samples.doubts if doubt.topic == "count" and doubt.options[0].chance == 1
    }
    for kind in KINDS:
        if kind not in certain:
            yield _on_count(tree, kind), COUNT_EFFORT, samples.by_count(kind)
    unseen = {doubt.piece for doubt in samples.doubts if doubt.topic == "hidden"}
    for number, doubt in enumerate(samples.doubts):
        named = {doubt.piece, *(name for option in doubt.options for name in option.on)}
        is_read = doubt.topic == "present" or (doubt.topic == "support" and not doubt.cause)  # not a guess
        is_open = doubt.ranked[0].chance < 1 - UNSURE_ABOVE
        if is_read and is_open and len(doubt.options) <= MOST_ANSWERS and not named & unseen:
            yield _on_piece(tree, doubt), PIECE_EFFORT, samples.by_option(number)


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
        stands = [option.present == bool(piece) for option in doubt.ranked]
    else:
        verb = {LANTERN: "hang from", TWIG: "slot into", LEAF: "slot into"}.get(doubt.kind, "rest on")
        text = f"What does {doubt.piece} {verb}?"
        stands = [bool(piece and option.on == piece.on) for option in doubt.ranked]
    answers = tuple(_answer(doubt, option) for option in doubt.ranked)
    read = stands.index(True) if any(stands) else None
    return Question(doubt.id, doubt.topic, text, doubt.piece, answers, (), read, (doubt.piece,), doubt.kind)


def _answer(doubt: Doubt, option: Option) -> Answer:
    if doubt.topic == "present":
        return Answer("Yes" if option.present else "No")
    return Answer(" and ".join("the trunk" if name == TRUNK else name for name in option.on), option.on)
