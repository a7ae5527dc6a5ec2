"""Read photo sets whose true trees are known, and tally every stage."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from ..scoring import TreeError, load_tree
from ..scoring.doubts import Doubt
from ..vision.detection.detector import Detector
from ..vision.detection.prediction import Prediction
from ..vision.inputs.paths import InputError, gather, load_inputs
from ..vision.pipeline import run
from ..vision.reading import NoTreeError
from .ground_truth import GroundTruth, true_prediction
from .metrics import (
    Tallies,
    count_tallies,
    detection_tallies,
    geometry_tallies,
    reprojection_tallies,
    score_tallies,
)

# Seeds from here on are kept for measuring: no shipped model is trained or calibrated on them.
FIRST_UNSEEN_SEED = 900_000

Item = TypeVar("Item")
detector = cache(Detector)


@dataclass(frozen=True)
class Trial:
    folder: Path
    model: Path | None = None
    true_detections: bool = False
    photo_counts: tuple[int | None, ...] = (None,)  # None is all the photos


def find_sets(folder: Path) -> list[Path]:
    """The folders under `folder` that have a truth.json. Raises `InputError` for none, or a faulty one."""
    truths = sorted(folder.rglob("truth.json"))
    if not truths:
        raise InputError(f"No photo sets in {folder}. Each needs a folder with its photos and a truth.json.")
    for truth in truths:
        try:
            load_tree(truth)
        except TreeError as error:
            raise InputError(f"{truth} is not a valid tree file:\n{error}") from None
    return [truth.parent for truth in truths]


def spread(items: Sequence[Item], count: int | None) -> list[Item]:
    """At most `count` of them, at even steps."""
    count = min(count or len(items), len(items))
    return [items[step * len(items) // count] for step in range(count)]


def predictions_of(trial: Trial, ground_truth: GroundTruth | None) -> list[Prediction]:
    if ground_truth and trial.true_detections:
        return [true_prediction(example) for example in ground_truth.examples.values()]
    try:
        photos, _ = load_inputs(gather([trial.folder]), 1)
    except InputError:
        return []
    return [detector(trial.model, 1).predict(photo) for photo in photos]


def measure(trial: Trial) -> dict[str, Tallies]:
    """The set's tallies, under a title for each number of photos."""
    ground_truth = GroundTruth(trial.folder) if (trial.folder / "scene.json").exists() else None
    truth, every_prediction, results = (
        load_tree(trial.folder / "truth.json"),
        predictions_of(trial, ground_truth),
        {},
    )
    for count in trial.photo_counts:
        predictions = spread(every_prediction, count)
        tallies = Counter(photos=len(predictions))
        for prediction in predictions:
            tallies.update(count_tallies(truth, prediction))
            if ground_truth:
                tallies.update(detection_tallies(ground_truth.examples[prediction.name], prediction))
        if ground_truth:
            tallies.update({"labelled photos": len(predictions), "labelled pieces": len(truth.pieces)})
        tree, doubts = None, tuple[Doubt, ...]()
        with suppress(NoTreeError):
            stages = run(predictions)
            scene, tracks, tree, doubts = (
                stages.scene,
                stages.tracks,
                stages.reading.tree,
                stages.reading.doubts,
            )
            tallies["photos used"] = len(scene.predictions)
            if tree:
                tallies.update(reprojection_tallies(scene, [tracks[piece.id] for piece in tree.pieces]))
            if ground_truth and tree:
                tallies.update(geometry_tallies(ground_truth, scene, stages.graph.tracks, tree, tracks))
        tallies.update(score_tallies(truth, tree, doubts))
        box = ("bare" if ground_truth.bare else "printed") if ground_truth else "all"
        results[f"{box}, {len(predictions)} photos" if count else box] = tallies
    return results
