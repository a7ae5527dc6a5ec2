"""How far a tree is from what its cards ask, which is what a simulated player tries to lessen."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

import networkx as nx

from ...scoring.cards import CONDITIONS, LOOP, Key
from ...scoring.measures import Survey
from ...scoring.pieces import DECORATIONS, LANTERN, LEAF, NEST, SHIMENAWA, TRUNK, Piece
from ...scoring.structures import sequences

UNMET, EACH_PIECE = 0.4, 0.14  # shares of a condition's worth: for being unmet, and for each piece it lacks
ROPE_ARC = 70  # degrees round the trunk that one more shimenawa can be expected to cover


def _lacking(held: dict[str, list[str]], kinds: Iterable[str], wanted: int) -> int:
    return sum(max(0, wanted - len(held.get(kind, ()))) for kind in kinds)


def _pairs_on_twigs(kinds: tuple[str, str], twigs: int, pairs: int, tree: Survey) -> float:
    lacking = sorted(_lacking(held, kinds, pairs) for held in tree.on_twig.values() if held)
    return sum([*lacking, *[2 * pairs] * twigs][:twigs])


@lru_cache(maxsize=16)
def _loop(ropes: tuple[Piece, ...]) -> float:
    """The shimenawas that the chain which winds furthest round the trunk still lacks."""
    chains = nx.DiGraph()
    for rope in ropes:
        if rope.bearings and TRUNK not in rope.on:
            arc = math.remainder(rope.bearings[1] - rope.bearings[0], 360)
            chains.add_edge(*(rope.on if arc > 0 else rope.on[::-1]), weight=abs(arc))
    widest = nx.dag_longest_path_length(chains) if nx.is_directed_acyclic_graph(chains) else 0
    return max(1, (360 - widest) / ROPE_ARC)


def _two_sequences(tree: Survey) -> float:
    linked = sequences(tree.ropes)
    return 4 - 2 * len(linked) - min(2 - len(linked), len(tree.ropes) - sum(map(len, linked)))


def _four_branches(tree: Survey) -> float:
    return 12 - sum(sorted(min(3, branch.length) for branch in tree.branches)[-4:])


# The pieces that a condition lacks, where its margin would not move with each useful one.
_LACKING: dict[Key, Callable[[Survey], float]] = {
    ("sylvan", 1): lambda tree: _lacking(tree.counted, DECORATIONS, 4),
    ("revered", 0): partial(_pairs_on_twigs, (SHIMENAWA, LANTERN), 1, 2),
    ("revered", 1): lambda tree: _lacking(tree.counted, (SHIMENAWA, LANTERN), 5),
    ("revered", 2): partial(_pairs_on_twigs, (SHIMENAWA, LANTERN), 3, 1),
    ("natural", 0): partial(_pairs_on_twigs, (NEST, LEAF), 1, 2),
    ("natural", 1): lambda tree: _lacking(tree.counted, (NEST, LEAF), 5),
    ("natural", 2): partial(_pairs_on_twigs, (NEST, LEAF), 3, 1),
    LOOP: lambda tree: _loop(tree.ropes),
    ("sanctuary", 2): _two_sequences,
    ("colossus", 1): _four_branches,
}


def shortfall(tree: Survey, cards: Iterable[str]) -> float:
    """The points that these cards still withhold, counting more for those that are further off."""
    total = 0.0
    for key in ((card, index) for card in cards for index in range(3)):
        if not (finding := CONDITIONS[key].test(tree)).met:
            lacking = _LACKING[key](tree) if key in _LACKING else -finding.margin
            total += CONDITIONS[key].worth * (UNMET + EACH_PIECE * lacking)
    return total
