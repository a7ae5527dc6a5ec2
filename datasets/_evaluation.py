"""Read photo sets whose true trees are known, and tally every stage."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from ..scoring import TreeError, load_tree
from ..vision._detector import Detector
from ..vision._graph import build_tree, verdict_on
from ..vision._inputs import InputError, gather, load_inputs
from ..vision._judge import load_judge
from ..vision._reader import rig_of
from ..vision._reading import NoTreeError
from ..vision._sighting import Sighting
from ._accuracy import (
    Tallies,
    count_tallies,
    detection_tallies,
    geometry_tallies,
    reprojection_tallies,
    score_tallies,
)
from ._answers import Answers, true_sighting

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


def sightings_of(trial: Trial, answers: Answers | None) -> list[Sighting]:
    if answers and trial.true_detections:
        return [true_sighting(example) for example in answers.examples.values()]
    try:
        photos, _ = load_inputs(gather([trial.folder]), 1)
    except InputError:
        return []
    return [detector(trial.model, 1).look(photo) for photo in photos]


def measure(trial: Trial) -> dict[str, Tallies]:
    """The set's tallies, under a title for each number of photos."""
    answers = Answers(trial.folder) if (trial.folder / "scene.json").exists() else None
    truth, every_sighting, results = load_tree(trial.folder / "truth.json"), sightings_of(trial, answers), {}
    for count in trial.photo_counts:
        sightings = spread(every_sighting, count)
        tallies = Counter(photos=len(sightings))
        for sighting in sightings:
            tallies.update(count_tallies(truth, sighting))
            if answers:
                tallies.update(detection_tallies(answers.examples[sighting.name], sighting))
        if answers:
            tallies.update({"labelled photos": len(sightings), "labelled pieces": len(truth.pieces)})
        tree, doubts = None, ()
        with suppress(NoTreeError):
            rig = rig_of(sightings)
            tree, doubts, tracks = build_tree(verdict := verdict_on(rig, load_judge()))  # type: ignore[assignment]
            tallies["photos used"] = len(rig.sightings)
            if tree:
                tallies.update(reprojection_tallies(rig, [tracks[piece.id] for piece in tree.pieces]))
            if answers and tree:
                tallies.update(geometry_tallies(answers, rig, verdict.tracks, tree, tracks))
        tallies.update(score_tallies(truth, tree, doubts))
        box = ("bare" if answers.bare else "printed") if answers else "all"
        results[f"{box}, {len(sightings)} photos" if count else box] = tallies
    return results
