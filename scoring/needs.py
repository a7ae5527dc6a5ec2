"""What more decorations each condition needs, and a lower bound on how many can serve several at once.

How far a condition falls short comes from its own test, so the cards' numbers are not repeated here.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

from .cards import CONDITIONS, FULL_TRUNK, LOOP, Key
from .measures import Survey
from .pieces import DECORATIONS, LANTERN, LEAF, NEST, SHIMENAWA, TRUNK
from .reach import Reach


class Zone(IntEnum):
    LAST_TWIG = 1
    ON_SHIMENAWA = 2
    STACKED = 3
    COUNTED = 4  # wherever a whole-tree total counts it


Where = str | frozenset[str] | Zone  # on one support, on both of two, or in a zone
Need = tuple[str | None, Where]  # a kind of decoration, or None for any, and its place
Needs = dict[Need, int]  # how many more of each

LONG_SEQUENCE, TWO_SEQUENCES = ("sanctuary", 1), ("sanctuary", 2)
MOST_SUPPORTS = {LANTERN: 1, LEAF: 1, NEST: 2, SHIMENAWA: 2}  # of a decoration that is advised

_KINDS = {"lighting": LANTERN, "green": LEAF, "singing": NEST, "hallowed": SHIMENAWA}
_FIRST: dict[str, Where] = {
    "lighting": Zone.ON_SHIMENAWA,
    "green": TRUNK,
    "singing": Zone.STACKED,
    "hallowed": Zone.STACKED,
}
_SETS = {"sylvan": DECORATIONS, "revered": (SHIMENAWA, LANTERN), "natural": (NEST, LEAF)}


def zone_of(key: Key) -> Zone | None:
    """Where a condition wants more pieces, if any place on last twigs, or on the whole tree, will do."""
    card, index = key
    if card in _KINDS and index == 2:
        return Zone.LAST_TWIG
    is_total = key == ("museum", 0) or (index == 1 and card in (*_KINDS, *_SETS, "museum"))
    return Zone.COUNTED if is_total else None


def ways_to_meet(key: Key, tree: Survey, reach: Reach, most: int) -> list[Needs]:
    """Each is enough for an unmet condition. Sequences have no fixed needs: see `ropes_to_link`."""
    (card, index), short = key, -CONDITIONS[key].test(tree).margin
    counts = {kind: len(ids) for kind, ids in tree.counted.items()}
    twigs = sorted(tree.on_twig, key=lambda twig: twig not in tree.last_twigs)
    kinds = _SETS.get(card, ())

    def filled(wood: Iterable[str], number: int) -> Needs:
        return {
            (kind, name): number - held
            for name in wood
            for kind in kinds
            if (held := len(tree.on_twig.get(name, tree.on_trunk).get(kind, ()))) < number
        }

    def raised(kinds: Iterable[str], number: int) -> Needs:
        return {(kind, Zone.COUNTED): number - counts[kind] for kind in kinds if counts[kind] < number}

    match key:
        case _ if card in _KINDS:
            return [{(_KINDS[card], zone_of(key) or _FIRST[card]): short}]
        case _, 1 if kinds:
            return [raised(kinds, min(counts[kind] for kind in kinds) + short)]
        case "sylvan", _:
            return [filled([name], 1) for name in (twigs if index else [TRUNK])]
        case _, 0 if kinds:
            pairs = (min(len(held.get(kind, ())) for kind in kinds) for held in tree.on_twig.values())
            wanted = max(pairs, default=0) + short
            return [filled([twig], wanted) for twig in twigs]
        case _, 2 if kinds:
            unpaired = [needs for twig in twigs if (needs := filled([twig], 1))]
            return [{need: 1 for one in chosen for need in one} for chosen in combinations(unpaired, short)]
        case "museum", 0:
            return [raised([kind], max(counts.values()) + short) for kind in DECORATIONS]
        case "museum", 1:
            return [{(None, Zone.COUNTED): short}]
        case "museum", 2 if twigs:
            return [{(None, twig): 1 for twig in twigs if not tree.on_twig[twig]}]
    if key == FULL_TRUNK and short:
        return [{(LEAF, TRUNK): short}]
    if key == LOOP and tree.loop_around_trunk is None:
        return [{(SHIMENAWA, pair): 1 for pair in sorted(loop, key=sorted)} for loop in reach.loops(most)]
    return [{}] if key in (LONG_SEQUENCE, TWO_SEQUENCES) else []


def together(one: Needs, other: Needs) -> Needs:
    return one | {need: number for need, number in other.items() if number > one.get(need, 0)}


class Links(NamedTuple):
    """What the sequences still lack."""

    ropes: int = 0
    ends: int = 0  # of those shimenawas' ends, so many go where there is one already


def fewest_by_kind(needs: Needs, tree: Survey, stacked_count: bool, links: Links) -> dict[str | None, int]:
    """A lower bound on the pieces of each kind, and under None on those of any kind besides."""
    # By kind: the ends on last twigs, those on other wood, the most at one place, and the pairs of supports.
    last, inner, most, pairs = (dict.fromkeys(DECORATIONS, 0) for _ in range(4))
    bare, dressed = [], set()
    for (kind, where), number in needs.items():
        if isinstance(where, str):
            if kind is None:
                bare.append(where)
                continue
            (last if where in tree.last_twigs else inner)[kind] += number
            most[kind] = max(most[kind], number)
            dressed.add(where)
        elif isinstance(where, frozenset):
            pairs[SHIMENAWA] += 1
    fewest: dict[str | None, int] = {}
    spare_ends = uncounted = 0
    for kind, width in MOST_SUPPORTS.items():
        on_last = needs.get((kind, Zone.LAST_TWIG), 0)
        stacked = needs.get((kind, Zone.STACKED), 0) + needs.get((kind, Zone.ON_SHIMENAWA), 0)
        lost = 0 if stacked_count else stacked
        on_wood = max(most[kind], on_last, -(-(inner[kind] + max(last[kind], on_last)) // width))
        counted = needs.get((kind, Zone.COUNTED), 0)
        ropes, tied = links if kind == SHIMENAWA else (0, 0)
        fewest[kind] = max(on_wood + stacked, counted + lost, pairs[kind], ropes)
        spare_ends += fewest[kind] * width - max(tied, stacked * width + inner[kind] + last[kind])
        uncounted += lost
    for_bare = -(-(sum(twig not in dressed for twig in bare) - spare_ends) // 2)
    for_total = needs.get((None, Zone.COUNTED), 0) + uncounted - sum(fewest.values())
    return fewest | {None: max(0, for_bare, for_total)}


def ropes_to_link(sizes: Sequence[int], longest: int, two: bool) -> int:
    """The fewest shimenawas that give one group of `longest` and, if `two`, two sequences.

    `sizes` are those of the linked groups, largest first. A new shimenawa joins two groups at most.
    """

    def to_grow(groups: Sequence[int], wanted: int) -> int:
        size, added = sum(groups[:1]), 0
        while size < wanted:
            added += 1
            size += 1 + sum(groups[added : added + 1])
        return added

    if not two:
        return to_grow(sizes, longest)
    return min(
        max(0, 2 - apart) + to_grow([*sizes[:index], *sizes[index + 1 :]], max(2, longest))
        for index, apart in enumerate([*sizes, 0])
    )
