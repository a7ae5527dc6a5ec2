"""Read photo sets whose true trees are known, and tally every stage."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from ..datasets.examples import Example
from ..datasets.labels.examples import find_examples, is_played, photo_sets, true_tree, vouched_in
from ..scoring import Tree, TreeError
from ..scoring.setup import Game
from ..vision import InputError, NoTreeError, Reader
from ..vision.detection.prediction import Prediction
from ..vision.inputs.sources import load_sources
from ..vision.pipeline import run
from .ground_truth import GroundTruth, true_prediction
from .metrics import (
    Tallies,
    camera_tallies,
    count_tallies,
    detection_tallies,
    reprojection_tallies,
    score_tallies,
    vouched_tallies,
)
from .pieces import Centres, piece_tallies, true_centres

Item = TypeVar("Item")
reader_of = cache(Reader)


def find_sets(folder: Path) -> list[Path]:
    """The folders under `folder` that have a true tree. Raises `InputError` for none, or a faulty one."""
    sets = photo_sets(folder)
    if not sets:
        raise InputError(
            f"No photo sets in {folder}. Each needs a folder with its photos, and a truth.json, "
            "labels with supports that were confirmed in `kunugi annotate`, or a game's answered checks."
        )
    for one in sets:
        try:
            true_tree(one)
        except TreeError as error:
            raise InputError(f"{one / 'truth.json'} is not a valid tree file:\n{error}") from None
    return sets


def spread(items: Sequence[Item], count: int | None) -> list[Item]:
    """At most `count` of them, at even steps."""
    count = min(count or len(items), len(items))
    return [items[step * len(items) // count] for step in range(count)]


@dataclass(frozen=True)
class Trial:
    """One photo set, and how to read it."""

    folder: Path
    model: Path | None = None
    true_detections: bool = False
    photo_counts: tuple[int | None, ...] = (None,)  # None is all the photos
    player: bool = True  # whether the simulated player answers the questions
    game: Game | None = None  # whose five cards the tree was built for

    @cached_property
    def truth(self) -> Tree | None:
        return true_tree(self.folder)

    @cached_property
    def examples(self) -> Mapping[str, Example]:
        """A game has none: its boxes and points are the model's own, and would flatter it."""
        examples = [] if is_played(self.folder) else find_examples(self.folder)
        return {one.path.name: one for one in examples if one.path.parent == self.folder}

    @cached_property
    def ground_truth(self) -> GroundTruth | None:
        """What only the simulator knows."""
        return GroundTruth(self.folder) if self.examples and (self.folder / "scene.json").exists() else None

    @cached_property
    def centres(self) -> Centres:
        return true_centres(self.folder)

    def predictions(self) -> list[Prediction]:
        if self.true_detections:
            return [true_prediction(example) for example in self.examples.values()]
        try:
            photos, _ = load_sources(self.folder, 1)
        except InputError:
            return []
        return [reader_of(self.model, 1).predict(photo) for photo in photos]

    def tallies(self, predictions: Sequence[Prediction]) -> Tallies:
        tallies, truth, stages = Counter(photos=len(predictions)), self.truth, None
        for prediction in predictions:
            if example := self.examples.get(prediction.name):
                tallies.update(detection_tallies(example, prediction))
        with suppress(NoTreeError):
            stages = run(predictions)
        reading = stages.reading if stages else None
        tree, doubts = (reading.tree, reading.doubts) if reading else (None, ())
        if vouched := vouched_in(self.folder):
            tallies.update(vouched_tallies(vouched, tree, doubts))
        if truth is None:
            return tallies
        for prediction in predictions:
            tallies.update(count_tallies(truth, prediction))
        if stages:
            tallies["photos used"] = len(stages.scene.predictions)
            places = [stages.reading.places[piece.id] for piece in stages.reading.tree.pieces]
            tallies.update(reprojection_tallies(stages.scene, places))
        if self.ground_truth:
            tallies["labelled photos"] = len(predictions)
            if stages:
                tallies.update(camera_tallies(self.ground_truth, stages.scene))
        if self.centres:
            tallies.update(piece_tallies(truth, self.centres, reading))
        tallies.update(score_tallies(truth, tree, doubts, self.game, self.player))
        return tallies


def measure(trial: Trial) -> dict[str, Tallies]:
    """The set's tallies, under titles for all sets, its finish and its team, for each number of photos."""
    every, results = trial.predictions(), dict[str, Tallies]()
    groups = ["all", *(trial.ground_truth.groups if trial.ground_truth else [])]
    for count in trial.photo_counts:
        tallies = trial.tallies(predictions := spread(every, count))
        results |= {f"{group}, {len(predictions)} photos" if count else group: tallies for group in groups}
    return results
