"""What an edit makes of a step."""

from dataclasses import replace
from itertools import count

from ...scoring import Piece, Tree
from ...scoring.answers import answer
from ...scoring.cards import CARDS, condition_id
from ...scoring.doubts import Doubts
from ...scoring.edits import put_piece, remove_piece, set_free_notches, set_loop
from ...scoring.parsing import MAX_PIECES
from ...scoring.pieces import KINDS, SHIMENAWA, plural
from ...scoring.setup import parse_confirmed
from ..refused import Refused
from .edits import Answer, Confirm, Edit, Loop, Notches, Put, Remove
from .game import Step, StoredGame, StoredReading


def corrected(game: StoredGame, step: Step, stored: StoredReading, edit: Edit, screen: str | None) -> Step:
    """The next step. `stored` is the reading that `step` descends from. Raises `Refused` or `TreeError`."""
    step = step.model_copy(update={"edit": edit, "screen": screen, "by_hand": True, "carried": None})
    if isinstance(edit, Confirm):
        return _confirmed(step, edit)
    if isinstance(edit, Answer):
        return _answered(step, edit)
    if step.tree is None:
        raise Refused("This game has no tree yet.")
    shown = game.result_of(step)  # the players' verdicts may have changed the tree that they are looking at
    tree, doubts = shown.tree, shown.doubts
    match edit:
        case Remove():
            return _after(step, f"removed {edit.id}", remove_piece(tree, doubts, edit.id))
        case Notches():
            return _after(step, "set the empty notches", set_free_notches(tree, doubts, edit.number))
        case Loop():
            return _after(step, "set the loop around the trunk", set_loop(tree, doubts, edit.present))
    return _put(step, tree, doubts, stored, edit)


def _after(step: Step, change: str, outcome: tuple[Tree | None, Doubts]) -> Step:
    return step.model_copy(update={"change": change, "tree": outcome[0], "doubts": outcome[1]})


def _confirmed(step: Step, edit: Confirm) -> Step:
    keys = list(parse_confirmed(dict.fromkeys(edit.verdicts, True)))
    verdicts = step.confirmed | dict(zip(map(condition_id, keys), edit.verdicts.values(), strict=False))
    what = CARDS[keys[0][0]].name if len(keys) == 1 else f"{len(keys)} conditions"
    standing = {name: met for name, met in verdicts.items() if met is not None}
    return step.model_copy(update={"change": f"gave the last word on {what}", "confirmed": standing})


def _answered(step: Step, edit: Answer) -> Step:
    index = edit.index
    if edit.piece:
        options = next((doubt.options for doubt in step.doubts if doubt.id == edit.question), ())
        agreeing = [
            set(option.on) == set(edit.pieces) if edit.pieces else option.present == (edit.text == "Yes")
            for option in options
        ]
        index = agreeing.index(True) if any(agreeing) else -1
    try:
        tree, doubts, confirmed = answer(step.tree, step.doubts, step.confirmed, edit.question, index)
    except LookupError as error:
        raise Refused("That question is no longer open.", 409) from error
    topic, _, kind = edit.question.partition(":")
    change = f"counted {index} {plural(kind, index)}" if topic == "count" else "answered a question"
    return _after(step, change, (tree, doubts)).model_copy(update={"confirmed": confirmed})


def _put(step: Step, tree: Tree, doubts: Doubts, stored: StoredReading, edit: Put) -> Step:
    pieces = {piece.id: piece for piece in tree.pieces}
    if edit.kind not in KINDS:
        raise Refused(f"The kind must be one of: {', '.join(KINDS)}.")
    if edit.id is None and len(pieces) >= MAX_PIECES:
        raise Refused(f"A tree holds {MAX_PIECES} pieces at most.")
    if edit.id is not None and edit.id not in pieces:
        raise Refused(f"The tree no longer has {edit.id}.", 409)
    old = pieces.get(edit.id or "")
    # An id that the reading knows is never given again: the new piece would inherit its place.
    known = {*pieces, *stored.places, *step.renamed.values(), *(doubt.piece for doubt in doubts)}
    known.update(*(view.marks for view in stored.views))
    taken = {name.replace("-", "") for name in known}  # people say "leaf-3" and "leaf3" alike
    fresh = next(name for number in count(1) if (name := f"{edit.kind}{number}") not in taken)
    made = (
        old.id
        if old and old.kind == edit.kind
        else edit.made
        if edit.made and edit.made not in taken
        else fresh
    )
    step = step.model_copy(update={"edit": edit.model_copy(update={"made": made})})
    if not old:
        return _after(step, f"added {made}", put_piece(tree, doubts, Piece(made, edit.kind, edit.on)))
    outcome = put_piece(tree, doubts, _moved(old, edit))
    if made == old.id:
        return _after(step, f"moved {made}", outcome)
    first = next((name for name, now in step.renamed.items() if now == old.id), old.id)
    step = step.model_copy(update={"renamed": step.renamed | {first: made}})
    return _after(step, f"changed {old.id} to {made}", _renamed(*outcome, old.id, made))


def _moved(old: Piece, edit: Put) -> Piece:
    """A shimenawa that keeps one support keeps its bearings: only the holder of one end was misread."""
    staying = [support for support in old.on if support in edit.on]
    if not (old.kind == edit.kind == SHIMENAWA and staying and len(edit.on) == 2):
        return Piece(old.id, edit.kind, edit.on)
    in_order = old.on.index(staying[0]) == edit.on.index(staying[0])
    return replace(old, on=edit.on if in_order else edit.on[::-1])


def _renamed(tree: Tree, doubts: Doubts, old: str, new: str) -> tuple[Tree, Doubts]:
    """A leaf that turns out to be a nest is no longer called "leaf3"."""

    def swap(*names: str) -> tuple[str, ...]:
        return tuple(new if name == old else name for name in names)

    pieces = tuple(replace(piece, id=swap(piece.id)[0], on=swap(*piece.on)) for piece in tree.pieces)
    return replace(tree, pieces=pieces), tuple(
        replace(doubt, options=tuple(replace(option, on=swap(*option.on)) for option in doubt.options))
        for doubt in doubts
    )
