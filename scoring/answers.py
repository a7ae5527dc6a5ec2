"""Put the players' answers back into a reading."""

from collections.abc import Sequence

from .cards import CONDITIONS, LOOP, condition_id
from .doubts import Doubt, Doubts, Option, counts_in
from .draft import Draft
from .edits import changed, in_step, loop_stands, new_id, set_free_notches, set_loop, with_loop_reopened
from .guesses import anywhere, first_guess, with_guesses
from .pieces import IN_THE_BOX, TRUNK
from .setup import Confirmed, parse_confirmed
from .tree import Tree

YES_OR_NO = (True, False)  # by an answer's index
MOST_NOTCHES = 4  # that a question offers
SURPRISE = 0.005  # the chance of a mistake that the reading did not think of
STAYS_BELOW = 0.6  # that a piece whose support was not there rests on what seemed to hold that


def answer(
    tree: Tree | None, doubts: Sequence[Doubt], confirmed: Confirmed, question: str, index: int
) -> tuple[Tree | None, Doubts, dict[str, bool]]:
    """What to give `score` once a question of its result has the answer at an index.

    Raises `LookupError` for no such question or answer.
    """
    verdicts = {condition_id(key): met for key, met in parse_confirmed(confirmed).items()}
    topic, _, subject = question.partition(":")
    doubt = next((doubt for doubt in doubts if doubt.id == question), None)
    if topic == "condition" and subject in map(condition_id, CONDITIONS) and index in (0, 1):
        return tree, tuple(doubts), verdicts | {subject: YES_OR_NO[index]}
    if tree and topic == "loop" and index in (0, 1):
        return *set_loop(tree, doubts, YES_OR_NO[index]), verdicts
    if tree and topic == "notches" and 0 <= index <= MOST_NOTCHES:
        return *set_free_notches(tree, doubts, index), verdicts
    if tree and topic == "count" and 0 <= index <= IN_THE_BOX.get(subject, -1):
        after, left = counted(tree, doubts, subject, index)
    elif tree and doubt and 0 <= index < len(doubt.options):
        after, left = _chosen(tree, doubts, doubt, doubt.ranked[index])
    else:
        raise LookupError(f"The question {question!r} is not open, or has no answer {index}.")
    if (loop := condition_id(LOOP)) in verdicts and not loop_stands(verdicts[loop], tree, after):
        del verdicts[loop]
        left = with_loop_reopened(after, left)
    return after, left, verdicts


def recounted(tree: Tree, doubts: Sequence[Doubt], earlier: Sequence[Doubt]) -> tuple[Tree, Doubts]:
    """A tree brought to the counts that the players gave for an `earlier` reading of it."""
    for kind, number in counts_in(earlier).items():
        tree, doubts = counted(tree, doubts, kind, number)
    return tree, tuple(doubts)


def _chosen(tree: Tree, doubts: Sequence[Doubt], doubt: Doubt, option: Option) -> tuple[Tree, Doubts]:
    doubts, draft, settled = with_guesses(tree, in_step(tree, doubts)), Draft(tree), {doubt.id}
    if doubt.topic == "support":
        # To say that it rests on a piece is to say that both are there.
        for other in doubts:
            if other.is_of_presence and other.piece in (doubt.piece, *option.on):
                draft.choose(other, other.there)
                settled.add(other.id)
    draft.choose(doubt, option)
    left = [other for other in doubts if other.id not in settled]
    return recounted(*_revised(tree, draft, left), doubts)


def counted(
    tree: Tree, doubts: Sequence[Doubt], kind: str, number: int, trust: float = 1
) -> tuple[Tree, Doubts]:
    """Bring a kind to a count. The likeliest pieces come or go, and stay in doubt, as it may be others."""
    draft, doubts = Draft(tree), [doubt for doubt in doubts if doubt.id != f"count:{kind}"]
    doubted = {doubt.piece for doubt in doubts if doubt.is_of_presence and doubt.kind == kind}
    plain = [piece.id for piece in tree.pieces if piece.kind == kind and piece.id not in doubted]
    if number < draft.count(kind):
        doubts += [
            Doubt("present", (Option(1 - SURPRISE, True), Option(SURPRISE, False)), name, kind)
            for name in plain
        ]
    unseen = (Option(1 - SURPRISE, False), Option(SURPRISE, True, first_guess(tree, kind)))
    for _ in range(number - len(plain) - len(doubted)):
        doubts.append(Doubt("hidden", unseen, new_id(tree, doubts, kind), kind))
    doubts = with_guesses(tree, in_step(tree, doubts))
    holders = {support for piece in tree.pieces for support in piece.on}
    likeliest = sorted(
        (doubt for doubt in doubts if doubt.is_of_presence and doubt.kind == kind),
        key=lambda doubt: (-doubt.there.chance, doubt.piece not in holders),
    )
    for doubt in likeliest:
        if draft.count(kind) < number:
            draft.choose(doubt, doubt.there)
    for doubt in reversed(likeliest):
        if draft.count(kind) > number:
            draft.remove(doubt.piece)
    moved = draft.pieces.keys() ^ {piece.id for piece in tree.pieces}
    for doubt in doubts:
        if (option := draft.likeliest_support(doubt, moved)) is not None and not doubt.cause:
            draft.choose(doubt, doubt.options[option])
    return _revised(tree, draft, [*doubts, Doubt("count", (Option(trust, number=number),), kind=kind)])


def _revised(tree: Tree, draft: Draft, doubts: Sequence[Doubt]) -> tuple[Tree, Doubts]:
    """The draft's tree. Where a piece has lost its support, its new one is in doubt."""
    after, placed = draft.tree(), {doubt.piece for doubt in doubts if doubt.topic == "support"}
    guesses = [
        anywhere(after, doubts, draft.pieces[piece.id], STAYS_BELOW)
        for piece in tree.pieces
        if piece.id in draft.pieces.keys() - placed and not {TRUNK, *draft.pieces} >= set(piece.on)
    ]
    return changed(tree, after, [*doubts, *guesses])
