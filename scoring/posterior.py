"""How likely each condition is to be met, given the photos, the cards in play and the players' verdicts.

Trees are sampled from the doubts, scored, and weighed by the prior and the verdicts: importance sampling.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import compress

from .cards import CONDITIONS, Key
from .doubts import Doubt, Doubts
from .draft import Draft
from .guesses import with_guesses
from .measures import Finding, Survey
from .prior import Outcome, weigh
from .sampling import SAMPLES, Departures, draw_samples
from .setup import Game
from .tree import Tree

Group = Sequence[int]  # of samples, by their numbers

# The weight of a sample that a verdict contradicts. Where hardly any agree, those few then decide nothing.
CONTRADICTED = 1 / SAMPLES
MOST_SWAY = 20  # the prior changes a condition's odds by this factor at most, so clear photos always win


def findings_of(tree: Tree, game: Game) -> dict[Key, Finding]:
    survey = survey_of(Draft(tree), game)
    return {(card, n): CONDITIONS[card, n].test(survey) for card in game.cards for n in range(3)}


def survey_of(tree: Draft, game: Game) -> Survey:
    return Survey(
        tree.pieces.values(), tree.free_trunk_notches, tree.loop_around_trunk, game.acorns, game.house_rules
    )


class Samples:
    """The plausible trees of one reading, scored. The order of the doubts changes nothing."""

    def __init__(self, tree: Tree, doubts: Sequence[Doubt], game: Game) -> None:
        self.tree, self.game, self._outcomes = tree, game, dict[Departures, Outcome]()
        self.doubts = sorted(with_guesses(tree, doubts), key=_order)
        self.departures = draw_samples(tree, self.doubts) if doubts else [()]
        self.outcomes = list(map(self.outcome, self.departures))

    def draft(self, departures: Departures) -> Draft:
        draft = Draft(self.tree)
        for number, option in departures:
            draft.choose(self.doubts[number], self.doubts[number].options[option])
        return draft

    def outcome(self, departures: Departures) -> Outcome:
        if departures not in self._outcomes:
            self._outcomes[departures] = Outcome.of(survey_of(self.draft(departures), self.game), self.game)
        return self._outcomes[departures]

    def by_verdict(self, key: Key) -> list[Group]:
        return _grouped(key in outcome.met for outcome in self.outcomes)

    def by_count(self, kind: str) -> list[Group]:
        return _grouped(outcome.counts[kind] for outcome in self.outcomes)

    def by_option(self, number: int) -> list[Group]:
        return _grouped(choices.get(number, 0) for choices in self._choices)

    def stakes(self, keys: Iterable[Key]) -> dict[str, float]:
        """By piece: the shares of these conditions' variance that its doubts explain, added up."""
        count, departing, stakes = len(self.outcomes), defaultdict(list), defaultdict[str, float](float)
        for sample, departures in enumerate(self.departures):
            for number, _ in departures:
                departing[number].append(sample)
        for key in keys:
            met = [key in outcome.met for outcome in self.outcomes]
            usual = sum(met) / count
            for number, some in departing.items():
                if variances := usual * (1 - usual) * len(some) * (count - len(some)):
                    covariance = sum(map(met.__getitem__, some)) - usual * len(some)
                    stakes[self.doubts[number].piece] += covariance**2 / variances
        return dict(stakes)

    @cached_property
    def _choices(self) -> list[dict[int, int]]:
        return list(map(dict, self.departures))


@lru_cache(maxsize=4)
def samples_of(tree: Tree, doubts: Doubts, game: Game) -> Samples:
    """They are kept, since a verdict only weighs the same samples anew."""
    return Samples(tree, doubts, game)


class Posterior:
    def __init__(self, samples: Samples, verdicts: Mapping[Key, bool]) -> None:
        self.samples, self.verdicts = samples, verdicts
        self._evidence = {card: [1.0] * len(samples.outcomes) for card in samples.game.cards}
        for key, met in verdicts.items():
            for number, outcome in enumerate(samples.outcomes):
                self._evidence[key[0]][number] *= 1 if (key in outcome.met) == met else CONTRADICTED
        self._weights = weigh(samples.outcomes, self._evidence)

    def chance_met(self, key: Key, prior: bool = True) -> float:
        plain = self._share(key, self._evidence[key[0]])
        if not prior:
            return plain
        lowest, highest = (plain * sway / (plain * sway + 1 - plain) for sway in (1 / MOST_SWAY, MOST_SWAY))
        return min(max(self._share(key, self._weights[key[0]]), lowest), highest)

    def _share(self, key: Key, weights: Sequence[float]) -> float:
        return sum(compress(weights, (key in one.met for one in self.samples.outcomes))) / sum(weights)

    def split(self, key: Key, groups: Sequence[Group]) -> list[tuple[float, float]]:
        """For each group: its chance, and the chance of it with the condition met."""
        weights, outcomes = self._weights[key[0]], self.samples.outcomes
        return [
            (sum(weights[n] for n in group), sum(weights[n] for n in group if key in outcomes[n].met))
            for group in groups
        ]


def _grouped(labels: Iterable[int]) -> list[Group]:
    groups: dict[int, list[int]] = defaultdict(list)
    for number, label in enumerate(labels):
        groups[label].append(number)
    return list(groups.values())


def _order(doubt: Doubt) -> tuple[int, bool, str]:
    """Pieces are added, twigs first, before others move onto them; and taken away last."""
    stage = 1 if not doubt.is_of_presence else 2 if doubt.options[0].present else 0
    return stage, doubt.kind != "twig", doubt.id
