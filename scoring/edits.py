"""Corrections to a tree: answers to its doubts, and edits by hand. Each yields a valid tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from .doubts import Doubt, Option
from .pieces import SHIMENAWA, TRUNK, Piece, TreeError, has_right_support_count, may_rest_on
from .tree import Tree

Doubts = tuple[Doubt, ...]

_NOTHING = ""  # in place of a support: no piece has this id

# What to offer where the photos gave no opinion at all.
OPEN_FACTS = (
    Doubt("notches", tuple(Option(0.2, number=number) for number in range(5))),
    Doubt("loop", (Option(0.5, present=True), Option(0.5, present=False))),
)


def doubt_id(doubt: Doubt) -> str:
    """The id of the question that settles a doubt."""
    return f"{doubt.topic}:{doubt.piece}"


class Draft:
    """A tree being changed. Every method leaves it valid, and is quick enough to run thousands of times."""

    def __init__(self, tree: Tree) -> None:
        self.pieces = {piece.id: piece for piece in tree.pieces}
        self.free_trunk_notches = tree.free_trunk_notches
        self.loop_around_trunk = tree.loop_around_trunk

    def tree(self) -> Tree:
        return Tree(tuple(self.pieces.values()), self.free_trunk_notches, self.loop_around_trunk)

    def below(self, names: Iterable[str]) -> Iterator[str]:
        """These pieces and all that holds them up, nearest first."""
        queue = list(dict.fromkeys(names))
        for name in queue:
            yield name
            if name in self.pieces:
                queue += [support for support in self.pieces[name].on if support not in queue]

    def can_hold(self, support: str, piece: Piece) -> bool:
        if support == TRUNK:
            return True
        return (
            support in self.pieces
            and may_rest_on(piece.kind, self.pieces[support].kind)
            and piece.id not in self.below([support])
        )

    def fits(self, piece: Piece) -> bool:
        return (
            len(set(piece.on)) == len(piece.on)
            and has_right_support_count(piece.kind, len(piece.on))
            and all(self.can_hold(support, piece) for support in piece.on)
        )

    def seat(self, piece: Piece, spares: Sequence[str] = ()) -> bool:
        """Put a piece on its supports, taking the nearest legal one below for any that cannot hold it."""
        if not self.fits(piece):
            kept = [support for support in dict.fromkeys(piece.on) if self.can_hold(support, piece)]
            # A shimenawa's other end may have nothing left below it, so any piece will do at last.
            others = (*self.below([*spares, *piece.on]), TRUNK, *self.pieces)
            legal = (name for name in others if name not in kept and self.can_hold(name, piece))
            if piece.kind == SHIMENAWA:
                on = []
                for end in [*dict.fromkeys(piece.on), _NOTHING, _NOTHING][:2]:
                    support = end if end in kept else next(legal, None)
                    if support is None:
                        return False
                    on.append(support)
                    kept.append(support)
            else:
                on = kept or [next(legal)]
                on = on if has_right_support_count(piece.kind, len(on)) else on[:1]
            piece = replace(piece, on=tuple(on))
        self.pieces[piece.id] = piece
        return True

    def remove(self, name: str) -> None:
        """Take a piece away. What it held moves down to what held it."""
        if gone := self.pieces.pop(name, None):
            self.reseat(name, gone.on)

    def reseat(self, support: str, spares: Sequence[str]) -> None:
        for name in [piece.id for piece in self.pieces.values() if support in piece.on]:
            if name in self.pieces and not self.seat(self.pieces[name], spares):
                self.remove(name)

    def move(self, piece: Piece) -> None:
        """Give a piece other supports. Any of them that it held up first moves down to what held it."""
        spares = self.pieces[piece.id].on
        for name in list(self.below(piece.on)):
            if (held := self.pieces.get(name)) and piece.id in held.on:
                self.seat(
                    replace(held, on=tuple(_NOTHING if one == piece.id else one for one in held.on)), spares
                )
        self.seat(piece, spares)

    def choose(self, doubt: Doubt, option: Option) -> None:
        """Make the tree agree with one option, as nearly as the rules of placement allow."""
        if doubt.topic == "notches":
            self.free_trunk_notches = option.number
        elif doubt.topic == "loop":
            self.loop_around_trunk = option.present
        elif doubt.topic == "support":
            if piece := self.pieces.get(doubt.piece):
                self.move(_placed(piece.id, piece.kind, option))
        elif not option.present:
            self.remove(doubt.piece)
        elif doubt.piece not in self.pieces:
            self.seat(_placed(doubt.piece, doubt.kind, option))


def _placed(name: str, kind: str, option: Option) -> Piece:
    return Piece(name, kind, option.on, option.bearings if kind == SHIMENAWA else None)


def apply_answer(tree: Tree, doubts: Sequence[Doubt], question: str, answer: int) -> tuple[Tree, Doubts]:
    """The tree and the remaining doubts after the answer at an index. Raises `LookupError` for no such."""
    doubt = next((doubt for doubt in (*doubts, *OPEN_FACTS) if doubt_id(doubt) == question), None)
    if doubt is None or not 0 <= answer < len(doubt.options):
        raise LookupError(f"The question {question!r} is not open, or has no answer {answer}.")
    option = doubt.options[answer]
    draft = Draft(tree)
    settled = {question}
    if doubt.topic == "support":
        # To say that it rests on a piece is to say that both are there.
        for other in doubts:
            if other.topic == "present" and other.piece in (doubt.piece, *option.on):
                draft.choose(other, next((one for one in other.options if one.present), other.options[0]))
                settled.add(doubt_id(other))
    draft.choose(doubt, option)
    return _settled(draft.tree(), [doubt for doubt in doubts if doubt_id(doubt) not in settled])


def new_id(tree: Tree, doubts: Sequence[Doubt], kind: str) -> str:
    """An id such as "leaf3" that neither a piece nor a doubt uses."""
    taken = {piece.id for piece in tree.pieces} | {doubt.piece for doubt in doubts}
    return next(name for number in count(1) if (name := f"{kind}{number}") not in taken)


def put_piece(tree: Tree, doubts: Sequence[Doubt], piece: Piece) -> tuple[Tree, Doubts]:
    """Add a piece, or change the kind or the supports of the one with its id.

    What it can no longer hold moves down. Raises `TreeError` if the piece itself cannot go there.
    """
    draft = Draft(tree)
    before = draft.pieces.get(piece.id)
    legal = piece.id != TRUNK and draft.fits(piece)
    draft.pieces[piece.id] = piece
    if legal:
        draft.reseat(piece.id, piece.on)
    if SHIMENAWA in (piece.kind, before and before.kind) and piece != before:
        draft.loop_around_trunk = None
    return _settled(draft.tree(), [doubt for doubt in doubts if doubt.piece != piece.id])


def remove_piece(tree: Tree, doubts: Sequence[Doubt], name: str) -> tuple[Tree, Doubts]:
    """Take a piece away. What it held moves down to what held it."""
    draft = Draft(tree)
    if name not in draft.pieces:
        raise TreeError([f"The tree has no piece {name!r}."])
    if draft.pieces[name].kind == SHIMENAWA:
        draft.loop_around_trunk = None
    draft.remove(name)
    return _settled(draft.tree(), [doubt for doubt in doubts if doubt.piece != name])


def set_free_notches(tree: Tree, doubts: Sequence[Doubt], number: int | None) -> tuple[Tree, Doubts]:
    return replace(tree, free_trunk_notches=number), tuple(one for one in doubts if one.topic != "notches")


def set_loop(tree: Tree, doubts: Sequence[Doubt], loop: bool | None) -> tuple[Tree, Doubts]:
    return replace(tree, loop_around_trunk=loop), tuple(one for one in doubts if one.topic != "loop")


def _settled(tree: Tree, doubts: Sequence[Doubt]) -> tuple[Tree, Doubts]:
    """Bring the doubts into step with a changed tree: the first option is how it stands."""
    pieces = {piece.id: piece for piece in tree.pieces}
    possible = {TRUNK, *pieces} | {doubt.piece for doubt in doubts if doubt.topic in ("present", "hidden")}
    kept = []
    for doubt in doubts:
        if doubt.piece not in possible:
            continue
        if doubt.topic == "support" and (piece := pieces.get(doubt.piece)):
            others = [one for one in doubt.options if possible >= set(one.on) and one.on != piece.on]
            if not others:
                continue
            standing = Option(1 - sum(one.chance for one in others), on=piece.on, bearings=piece.bearings)
            doubt = replace(doubt, options=(standing, *others))
        kept.append(doubt)
    return tree, tuple(kept)
