"""How far the doubts reach: score many plausible readings of a tree, and see what changes.

A set of readings is an integer with one bit a reading.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from .cards import CARDS
from .doubts import Doubt
from .edits import Draft, doubt_id
from .measures import Finding, Survey
from .setup import Game
from .tree import Tree

Key = tuple[str, int]  # a card's id, and the index of a condition on it

# Each option gets its exact share of the readings, so one doubt's effect is right to 1 / READINGS.
# The effect of several together is right to about 0.015, at the chances where it matters.
READINGS = 400
# A link between a doubt and a condition that is weaker than this chi-squared value may be chance.
SIGNIFICANT = 12.0
# What a doubt is worth when it moves a condition's count but is not seen to overturn the verdict.
COUNT_WEIGHT = 0.01


@dataclass
class Weighing:
    doubts: list[Doubt] = field(default_factory=list)
    chosen: list[list[int]] = field(default_factory=list)  # by doubt and option: the readings that take it
    overturned: dict[Key, int] = field(default_factory=dict)  # the readings with another verdict
    recounted: dict[Key, int] = field(default_factory=dict)  # the readings with another count

    def chance_wrong(self, key: Key) -> float:
        return self.overturned.get(key, 0).bit_count() / READINGS

    def share_settled(self, doubt: int, key: Key) -> float:
        """How much of the uncertainty in a condition goes once a doubt is answered, from 0 to about 1."""
        share = _explained(self.chosen[doubt], self.overturned[key])
        share = share if share * READINGS > SIGNIFICANT else 0.0
        return share + COUNT_WEIGHT * _explained(self.chosen[doubt], self.recounted[key])


def weigh(tree: Tree, game: Game, doubts: Sequence[Doubt], findings: Mapping[Key, Finding]) -> Weighing:
    """The same doubts give the same weighing, in whatever order they come."""
    doubts = sorted((doubt for doubt in doubts if len(doubt.options) > 1), key=_order)
    if not doubts:
        return Weighing()
    weighing = Weighing(doubts, [], dict.fromkeys(findings, 0), dict.fromkeys(findings, 0))
    departures: list[list[tuple[int, int]]] = [[] for _ in range(READINGS)]
    for number, doubt in enumerate(doubts):
        dealt = _deal(doubt)
        weighing.chosen.append([sum(1 << reading for reading in readings) for readings in dealt])
        for option, readings in enumerate(dealt[1:], 1):
            for reading in readings:
                departures[reading].append((number, option))
    alike: dict[tuple[tuple[int, int], ...], int] = {}
    for reading, choices in enumerate(departures):
        alike[tuple(choices)] = alike.get(tuple(choices), 0) | 1 << reading

    tests = [(key, CARDS[key[0]].conditions[key[1]].test, found) for key, found in findings.items()]
    for choice, bits in alike.items():
        draft = Draft(tree)
        for number, option in choice:
            draft.choose(doubts[number], doubts[number].options[option])
        survey = Survey(
            draft.pieces.values(),
            draft.free_trunk_notches,
            draft.loop_around_trunk,
            game.acorns,
            game.house_rules,
        )
        for key, test, as_read in tests:
            found = test(survey)
            if found.number != as_read.number:
                weighing.recounted[key] |= bits
            if bool(found.met) != bool(as_read.met):
                weighing.overturned[key] |= bits
    return weighing


def _order(doubt: Doubt) -> tuple[int, bool, str]:
    """Pieces are added, twigs first, before others move onto them; and taken away last."""
    stage = 1 if doubt.topic not in ("present", "hidden") else 2 if doubt.options[0].present else 0
    return stage, doubt.kind != "twig", doubt_id(doubt)


def _deal(doubt: Doubt) -> list[list[int]]:
    """Deal the readings out among a doubt's options, in proportion to their chances."""
    readings = list(range(READINGS))
    random.Random(doubt_id(doubt)).shuffle(readings)
    total = sum(option.chance for option in doubt.options)
    cuts = [round(READINGS * upto / total) for upto in accumulate(one.chance for one in doubt.options)]
    return [readings[start:end] for start, end in zip([0, *cuts], cuts, strict=False)]


def _explained(groups: Sequence[int], outcome: int) -> float:
    """The share of an outcome's variance that lies between the groups of readings."""
    mean = outcome.bit_count() / READINGS
    if mean in (0, 1):
        return 0.0
    between = sum(
        group.bit_count() * ((group & outcome).bit_count() / group.bit_count() - mean) ** 2
        for group in groups
        if group
    )
    return between / (READINGS * mean * (1 - mean))
