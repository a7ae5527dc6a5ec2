"""What the cards in play say about a tree, before any photo.

A team stops at the seventh lantern, so with Lighting Tree in play seven are likelier than six. The prior is a
table of likelihood ratios: how much more often a condition has each margin when a team of some level holds
its card, than on the trees that the reader learnt from. The level is unknown, and is judged from all five
cards and from how full the tree is. One level ignores its cards. `models.graph.prior` fits the table.
"""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypedDict

from ..models import PRIOR
from .cards import CONDITIONS, HAND, Key, condition_id
from .measures import Survey
from .pieces import DECORATIONS, KINDS, TWIG
from .setup import Game

BINS = 6  # of each figure in the table


class Level(TypedDict):
    share: float  # of all games
    ratios: dict[str, list[float]]  # by condition id, and for "twigs" and "decorations": one for each bin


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

    def card_bins(self, card: str) -> tuple[tuple[str, int], ...]:
        """Each margin's bin, from 3 or more short to 2 or more over. No photo shows Harvester's."""
        keys = [(card, index) for index in range(3) if card != "harvester"]
        return tuple((condition_id(key), _bin(self.margins[key] + 3)) for key in keys)

    def tree_bins(self) -> tuple[tuple[str, int], ...]:
        """The rules give a tree 15 twigs and 20 decorations, less those that fell, and more for acorns."""
        decorations = sum(self.counts[kind] for kind in DECORATIONS)
        return ("twigs", _bin(self.counts[TWIG] - 10)), ("decorations", _bin(decorations // 4 - 2))


def _bin(number: int) -> int:
    return min(max(number, 0), BINS - 1)


@cache
def _levels() -> list[Level]:
    return list(json.loads(PRIOR.read_bytes())["levels"].values())


def weigh(samples: Sequence[Outcome], evidence: Mapping[str, Sequence[float]]) -> dict[str, list[float]]:
    """By card: the samples' weights, which sum to 1. `evidence` has their weights without the prior.

    Each card weighs the samples for its own conditions, and the cards meet only in the team's level. One
    weight for all five would leave a handful of samples to decide. Only a whole game has a prior.
    """
    if len(evidence) != HAND:
        return {card: _normalised(weights) for card, weights in evidence.items()}
    whole = [sample.tree_bins() for sample in samples]
    bins = {card: [sample.card_bins(card) for sample in samples] for card in evidence}
    mixed = {card: [0.0] * len(samples) for card in evidence}
    for level in _levels():
        fullness = _ratios(level, whole)
        weights = {
            card: [a * b * c for a, b, c in zip(given, fullness, _ratios(level, bins[card]), strict=True)]
            for card, given in evidence.items()
        }
        fits = (sum(some) / sum(fullness) for some in weights.values())
        likelihood = level["share"] * sum(fullness) * math.prod(fits)
        for card, some in weights.items():
            mixed[card] = [a + likelihood * b for a, b in zip(mixed[card], _normalised(some), strict=True)]
    return {card: _normalised(weights) for card, weights in mixed.items()}


def _ratios(level: Level, samples: Sequence[tuple[tuple[str, int], ...]]) -> list[float]:
    known = {bins: math.prod(level["ratios"][name][at] for name, at in bins) for bins in set(samples)}
    return [known[bins] for bins in samples]


def _normalised(weights: Sequence[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]
