"""Refit the graph network and the prior to a detector, and compare networks on other trees."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...evaluation.ground_truth import GroundTruth
from ...evaluation.metrics import Tallies, score_tallies, summed
from ...evaluation.trials import Trial
from ...system.cpu import cores
from ...system.progress import watched
from ...system.workers import run_all
from ...vision import NoTreeError
from ...vision.detection.prediction import Array
from ...vision.graph.network import GraphNetwork, load_network
from ...vision.graph.track_features import TrackFeatures
from ...vision.graph.tree import build_tree, predict_graph
from ...vision.pipeline import run
from .cases import Case, prefilter_rows_in, scenes_in
from .prior import ReadGame, fit_prior, read_games

PREFILTER_TREES = 150
REFITTING_RATE = 0.05  # of the full learning rate, so that the network keeps what earlier trees taught it


class Weights(NamedTuple):
    detector: Path | None  # None is the default one
    graph: Path


def refit(
    sets: Sequence[Path], steps: int, detector: Path | None = None, afresh: bool = False
) -> tuple[GraphNetwork, str]:
    """The network, and the content of `prior.json`. `sets` are simulated trees, new to the detector.

    The prior makes up for the network's bias, so it is fitted last, on the new network's readings.
    """
    from .trainer import Trainer, fit, fit_prefilter

    if afresh:
        some = sets[:PREFILTER_TREES]
        done = dict(
            watched(run_all(partial(prefilter_rows_in, detector), some, cores()), len(some), "Prefiltering")
        )
        start = fit_prefilter([rows for one in some for rows in done[one] or ()])
    else:
        start = load_network()
    reading = run_all(partial(_cases, dict(start.weights), detector), sets, cores())
    read = dict(watched(reading, len(sets), "Reading"))
    cases = [case for one in sets for case in read[one] or ()]
    trainer = Trainer.after(start, cases)
    list(watched(fit(trainer, cases, steps, 1 if afresh else REFITTING_RATE), steps, "Fitting"))
    weights = {**start.weights, **trainer.finished().weights}
    scored = dict(watched(run_all(partial(_games, weights, detector), sets, cores()), len(sets), "Scoring"))
    return GraphNetwork(weights), fit_prior([game for one in sets for game in scored[one] or ()])


def _cases(weights: Mapping[str, Array], detector: Path | None, folder: Path) -> list[Case]:
    truth, network = GroundTruth(folder), GraphNetwork(weights)
    return [Case.of(TrackFeatures(scene), truth, network) for scene in scenes_in(detector, folder, truth)]


def _games(weights: Mapping[str, Array], detector: Path | None, folder: Path) -> list[ReadGame]:
    truth = GroundTruth(folder)
    if (scene := next(scenes_in(detector, folder, truth), None)) is None:
        return []
    tree, doubts, _ = build_tree(predict_graph(scene, GraphNetwork(weights)))
    return list(read_games(truth.team, truth.tree, truth.game, tree, doubts))


def compare(candidates: Sequence[Weights], sets: Sequence[Path]) -> list[Tallies]:
    """How each candidate scores the same sets, for their own cards."""
    outcomes = watched(run_all(partial(_scores, candidates), sets, cores()), len(sets), "Comparing")
    return list(map(summed, zip(*(one for _, one in outcomes if one), strict=True)))


def _scores(candidates: Sequence[Weights], folder: Path) -> list[Tallies]:
    truth, scores = GroundTruth(folder), []
    predictions = {
        model: Trial(folder, model).predictions() for model in {one.detector for one in candidates}
    }
    for detector, graph in candidates:
        try:
            reading = run(predictions[detector], load_network(graph)).reading
            scores.append(score_tallies(truth.tree, reading.tree, reading.doubts, truth.game))
        except NoTreeError:
            scores.append(score_tallies(truth.tree, None, (), truth.game))
    return scores
