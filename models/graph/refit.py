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
) -> tuple[GraphNetwork, str | None]:
    """The network, and the content of `prior.json`. `sets` are simulated trees, new to the detector.

    The prior needs readings by a network that has not learnt those trees, so a fresh start gives none.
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
    reading = run_all(partial(_read, dict(start.weights), detector, not afresh), sets, cores())
    read = dict(watched(reading, len(sets), "Reading"))
    lessons = [lesson for one in sets if (lesson := read[one])]
    cases, games = (
        [case for some, _ in lessons for case in some],
        [game for _, some in lessons for game in some],
    )
    trainer = Trainer.after(start, cases)
    list(watched(fit(trainer, cases, steps, 1 if afresh else REFITTING_RATE), steps, "Fitting"))
    return GraphNetwork({**start.weights, **trainer.finished().weights}), fit_prior(games) if games else None


def _read(
    weights: Mapping[str, Array], detector: Path | None, scored: bool, folder: Path
) -> tuple[list[Case], list[ReadGame]]:
    truth, network, games = GroundTruth(folder), GraphNetwork(weights), list[ReadGame]()
    scenes = scenes_in(detector, folder, truth)
    if scored and scenes:
        tree, doubts, _ = build_tree(predict_graph(scenes[0], network))
        games += read_games(truth.team, truth.tree, truth.game, tree, doubts)
    return [Case.of(TrackFeatures(scene), truth, network) for scene in scenes], games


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
