"""Draw plausible readings of a tree from its doubts.

A reading is given by its departures: the doubts where it does not take the first option. Doubts are
correlated through a Gaussian copula, and each option still gets its exact share of the readings. Where
the players have counted a kind, Pareto sampling picks just so many of its doubted pieces.
"""

import math
import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from .doubts import Doubt, counts_in

Departures = tuple[tuple[int, int], ...]  # each a doubt's index, and its option's

# In one round. One doubt's effect is right to 1 / READINGS, and that of several to about 0.01.
READINGS = 400
# What fools the reader once tends to fool it again: the correlation between doubts on the same point
# about the same kind of piece, such as whether each of two lanterns is real.
ALIKE = 0.25


def deal(doubts: Sequence[Doubt], turn: int) -> list[Departures]:
    """One round of readings. The same doubts and `turn` always give the same."""
    taken: list[dict[int, int]] = [{} for _ in range(READINGS)]
    counted = counts_in(doubts)
    for number, doubt in enumerate(doubts):
        if doubt.is_of_presence and doubt.kind in counted:
            continue
        order, total = _order(doubt, turn), sum(option.chance for option in doubt.options)
        cuts = [round(READINGS * upto / total) for upto in accumulate(one.chance for one in doubt.options)]
        for option in range(1, len(cuts)):
            for reading in order[cuts[option - 1] : cuts[option]]:
                taken[reading][number] = option
    for kind in counted:
        rivals = {n: doubt for n, doubt in enumerate(doubts) if doubt.is_of_presence and doubt.kind == kind}
        standing = {number for number, doubt in rivals.items() if doubt.options[0].present}
        leads = {number: _leads(doubt, turn) for number, doubt in rivals.items()}
        for reading, choices in enumerate(taken):
            there = sorted(leads, key=lambda number: -leads[number][reading])[: len(standing)]
            choices.update(dict.fromkeys(standing.symmetric_difference(there), 1))
    return [tuple(sorted(choices.items())) for choices in taken]


def _leads(doubt: Doubt, turn: int) -> dict[int, float]:
    """By reading: how firmly it has a doubted piece, in log odds."""
    sign, odds = -1 if doubt.options[0].present else 1, _logit(doubt.there.chance)
    return {
        reading: odds + sign * _logit((rank + 0.5) / READINGS)
        for rank, reading in enumerate(_order(doubt, turn))
    }


def _logit(chance: float) -> float:
    return math.log((chance + 1e-9) / (1 - chance + 1e-9))


def _order(doubt: Doubt, turn: int) -> list[int]:
    """The readings, from the one that trusts the doubt's first option most."""
    if doubt.cause:
        return _ranked(doubt.cause, doubt.cause, turn)
    return _ranked(doubt.id, f"{doubt.topic} {doubt.kind} {doubt.options[0].present}", turn)


@lru_cache(maxsize=1024)
def _ranked(own: str, shared: str, turn: int) -> list[int]:
    weight = math.sqrt(ALIKE / (1 - ALIKE))
    values = [one + weight * all_ for one, all_ in zip(_noise(own, turn), _noise(shared, turn), strict=True)]
    return sorted(range(READINGS), key=values.__getitem__)


@lru_cache(maxsize=64)
def _noise(name: str, turn: int) -> list[float]:
    generator = random.Random(f"{turn} {name}")
    return [generator.gauss() for _ in range(READINGS)]
