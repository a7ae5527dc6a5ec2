"""Draw plausible trees from a reading's doubts.

A sample is given by its departures: the doubts where it does not take the first option. Which pieces are
there is drawn first, and then what each rests on, among those. Doubts are correlated through a Gaussian
copula, and stratified, so that each option gets its exact share of the samples. Where the players have
counted a kind, or the box has no more of it, Pareto sampling picks just so many of its doubted pieces.
"""

import math
import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate

from .doubts import Doubt
from .pieces import IN_THE_BOX, KINDS
from .tree import Tree

Departures = tuple[tuple[int, int], ...]  # each a doubt's index, and its option's

SAMPLES = 400
# What fools the reader once tends to fool it again: the correlation between doubts on the same point
# about the same kind of piece, such as whether each of two lanterns is real.
ALIKE = 0.25


def draw_samples(tree: Tree, doubts: Sequence[Doubt]) -> list[Departures]:
    """The same doubts always give the same trees, whichever of those `tree` is."""
    taken: list[dict[int, int]] = [{} for _ in range(SAMPLES)]
    absent: list[set[str]] = [set() for _ in range(SAMPLES)]
    for kind in KINDS:
        doubted, standing, plain = _doubted(tree, doubts, kind)
        count = next((doubt for doubt in doubts if doubt.id == f"count:{kind}"), None)
        for sample, there in enumerate(_present(doubted, IN_THE_BOX[kind] - plain, count, len(standing))):
            taken[sample].update(dict.fromkeys(standing ^ there, 1))
            absent[sample].update(doubted[number].piece for number in doubted.keys() - there)
    for number, doubt in enumerate(doubts):
        if not doubt.is_of_presence and len(doubt.options) > 1:
            for sample, option in enumerate(_options(doubt, absent)):
                if option:
                    taken[sample][number] = option
    return [tuple(sorted(choices.items())) for choices in taken]


def chance_of_count(tree: Tree, doubts: Sequence[Doubt], kind: str, number: int) -> float:
    """The share of the samples that would have so many pieces of a kind, were it not counted."""
    doubted, standing, plain = _doubted(tree, doubts, kind)
    samples = _present(doubted, IN_THE_BOX[kind] - plain, None, len(standing))
    return sum(plain + len(there) == number for there in samples) / SAMPLES


def _doubted(tree: Tree, doubts: Sequence[Doubt], kind: str) -> tuple[dict[int, Doubt], set[int], int]:
    """A kind's doubts of presence by number, those whose piece the tree has, and how many others it has."""
    doubted = {n: doubt for n, doubt in enumerate(doubts) if doubt.is_of_presence and doubt.kind == kind}
    standing = {number for number, doubt in doubted.items() if doubt.options[0].present}
    return doubted, standing, sum(piece.kind == kind for piece in tree.pieces) - len(standing)


def _present(doubted: dict[int, Doubt], room: int, count: Doubt | None, counted: int) -> Iterator[set[int]]:
    """By sample: which doubted pieces of one kind are there. `counted` are, as far as the `count` holds."""
    leads = {number: _leads(doubt) for number, doubt in doubted.items()}
    for sample in range(SAMPLES):
        firmest = sorted(leads, key=lambda number: -leads[number][sample])
        if count and _quantiles(count.id, count.id)[sample] < count.options[0].chance:
            yield set(firmest[:counted])
        else:
            yield {number for number in firmest[: max(room, counted)] if leads[number][sample] > 0}


def _leads(doubt: Doubt) -> list[float]:
    """By sample: how firmly it has a doubted piece, in log odds."""
    odds = logit(doubt.there.chance)
    sign = -1 if odds > 0 and doubt.topic == "present" else 1
    shared = doubt.cause or f"{doubt.topic} {doubt.kind} {sign}"
    return [odds + sign * logit(quantile) for quantile in _quantiles(doubt.cause or doubt.id, shared)]


def _options(doubt: Doubt, absent: Sequence[set[str]]) -> Iterator[int]:
    """By sample: the option that it takes, of those whose supports it has."""
    ranked = [(doubt.options.index(option), option) for option in doubt.ranked]
    holders = {name for option in doubt.options for name in option.on}
    quantiles = _quantiles(doubt.cause or doubt.id, doubt.cause or f"{doubt.topic} {doubt.kind}")

    @cache
    def possible(missing: frozenset[str]) -> tuple[list[int], list[float]]:
        some = [(index, option.chance) for index, option in ranked if missing.isdisjoint(option.on)]
        return [index for index, _ in some], list(accumulate(chance for _, chance in some))

    for quantile, missing in zip(quantiles, absent, strict=True):
        indices, totals = possible(frozenset(missing & holders))
        if doubt.piece in missing or not indices:
            yield 0
        else:
            yield indices[bisect_left(totals, quantile * totals[-1])]


def logit(chance: float) -> float:
    return math.log((chance + 1e-9) / (1 - chance + 1e-9))


@lru_cache(maxsize=1024)
def _quantiles(own: str, shared: str) -> list[float]:
    """By sample: evenly spaced numbers between 0 and 1, in an order that two names decide."""
    weight = math.sqrt(ALIKE / (1 - ALIKE))
    values = [one + weight * all_ for one, all_ in zip(_noise(own), _noise(shared), strict=True)]
    quantiles = [0.0] * SAMPLES
    for rank, sample in enumerate(sorted(range(SAMPLES), key=values.__getitem__)):
        quantiles[sample] = (rank + 0.5) / SAMPLES
    return quantiles


@lru_cache(maxsize=64)
def _noise(name: str) -> list[float]:
    generator = random.Random(name)
    return [generator.gauss() for _ in range(SAMPLES)]
