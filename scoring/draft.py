"""A tree while it is being changed."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace

from .doubts import Doubt, Option
from .pieces import SHIMENAWA, TRUNK, Piece, has_right_support_count, may_rest_on
from .tree import Tree

_NOTHING = ""  # in place of a support: no piece has this id


class Draft:
    """A tree being changed. Every method leaves it valid, and is quick enough to run thousands of times."""

    def __init__(self, tree: Tree) -> None:
        self.pieces = {piece.id: piece for piece in tree.pieces}
        self.free_trunk_notches = tree.free_trunk_notches
        self.loop_around_trunk = tree.loop_around_trunk

    def tree(self) -> Tree:
        return Tree(tuple(self.pieces.values()), self.free_trunk_notches, self.loop_around_trunk)

    def count(self, kind: str) -> int:
        return sum(piece.kind == kind for piece in self.pieces.values())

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
        if self.fits(piece):
            self.pieces[piece.id] = piece
            return
        spares = self.pieces[piece.id].on
        for name in list(self.below(piece.on)):
            if (held := self.pieces.get(name)) and piece.id in held.on:
                self.seat(
                    replace(held, on=tuple(_NOTHING if one == piece.id else one for one in held.on)), spares
                )
        self.seat(piece, spares)

    def likeliest_support(self, doubt: Doubt, changed: Set[str]) -> int | None:
        """The likeliest option that fits, if the doubt is on supports and any has come or gone."""
        options = doubt.options
        if doubt.topic != "support" or doubt.piece not in self.pieces:
            return None
        if all(changed.isdisjoint((doubt.piece, *option.on)) for option in options):
            return None
        fitting = [
            n for n, option in enumerate(options) if self.fits(_placed(doubt.piece, doubt.kind, option))
        ]
        return max(fitting, key=lambda number: options[number].chance, default=None)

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
