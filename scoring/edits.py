"""Corrections to a tree by hand. Each yields a valid tree, and the doubts that remain of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from .doubts import Doubt, Doubts, Option
from .draft import Draft
from .pieces import SHIMENAWA, TRUNK, Piece, TreeError
from .structures import loop
from .tree import Tree


def new_id(tree: Tree, doubts: Sequence[Doubt], kind: str) -> str:
    """An id such as "leaf3" that neither a piece nor a doubt uses."""
    taken = {piece.id for piece in tree.pieces} | {doubt.piece for doubt in doubts}
    return next(name for number in count(1) if (name := f"{kind}{number}") not in taken)


def put_piece(tree: Tree, doubts: Sequence[Doubt], piece: Piece) -> tuple[Tree, Doubts]:
    """Add a piece, or change the kind or the supports of the one with its id.

    What it can no longer hold moves down. Raises `TreeError` if the piece itself cannot go there.
    """
    draft = Draft(tree)
    legal = piece.id != TRUNK and draft.fits(piece)
    draft.pieces[piece.id] = piece
    if legal:
        draft.reseat(piece.id, piece.on)
    return changed(tree, draft.tree(), [doubt for doubt in doubts if doubt.piece != piece.id])


def remove_piece(tree: Tree, doubts: Sequence[Doubt], name: str) -> tuple[Tree, Doubts]:
    """Take a piece away. What it held moves down to what held it."""
    draft = Draft(tree)
    if name not in draft.pieces:
        raise TreeError([f"The tree has no piece {name!r}."])
    draft.remove(name)
    return changed(tree, draft.tree(), [doubt for doubt in doubts if doubt.piece != name])


def set_free_notches(tree: Tree, doubts: Sequence[Doubt], number: int | None) -> tuple[Tree, Doubts]:
    return replace(tree, free_trunk_notches=number), tuple(one for one in doubts if one.topic != "notches")


def set_loop(tree: Tree, doubts: Sequence[Doubt], loop: bool | None) -> tuple[Tree, Doubts]:
    return replace(tree, loop_around_trunk=loop), tuple(one for one in doubts if one.topic != "loop")


def carry_edits(tree: Tree, doubts: Sequence[Doubt], before: Tree, after: Tree) -> tuple[Tree, Doubts]:
    """Make the changes that turned `before` into `after`, which settle the doubts on what they touch.

    `tree` is `before` itself, or what answers have made of it.
    """
    old, new = ({piece.id: piece for piece in one.pieces} for one in (before, after))
    touched = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    draft = Draft(replace(tree, pieces=after.pieces))
    now = {piece.id: piece for piece in tree.pieces}
    for name, piece in now.items():
        if name not in touched and piece != old.get(name):
            draft.seat(piece)
    for name in sorted(old.keys() - now.keys() - touched):
        draft.remove(name)
    tree, left = changed(tree, draft.tree(), [doubt for doubt in doubts if doubt.piece not in touched])
    if after.free_trunk_notches != before.free_trunk_notches:
        tree, left = set_free_notches(tree, left, after.free_trunk_notches)
    if after.loop_around_trunk != before.loop_around_trunk:
        tree, left = set_loop(tree, left, after.loop_around_trunk)
    return tree, left


def changed(before: Tree, tree: Tree, doubts: Sequence[Doubt]) -> tuple[Tree, Doubts]:
    """A tree whose pieces have changed, with its doubts. A word on the loop that no longer holds goes."""
    if (said := tree.loop_around_trunk) is not None and not loop_stands(said, before, tree):
        tree, doubts = replace(tree, loop_around_trunk=None), with_loop_reopened(tree, doubts)
    return tree, in_step(tree, doubts)


def loop_stands(said: bool, before: Tree, after: Tree) -> bool:
    """Whether the players' word on the loop outlasts a change.

    "Yes" falls if the change breaks the chain, or takes a shimenawa and leaves no chain.
    "No" falls if it closes one.
    """
    old, new = _shimenawas(before), _shimenawas(after)
    was_open, is_open = (loop(ropes)[0] is False for ropes in (old, new))
    return not is_open or (was_open and len(new) >= len(old)) if said else is_open or not was_open


def with_loop_reopened(tree: Tree, doubts: Sequence[Doubt]) -> Doubts:
    """The players and the tree disagree on the loop, so it is asked again if there can be one."""
    ropes = _shimenawas(tree)
    winds = bool(loop(ropes)[0])
    even = [Doubt("loop", (Option(0.5, winds), Option(0.5, not winds)))] if len(ropes) > 1 else []
    return (*(doubt for doubt in doubts if doubt.topic != "loop"), *even)


def _shimenawas(tree: Tree) -> tuple[Piece, ...]:
    return tuple(piece for piece in tree.pieces if piece.kind == SHIMENAWA)


def in_step(tree: Tree, doubts: Sequence[Doubt]) -> Doubts:
    """The same doubts of a changed tree: the first option of each is how it now stands."""
    pieces = {piece.id: piece for piece in tree.pieces}
    possible = {TRUNK, *pieces} | {doubt.piece for doubt in doubts if doubt.is_of_presence}
    kept = []
    for doubt in doubts:
        options, piece = list(doubt.options), pieces.get(doubt.piece)
        if doubt.is_of_presence:
            options.sort(key=lambda option: option.present != (doubt.piece in pieces))
            if piece:
                options[0] = replace(options[0], on=piece.on, bearings=piece.bearings)
        elif doubt.topic == "support" and piece:
            others = [one for one in options if possible >= set(one.on) and one.on != piece.on]
            chance = max(0.0, 1 - sum(one.chance for one in others))
            options = [Option(chance, on=piece.on, bearings=piece.bearings), *others] if others else []
        elif doubt.topic == "notches":
            options.sort(key=lambda option: option.number != tree.free_trunk_notches)
        elif doubt.topic == "loop" and tree.loop_around_trunk is not None:
            options.sort(key=lambda option: option.present != tree.loop_around_trunk)
        elif doubt.topic == "count":
            options = [replace(options[0], number=sum(one.kind == doubt.kind for one in tree.pieces))]
        if options and doubt.piece in possible:
            kept.append(replace(doubt, options=tuple(options)))
    return tuple(kept)
