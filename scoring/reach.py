"""Which supports one decoration can span, and which new shimenawas would close a loop around the trunk."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, product

import networkx as nx

from .pieces import NEST, SHIMENAWA, TRUNK, TWIG, Piece

Point = tuple[float, float, float]
Ends = Mapping[str, tuple[Point, Point]]  # by piece, in trunk heights from the trunk's foot, with z up

SPANS = {SHIMENAWA: 0.45, NEST: 0.12}  # in trunk heights; a shimenawa on the tree gives a better measure
ALONG = (0, 0.25, 0.5, 0.75, 1)  # the shares of a support's length at which a gap is measured


class Reach:
    """A piece without a place is taken to be where its first support is. With no places, all is in reach."""

    def __init__(self, pieces: Sequence[Piece], ends: Ends) -> None:
        ropes = [piece for piece in pieces if piece.kind == SHIMENAWA]
        seen = [math.dist(*ends[rope.id]) for rope in ropes if rope.id in ends]
        self._spans = SPANS | ({SHIMENAWA: max(seen)} if seen else {})
        self.is_known = bool(ends)
        self._pieces = {piece.id: piece for piece in pieces}
        self._points = {
            name: [[a + (b - a) * share for a, b in zip(*pair, strict=True)] for share in ALONG]
            for name, pair in ends.items()
        }
        self._bearings = {
            twig.id: round(math.degrees(math.atan2(middle[1], middle[0])) % 360, 1)
            for twig in pieces
            if twig.kind == TWIG and twig.id in ends and (middle := self._points[twig.id][len(ALONG) // 2])
        }
        for rope in ropes:
            for support, degrees in zip(rope.on, rope.bearings or (), strict=False):
                if support != TRUNK:
                    self._bearings.setdefault(support, degrees % 360)

    def spans(self, kind: str, one: str, other: str) -> bool:
        if not (these := self._points_of(one)) or not (those := self._points_of(other)):
            return True
        return any(math.dist(*pair) <= self._spans[kind] for pair in product(these, those))

    def bearings(self, on: Sequence[str]) -> tuple[float, float] | None:
        """Those of a new shimenawa, if it is known where both of its supports lie."""
        one, other = map(self._bearings.get, on)
        return None if one is None or other is None else (one, other)

    def loops(self, most: int) -> list[set[frozenset[str]]]:
        """For each support, the fewest new shimenawas that close a loop through it, as pairs of supports.

        A loop is a shortest path from a support to itself one lap on, in the covering graph of the circle.
        """
        held = {frozenset(piece.on) for piece in self._pieces.values() if piece.kind == SHIMENAWA}
        laps = nx.Graph()
        for (one, start), (other, end) in combinations(self._bearings.items(), 2):
            is_new = frozenset((one, other)) not in held
            if not is_new or self.spans(SHIMENAWA, one, other):
                turn = round((start - end) / 360)
                laps.add_edges_from((((one, lap), (other, lap + turn)) for lap in (0, 1)), weight=is_new)
        found = []
        for name in self._bearings:
            if (name, 0) in laps and (name, 1) in laps and nx.has_path(laps, (name, 0), (name, 1)):
                path = nx.shortest_path(laps, (name, 0), (name, 1), "weight")
                new = {frozenset((one[0], other[0])) for one, other in nx.utils.pairwise(path)} - held
                if 0 < len(new) <= most and new not in found:
                    found.append(new)
        return found

    def _points_of(self, name: str) -> list[list[float]] | None:
        while name not in self._points and name in self._pieces:
            name = self._pieces[name].on[0]
        return self._points.get(name)
