"""Build the likeliest legal tree from judged tracks, and keep what else was plausible as doubts."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations, product

import networkx as nx
import numpy as np

from ..scoring import Piece, Tree
from ..scoring._doubts import Doubt, Option
from ..scoring._tree import IN_THE_BOX, TRUNK
from . import _landmarks as at
from ._evidence import Evidence
from ._judges import Judge, Judges, chance
from ._landmarks import KINDS
from ._matching import NOTCH
from ._sighting import Array
from ._supports import THE_TRUNK, Supports

LEAST_DOUBT = 0.015  # a reading less likely than this is not kept
MOST_OPTIONS = 4
MOST_HIDDEN = 2  # pieces of one kind


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the judges make of a rig."""

    evidence: Evidence
    chances: Array  # that each track is a real piece
    supports: Supports
    log_odds: Array  # (ends, candidates)
    hidden: Array  # by kind: how many pieces are expected to have no track


def weigh_supports(evidence: Evidence, chances: Array, support: Judge) -> tuple[Supports, Array]:
    supports = Supports(evidence, chances)
    return supports, np.where(supports.legal, support(supports.evidence()), -50)


def judge(evidence: Evidence, judges: Judges) -> Verdict:
    glimpsed = chance(judges.glimpse(evidence.alone))
    supports, log_odds = weigh_supports(evidence, glimpsed, judges.support)
    chances = chance(judges.presence(evidence.in_company(glimpsed, *supports.summary(log_odds))))
    hidden = np.exp(np.minimum(judges.hidden(evidence.of_absence(chances)), 2))
    return Verdict(evidence, chances, *weigh_supports(evidence, chances, judges.support), hidden)


def _count_chances(chances: Array, hidden: float) -> Array:
    """The chance of each number of pieces, from 0 up."""
    counts = np.cumprod(np.r_[np.exp(-hidden), hidden / np.arange(1, 8)])
    for one in chances:
        counts = np.convolve(counts, (1 - one, one))
    return counts / counts.sum()


class _Builder:
    def __init__(self, verdict: Verdict) -> None:
        self.verdict, self.kinds, self.points = verdict, verdict.evidence.kinds, verdict.evidence.points
        self.present: list[int] = []
        doubted: list[int] = []
        for kind in range(at.TRUNK):
            likeliest = [
                int(track)
                for track in np.argsort(-verdict.chances, kind="stable")
                if self.kinds[track] == kind
            ]
            # The median count is wrong by least. A plausible track may stand in for a hidden piece.
            median = np.searchsorted(
                np.cumsum(_count_chances(verdict.chances[likeliest], verdict.hidden[kind])), 0.5
            )
            taken = [
                track
                for track in likeliest[: min(int(median), IN_THE_BOX[KINDS[kind]])]
                if verdict.chances[track] > 0.25
            ]
            self.present += taken
            room = IN_THE_BOX[KINDS[kind]] - len(taken)
            doubted += [
                track for track in likeliest[len(taken) :][:room] if verdict.chances[track] > LEAST_DOUBT * 2
            ]
        self.names, self.counts = {THE_TRUNK: TRUNK}, Counter[str]()
        for group in (self.present, doubted):
            for track in sorted(group, key=lambda track: self.points[track, 0, 2]):
                self.names[track] = self.spare_name(KINDS[self.kinds[track]])
        self.options = {track: self._options(track) for track in (*self.present, *doubted)}

    def spare_name(self, kind: str) -> str:
        self.counts[kind] += 1
        return f"{kind}{self.counts[kind]}"

    def _options(self, track: int) -> list[Option]:
        """The ways that a piece could rest on the pieces that are present, likeliest first."""
        supports, ends = self.verdict.supports, []
        for end in np.flatnonzero(supports.tracks == track):
            held = zip(supports.candidates[end], self.verdict.log_odds[end], supports.legal[end], strict=True)
            ends.append(
                [
                    (self.names[holder], odds)
                    for holder, odds, legal in held
                    if legal and (holder == THE_TRUNK or holder in self.present)
                ]
            )
        ways = list(product(*ends))
        if self.kinds[track] == at.NEST:
            ways += combinations(ends[0], 2)
        ways = [way for way in ways if len(dict(way)) == len(way)]
        odds = np.array([sum(odds for _, odds in way) for way in ways])
        chances = np.exp(odds - np.logaddexp.reduce(odds))
        bearings = None
        if self.kinds[track] == at.SHIMENAWA:
            first, second = (
                round(float(np.degrees(np.arctan2(y, x)) % 360), 1) for x, y, _ in self.points[track, 1:]
            )
            bearings = first, second
        # A shimenawa on the same two pieces the other way round is the same answer.
        options: dict[frozenset[str], Option] = {}
        for way in np.argsort(-chances, kind="stable"):
            on = tuple(dict(ways[way]))
            first_found = options.get(frozenset(on), Option(0, on=on, bearings=bearings))
            options[frozenset(on)] = replace(first_found, chance=first_found.chance + float(chances[way]))
        return sorted(options.values(), key=lambda option: -option.chance)

    def seat(self) -> dict[int, Option]:
        """Twigs form the likeliest arborescence. Decorations follow, surest first, closing no cycle."""
        twigs = {self.names[track]: track for track in self.present if self.kinds[track] == at.TWIG}
        slots = nx.DiGraph()
        for name, track in twigs.items():
            slots.add_edges_from(
                (option.on[0], name, {"weight": -np.log(option.chance + 1e-12), "option": option})
                for option in self.options[track]
            )
        graph = nx.minimum_spanning_arborescence(slots, preserve_attrs=True) if twigs else nx.DiGraph()
        seated = {twigs[name]: option for _, name, option in graph.edges(data="option")}
        decorations = [track for track in self.present if self.kinds[track] != at.TWIG]
        graph.add_nodes_from(self.names[track] for track in decorations)
        for track in sorted(
            decorations, key=lambda track: -max((option.chance for option in self.options[track]), default=0)
        ):
            above = nx.descendants(graph, self.names[track])
            option = next((option for option in self.options[track] if above.isdisjoint(option.on)), None)
            if option is None:  # a shimenawa with nothing to span
                self.present.remove(track)
                del self.options[track]
                self.options = {other: self._options(other) for other in self.options}
                return self.seat()
            seated[track] = option
            graph.add_edges_from((support, self.names[track]) for support in option.on)
        return seated

    def doubts(self, seated: dict[int, Option]) -> list[Doubt]:
        doubts = []
        for track, options in self.options.items():
            name, kind, there = (
                self.names[track],
                KINDS[self.kinds[track]],
                float(self.verdict.chances[track]),
            )
            if track in seated:
                if there < 1 - LEAST_DOUBT:
                    doubts.append(
                        Doubt("present", (Option(there, True), Option(1 - there, False)), name, kind)
                    )
                others = [
                    option for option in options if option != seated[track] and option.chance > LEAST_DOUBT
                ][: MOST_OPTIONS - 1]
                if others:
                    rest = max(seated[track].chance, 1 - sum(option.chance for option in others))
                    doubts.append(
                        Doubt("support", (replace(seated[track], chance=rest), *others), name, kind)
                    )
            elif options:
                doubts.append(
                    Doubt(
                        "present",
                        (Option(1 - there, False), replace(options[0], chance=there, present=True)),
                        name,
                        kind,
                    )
                )
        return doubts + self._hidden(seated)

    def _hidden(self, seated: dict[int, Option]) -> list[Doubt]:
        """Pieces that no photo shows would be where the tree is thickest."""
        if not seated:
            return []
        middle = np.median(self.points[list(seated), 0], axis=0)
        twigs = sorted(
            (track for track in seated if self.kinds[track] == at.TWIG),
            key=lambda track: np.linalg.norm(self.points[track, 0] - middle),
        )
        holders, doubts = [*(self.names[track] for track in twigs), TRUNK], []
        for kind in range(at.TRUNK):
            room = IN_THE_BOX[KINDS[kind]] - sum(self.kinds[track] == kind for track in seated)
            number = min(MOST_HIDDEN if self.verdict.hidden[kind] > 0.3 else 1, room)
            for turn in range(number):
                there = float(1 - np.exp(-self.verdict.hidden[kind] / number))
                on = tuple(
                    dict.fromkeys(
                        holders[(kind + turn + end) % len(holders)]
                        for end in range(1 + (kind == at.SHIMENAWA))
                    )
                )
                if there > LEAST_DOUBT and (kind != at.SHIMENAWA or len(on) == 2):
                    doubts.append(
                        Doubt(
                            "hidden",
                            (Option(1 - there, False), Option(there, True, on)),
                            self.spare_name(KINDS[kind]),
                            KINDS[kind],
                        )
                    )
        return doubts

    def notches(self) -> Doubt:
        chances = _count_chances(self.verdict.chances[self.kinds == NOTCH], self.verdict.hidden[NOTCH])
        # Only "none" scores, so "some" is weighed against it as a whole.
        number = 0 if chances[0] > 0.5 else 1 + int(chances[1:].argmax())
        numbers = [number, *(other for other in range(max(4, number + 2)) if other != number)]
        return Doubt(
            "notches", tuple(Option(float(chances[n] / chances[numbers].sum()), number=n) for n in numbers)
        )


def build_tree(verdict: Verdict) -> tuple[Tree, tuple[Doubt, ...], dict[int, str]]:
    """The tree, its doubts, and the id given to each track that either names."""
    builder = _Builder(verdict)
    seated, notches = builder.seat(), builder.notches()
    pieces = [
        Piece(name, KINDS[builder.kinds[track]], seated[track].on, seated[track].bearings)
        for track, name in builder.names.items()
        if track in seated
    ]
    tree = Tree(tuple(sorted(pieces, key=lambda piece: KINDS.index(piece.kind))), notches.options[0].number)
    return (
        tree,
        (*builder.doubts(seated), notches),
        {track: builder.names[track] for track, options in builder.options.items() if options},
    )
