"""Find one tree that has the likeliest verdicts, so that the tree, the reasons and the score agree.

It is a local search from the tree as read. For each verdict that it lacks, a few samples that have it are cut
down to the departures that matter, and the least surprising of those are taken over.
"""

import math
from collections.abc import Iterator

from .cards import Key
from .doubts import Doubts, counts_in
from .edits import in_step
from .pieces import IN_THE_BOX, KINDS
from .posterior import Posterior
from .sampling import Departures, logit
from .tree import Tree

DONORS = 8  # samples that are tried for each verdict
SWAPS = 4  # pieces that are tried, to make room for one that comes or to replace one that goes
MOST_AT_STAKE, VERDICT_STAKE = 6, 30  # in log odds: what the samples can put on a condition, and the players


def likeliest_tree(posterior: Posterior) -> tuple[Tree, Doubts]:
    """The tree and its doubts. It departs from the reading only where a verdict gains."""
    search, samples = _Search(posterior), posterior.samples
    best: Departures = ()
    for key in sorted(search.stakes, key=lambda key: -abs(search.stakes[key])):
        if not search.has(key, best):
            best = min([best, *search.mended(best, key)], key=search.cost)
    if not best:
        return samples.tree, tuple(samples.doubts)
    tree = samples.draft(search.followed(best)).tree()
    return tree, in_step(tree, samples.doubts)


class _Search:
    def __init__(self, posterior: Posterior) -> None:
        self.samples, self.doubts = posterior.samples, posterior.samples.doubts
        self.counted = counts_in(self.doubts)
        # By condition: the log odds that it is met.
        self.stakes = {
            key: max(-MOST_AT_STAKE, min(round(logit(posterior.chance_met(key)), 6), MOST_AT_STAKE))
            for key in self.samples.outcome(()).margins
        } | {key: VERDICT_STAKE if met else -VERDICT_STAKE for key, met in posterior.verdicts.items()}

    def has(self, key: Key, departures: Departures) -> bool:
        return (key in self.samples.outcome(departures).met) == (self.stakes[key] > 0)

    def surplus(self, kind: str, departures: Departures) -> int:
        """The pieces of a kind over what was counted, or over what the box holds."""
        count, read = (self.samples.outcome(some).counts[kind] for some in (departures, ()))
        return (
            count - self.counted[kind]
            if kind in self.counted
            else max(0, count - max(read, IN_THE_BOX[kind]))
        )

    def surprise(self, departure: tuple[int, int]) -> float:
        options = self.doubts[departure[0]].options
        return math.log((options[0].chance + 1e-9) / (options[departure[1]].chance + 1e-9))

    def lost(self, departures: Departures) -> float:
        """The stakes on the conditions that do not get their likelier verdict."""
        met = self.samples.outcome(departures).met
        return math.fsum(abs(stake) for key, stake in self.stakes.items() if (key in met) != (stake > 0))

    def cost(self, departures: Departures) -> tuple[int, float, float]:
        miscounted = sum(abs(self.surplus(kind, departures)) for kind in KINDS)
        return miscounted, self.lost(departures), sum(map(self.surprise, departures))

    def mended(self, departures: Departures, key: Key) -> Iterator[Departures]:
        """These departures with more, which should give a condition its likelier verdict."""
        donors = {one: None for one in self.samples.departures if self.has(key, one)}
        for donor in sorted(donors, key=lambda one: sum(map(self.surprise, one)))[:DONORS]:
            merged = tuple(sorted((dict(donor) | dict(departures)).items()))
            yield self._recounted(self._pruned(merged, departures, key))

    def _pruned(self, departures: Departures, kept: Departures, key: Key) -> Departures:
        """Without the departures that neither this condition nor any other needs, but for those `kept`."""
        for departure in sorted({*departures} - {*kept}, key=lambda one: (-self.surprise(one), one)):
            fewer = tuple(one for one in departures if one != departure)
            if self.has(key, fewer) and self.lost(fewer) <= self.lost(departures):
                departures = fewer
        return departures

    def _recounted(self, departures: Departures) -> Departures:
        for kind in KINDS:
            surplus = self.surplus(kind, departures)
            for _ in range(abs(surplus)):
                swaps = [
                    (number, 1)
                    for number, doubt in enumerate(self.doubts)
                    if doubt.is_of_presence and (doubt.kind, doubt.options[0].present) == (kind, surplus > 0)
                ]
                swaps = sorted({*swaps} - {*departures}, key=lambda one: (self.surprise(one), one))[:SWAPS]
                tries = [tuple(sorted((*departures, swap))) for swap in swaps]
                departures = min(tries, key=self.cost, default=departures)
        return departures

    def followed(self, departures: Departures) -> Departures:
        """Reseat the neighbours of each piece that came or went, unless a verdict would lose."""
        draft, taken = self.samples.draft(departures), dict(departures)
        changed = {self.doubts[number].piece for number in taken if self.doubts[number].is_of_presence}
        for number, doubt in enumerate(self.doubts):
            if number not in taken and (option := draft.likeliest_support(doubt, changed)):
                moved = tuple(sorted((*departures, (number, option))))
                departures = moved if self.cost(moved)[:2] <= self.cost(departures)[:2] else departures
        return departures
