"""A whole tree."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import networkx as nx

from .pieces import FORMAT, TRUNK, Piece, TreeError, problems, support_graph


@dataclass(frozen=True)
class Tree:
    """A Kunugi that obeys the rules of placement. Making any other raises `TreeError`."""

    pieces: tuple[Piece, ...] = ()
    free_trunk_notches: int | None = None
    loop_around_trunk: bool | None = None
    # By id: the centres of the pieces that photos have placed. They are no part of a tree's file or identity.
    centres: Mapping[str, tuple[float, float, float]] = field(
        default_factory=dict, compare=False, repr=False, kw_only=True
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "pieces", tuple(self.pieces))
        if self.free_trunk_notches is not None:
            object.__setattr__(self, "free_trunk_notches", operator.index(self.free_trunk_notches))
        if self.loop_around_trunk is not None:
            object.__setattr__(self, "loop_around_trunk", bool(self.loop_around_trunk))
        if found := list(problems(self.pieces, self.free_trunk_notches)):
            raise TreeError(found)

    def to_json(self) -> dict[str, Any]:
        """The content of a tree file."""
        data: dict[str, Any] = {"format": FORMAT}
        if self.free_trunk_notches is not None:
            data["free_trunk_notches"] = self.free_trunk_notches
        if self.loop_around_trunk is not None:
            data["loop_around_trunk"] = self.loop_around_trunk
        data["pieces"] = [
            {"id": piece.id, "kind": piece.kind, "on": list(piece.on)}
            | ({"bearings": list(piece.bearings)} if piece.bearings else {})
            for piece in self.pieces
        ]
        return data

    @staticmethod
    def from_json(data: object) -> "Tree":
        """The tree that the content of a tree file describes."""
        from .parsing import parse_tree  # Pydantic is slow to import, and only files need it

        return Tree(*parse_tree(data))

    def to_networkx(self) -> nx.DiGraph:
        """A graph with an edge from each support to what it holds. Nodes are ids, and have a `kind`.

        Where they are known, nodes have `x`, `y` and `z`, and the edges to a shimenawa a `bearing`.
        """
        graph = support_graph(self.pieces)
        graph.nodes[TRUNK]["kind"] = TRUNK
        for piece in self.pieces:
            graph.nodes[piece.id]["kind"] = piece.kind
            for support, bearing in zip(piece.on, piece.bearings or (), strict=False):
                graph.edges[support, piece.id]["bearing"] = bearing
        for name in graph.nodes & self.centres.keys():
            graph.nodes[name].update(zip("xyz", map(float, self.centres[name]), strict=True))
        return graph
