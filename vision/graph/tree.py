"""Build the likeliest legal tree from weighed queries, and keep what else was plausible as doubts."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import combinations, product

import networkx as nx
import numpy as np

from ...scoring import Piece, Tree
from ...scoring.doubts import Doubt, Option
from ...scoring.pieces import IN_THE_BOX, TRUNK
from ..detection import layout as at
from ..detection.layout import KINDS, NOTCH
from ..detection.prediction import Array
from ..fusion.edges import THE_TRUNK, unlikeness
from ..fusion.evidence import Evidence
from ..fusion.queries import Queries
from ..reading import Place
from .doubts import LEAST_DOUBT, MOST_LEFT_OUT, Candidate, doubts_on

SAME_PIECE = 0.4  # spans
LEAST_FITTING = 0.4  # the share of a query's probability that must fit under 1, for it to join others
PLAUSIBLE = 0.25  # the probability with which a piece may stand in for a hidden one


def leaders(queries: Queries, probabilities: Array) -> Array:
    """For each query, the likeliest one of those that are readings of the same piece.

    The network shares a piece's probability among such readings, so together they come to about 1 at most.
    """
    unlike = np.where(queries.kinds[:, None] == queries.kinds, unlikeness(queries), np.inf)
    led_by, totals = np.arange(len(queries)), np.zeros(len(queries))
    for query in np.argsort(-probabilities, kind="stable"):
        has_room = (totals > 0) & (totals + probabilities[query] * LEAST_FITTING < 1)
        nearness = np.where(has_room, unlike[query], np.inf)
        if nearness.min() < SAME_PIECE:
            led_by[query] = nearness.argmin()
        totals[led_by[query]] += probabilities[query]
    return led_by


def _count_probabilities(probabilities: Array, hidden: float) -> Array:
    """The chance of each number of pieces, from 0 up."""
    counts = np.cumprod(np.r_[np.exp(-hidden), hidden / np.arange(1, 8)])
    for one in probabilities:
        counts = np.convolve(counts, (1 - one, one))
    return counts / counts.sum()


class _Builder:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.kinds, self.points = evidence, evidence.queries.kinds, evidence.queries.places
        self.leaders = leaders(evidence.queries, evidence.probabilities)
        totals = np.bincount(self.leaders, evidence.probabilities, len(self.kinds))
        self.probabilities = np.minimum(totals, 1)
        self.hidden = evidence.hidden + np.bincount(self.kinds, totals - self.probabilities, NOTCH + 1)
        self.present: list[int] = []
        doubted: list[int] = []
        for kind in range(at.TRUNK):
            likeliest = [
                int(query)
                for query in np.argsort(-self.probabilities, kind="stable")
                if self.kinds[query] == kind
            ]
            # The median count is wrong by least.
            median = np.searchsorted(
                np.cumsum(_count_probabilities(self.probabilities[likeliest], self.hidden[kind])), 0.5
            )
            taken = [
                query
                for query in likeliest[: min(int(median), IN_THE_BOX[KINDS[kind]])]
                if self.probabilities[query] > PLAUSIBLE
            ]
            self.present += taken
            doubted += [
                query
                for query in likeliest[len(taken) :][:MOST_LEFT_OUT]
                if self.probabilities[query] > LEAST_DOUBT * 2
            ]
        self.names, counts = {THE_TRUNK: TRUNK}, Counter[str]()
        for group in (self.present, doubted):
            for query in sorted(group, key=lambda query: self.points[query, 0, 2]):
                counts[noun := KINDS[self.kinds[query]]] += 1
                self.names[query] = f"{noun}{counts[noun]}"
        self.options = {query: self._options(query, self.present) for query in (*self.present, *doubted)}

    def _holders(self, end: int, pieces: Container[int]) -> dict[str, float]:
        """The odds that the trunk and each of these pieces hold an end, averaged over a piece's readings."""
        evidence, contacts = self.evidence, self.evidence.contacts
        own, legal = self.leaders[contacts.owners[end]], contacts.legal[end]
        sums, weights = defaultdict[str, float](float), defaultdict[str, float](float)
        for holder, odds in zip(
            contacts.candidates[end, legal], np.exp(evidence.log_odds[end, legal].clip(-80, 80)), strict=True
        ):
            leader = THE_TRUNK if holder == THE_TRUNK else self.leaders[holder]
            if leader == THE_TRUNK or (leader in pieces and leader != own):
                weight = evidence.probabilities[holder] + 1e-9
                sums[self.names[leader]] += odds * weight
                weights[self.names[leader]] += weight
        return {name: float(total / weights[name]) for name, total in sums.items()}

    def _ways(self, query: int, pieces: Container[int]) -> Iterator[Option]:
        """The ways that a query could rest on the trunk and these pieces. They share its probability."""
        ends = [
            self._holders(end, pieces).items()
            for end in np.flatnonzero(self.evidence.contacts.owners == query).tolist()
        ]
        ways = [*product(*ends), *(combinations(ends[0], 2) if self.kinds[query] == at.NEST else ())]
        odds = {tuple(held): math.prod(held.values()) for way in ways if len(held := dict(way)) == len(way)}
        total = sum(odds.values()) / (self.evidence.probabilities[query] + 1e-9)
        bearings = self._bearings(query)
        return (Option(float(one / total), on=on, bearings=bearings) for on, one in odds.items())

    def _bearings(self, query: int) -> tuple[float, float] | None:
        if self.kinds[query] != at.SHIMENAWA:
            return None
        first, second = (round(math.degrees(math.atan2(y, x)) % 360, 1) for x, y, _ in self.points[query, 1:])
        return first, second

    def _options(self, leader: int, pieces: Container[int]) -> list[Option]:
        """The ways that a piece could rest, by all the readings of it, likeliest first."""
        readings = (self.leaders == leader) & (
            self.evidence.probabilities > 0.05 * self.evidence.probabilities[leader]
        )
        queries = {leader, *np.flatnonzero(readings).tolist()}
        ways = sorted(
            (way for query in sorted(queries) for way in self._ways(query, pieces)),
            key=lambda way: -way.chance,
        )
        # A shimenawa on the same two pieces the other way round is the same answer.
        alike = defaultdict(list)
        for way in ways:
            alike[frozenset(way.on)].append(way)
        total = sum(way.chance for way in ways)
        options = (
            Option(sum(way.chance for way in some) / total, on=some[0].on, bearings=some[0].bearings)
            for some in alike.values()
        )
        return sorted(options, key=lambda option: -option.chance)

    def seat(self) -> dict[int, Option]:
        """Twigs form the likeliest arborescence. Decorations follow, surest first, closing no cycle."""
        twigs = {self.names[query]: query for query in self.present if self.kinds[query] == at.TWIG}
        slots = nx.DiGraph()
        for name, query in twigs.items():
            slots.add_edges_from(
                (option.on[0], name, {"weight": -np.log(option.chance + 1e-12), "option": option})
                for option in self.options[query]
            )
        graph = nx.minimum_spanning_arborescence(slots, preserve_attrs=True) if twigs else nx.DiGraph()
        seated = {twigs[name]: option for _, name, option in graph.edges(data="option")}
        decorations = [query for query in self.present if self.kinds[query] != at.TWIG]
        graph.add_nodes_from(self.names[query] for query in decorations)
        for query in sorted(
            decorations, key=lambda query: -max((option.chance for option in self.options[query]), default=0)
        ):
            above = nx.descendants(graph, self.names[query])
            option = next((option for option in self.options[query] if above.isdisjoint(option.on)), None)
            if option is None:  # a shimenawa with nothing to span
                self.present.remove(query)
                del self.options[query]
                self.options = {other: self._options(other, self.present) for other in self.options}
                return self.seat()
            seated[query] = option
            graph.add_edges_from((support, self.names[query]) for support in option.on)
        return seated

    def candidates(self, seated: dict[int, Option]) -> list[Candidate]:
        pieces, found = {query for query, options in self.options.items() if options}, []
        for query in filter(pieces.__contains__, self.options):
            first = seated.get(query, self.options[query][0])
            ways = {frozenset(way.on): way for way in self._options(query, pieces)}
            first = replace(first, chance=ways.pop(frozenset(first.on)).chance)
            found.append(
                Candidate(
                    self.names[query],
                    KINDS[self.kinds[query]],
                    float(self.probabilities[query]),
                    self.points[query, 0],
                    query in seated,
                    [first, *ways.values()],
                )
            )
        return found

    def notches(self) -> Doubt:
        probabilities = _count_probabilities(self.probabilities[self.kinds == NOTCH], self.hidden[NOTCH])
        # Only "none" scores, so "some" is weighed against it as a whole.
        number = 0 if probabilities[0] > 0.5 else 1 + int(probabilities[1:].argmax())
        numbers = [number, *(other for other in range(max(4, number + 2)) if other != number)]
        return Doubt(
            "notches",
            tuple(Option(float(probabilities[n] / probabilities[numbers].sum()), number=n) for n in numbers),
        )


def build_tree(evidence: Evidence) -> tuple[Tree, tuple[Doubt, ...], dict[str, Place]]:
    """The tree, its doubts, and the place of each id that either names."""
    builder = _Builder(evidence)
    seated, notches = builder.seat(), builder.notches()
    pieces = [
        Piece(name, KINDS[builder.kinds[query]], seated[query].on, seated[query].bearings)
        for query, name in builder.names.items()
        if query in seated
    ]
    tree = Tree(tuple(sorted(pieces, key=lambda piece: KINDS.index(piece.kind))), notches.options[0].number)
    hidden = {KINDS[kind]: float(builder.hidden[kind]) for kind in range(at.TRUNK)}
    return (
        tree,
        (*doubts_on(tree, builder.candidates(seated), hidden), notches),
        {
            builder.names[query]: Place.of(KINDS[builder.kinds[query]], builder.points[query] * evidence.span)
            for query, options in builder.options.items()
            if options
        },
    )
