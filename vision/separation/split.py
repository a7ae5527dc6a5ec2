"""Split photos into trees: test the candidates in 3D, then grow and join the trees that hold up.

Tests are handed to `map` a round at a time, so that they can run side by side, and none is made twice.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, product
from typing import Any

import numpy as np

from ...system.timing import stage
from ..advice import shows_a_tree
from ..detection.prediction import Prediction
from ..pipeline import Stages
from .candidates import (
    USUAL_PHOTOS,
    Group,
    PhotoSummary,
    counts_in,
    counts_of,
    look_alikes,
    runs,
    seconds_between,
)
from .verification import LEAST_PHOTOS, VerifiedTree, Verifier, verified_tree_in

LONGEST_RUN = 12  # a longer walk is found in parts, which are then joined
FIRM = 5  # photos; a tree of fewer has too few landmarks to know all its other sides by
KEPT_FIT = 0.8  # more photos of one tree fit better, and those of two trees about 0.6 times as well
NEAREST_TREES = 7  # in the order of the photos; no others by its clock are compared with a photo
ALIKE_TREES = 4  # that are compared with it too, of those that other clocks have timed
LONGEST_WAIT = 45 * 60  # seconds between two photos of one tree, by one clock
APART = 5 * 60  # seconds from all other photos, which make two photos a game

Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


def games_among(predictions: Sequence[Prediction], stages: Stages) -> int:
    """How many games the photos show, given their reading as one. It takes no time where that fits."""
    showing = [one for one in predictions if one in stages.scene.predictions or shows_a_tree(one)]
    verified = verified_tree_in(stages, showing)
    if len(showing) < LEAST_PHOTOS + (len(verified.sure) if verified else LEAST_PHOTOS):
        return 1
    summaries = [
        PhotoSummary(prediction, counts_in(prediction), None, rank) for rank, prediction in enumerate(showing)
    ]
    with stage("look for several trees"):
        splitter = Splitter(summaries, Verifier())
        games = splitter.split({tuple(range(len(showing))): verified})
    return len(games) if len(splitter.trees) > 1 else 1


class Splitter:
    """`summaries` are of photos that show a tree, in the order in which they were taken."""

    def __init__(self, summaries: Sequence[PhotoSummary], verifier: Verifier, map: Map = map) -> None:
        self._summaries, self._verifier, self._map = summaries, verifier, map
        self._verified: dict[Group, VerifiedTree | None] = {}
        self._compared: set[tuple[Group, int]] = set()
        self.trees: dict[Group, Group] = {}  # from the photos that surely show a tree to those tried together

    def split(self, already: dict[Group, VerifiedTree | None] | None = None) -> list[Group]:
        """The photos of each game, in order. Those in none are strays. `already` holds tests made."""
        self._verified.update(already or {})
        self._try(self._verified)
        for number, candidates in enumerate(self._candidates()):
            self._try(candidates)
            # The first guess is mostly right, and the later ones follow no order.
            while self._try(self._growths(NEAREST_TREES if number else 2)) or self._try(self._completions()):
                pass
        loose = set(self._loose())
        games = []
        for tree, tried in self.trees.items():
            poorly_fitting = loose & {tried[place] for place in self._verified_tree(tree).used}
            games.append(tuple(sorted({*tree, *poorly_fitting})))
            loose -= poorly_fitting
        return sorted([*games, *self._unproven(sorted(loose))])

    def _candidates(self) -> Iterator[Iterable[Group]]:
        summaries, loose = self._summaries, self._loose
        yield runs(summaries, loose(), LONGEST_RUN)
        yield runs(summaries, sorted(loose(), key=lambda photo: summaries[photo].name_rank), USUAL_PHOTOS)
        for size in (4, 3):
            yield runs(summaries, loose(), size)
            yield look_alikes(summaries, loose(), size, self._verified)
        left = None
        while left != (left := len(loose())):
            yield look_alikes(summaries, loose(), 3, self._verified)

    def _loose(self) -> list[int]:
        return sorted(set(range(len(self._summaries))).difference(*self.trees))

    def _sources(self, group: Group) -> list[Any]:
        return [self._summaries[photo].source for photo in group]

    def _verified_tree(self, tree: Group) -> VerifiedTree:
        verified = self._verified[self.trees[tree]]
        assert verified is not None
        return verified

    def _try(self, groups: Iterable[Group]) -> bool:
        """Test groups, and say whether that gave a tree. One replaces the smaller that it mostly holds."""
        groups = [group for group in dict.fromkeys(groups) if len(group) >= LEAST_PHOTOS]
        new = [group for group in groups if group not in self._verified]
        outcomes = self._map(self._verifier.verify, list(map(self._sources, new)))
        self._verified.update(zip(new, outcomes, strict=True))
        gained = False
        for group in groups:
            if verified := self._verified[group]:
                tree = tuple(group[place] for place in sorted(verified.sure))
                shared = {other: count for other in self.trees if (count := len({*tree} & {*other}))}
                holds = all(len(other) < min(len(tree), 2 * count) for other, count in shared.items())
                if holds and all(
                    verified.fit >= KEPT_FIT * self._verified_tree(other).fit for other in shared
                ):
                    self.trees = {other: tried for other, tried in self.trees.items() if other not in shared}
                    self.trees[tree], gained = group, True
        return gained

    def _growths(self, breadth: int) -> Iterator[Group]:
        """Each tree with the loose photos, and the smaller trees, that its landmarks know."""
        parts = [*((photo,) for photo in self._loose()), *self.trees]
        pairs = [
            (tree, part)
            for part in parts
            for tree in self._likeliest(part, breadth)
            if (tree, part[len(part) // 2]) not in self._compared
        ]
        self._compared.update((tree, part[len(part) // 2]) for tree, part in pairs)
        tests = [(self._verified_tree(tree), self._sources(part)) for tree, part in pairs]
        grown: dict[Group, set[int]] = {}
        for (tree, part), known in zip(pairs, self._map(self._verifier.recognises, tests), strict=True):
            if known:
                grown.setdefault(tree, set(tree)).update(part)
        return (tuple(sorted(photos)) for photos in grown.values())

    def _likeliest(self, part: Group, breadth: int) -> list[Group]:
        """The trees that some photos may belong to: those next to them, and then the most alike."""
        summaries = self._summaries

        def steps(tree: Group) -> int:
            return min(abs(photo - other) for photo in tree for other in (part[0], part[-1]))

        def waits(tree: Group) -> list[float]:
            pairs = product(map(summaries.__getitem__, tree), map(summaries.__getitem__, part))
            return [seconds_between(one, other) or 0 for one, other in pairs if one.clock == other.clock]

        def gap(tree: Group) -> float:
            counts = counts_of(summaries, tree).mean(axis=0) - counts_of(summaries, part).mean(axis=0)
            return float(np.linalg.norm(counts))

        def is_larger(tree: Group) -> bool:
            return (-len(tree), tree) < (-len(part), part)

        near = sorted((tree for tree in self.trees if tree != part), key=steps)[:NEAREST_TREES]
        near = [tree for tree in near if is_larger(tree) and min(waits(tree), default=0) <= LONGEST_WAIT]
        likeliest = sorted(near, key=lambda tree: (steps(tree) > 1, gap(tree)))[:breadth]
        if breadth < NEAREST_TREES:
            return likeliest
        by_other_clocks = (tree for tree in self.trees if is_larger(tree) and not waits(tree))
        return list(dict.fromkeys([*likeliest, *sorted(by_other_clocks, key=gap)[:ALIKE_TREES]]))

    def _completions(self) -> Iterator[Group]:
        """Each small tree with the photos before it, and with those after it, that no firm tree has."""
        firm = {photo for tree in self.trees if len(tree) >= FIRM for photo in tree}
        for tree in self.trees:
            if len(tree) < FIRM:
                for first, last in ((tree[0] - 3, tree[-1]), (tree[0], tree[-1] + 3)):
                    span = range(max(0, first), min(last + 1, len(self._summaries)))
                    if len(span) <= LONGEST_RUN:
                        yield tuple(photo for photo in span if photo not in firm)

    def _unproven(self, loose: Sequence[int]) -> Iterator[Group]:
        """Photos that were taken together are a game even if they fit badly. Its reading then says so."""
        for _, stretch in groupby(enumerate(loose), lambda pair: pair[1] - pair[0]):
            for run in runs(self._summaries, [photo for _, photo in stretch], LONGEST_RUN):
                if len(run) >= LEAST_PHOTOS or (len(run) == 2 and self._stand_apart(*run)):
                    yield run

    def _stand_apart(self, first: int, second: int) -> bool:
        summaries = self._summaries
        others = [summaries[photo] for photo in (first - 1, second + 1) if 0 <= photo < len(summaries)]
        together = (seconds_between(summaries[first], summaries[second]) or APART) < APART
        return together and all((seconds_between(summaries[first], other) or 0) > APART for other in others)
