"""Measures of each stage of a reading. Each gives tallies, which add up over sets."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

from ..datasets.examples import Example
from ..scoring import Tree, score
from ..scoring.cards import CARDS, HAND
from ..scoring.doubts import Doubt
from ..scoring.pieces import KINDS as SCORED_KINDS
from ..vision.association.tracks import NOTCH, Track
from ..vision.detection import layout as at
from ..vision.detection.layout import END_CLASSES, TREE_SIZE
from ..vision.detection.prediction import PLAIN_SCORE, Array, Prediction
from ..vision.reconstruction.incremental import Reconstruction
from .ground_truth import GroundTruth, identify, in_photo_units

Tallies = Counter[str]

SEEN_CARDS = tuple(card for card in CARDS if card != "harvester")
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
        tallies[f"detected {group}"] += int((example.seen[which] & detected).sum())
    return tallies


def reprojection_tallies(scene: Reconstruction, pieces: Sequence[Track]) -> Tallies:
    """Strong detections against the tree as read, which needs no labels. Hidden pieces count as missed."""
    tallies, points = Tallies(), np.reshape([piece.points for piece in pieces], (-1, 3, 3))
    if len(scene.predictions) < FEWEST_WITNESSES:
        return tallies
    for label in MEASURED_CLASSES:
        places = scene.cameras.project(points[_points_of(label, [piece.kind for piece in pieces])])
        for prediction, wanted in zip(scene.predictions, places, strict=True):
            detected, false = _matched(prediction, label, wanted, prediction.maps.pixel)
            tallies.update({"reprojected": len(wanted), "astray": int((~detected).sum()) + false})
    return tallies


def geometry_tallies(
    ground_truth: GroundTruth,
    scene: Reconstruction,
    tracks: Sequence[Track],
    tree: Tree,
    named: Mapping[str, Track],
) -> Tallies:
    """Cameras, matching and supports. `named` gives the track of each id in `tree`."""
    read = {named[piece.id]: piece.id for piece in tree.pieces}
    identities = identify(
        ground_truth.misses(scene, tracks)[0], np.array([track in read for track in tracks])
    )
    true_names = {
        read[track]: ground_truth.names[truth]
        for track, truth in zip(tracks, identities, strict=True)
        if track in read and truth >= 0
    } | {"trunk": "trunk"}
    true_supports = {piece.id: set(piece.on) for piece in ground_truth.tree.pieces}
    real = [piece for piece in tree.pieces if piece.id in true_names]
    kinds = np.array([track.kind for track in tracks])
    return Counter(
        {
            "cameras right": int(
                (ground_truth.camera_errors(scene.predictions, scene.cameras) < CAMERA_REACH).sum()
            ),
            "tracked": int(((identities >= 0) & (kinds != at.TRUNK) & (kinds != NOTCH)).sum()),
            "read": len(tree.pieces),
            "real": len(real),
            "supports right": sum(
                {true_names.get(name) for name in piece.on} == true_supports[true_names[piece.id]]
                for piece in real
            ),
        }
    )


def score_tallies(truth: Tree, tree: Tree | None, doubts: Sequence[Doubt] = ()) -> Tallies:
    """A set that was not scored, whose `tree` is None, is wholly wrong."""
    hands = list(combinations(range(len(SEEN_CARDS)), HAND))
    tallies = Counter(
        {"sets": 1, "pieces": len(truth.pieces), "conditions": 3 * len(SEEN_CARDS), "games": len(hands)}
    )
    tallies["miscounted"] = _miscounted(truth, [piece.kind for piece in tree.pieces] if tree else [])
    if tree is None:
        return tallies
    cards_right = []
    for true, read in zip(
        score(truth, SEEN_CARDS).cards, score(tree, SEEN_CARDS, doubts=doubts).cards, strict=True
    ):
        right = [
            found.met is not None and found.met == wanted.met
            for wanted, found in zip(true.conditions, read.conditions, strict=True)
        ]
        cards_right.append(all(right))
        for is_right, found in zip(right, read.conditions, strict=True):
            tallies.update(
                {
                    "conditions right": is_right,
                    "unsure": not found.sure,
                    "wrong": not is_right,
                    "wrong and unsure": not (is_right or found.sure),
                }
            )
    tallies.update(
        {"scored": 1, "games right": sum(all(cards_right[card] for card in hand) for hand in hands)}
    )
    return tallies


def figures(tallies: Tallies) -> dict[str, dict[str, float]]:
    """Shares by stage. One whose labels are lacking is left out."""
    ratios: dict[str, dict[str, tuple[str, ...]]] = {
        "detection": {
            "miscounted_in_one_photo": ("miscounted by photo", "pieces by photo"),
            "errors_against_reading": ("astray", "reprojected"),
            "pieces_found": ("detected pieces", "shown pieces"),
            "pieces_real": ("detected pieces", "detected pieces", "false pieces"),
            "points_found": ("detected points", "shown points"),
            "points_real": ("detected points", "detected points", "false points"),
        },
        "cameras": {
            "used": ("photos used", "photos"),
            "within_3_degrees": ("cameras right", "labelled photos"),
        },
        "matching": {
            "pieces_tracked": ("tracked", "labelled pieces"),
            "pieces_read": ("real", "labelled pieces"),
            "pieces_real": ("real", "read"),
        },
        "supports": {"right": ("supports right", "real")},
        "score": {
            "sets_scored": ("scored", "sets"),
            "miscounted": ("miscounted", "pieces"),
            "conditions_right": ("conditions right", "conditions"),
            "games_wholly_right": ("games right", "games"),
        },
        "doubt": {
            "conditions_unsure": ("unsure", "conditions"),
            "wrong_ones_unsure": ("wrong and unsure", "wrong"),
        },
    }
    return {
        stage: {
            name: round(tallies[part] / whole, 4)
            for name, (part, *parts) in measures.items()
            if (whole := sum(tallies[one] for one in parts))
        }
        for stage, measures in ratios.items()
    }
