"""The fusion network's probabilities, as the doubts that the scorer weighs."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...scoring import Tree
from ...scoring.doubts import Doubt, Option
from ...scoring.edits import new_id
from ...scoring.guesses import first_guess
from ...scoring.pieces import IN_THE_BOX
from ..detection.prediction import Array

# A reading less likely than this is not kept. The cards or a count can make a faint one the likeliest.
LEAST_DOUBT = 0.004
MOST_WAYS = 8  # of resting, that a piece keeps
MOST_LEFT_OUT = 7  # pieces of a kind that are doubted, besides those of the tree
SAME_PLACE = 0.25  # spans between the centres of two pieces that may be one, of either kind
LEAST_RIVAL = 0.03  # the doubt that each of those two needs


@dataclass(frozen=True, eq=False)
class Candidate:
    """A piece that the tree has, or might have."""

    name: str
    kind: str
    chance: float  # that it is there
    centre: Array  # in spans
    in_tree: bool
    # Of resting on any candidates, were those there. The first is how it rests, or would, on the tree.
    ways: Sequence[Option]


def doubts_on(tree: Tree, candidates: Sequence[Candidate], hidden: Mapping[str, float]) -> list[Doubt]:
    """`hidden` is how many pieces of each kind are expected to be no candidate."""
    causes, doubts = _mistaken_kinds(candidates), []
    chances = {one.name: one.chance for one in candidates}
    for one in candidates:
        if one.in_tree:
            options = Option(one.chance, True), Option(1 - one.chance, False)
        else:
            options = Option(1 - one.chance, False), replace(one.ways[0], chance=one.chance, present=True)
        if options[1].chance > LEAST_DOUBT:
            doubts.append(Doubt("present", options, one.name, one.kind, causes.get(one.name, "")))
        if len(ways := _plausible(one.ways, chances)) > 1:
            doubts.append(Doubt("support", ways, one.name, one.kind))
    counts = Counter(piece.kind for piece in tree.pieces)
    for kind, expected in hidden.items() if tree.pieces else ():
        for chance in _at_least_so_many(expected, IN_THE_BOX[kind] - counts[kind]):
            options = Option(1 - chance, False), Option(chance, True, first_guess(tree, kind))
            doubts.append(Doubt("hidden", options, new_id(tree, doubts, kind), kind, f"hidden {kind}"))
    return doubts


def _mistaken_kinds(candidates: Sequence[Candidate]) -> dict[str, str]:
    """A shared cause for a piece and a doubted one of another kind in its place: only one is there."""
    causes: dict[str, str] = {}
    for rival in sorted(
        (one for one in candidates if not one.in_tree and one.chance > LEAST_RIVAL),
        key=lambda one: -one.chance,
    ):
        gaps = {
            one.name: float(np.linalg.norm(one.centre - rival.centre))
            for one in candidates
            if one.in_tree
            and one.kind != rival.kind
            and one.name not in causes
            and one.chance < 1 - LEAST_RIVAL
        }
        if min(gaps.values(), default=math.inf) < SAME_PLACE:
            name = min(gaps, key=gaps.__getitem__)
            causes[name] = causes[rival.name] = f"kind of {name}"
    return causes


def _plausible(ways: Sequence[Option], chances: Mapping[str, float]) -> tuple[Option, ...]:
    """The first way, and the few others that are likeliest once their supports' own chances count."""
    weights = {way: way.chance * math.prod(chances.get(name, 1) for name in way.on) for way in ways}
    least = LEAST_DOUBT * sum(weights.values())
    others = sorted((way for way in ways[1:] if weights[way] > least), key=lambda way: -weights[way])
    kept = [ways[0], *others[: MOST_WAYS - 1]]
    total = sum(way.chance for way in kept) + 1e-12
    return tuple(replace(way, chance=way.chance / total) for way in kept)


def _at_least_so_many(mean: float, room: int) -> Iterator[float]:
    """The chance of at least 1, 2, ... pieces. It is geometric, not Poisson: pieces are missed together.

    One may always be hidden: where the box has no room for it, it takes the place of a false one.
    """
    yield max(LEAST_DOUBT, mean / (1 + mean))
    for number in range(2, room + 1):
        if (chance := (mean / (1 + mean)) ** number) > LEAST_DOUBT:
            yield chance
