"""Refit the fusion network and the prior to a detector, and compare networks on other trees."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...evaluation.ground_truth import GroundTruth
from ...evaluation.metrics import Tallies, score_tallies, summed
from ...evaluation.trials import Trial, spread
from ...system.cpu import cores
from ...system.progress import watched
from ...system.workers import run_all
from ...vision import NoTreeError
from ...vision.fusion.network import load_network, save_network
from ...vision.pipeline import run
from .cases import Case, cases_of
from .prior import ReadGame, fit_prior, read_games

REFITTING_RATE = 0.15  # of the full learning rate, so that the network keeps what earlier trees taught it
PRIOR_EVERY = 4  # one tree in so many is kept from the network, for the prior
USUAL_PHOTOS = 6


class Weights(NamedTuple):
    detector: Path | None  # None is the default one
    fusion: Path


def refit(sets: Sequence[Path], steps: int, new: Weights, afresh: bool = False) -> str:
    """Write `new.fusion`, and return `prior.json`'s content. `sets` are simulated, and new to the detector.

    The prior makes up for the network's bias, so it is fitted last, on trees that the network has not seen.
    """
    from .trainer import fit

    held = sets[::PRIOR_EVERY]
    taught = [one for one in sets if one not in held] or held
    with tempfile.TemporaryDirectory(dir=new.fusion.parent) as scratch:
        reading = run_all(partial(_cases, new.detector, Path(scratch)), taught, cores())
        read = dict(watched(reading, len(taught), "Reading"))
        cases = [case for one in taught for case in read[one] or ()]
        start, rate = (None, 1) if afresh else (load_network(), REFITTING_RATE)
        save_network(fit(start, cases, steps, rate, Path(scratch)), new.fusion)
    scored = dict(watched(run_all(partial(_games, new), held, cores()), len(held), "Scoring"))
    return fit_prior([game for one in held for game in scored[one] or ()])


def _cases(detector: Path | None, scratch: Path, folder: Path) -> list[Case]:
    return list(cases_of(GroundTruth(folder), Trial(folder, detector).predictions(), scratch))


def _games(weights: Weights, folder: Path) -> list[ReadGame]:
    truth, predictions = GroundTruth(folder), Trial(folder, weights.detector).predictions()
    with suppress(NoTreeError):
        reading = run(spread(predictions, USUAL_PHOTOS), load_network(weights.fusion)).reading
        return list(read_games(truth.team, truth.tree, truth.game, reading.tree, reading.doubts))
    return []


def compare(candidates: Sequence[Weights], sets: Sequence[Path]) -> list[Tallies]:
    """How each candidate scores the same sets, for their own cards."""
    outcomes = watched(run_all(partial(_scores, candidates), sets, cores()), len(sets), "Comparing")
    return list(map(summed, zip(*(one for _, one in outcomes if one), strict=True)))


def _scores(candidates: Sequence[Weights], folder: Path) -> list[Tallies]:
    truth, scores = GroundTruth(folder), []
    predictions = {
        model: Trial(folder, model).predictions() for model in {one.detector for one in candidates}
    }
    for detector, fusion in candidates:
        try:
            reading = run(predictions[detector], load_network(fusion)).reading
            scores.append(score_tallies(truth.tree, reading.tree, reading.doubts, truth.game))
        except NoTreeError:
            scores.append(score_tallies(truth.tree, None, (), truth.game))
    return scores
