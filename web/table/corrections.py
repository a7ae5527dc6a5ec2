"""The changes that a player can make to a game's tree. Each becomes a step that can be undone."""

from dataclasses import replace
from itertools import count
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ...scoring import Piece, Tree
from ...scoring.doubts import Doubt
from ...scoring.edits import apply_answer, put_piece, remove_piece, set_free_notches, set_loop
from ...scoring.parsing import MAX_PIECES
from ...scoring.pieces import KINDS, SHIMENAWA
from ..refused import Refused
from .game import Step, StoredGame, StoredReading


class Put(BaseModel):
    """Adds a piece or, with an `id`, changes one."""

    op: Literal["put"]
    id: str | None = None
    kind: str
    on: tuple[str, ...]


class Remove(BaseModel):
    op: Literal["remove"]
    id: str


class Answer(BaseModel):
    op: Literal["answer"]
    question: str
    answer: int


class Notches(BaseModel):
    op: Literal["notches"]
    number: Annotated[int, Field(ge=0, le=99)] | None


class Loop(BaseModel):
    op: Literal["loop"]
    present: bool | None


class Plain(BaseModel):
    op: Literal["clear", "undo", "redo"]


Edit = Annotated[Put | Remove | Answer | Notches | Loop | Plain, Field(discriminator="op")]


def apply(game: StoredGame, stored: StoredReading, edit: Edit) -> None:
    """Raises `Refused` or `TreeError`, and then leaves the game as it was."""
    if edit.op == "clear":
        game.advance(Step(change="started from a bare trunk", tree=Tree()))
        game.photos_read, game.problem = game.photo_ids, None
    elif not game.step:
        raise Refused("This game has no tree yet.")
    elif isinstance(edit, Plain):
        undone = game.undone + (1 if edit.op == "undo" else -1)
        if not 0 <= undone < len(game.steps):
            raise Refused(f"There is nothing to {edit.op}.")
        game.undone = undone
        game.tree_revision += 1
    elif isinstance(edit, Put):
        game.advance(_put(game.step, stored, edit))
    else:
        game.advance(_settle(game.step, edit))


def _after(step: Step, change: str, outcome: tuple[Tree, tuple[Doubt, ...]]) -> Step:
    return step.model_copy(
        update={"change": change, "tree": outcome[0], "doubts": outcome[1], "by_hand": True}
    )


def _settle(step: Step, edit: Remove | Answer | Notches | Loop) -> Step:
    tree, doubts = step.tree, step.doubts
    match edit:
        case Remove():
            return _after(step, f"removed {edit.id}", remove_piece(tree, doubts, edit.id))
        case Notches():
            return _after(step, "set the empty notches", set_free_notches(tree, doubts, edit.number))
        case Loop():
            return _after(step, "set the loop around the trunk", set_loop(tree, doubts, edit.present))
    try:
        return _after(step, "answered a question", apply_answer(tree, doubts, edit.question, edit.answer))
    except LookupError as error:
        raise Refused("That question is no longer open.", 409) from error


def _put(step: Step, stored: StoredReading, edit: Put) -> Step:
    pieces = {piece.id: piece for piece in step.tree.pieces}
    if edit.kind not in KINDS:
        raise Refused(f"The kind must be one of: {', '.join(KINDS)}.")
    # An id that the reading knows is never given again: the new piece would inherit its place.
    taken = {*pieces, *stored.places, *step.renamed.values(), *(doubt.piece for doubt in step.doubts)}
    taken.update(*(view.marks for view in stored.views))
    spoken = {name.replace("-", "") for name in taken}  # people say "leaf-3" and "leaf3" alike
    fresh = next(name for number in count(1) if (name := f"{edit.kind}{number}") not in spoken)
    if edit.id is None:
        if len(pieces) >= MAX_PIECES:
            raise Refused(f"A tree holds {MAX_PIECES} pieces at most.")
        return _after(
            step, f"added {fresh}", put_piece(step.tree, step.doubts, Piece(fresh, edit.kind, edit.on))
        )
    if not (old := pieces.get(edit.id)):
        raise Refused(f"The tree has no piece {edit.id!r}.")
    outcome = put_piece(step.tree, step.doubts, _moved(old, edit))
    if old.kind == edit.kind:
        return _after(step, f"moved {old.id}", outcome)
    return _renamed(_after(step, f"changed {old.id} to {fresh}", outcome), old.id, fresh)


def _moved(old: Piece, edit: Put) -> Piece:
    """A shimenawa that keeps one support keeps its bearings: only the holder of one end was misread."""
    staying = [support for support in old.on if support in edit.on]
    if not (old.kind == edit.kind == SHIMENAWA and staying and len(edit.on) == 2):
        return Piece(old.id, edit.kind, edit.on)
    in_order = old.on.index(staying[0]) == edit.on.index(staying[0])
    return replace(old, on=edit.on if in_order else edit.on[::-1])


def _renamed(step: Step, old: str, new: str) -> Step:
    """A leaf that turns out to be a nest is no longer called "leaf3"."""

    def swap(*names: str) -> tuple[str, ...]:
        return tuple(new if name == old else name for name in names)

    pieces = [replace(piece, id=swap(piece.id)[0], on=swap(*piece.on)) for piece in step.tree.pieces]
    doubts = [
        replace(doubt, options=tuple(replace(option, on=swap(*option.on)) for option in doubt.options))
        for doubt in step.doubts
    ]
    first = next((name for name, now in step.renamed.items() if now == old), old)
    return step.model_copy(
        update={
            "tree": replace(step.tree, pieces=tuple(pieces)),
            "doubts": tuple(doubts),
            "renamed": step.renamed | {first: new},
        }
    )
