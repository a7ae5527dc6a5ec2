"""Where a piece could be when no photo tells."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from .doubts import Doubt, Doubts, Option
from .pieces import LANTERN, SHIMENAWA, TRUNK, TWIG, Piece, may_rest_on
from .tree import Tree

# How readily a decoration holds a piece, where a twig or the trunk counts for 1.
ON_A_DECORATION, LANTERN_ON_A_SHIMENAWA = 0.1, 0.5
MOST_SPANS = 24  # pairs of supports that stand for all that a shimenawa could span


def anywhere(tree: Tree, doubts: Sequence[Doubt], piece: Piece, stays: float = 0) -> Doubt:
    """The doubt that a piece rests on any other, even a hidden twig, but for the chance that it `stays`."""
    kinds = {TRUNK: TRUNK} | {other.id: other.kind for other in tree.pieces}
    kinds |= {one.piece: TWIG for one in doubts if one.topic == "hidden" and one.kind == TWIG}
    chances = {one.piece: one.there.chance for one in doubts if one.is_of_presence}
    holders = {
        name: _readiness(piece.kind, kind) * chances.get(name, 1)
        for name, kind in sorted(kinds.items())
        if name != piece.id and may_rest_on(piece.kind, kind)
    }
    ways: dict[tuple[str, ...], float] = {(name,): weight for name, weight in holders.items()}
    if piece.kind == SHIMENAWA and (spans := list(combinations(holders, 2))):
        weights = [holders[one] * holders[other] for one, other in spans]
        ways = dict.fromkeys(random.Random(piece.id).choices(spans, weights, k=MOST_SPANS), 1)
    scale = (1 - stays) / sum(ways.values())
    standing = Option(stays + ways.pop(piece.on, 0) * scale, on=piece.on, bearings=piece.bearings)
    others = (Option(weight * scale, on=on) for on, weight in ways.items())
    return Doubt("support", (standing, *others), piece.id, piece.kind)


def with_guesses(tree: Tree, doubts: Sequence[Doubt]) -> Doubts:
    """The doubts, and one more on the supports of each hidden piece, whose own are only a guess."""
    placed = {doubt.piece for doubt in doubts if doubt.topic == "support"}
    guesses = [
        replace(
            anywhere(tree, doubts, Piece(one.piece, one.kind, one.there.on)), cause=f"place of {one.piece}"
        )
        for one in doubts
        if one.topic == "hidden" and one.piece not in placed
    ]
    return (*doubts, *guesses)


def _readiness(kind: str, holder: str) -> float:
    if holder in (TWIG, TRUNK):
        return 1
    return LANTERN_ON_A_SHIMENAWA if (kind, holder) == (LANTERN, SHIMENAWA) else ON_A_DECORATION
