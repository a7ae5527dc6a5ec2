"""A place in 3D for every piece: where the photos saw it or, failing that, somewhere on its support."""

import math
from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from ..scoring import Piece, Tree
from ..scoring.pieces import LANTERN, LEAF, NEST, SHIMENAWA, TRUNK, TWIG, support_graph
from ..vision.reading import Place, Point3

Vector = NDArray[np.float64]

UP = np.array([0.0, 0.0, 1.0])
# Lengths are in trunk heights.
TWIG_LENGTH, LEAF_LENGTH, LANTERN_DROP, NEST_RADIUS, ROPE_SAG = 0.36, 0.16, 0.17, 0.06, 0.08
# Steps of this share of a length or a turn never repeat, and stay evenly spread however many there are.
GOLDEN = (3 - math.sqrt(5)) / 2


def places_for(tree: Tree, seen: dict[str, Place]) -> dict[str, Place]:
    """Adding a piece moves no other. A shimenawa's ends come in the order of its supports."""
    places = {TRUNK: seen.get(TRUNK) or _place(TRUNK, 0 * UP, UP)}
    pieces = {piece.id: piece for piece in tree.pieces}
    held: Counter[tuple[str, bool]] = Counter()
    turns = {}  # for each piece and support: how many twigs, or how many decorations, came before it there
    for piece in tree.pieces:
        turns[piece.id] = [held[support, piece.kind == TWIG] for support in piece.on]
        held.update((support, piece.kind == TWIG) for support in piece.on)
    for name in nx.topological_sort(support_graph(tree.pieces)):
        if name != TRUNK:
            supports = [places[support] for support in pieces[name].on]
            place = seen.get(name) or _invent(pieces[name], supports, turns[name])
            places[name] = _ends_in_order(place, supports) if place.kind == SHIMENAWA else place
    return places


def _place(kind: str, start: Vector, end: Vector, sag: float = 0) -> Place:
    def point(vector: Vector) -> Point3:
        x, y, z = vector.round(4).tolist()
        return x, y, z

    return Place(kind, point((start + end) / 2 - sag * UP), (point(start), point(end)))


def _spot(support: Place, turn: int, for_twig: bool) -> Vector:
    """Where on a support its next piece goes."""
    if support.kind not in (TRUNK, TWIG):
        return np.array(support.centre)
    share = (turn * GOLDEN * 0.7 + (0 if for_twig else 0.45)) % 1
    start, end = np.array(support.ends)
    return end + (start - end) * share * 0.6


def _heading(support: Place, turn: int, aside: float) -> Vector:
    """Up and away from the trunk, fanning out from the pieces that came before."""
    if support.kind == TRUNK:
        bearing, rise = (turn * GOLDEN + aside) * math.tau, 0.6
    else:
        x, y, _ = np.subtract(support.ends[1], support.ends[0])
        bearing = math.atan2(y, x) + (0.35 + 0.5 * turn + aside) * (-1) ** turn
        rise = 0.25 + 0.8 * ((turn * GOLDEN + aside + support.ends[1][2] * 3) % 1)
    return np.array([math.cos(bearing) * math.cos(rise), math.sin(bearing) * math.cos(rise), math.sin(rise)])


def _invent(piece: Piece, supports: list[Place], turns: list[int]) -> Place:
    spots = [_spot(support, turn, piece.kind == TWIG) for support, turn in zip(supports, turns, strict=True)]
    start = spots[0]
    if piece.kind == TWIG:
        return _place(TWIG, start, start + TWIG_LENGTH * _heading(supports[0], turns[0], 0))
    if piece.kind == LEAF:
        return _place(LEAF, start, start + LEAF_LENGTH * _heading(supports[0], turns[0], 0.6))
    if piece.kind == SHIMENAWA:
        return _place(SHIMENAWA, start, spots[1], ROPE_SAG)
    start = np.mean(spots, axis=0)
    if supports[0].kind == TRUNK:
        start += NEST_RADIUS * 1.5 * _heading(supports[0], turns[0], 0.6)
    if piece.kind == LANTERN:
        return _place(LANTERN, start, start - LANTERN_DROP * UP)
    across = np.array([NEST_RADIUS, 0, 0])
    return _place(NEST, start - across, start + across, -NEST_RADIUS / 2)


def _ends_in_order(rope: Place, supports: list[Place]) -> Place:
    def gap(ends: tuple[Point3, Point3]) -> float:
        return sum(
            float(np.linalg.norm(np.linspace(*support.ends, 9) - end, axis=1).min())
            for end, support in zip(ends, supports, strict=True)
        )

    return replace(rope, ends=min(rope.ends, rope.ends[::-1], key=gap))
