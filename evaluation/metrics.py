"""Measures of each stage of a reading. Each gives tallies, which add up over sets."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ..datasets.examples import Example
from ..datasets.labels.sidecar import Vouched
from ..scoring import Tree, score
from ..scoring.doubts import Doubt
from ..scoring.pieces import KINDS as SCORED_KINDS
from ..scoring.setup import Game
from ..vision.detection import layout as at
from ..vision.detection.layout import END_CLASSES, KINDS, TREE_SIZE
from ..vision.detection.prediction import PLAIN_SCORE, Array, Prediction
from ..vision.reading import Place
from ..vision.reconstruction.incremental import Reconstruction
from .ground_truth import GroundTruth, in_photo_units
from .player import SEEN_CARDS, game_tallies, games_of, with_true_leftovers

Tallies = Counter[str]

PIECE_REACH, POINT_REACH = 20.0, 9.0  # detector pixels within which a detection is right
CAMERA_REACH = 3.0  # degrees
MEASURED_CLASSES = [label for label in range(at.FOOT) if label != at.TRUNK]
FEWEST_WITNESSES = 3  # with fewer photos, a reading only repeats their detections


def _miscounted(truth: Tree, kinds: Sequence[str]) -> int:
    true, found = Counter(piece.kind for piece in truth.pieces), Counter(kinds)
    return sum(abs(true[kind] - found[kind]) for kind in SCORED_KINDS)


def count_tallies(truth: Tree, prediction: Prediction) -> Tallies:
    """A measure of detection that needs no labels. Hidden pieces count against it."""
    missed = _miscounted(truth, [mark.kind for mark in prediction.marks()])
    return Counter({"pieces by photo": len(truth.pieces), "miscounted by photo": missed})


def _matched(prediction: Prediction, label: int, wanted: Array, pixel: float) -> tuple[Array, int]:
    """Which of the `wanted` places have a strong detection, and how many strong detections lie at none."""
    found, reach = prediction.detections, PIECE_REACH if label < at.TRUNK else POINT_REACH
    free, false = ~np.isnan(wanted[:, 0]), 0
    for point in found.points[(found.labels == label) & (found.scores > PLAIN_SCORE)]:
        gaps = np.where(free, np.linalg.norm(wanted - point, axis=1) / pixel, np.inf)
        if gaps.min(initial=np.inf) < reach:
            free[gaps.argmin()] = False
        else:
            false += 1
    return ~free, false


def _points_of(label: int, kinds: Iterable[int]) -> Array:
    """(pieces, 3): whether each piece's centre and ends are of that class."""
    rows = [[one == label for one in (kind, *END_CLASSES[kind])] for kind in kinds]
    return np.array(rows, bool).reshape(-1, 3)


def detection_tallies(example: Example, prediction: Prediction) -> Tallies:
    """Strong detections against labels. One on a hidden piece is neither right nor wrong."""
    tallies = Tallies()
    extent = np.ptp(example.boxes.reshape(-1, 2), axis=0).prod() if len(example.kinds) else TREE_SIZE**2
    pixel = np.sqrt(extent) / TREE_SIZE / max(example.size)
    for label in MEASURED_CLASSES:
        group, which = "pieces" if label < at.TRUNK else "points", _points_of(label, example.kinds)
        detected, false = _matched(prediction, label, in_photo_units(example, example.points[which]), pixel)
        tallies[f"false {group}"] += false
        tallies[f"shown {group}"] += int(example.seen[which].sum())
        tallies[f"missed {group}"] += int((example.seen[which] & ~detected).sum())
        tallies[f"detected {group}"] += int((example.seen[which] & detected).sum())
    return tallies


def reprojection_tallies(scene: Reconstruction, pieces: Sequence[Place]) -> Tallies:
    """Strong detections against the tree as read, which needs no labels. Hidden pieces count as missed."""
    tallies, points = Tallies(), np.reshape([(piece.centre, *piece.ends) for piece in pieces], (-1, 3, 3))
    if len(scene.predictions) < FEWEST_WITNESSES:
        return tallies
    for label in MEASURED_CLASSES:
        places = scene.cameras.project(
            points[_points_of(label, [KINDS.index(piece.kind) for piece in pieces])]
        )
        for prediction, wanted in zip(scene.predictions, places, strict=True):
            detected, false = _matched(prediction, label, wanted, prediction.maps.pixel)
            tallies.update({"reprojected": len(wanted), "astray": int((~detected).sum()) + false})
    return tallies


def camera_tallies(ground_truth: GroundTruth, scene: Reconstruction) -> Tallies:
    errors = ground_truth.camera_errors(scene.predictions, scene.cameras)
    return Counter({"cameras right": int((errors < CAMERA_REACH).sum())})


def score_tallies(
    truth: Tree,
    tree: Tree | None,
    doubts: Sequence[Doubt] = (),
    game: Game | None = None,
    player: bool = False,
) -> Tallies:
    """How a reading scores for its game's cards, or else for any. With no `tree`, a set is wholly wrong.

    A `player` also answers the checks, and plays each game again with the leftovers counted.
    """
    tallies = Counter({"sets": 1, "scored": int(tree is not None), "pieces": len(truth.pieces)})
    tallies["miscounted"] = _miscounted(truth, [piece.kind for piece in tree.pieces] if tree else [])
    for one in games_of(truth, game):
        tallies.update(game_tallies(truth, tree, doubts, one, player))
        if player:
            counted = game_tallies(truth, tree, doubts, with_true_leftovers(truth, one))
            tallies.update({f"left: {name}": number for name, number in counted.items()})
    return tallies


def vouched_tallies(vouched: Vouched, tree: Tree | None, doubts: Sequence[Doubt] = ()) -> Tallies:
    """How a reading agrees with the players' own verdicts and counts. With no `tree`, all are wrong."""
    cards = sorted({name.partition(".")[0] for name in vouched.conditions} & set(SEEN_CARDS))
    verdicts = {name: met for name, met in vouched.conditions.items() if name.partition(".")[0] in cards}
    scores = score(tree, cards, None, vouched.house_rules, doubts).cards if tree and cards else ()
    read = {condition.id: condition.met for card in scores for condition in card.conditions}
    found = Counter(piece.kind for piece in tree.pieces) if tree else Counter()
    return Counter(
        {
            "verdicts": len(verdicts),
            "verdicts right": sum(read.get(name) == met for name, met in verdicts.items()),
            "counted": sum(vouched.counts.values()),
            "counted wrong": sum(abs(found[kind] - count) for kind, count in vouched.counts.items()),
        }
    )


def summed(sets: Iterable[Tallies]) -> Tallies:
    """Unlike the sum of counters, this keeps what is below zero."""
    total = Tallies()
    for tallies in sets:
        total.update(tallies)
    return total
