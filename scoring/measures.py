"""What the cards count. A measure returns its count with the pieces behind it, so that the verdict,
the reason and the highlight in a photo all come from one place."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from .pieces import DECORATIONS, KINDS, SHIMENAWA, TRUNK, TWIG, Piece, plural, some
from .structures import Joins, branches, loop, sequences

STACKED_COUNT, BRANCH_LINKS = "stacked-count", "branch-links"
HOUSE_RULES = {
    STACKED_COUNT: "Decorations that rest only on decorations count in whole-tree totals too.",
    BRANCH_LINKS: "Shimenawas on any two twigs of one branch are linked.",
}


class Survey:
    """One tree at the end of a game, sorted out once for all the measures."""

    def __init__(
        self,
        pieces: Iterable[Piece],
        free_trunk_notches: int | None,
        loop_around_trunk: bool | None,
        acorns: Sequence[int] | None,
        house_rules: Collection[str],
    ) -> None:
        self.free_trunk_notches = free_trunk_notches
        self.loop_around_trunk = loop_around_trunk
        self.acorns = acorns
        self.all: dict[str, list[Piece]] = {kind: [] for kind in KINDS}
        for piece in pieces:
            self.all[piece.kind].append(piece)
        self.twigs = tuple(self.all[TWIG])
        self.ropes = tuple(self.all[SHIMENAWA])
        self.branches = branches(self.twigs)
        self.last_twigs = {twig.id for twig in self.twigs} - {twig.on[0] for twig in self.twigs}
        self.joins: Joins = ()
        if BRANCH_LINKS in house_rules:
            self.joins = tuple((twig, branch.twigs[0]) for branch in self.branches for twig in branch.twigs)

        # The decorations on each twig and on the trunk, by kind.
        self.on_twig: dict[str, dict[str, list[str]]] = {twig.id: {} for twig in self.twigs}
        self.on_trunk: dict[str, list[str]] = {}
        wood = self.on_twig | {TRUNK: self.on_trunk}
        self.stacked: dict[str, list[str]] = {kind: [] for kind in DECORATIONS}
        self.counted: dict[str, list[str]] = {kind: [] for kind in DECORATIONS}
        for kind in DECORATIONS:
            for piece in self.all[kind]:
                stacked = True
                for support in piece.on:
                    if support in wood:
                        wood[support].setdefault(kind, []).append(piece.id)
                        stacked = False
                if stacked:
                    self.stacked[kind].append(piece.id)
                if not stacked or STACKED_COUNT in house_rules:
                    self.counted[kind].append(piece.id)

    def left_out(self, *kinds: str) -> str:
        """A remark on the stacked decorations that a whole-tree total passes over."""
        count = sum([len(self.all[kind]) - len(self.counted[kind]) for kind in kinds])
        return f" ({count} stacked on decorations not counted)" if count else ""


class Count(NamedTuple):
    number: int | None  # None where a needed fact is missing
    pieces: Sequence[str]
    words: str  # the count in words, such as "6 leaves on last twigs"
    remark: str = ""


Measure = Callable[[Survey], Count]


class Finding(NamedTuple):
    """How a tree stands against one condition."""

    met: bool | None
    margin: int  # by how many the count passes what is needed; below 0 where it falls short
    pieces: Sequence[str]
    why: str


Test = Callable[[Survey], Finding]


def at_least(needed: int, measure: Measure) -> Test:
    def test(tree: Survey) -> Finding:
        number, pieces, words, remark = measure(tree)
        if number is None:
            return Finding(None, 0, pieces, words)
        return Finding(number >= needed, number - needed, pieces, f"{words}, {needed} needed{remark}")

    return test


def _these(pieces: Sequence[str], noun: str, where: str = "", remark: str = "") -> Count:
    return Count(len(pieces), pieces, f"{some(len(pieces), noun)}{where}", remark)


def on_tree(kind: str) -> Measure:
    return lambda tree: _these(tree.counted[kind], kind, remark=tree.left_out(kind))


def on_trunk(kind: str) -> Measure:
    return lambda tree: _these(tree.on_trunk.get(kind, ()), kind, " slotted into the trunk")


def on_last_twigs(kind: str) -> Measure:
    def measure(tree: Survey) -> Count:
        pieces = [piece.id for piece in tree.all[kind] if not tree.last_twigs.isdisjoint(piece.on)]
        return _these(pieces, kind, " on last twigs")

    return measure


def stacked(kind: str) -> Measure:
    return lambda tree: _these(tree.stacked[kind], kind, " resting on decorations alone")


def hung_on_shimenawa(kind: str) -> Measure:
    def measure(tree: Survey) -> Count:
        ropes = {rope.id for rope in tree.ropes}
        pieces = [piece.id for piece in tree.all[kind] if piece.on[0] in ropes]
        return _these(pieces, kind, " hanging from a shimenawa")

    return measure


def _flat(groups: Iterable[Iterable[str]]) -> list[str]:
    return [piece for group in groups for piece in group]


def _kinds(held: dict[str, list[str]], holder: str) -> Count:
    return Count(len(held), _flat(held.values()), f"{some(len(held), 'kind')} of decoration on {holder}")


def kinds_on_trunk(tree: Survey) -> Count:
    return _kinds(tree.on_trunk, "the trunk")


def kinds_on_best_twig(tree: Survey) -> Count:
    return _kinds(max(tree.on_twig.values(), key=len, default={}), "the best twig")


def scarcest_kind(tree: Survey) -> Count:
    kind = min(DECORATIONS, key=lambda kind: len(tree.counted[kind]))
    scarcest = _these(tree.counted[kind], kind, " (the scarcest kind)", tree.left_out(kind))
    return scarcest._replace(pieces=_flat(tree.counted.values()))


def commonest_kind(tree: Survey) -> Count:
    kind = max(DECORATIONS, key=lambda kind: len(tree.counted[kind]))
    return _these(tree.counted[kind], kind, " (the commonest kind)", tree.left_out(kind))


def decorations(tree: Survey) -> Count:
    return _these(_flat(tree.counted.values()), "decoration", remark=tree.left_out(*DECORATIONS))


def _pairs_by_twig(tree: Survey, one: str, other: str) -> list[tuple[int, list[str]]]:
    return [
        (min(len(held[one]), len(held[other])), held[one] + held[other])
        for held in tree.on_twig.values()
        if one in held and other in held
    ]


def pairs_on_best_twig(one: str, other: str) -> Measure:
    def measure(tree: Survey) -> Count:
        pairs, pieces = max(_pairs_by_twig(tree, one, other), default=(0, []))
        return Count(pairs, pieces, f"{pairs} {one} and {other} {plural('pair', pairs)} on the best twig")

    return measure


def twigs_with_pair(one: str, other: str) -> Measure:
    def measure(tree: Survey) -> Count:
        twigs = _pairs_by_twig(tree, one, other)
        words = f"{some(len(twigs), TWIG)} with both a {one} and a {other}"
        return Count(len(twigs), _flat(ids for _, ids in twigs), words)

    return measure


def pairs_on_tree(one: str, other: str) -> Measure:
    def measure(tree: Survey) -> Count:
        ones, others = tree.counted[one], tree.counted[other]
        pairs = min(len(ones), len(others))
        words = f"{some(pairs, 'pair')} from {some(len(ones), one)} and {some(len(others), other)}"
        return Count(pairs, ones + others, words, tree.left_out(one, other))

    return measure


def every_twig_decorated(tree: Survey) -> Finding:
    decorated = [twig for twig, held in tree.on_twig.items() if held]
    bare = len(tree.twigs) - len(decorated)
    why = f"{some(len(tree.twigs), TWIG)}, {bare or 'none'} bare" if tree.twigs else "the tree has no twigs"
    return Finding(bool(decorated) and not bare, -bare if tree.twigs else -1, decorated, why)


def loop_around_trunk(tree: Survey) -> Finding:
    winds, ropes = loop(tree.ropes)
    if tree.joins and not winds:
        joined = loop(tree.ropes, tree.joins)
        winds, ropes = (winds, ropes) if joined[0] is False else joined
    if tree.loop_around_trunk is not None:
        winds = tree.loop_around_trunk
    if winds is None:
        why = "shimenawas form a closed chain, but it is not known whether it goes around the trunk"
    elif winds:
        why = "a closed chain of shimenawas goes around the trunk"
    else:
        why = "no closed chain of shimenawas goes around the trunk"
    return Finding(winds, 0 if winds else -1, ropes, why)


def longest_sequence(tree: Survey) -> Count:
    longest = next(iter(sequences(tree.ropes, tree.joins)), ())
    return _these(longest, SHIMENAWA, " in the longest sequence")


def distinct_sequences(tree: Survey) -> Count:
    found = sequences(tree.ropes, tree.joins)
    return Count(len(found), _flat(found), f"{some(len(found), 'sequence')} of shimenawas")


def acorns(pick: Callable[[Sequence[int]], int], whose: str) -> Measure:
    def measure(tree: Survey) -> Count:
        if tree.acorns is None:
            return Count(None, (), "the players' acorns were not given")
        number = pick(tree.acorns)
        return Count(number, (), f"{some(number, 'acorn')} {whose}")

    return measure


def trunk_is_full(tree: Survey) -> Finding:
    free = tree.free_trunk_notches
    slotted = [branch.twigs[0] for branch in tree.branches] + tree.on_trunk.get("leaf", [])
    if free is None:
        return Finding(None, 0, slotted, "the number of free notches in the trunk is not known")
    return Finding(free == 0, -free, slotted, f"{free or 'no'} free {plural('notch', free)} in the trunk")


def branches_of_length(length: int) -> Measure:
    def measure(tree: Survey) -> Count:
        chains = [branch.longest for branch in tree.branches if branch.length >= length]
        words = f"{some(len(chains), 'branch')} of {length} or more twigs in a row"
        return Count(len(chains), _flat(chains), words)

    return measure


def longest_branch(tree: Survey) -> Count:
    chain = max((branch.longest for branch in tree.branches), key=len, default=())
    return _these(chain, TWIG, " in a row on the longest branch")
