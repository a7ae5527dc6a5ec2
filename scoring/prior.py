"""What the cards in play say about a tree, before any photo.

A team stops at the seventh lantern, so with Lighting Tree in play seven are likelier than six. The prior is a
table of likelihood ratios, for each margin of each condition and each level of skill. The team's level is
judged from all five cards and from how full the tree is. `models.fusion.prior` fits the table.
"""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from operator import getitem, mul
from typing import NamedTuple, TypedDict

from ..models import PRIOR
from .cards import CONDITIONS, HAND, Key
from .measures import Survey
from .pieces import DECORATIONS, KINDS, TWIG
from .setup import Game

BINS, MET_BIN = 6, 3  # a margin's bins run from 3 or more short to 2 or more over

Bins = tuple[int, ...]
Ratios = Sequence[Sequence[float]]  # for each of some figures, one for each bin


class Level(TypedDict):
    share: float  # of all games
    fullness: Ratios  # for the twigs, and for the decorations
    margins: dict[str, Ratios]  # by card, for each condition. No photo shows Harvester's, so it has none.


class Outcome(NamedTuple):
    """What matters of one tree."""

    met: frozenset[Key]
    margins: dict[Key, int]
    counts: dict[str, int]  # by kind

    @classmethod
    def of(cls, tree: Survey, game: Game) -> "Outcome":
        findings = {(card, n): CONDITIONS[card, n].test(tree) for card in game.cards for n in range(3)}
        return cls(
            frozenset(key for key, finding in findings.items() if finding.met),
            {key: finding.margin for key, finding in findings.items()},
            {kind: len(tree.all[kind]) for kind in KINDS},
        )

    def margin_bins(self, card: str) -> Bins:
        return tuple(_bin(self.margins[card, index] + MET_BIN) for index in range(3))

    def fullness_bins(self) -> Bins:
        """The rules give a tree 15 twigs and 20 decorations, less those that fell, and more for acorns."""
        return _bin(self.counts[TWIG] - 10), _bin(sum(self.counts[kind] for kind in DECORATIONS) // 4 - 2)


def _bin(number: int) -> int:
    return min(max(number, 0), BINS - 1)


@cache
def load_levels() -> list[Level]:
    return list(json.loads(PRIOR.read_bytes())["levels"].values())


def weigh(samples: Sequence[Outcome], evidence: Mapping[str, Sequence[float]]) -> dict[str, list[float]]:
    """By card: the samples' weights, which sum to 1. `evidence` has their weights without the prior.

    Each card weighs the samples for its own conditions, and the cards meet only in the team's level. One
    weight for all five would leave a handful of samples to decide. Only a whole game has a prior.
    """
    if len(evidence) != HAND:
        return {card: _normalised(weights) for card, weights in evidence.items()}
    fullness = [sample.fullness_bins() for sample in samples]
    margins = {card: [sample.margin_bins(card) for sample in samples] for card in evidence}
    mixed = {card: [0.0] * len(samples) for card in evidence}
    for level in load_levels():
        weights = {
            card: list(map(mul, given, _ratios(level["margins"].get(card, ()), margins[card])))
            for card, given in evidence.items()
        }
        likelihood = (
            level["share"] * sum(_ratios(level["fullness"], fullness)) * math.prod(map(sum, weights.values()))
        )
        for card, some in weights.items():
            mixed[card] = [a + likelihood * b for a, b in zip(mixed[card], _normalised(some), strict=True)]
    return {card: _normalised(weights) for card, weights in mixed.items()}


def _ratios(table: Ratios, samples: Sequence[Bins]) -> list[float]:
    known = {bins: math.prod(map(getitem, table, bins)) for bins in set(samples)}
    return [known[bins] for bins in samples]


def _normalised(weights: Sequence[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]
