"""How far the doubts reach: score many plausible readings of a tree, and see what changes.

The players' verdicts weed out the readings that contradict them, which is rejection sampling.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from .cards import CONDITIONS, Key
from .dealing import READINGS, Departures, deal
from .doubts import Doubt, Option, counts_in
from .draft import Draft
from .edits import in_step
from .guesses import with_guesses
from .measures import Finding, Survey
from .pieces import KINDS
from .setup import Game
from .tree import Tree

Readings = int  # a set of them, with one bit each
Label = TypeVar("Label", bound=Hashable)

# A verdict that fewer of the first round's readings bear out stands alone, and says nothing of the rest.
FEWEST_AGREEING = 8
ENOUGH, MOST_ROUNDS = 0.7 * READINGS, 5  # rounds are added until so many readings agree with the verdicts


def findings_of(tree: Tree | Draft, game: Game) -> dict[Key, Finding]:
    return _findings(_survey(tree, game), game)


def _survey(tree: Tree | Draft, game: Game) -> Survey:
    pieces = tree.pieces if isinstance(tree, Tree) else tree.pieces.values()
    return Survey(pieces, tree.free_trunk_notches, tree.loop_around_trunk, game.acorns, game.house_rules)


def _findings(survey: Survey, game: Game) -> dict[Key, Finding]:
    return {(card, n): CONDITIONS[card, n].test(survey) for card in game.cards for n in range(3)}


class Outcome(NamedTuple):
    met: frozenset[Key]
    counts: dict[str, int]  # by kind


class Weighing:
    """The same doubts give the same weighing, in whatever order they come.

    `tree` is the one given, unless the verdicts contradict it and a plausible reading agrees with them.
    """

    def __init__(self, tree: Tree, game: Game, doubts: Sequence[Doubt], verdicts: Mapping[Key, bool]) -> None:
        self._given, self._game, self._outcomes = tree, game, dict[Departures, Outcome]()
        self.doubts = sorted(with_guesses(tree, doubts), key=_order)
        self._readings = deal(self.doubts, 0) if doubts else [()]
        evidence: dict[Key, bool] = {}
        for key, met in sorted(verdicts.items()):
            if len(agreeing := self._agreeing(self._readings, {key: met})) >= FEWEST_AGREEING:
                self._readings, evidence[key] = agreeing, met
        for turn in range(1, MOST_ROUNDS):
            if evidence and len(self._readings) < ENOUGH:
                self._readings += self._agreeing(deal(self.doubts, turn), evidence)
        self.size = len(self._readings)
        self.all: Readings = (1 << self.size) - 1
        self.met: dict[Key, Readings] = defaultdict(int)
        for outcome, readings in self._grouped(lambda reading: self._outcome(reading).met):
            for key in outcome:
                self.met[key] |= readings
        standing = () if self._agreeing([()], evidence) else self._likeliest()
        self._as_it_stands = self._outcome(standing).met
        self.tree, self.remaining = tree, tuple(doubts)
        if standing:
            self.tree = self._draft(standing).tree()
            self.remaining = in_step(self.tree, in_step(tree, self.doubts))

    def chance_wrong(self, key: Key) -> float:
        chance_met = self.met[key].bit_count() / self.size
        return 1 - chance_met if key in self._as_it_stands else chance_met

    def by_verdict(self, key: Key) -> list[Readings]:
        return [self.met[key], self.all ^ self.met[key]]

    def by_count(self, kind: str) -> list[Readings]:
        return [group for _, group in self._grouped(lambda reading: self._outcome(reading).counts[kind])]

    def by_option(self) -> list[list[Readings]]:
        """For each of `doubts`, the readings that take each option."""
        groups = [[self.all, *(0 for _ in doubt.options[1:])] for doubt in self.doubts]
        for bit, departures in enumerate(self._readings):
            for number, option in departures:
                groups[number][0] ^= 1 << bit
                groups[number][option] |= 1 << bit
        return groups

    def _grouped(self, label: Callable[[Departures], Label]) -> list[tuple[Label, Readings]]:
        groups: dict[Label, Readings] = defaultdict(int)
        for bit, reading in enumerate(self._readings):
            groups[label(reading)] |= 1 << bit
        return list(groups.items())

    def _draft(self, departures: Departures) -> Draft:
        draft = Draft(self._given)
        for number, option in departures:
            draft.choose(self.doubts[number], self.doubts[number].options[option])
        return draft

    def _outcome(self, departures: Departures) -> Outcome:
        if departures not in self._outcomes:
            survey = _survey(self._draft(departures), self._game)
            met = frozenset(key for key, found in _findings(survey, self._game).items() if found.met)
            self._outcomes[departures] = Outcome(met, {kind: len(survey.all[kind]) for kind in KINDS})
        return self._outcomes[departures]

    def _agreeing(self, readings: Sequence[Departures], verdicts: Mapping[Key, bool]) -> list[Departures]:
        return [
            reading
            for reading in readings
            if all((key in self._outcome(reading).met) == met for key, met in verdicts.items())
        ]

    def _likeliest(self) -> Departures:
        """A reading with the likeliest verdicts, and no departure that they can do without."""
        usual = {key for key, readings in self.met.items() if readings.bit_count() * 2 > self.size}
        counted = counts_in(self.doubts)

        def surprise(departure: tuple[int, int]) -> float:
            options: Sequence[Option] = self.doubts[departure[0]].options
            return math.log((options[0].chance + 1e-9) / (options[departure[1]].chance + 1e-9))

        def pruned(reading: Departures) -> Departures:
            met = self._outcome(reading).met
            for departure in sorted(reading, key=surprise, reverse=True):
                fewer = self._outcome(shorter := tuple(one for one in reading if one != departure))
                if fewer.met == met and fewer.counts.items() >= counted.items():
                    reading = shorter
            return reading

        def cost(reading: Departures) -> tuple[int, float, Departures]:
            return len(self._outcome(reading).met ^ usual), sum(map(surprise, reading)), reading

        return min(map(pruned, sorted(set(self._readings), key=cost)[:5]), key=cost)


def _order(doubt: Doubt) -> tuple[int, bool, str]:
    """Pieces are added, twigs first, before others move onto them; and taken away last."""
    stage = 1 if not doubt.is_of_presence else 2 if doubt.options[0].present else 0
    return stage, doubt.kind != "twig", doubt.id
