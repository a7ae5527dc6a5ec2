"""Build the likeliest legal tree from weighed tracks, and keep what else was plausible as doubts."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import networkx as nx
import numpy as np

from ...scoring import Piece, Tree
from ...scoring.doubts import Doubt, Option
from ...scoring.pieces import IN_THE_BOX, TRUNK
from ..association.tracks import NOTCH, Track
from ..detection import layout as at
from ..detection.layout import KINDS
from ..detection.prediction import Array
from ..reconstruction.incremental import FINAL_TOLERANCE, Reconstruction
from ..reconstruction.repeats import among_all, viewpoints
from .doubts import LEAST_DOUBT, MOST_LEFT_OUT, Candidate, doubts_on
from .features import Features
from .network import GraphNetwork, sigmoid
from .rivals import leaders
from .support_features import THE_TRUNK
from .track_features import TrackFeatures


@dataclass(frozen=True, eq=False)
class GraphPrediction:
    """What the graph network makes of a scene. Tracks are numbered as in the features."""

    tracks: Sequence[Track]
    features: Features
    probabilities: Array  # that each track is a real piece
    leaders: Array  # the track that stands for each one: itself, or a likelier reading of the same piece
    log_odds: Array  # (ends, candidates)
    hidden: Array  # by kind: how many pieces are expected to have no track
    span: float  # the scene's


def predict_graph(scene: Reconstruction, network: GraphNetwork) -> GraphPrediction:
    kept = viewpoints(scene.cameras, scene.fits)
    evidence = TrackFeatures(scene.of_photos(kept))
    features = Features.of(evidence, sigmoid(network.prefilter(evidence.alone)))
    presence, supports, hidden = (part.astype(float) for part in network.forward(features)[-1])
    weighed = [evidence.tracks[track] for track in features.kept]
    tracks = among_all(weighed, kept, scene.predictions, scene.cameras, FINAL_TOLERANCE)
    led_by = leaders(features.kinds, evidence.points[features.kept] / scene.span, sigmoid(presence))
    return GraphPrediction(
        tracks, features, sigmoid(presence), led_by, supports, np.exp(np.minimum(hidden, 2)), scene.span
    )


def _count_probabilities(probabilities: Array, hidden: float) -> Array:
    """The chance of each number of pieces, from 0 up."""
    counts = np.cumprod(np.r_[np.exp(-hidden), hidden / np.arange(1, 8)])
    for one in probabilities:
        counts = np.convolve(counts, (1 - one, one))
    return counts / counts.sum()


def _mixed(log_odds: Array, weights: Array) -> float:
    return float(np.logaddexp.reduce(log_odds + np.log(weights / weights.sum())))


class _Builder:
    def __init__(self, graph_prediction: GraphPrediction) -> None:
        self.graph_prediction, self.kinds = graph_prediction, graph_prediction.features.kinds
        self.points = np.array([track.points for track in graph_prediction.tracks])
        totals = np.bincount(graph_prediction.leaders, graph_prediction.probabilities, len(self.kinds))
        self.probabilities = np.minimum(totals, 1)
        self.hidden = graph_prediction.hidden + np.bincount(
            self.kinds, totals - self.probabilities, NOTCH + 1
        )
        self.present: list[int] = []
        doubted: list[int] = []
        for kind in range(at.TRUNK):
            likeliest = [
                int(track)
                for track in np.argsort(-self.probabilities, kind="stable")
                if self.kinds[track] == kind
            ]
            # The median count is wrong by least. A plausible track may stand in for a hidden piece.
            median = np.searchsorted(
                np.cumsum(_count_probabilities(self.probabilities[likeliest], self.hidden[kind])), 0.5
            )
            taken = [
                track
                for track in likeliest[: min(int(median), IN_THE_BOX[KINDS[kind]])]
                if self.probabilities[track] > 0.25
            ]
            self.present += taken
            doubted += [
                track
                for track in likeliest[len(taken) :][:MOST_LEFT_OUT]
                if self.probabilities[track] > LEAST_DOUBT * 2
            ]
        self.names, counts = {THE_TRUNK: TRUNK}, Counter[str]()
        for group in (self.present, doubted):
            for track in sorted(group, key=lambda track: self.points[track, 0, 2]):
                counts[noun := KINDS[self.kinds[track]]] += 1
                self.names[track] = f"{noun}{counts[noun]}"
        self.options = {track: self._options(track, self.present) for track in (*self.present, *doubted)}

    def _ways(self, track: int, pieces: Container[int]) -> Iterator[Option]:
        """The ways that a track could rest on the trunk and these pieces."""
        graph_prediction, features, ends = self.graph_prediction, self.graph_prediction.features, []
        for end in np.flatnonzero(features.owners == track):
            holders, odds = (
                part[end, features.legal[end]] for part in (features.candidates, graph_prediction.log_odds)
            )
            held: dict[str, list[tuple[float, float]]] = {}
            for holder, one in zip(holders, odds, strict=True):
                leader = THE_TRUNK if holder == THE_TRUNK else graph_prediction.leaders[holder]
                if leader == THE_TRUNK or (leader in pieces and leader != graph_prediction.leaders[track]):
                    held.setdefault(self.names[leader], []).append(
                        (one, graph_prediction.probabilities[holder] + 1e-9)
                    )
            ends.append([(name, _mixed(*np.transpose(some))) for name, some in held.items()])
        ways = list(product(*ends))
        if self.kinds[track] == at.NEST:
            ways += combinations(ends[0], 2)
        ways = [way for way in ways if len(dict(way)) == len(way)]
        odds = np.array([sum(odds for _, odds in way) for way in ways])
        bearings = None
        if self.kinds[track] == at.SHIMENAWA:
            first, second = (
                round(float(np.degrees(np.arctan2(y, x)) % 360), 1) for x, y, _ in self.points[track, 1:]
            )
            bearings = first, second
        for way, one in zip(ways, np.exp(odds - np.logaddexp.reduce(odds)), strict=True):
            yield Option(
                float(one * (graph_prediction.probabilities[track] + 1e-9)),
                on=tuple(dict(way)),
                bearings=bearings,
            )

    def _options(self, leader: int, pieces: Container[int]) -> list[Option]:
        """The ways that a piece could rest, by all the readings of it, likeliest first."""
        readings = (self.graph_prediction.leaders == leader) & (
            self.graph_prediction.probabilities > 0.05 * self.graph_prediction.probabilities[leader]
        )
        tracks = {leader, *np.flatnonzero(readings).tolist()}
        ways = [way for track in tracks for way in self._ways(track, pieces)]
        total = sum(way.chance for way in ways)
        # A shimenawa on the same two pieces the other way round is the same answer.
        options: dict[frozenset[str], Option] = {}
        for way in sorted(ways, key=lambda way: -way.chance):
            first = options.get(frozenset(way.on), replace(way, chance=0))
            options[frozenset(way.on)] = replace(first, chance=first.chance + way.chance / total)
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
                self.options = {other: self._options(other, self.present) for other in self.options}
                return self.seat()
            seated[track] = option
            graph.add_edges_from((support, self.names[track]) for support in option.on)
        return seated

    def candidates(self, seated: dict[int, Option]) -> list[Candidate]:
        pieces, found = {track for track, options in self.options.items() if options}, []
        for track in filter(pieces.__contains__, self.options):
            first = seated.get(track, self.options[track][0])
            ways = {frozenset(way.on): way for way in self._options(track, pieces)}
            first = replace(first, chance=ways.pop(frozenset(first.on)).chance)
            found.append(
                Candidate(
                    self.names[track],
                    KINDS[self.kinds[track]],
                    float(self.probabilities[track]),
                    self.points[track, 0] / self.graph_prediction.span,
                    track in seated,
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


def build_tree(graph_prediction: GraphPrediction) -> tuple[Tree, tuple[Doubt, ...], dict[str, Track]]:
    """The tree, its doubts, and the track for each id that either names."""
    builder = _Builder(graph_prediction)
    seated, notches = builder.seat(), builder.notches()
    pieces = [
        Piece(name, KINDS[builder.kinds[track]], seated[track].on, seated[track].bearings)
        for track, name in builder.names.items()
        if track in seated
    ]
    tree = Tree(tuple(sorted(pieces, key=lambda piece: KINDS.index(piece.kind))), notches.options[0].number)
    hidden = {KINDS[kind]: float(builder.hidden[kind]) for kind in range(at.TRUNK)}
    return (
        tree,
        (*doubts_on(tree, builder.candidates(seated), hidden), notches),
        {
            builder.names[track]: graph_prediction.tracks[track]
            for track, options in builder.options.items()
            if options
        },
    )
