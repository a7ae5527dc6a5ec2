"""Where a piece could be when no photo tells."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from .doubts import Doubt, Doubts, Option
from .pieces import LANTERN, LEAF, NEST, SHIMENAWA, TRUNK, TWIG, Piece, may_rest_on
from .tree import Tree

# How readily each kind holds a piece, about as on simulated trees.
READINESS = {TRUNK: 1, TWIG: 1, SHIMENAWA: 0.3, LEAF: 0.2, NEST: 0.05, LANTERN: 0.02}
MOST_WAYS = 32  # of resting; where there are more, a sample of them stands for all


def first_guess(tree: Tree, kind: str) -> tuple[str, ...]:
    """Supports for a piece that nobody has seen: twigs, since the trunk earns points of its own."""
    twigs = (piece.id for piece in tree.pieces if piece.kind == TWIG)
    return (*twigs, TRUNK)[: 2 if kind == SHIMENAWA else 1]


def placed(tree: Tree, name: str, kind: str, on: tuple[str, ...]) -> Piece:
    """A piece that nobody has seen. A shimenawa that could close a chain ends where its neighbours do."""
    ends = {
        support: bearing
        for rope in tree.pieces
        if rope.bearings
        for support, bearing in zip(rope.on, rope.bearings, strict=True)
    }
    return Piece(name, kind, on, (ends[on[0]], ends[on[1]]) if len(ends.keys() & on) == 2 else None)


def anywhere(tree: Tree, doubts: Sequence[Doubt], piece: Piece, stays: float = 0) -> Doubt:
    """The doubt that a piece rests on any other, even a hidden one, but for the chance that it `stays`."""
    kinds = {TRUNK: TRUNK} | {other.id: other.kind for other in tree.pieces}
    kinds |= {one.piece: one.kind for one in doubts if one.topic == "hidden"}
    chances = {one.piece: one.there.chance for one in doubts if one.is_of_presence}
    holders = {
        name: READINESS[kind] * chances.get(name, 1)
        for name, kind in sorted(kinds.items())
        if name != piece.id and may_rest_on(piece.kind, kind)
    }
    ways: dict[tuple[str, ...], float] = {(name,): weight for name, weight in holders.items()}
    if piece.kind == SHIMENAWA and len(holders) > 1:
        ways = {(one, other): holders[one] * holders[other] for one, other in combinations(holders, 2)}
    if len(ways) > MOST_WAYS:
        ways = dict(Counter(random.Random(piece.id).choices(list(ways), list(ways.values()), k=MOST_WAYS)))
    scale = (1 - stays) / sum(ways.values())
    standing = Option(stays + ways.pop(piece.on, 0) * scale, on=piece.on, bearings=piece.bearings)
    others = (
        Option(weight * scale, on=on, bearings=placed(tree, piece.id, piece.kind, on).bearings)
        for on, weight in ways.items()
    )
    return Doubt("support", (standing, *others), piece.id, piece.kind, f"place of {piece.id}")


def with_guesses(tree: Tree, doubts: Sequence[Doubt]) -> Doubts:
    """The doubts, and one more on the supports of each hidden piece, whose own are only a guess."""
    placed = {doubt.piece for doubt in doubts if doubt.topic == "support"}
    unplaced = [one for one in doubts if one.topic == "hidden" and one.piece not in placed]
    return (*doubts, *(anywhere(tree, doubts, Piece(one.piece, one.kind, one.there.on)) for one in unplaced))
