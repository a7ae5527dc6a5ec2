"""The graph network's probabilities, as the doubts that the scorer weighs."""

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

LEAST_DOUBT = 0.015  # a reading less likely than this is not kept
MOST_OPTIONS = 4
LEAST_SHARE = 0.05  # of the likeliest other way's chance, that a further one needs
SAME_PLACE = 0.25  # spans between the centres of two pieces that may be one, of either kind


@dataclass(frozen=True, eq=False)
class Candidate:
    """A piece that the tree has, or might have."""

    name: str
    kind: str
    chance: float  # that it is there
    centre: Array  # in spans
    ways: Sequence[Option]  # of resting on the tree's pieces, likeliest first
    seat: Option | None  # the way that the tree has it, if it does
    on_doubted: Sequence[Option] = ()  # of resting on a piece that the tree lacks, given that that is there


def doubts_on(tree: Tree, candidates: Sequence[Candidate], hidden: Mapping[str, float]) -> list[Doubt]:
    """`hidden` is how many pieces of each kind are expected to be no candidate."""
    causes, doubts = _mistaken_kinds(candidates), []
    for one in candidates:
        if one.seat:
            options = Option(one.chance, True), Option(1 - one.chance, False)
        else:
            options = Option(1 - one.chance, False), replace(one.ways[0], chance=one.chance, present=True)
        if options[1].chance > LEAST_DOUBT:
            doubts.append(Doubt("present", options, one.name, one.kind, causes.get(one.name, "")))
        if one.seat and (others := _other_ways(one, one.seat)):
            standing = replace(one.seat, chance=1 - sum(option.chance for option in others))
            doubts.append(Doubt("support", (standing, *others), one.name, one.kind))
    counts = Counter(piece.kind for piece in tree.pieces)
    for kind, expected in hidden.items() if tree.pieces else ():
        for chance in _at_least_so_many(expected, IN_THE_BOX[kind] - counts[kind]):
            options = Option(1 - chance, False), Option(chance, True, first_guess(tree, kind))
            doubts.append(Doubt("hidden", options, new_id(tree, doubts, kind), kind, f"hidden {kind}"))
    return doubts


def _mistaken_kinds(candidates: Sequence[Candidate]) -> dict[str, str]:
    """A shared cause for a piece and a doubted one of another kind in its place: only one is there."""
    causes: dict[str, str] = {}
    for rival in sorted((one for one in candidates if not one.seat), key=lambda one: -one.chance):
        gaps = {
            one.name: float(np.linalg.norm(one.centre - rival.centre))
            for one in candidates
            if one.seat and one.kind != rival.kind and one.name not in causes and one.chance < 1 - LEAST_DOUBT
        }
        if min(gaps.values(), default=math.inf) < SAME_PLACE:
            name = min(gaps, key=gaps.__getitem__)
            causes[name] = causes[rival.name] = f"kind of {name}"
    return causes


def _other_ways(candidate: Candidate, seat: Option) -> list[Option]:
    """The likeliest few other ways to rest, which stand for all the others and share their chance."""
    chance = 1 - seat.chance
    ways = [way for way in candidate.ways if way != seat and way.chance][: MOST_OPTIONS - 1]
    others = []
    if ways and chance > LEAST_DOUBT:
        ways = [way for way in ways if way.chance > LEAST_SHARE * ways[0].chance]
        others = [replace(way, chance=chance * way.chance / sum(one.chance for one in ways)) for way in ways]
    # Without its holder a way falls back on the standing one, so it takes from that alone.
    left = 1 - sum(way.chance for way in others)
    return others + [replace(way, chance=way.chance * left) for way in candidate.on_doubted]


def _at_least_so_many(mean: float, most: int) -> Iterator[float]:
    """The chance of at least 1, 2, ... pieces. It is geometric, not Poisson: pieces are missed together."""
    for number in range(1, most + 1):
        if (chance := (mean / (1 + mean)) ** number) > LEAST_DOUBT:
            yield chance
