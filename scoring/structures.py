"""The structures in a tree: branches, sequences of shimenawas, and loops.

The functions take only the pieces that they depend on, and remember their answers: the plausible
readings of one tree mostly share their twigs and their shimenawas.
"""

import cmath
import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

import networkx as nx

from .pieces import TRUNK, Piece, support_graph

# For the house rule `branch-links`: (twig, the first twig of its branch).
Joins = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Branch:
    """One twig in a trunk notch, with all that grows from it."""

    twigs: tuple[str, ...]  # from the trunk outwards
    longest: tuple[str, ...]  # its longest chain of twigs

    @property
    def length(self) -> int:
        return len(self.longest)


@lru_cache(maxsize=512)
def branches(twigs: tuple[Piece, ...]) -> tuple[Branch, ...]:
    """The branches that these twigs form.

    >>> fork = (Piece("a", "twig", ("trunk",)), Piece("b", "twig", ("a",)), Piece("c", "twig", ("a",)))
    >>> [branch.length for branch in branches(fork)]
    [2]
    """
    paths = nx.single_source_shortest_path(support_graph(twigs), TRUNK)
    grown: dict[str, list[str]] = {}
    for twig, path in paths.items():
        if twig != TRUNK:
            grown.setdefault(path[1], []).append(twig)
    return tuple(
        Branch(tuple(group), tuple(max((paths[twig] for twig in group), key=len)[1:]))
        for group in grown.values()
    )


@lru_cache(maxsize=512)
def sequences(ropes: tuple[Piece, ...], joins: Joins = ()) -> tuple[tuple[str, ...], ...]:
    """The whole groups of two or more linked shimenawas, largest first."""
    joined = dict(joins)
    linked = nx.utils.UnionFind()
    for rope in ropes:
        linked.union(rope.id, *(joined.get(support, support) for support in rope.on))
    groups: dict[str, list[str]] = {}
    for rope in ropes:
        groups.setdefault(linked[rope.id], []).append(rope.id)
    return tuple(sorted((tuple(ids) for ids in groups.values() if len(ids) > 1), key=len, reverse=True))


@lru_cache(maxsize=512)
def loop(ropes: tuple[Piece, ...], joins: Joins = ()) -> tuple[bool | None, tuple[str, ...]]:
    """Whether a closed chain of shimenawas winds around the trunk, and the shimenawas concerned.

    The answer is None when only a chain without bearings could do so.
    """
    links = _links(ropes, dict(joins))
    forest = nx.utils.UnionFind()
    for one, other in links:
        if forest[one] == forest[other]:
            break
        forest.union(one, other)
    else:
        return False, ()

    def ropes_in(nodes: set[Hashable]) -> tuple[str, ...]:
        return tuple(rope.id for rope in ropes if (rope.id, 0) in nodes or (rope.id, 1) in nodes)

    graph = nx.Graph(links)
    closed = {node for part in nx.biconnected_components(graph) if len(part) > 2 for node in part}
    bearing = _bearings(ropes, graph)
    unknown = {node for node in graph if node not in bearing}
    graph.remove_nodes_from(unknown)
    # Winding adds up over cycles, so if any cycle winds, one of the basis does.
    for cycle in nx.cycle_basis(graph):
        steps = nx.utils.pairwise(cycle, cyclic=True)
        if abs(sum(math.remainder(bearing[end] - bearing[start], 360) for start, end in steps)) > 180:
            return True, ropes_in(set(cycle))
    return (None if closed & unknown else False), ropes_in(closed)


def _links(ropes: tuple[Piece, ...], joined: dict[str, str]) -> list[tuple[Hashable, Hashable]]:
    """Edges from each shimenawa to its ends, named (id, 0) and (id, 1), and on to their supports."""
    links: list[tuple[Hashable, Hashable]] = []
    for rope in ropes:
        # The trunk is no link, and one shimenawa with both ends on a branch is no chain.
        ends = {joined.get(support, support): end for end, support in enumerate(rope.on) if support != TRUNK}
        for support, end in ends.items():
            links += [(rope.id, (rope.id, end)), ((rope.id, end), support)]
    return links


def _bearings(ropes: tuple[Piece, ...], graph: nx.Graph) -> dict[Hashable, float]:
    """The bearing of each end that has one, and of each piece as the mean of the ends at it."""
    known: dict[Hashable, float] = {
        (rope.id, end): degrees % 360 for rope in ropes for end, degrees in enumerate(rope.bearings or ())
    }
    own = {rope.id: rope.bearings for rope in ropes}
    for node in graph:
        if isinstance(node, str) and (ends := own.get(node) or [known[n] for n in graph[node] if n in known]):
            known[node] = math.degrees(cmath.phase(sum(cmath.rect(1, math.radians(end)) for end in ends)))
    return known
