"""Pieces, what rests on what, and the rules of placement."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import networkx as nx

TRUNK = "trunk"
TWIG, LEAF, LANTERN, NEST, SHIMENAWA = "twig", "leaf", "lantern", "nest", "shimenawa"
DECORATIONS = (LANTERN, LEAF, NEST, SHIMENAWA)
KINDS = (TWIG, *DECORATIONS)
IN_THE_BOX = {TWIG: 15} | dict.fromkeys(DECORATIONS, 12)
FORMAT = 1


class TreeError(ValueError):
    """A tree that cannot exist, or a tree file that cannot be read. `problems` lists every reason."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__(tuple(problems))
        self.problems = tuple(problems)

    def __str__(self) -> str:
        return "\n".join(self.problems)


@dataclass(frozen=True)
class Piece:
    """A twig or a decoration.

    `on` holds the ids of its supports. `bearings` say where a shimenawa's ends lie around the trunk,
    in degrees, in the order of `on`.
    """

    id: str
    kind: str
    on: tuple[str, ...]
    bearings: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "on", (self.on,) if isinstance(self.on, str) else tuple(self.on))
        if self.bearings is not None:
            object.__setattr__(self, "bearings", tuple(map(float, self.bearings)))


def plural(kind: str, count: int = 2) -> str:
    """A noun for `count` things: "leaf", "leaves"."""
    if count == 1:
        return kind
    return {LEAF: "leaves", "branch": "branches", "notch": "notches"}.get(kind, f"{kind}s")


def some(count: int, kind: str) -> str:
    """A count with its noun: "1 leaf", "2 leaves"."""
    return f"{count} {plural(kind, count)}"


def support_graph(pieces: Iterable[Piece]) -> nx.DiGraph:
    """The graph with an edge from each support to what rests on it."""
    graph = nx.DiGraph()
    graph.add_node(TRUNK)
    graph.add_edges_from((support, piece.id) for piece in pieces for support in piece.on)
    return graph


def may_rest_on(kind: str, support_kind: str) -> bool:
    """Whether the rules let a piece of one kind rest on another kind, or on the trunk."""
    if kind in (TWIG, LEAF):
        return support_kind in (TWIG, TRUNK)
    return not kind == support_kind == NEST


def has_right_support_count(kind: str, count: int) -> bool:
    return count >= 1 if kind == NEST else count == (2 if kind == SHIMENAWA else 1)


def problems(pieces: Sequence[Piece], free_trunk_notches: int | None = None) -> Iterator[str]:
    """Every reason that these pieces are no tree."""
    if free_trunk_notches is not None and free_trunk_notches < 0:
        yield f"free_trunk_notches is {free_trunk_notches}. It must be 0 or more."
    for name, count in Counter(piece.id for piece in pieces).items():
        if name == TRUNK:
            yield "The id 'trunk' is reserved for the trunk. Give the piece another id."
        elif count > 1:
            yield f"The id {name!r} is repeated ({count} pieces). Give each piece its own."
    kinds = {piece.id: piece.kind for piece in pieces} | {TRUNK: TRUNK}
    for piece in pieces:
        yield from _placement_problems(piece, kinds)
    graph = support_graph(piece for piece in pieces if piece.id != TRUNK)
    for name in nx.nodes_with_selfloops(graph):
        yield f"{name!r} rests on itself, which is a cycle. Name the piece that holds it."
    for group in nx.strongly_connected_components(graph):
        if len(group) > 1:
            names = ", ".join(map(repr, sorted(group)))
            yield f"{names} rest on each other in a cycle. Supports must lead down to the trunk."


def _placement_problems(piece: Piece, kinds: dict[str, str]) -> Iterator[str]:
    name = repr(piece.id)
    if piece.kind not in KINDS:
        kind = f"the unknown kind {piece.kind!r}" if piece.kind else "no 'kind'"
        yield f"{name} has {kind}. Use one of: {', '.join(KINDS)}."
    elif not has_right_support_count(piece.kind, len(piece.on)):
        needed = {NEST: "one or more supports", SHIMENAWA: "two supports"}.get(piece.kind, "one support")
        yield f"{name} is a {piece.kind}, which needs {needed} in 'on', but it has {len(piece.on)}."
    for support, count in Counter(piece.on).items():
        if count > 1:
            yield f"{name} lists the support {support!r} more than once. Its supports must be distinct."
        if support not in kinds:
            yield f"{name} rests on the unknown support {support!r}. Use 'trunk' or the id of a piece."
        elif kinds[support] in KINDS and not may_rest_on(piece.kind, kinds[support]):
            rule = "cannot rest on a nest" if piece.kind == NEST else "slots into a twig or the trunk"
            yield f"{name} rests on the {kinds[support]} {support!r}, but a {piece.kind} {rule}."
    if piece.bearings is not None:
        if piece.kind != SHIMENAWA:
            yield f"{name} has bearings, which only a shimenawa can have."
        elif len(piece.bearings) != 2 or not all(map(math.isfinite, piece.bearings)):
            yield f"{name} needs two bearings in degrees, one for each end."
