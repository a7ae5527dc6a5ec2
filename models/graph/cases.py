"""Readings of a simulated tree beside its ground truth, for the graph network to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from ...evaluation.ground_truth import GroundTruth, true_prediction
from ...evaluation.trials import Trial
from ...vision.advice import shows_a_tree
from ...vision.association.tracks import NOTCH, match
from ...vision.detection import layout as at
from ...vision.detection.prediction import Array, Prediction
from ...vision.graph.features import Features
from ...vision.graph.network import GraphNetwork, sigmoid
from ...vision.graph.track_features import TrackFeatures
from ...vision.reconstruction.bundle_adjustment import bundle_adjust, upright
from ...vision.reconstruction.incremental import FINAL_TOLERANCE, Reconstruction, reconstruct

NEAR = (
    1.3  # in `GroundTruth.misses`: a track so near a piece is not wrong as a holder, though another is better
)
# Shares of the trees. True detections make the graph network suit a detector better than today's.
TRUE_SHARE, SEARCHED_SHARE, FEWER_SHARE = 0.15, 0.1, 0.6


@dataclass(frozen=True, eq=False)
class Case:
    features: Features  # with features in 16 bits
    misses: Array  # (tracks, truths)
    counts: Array  # of true pieces, by kind
    holders: Array  # (ends, 2) the truths that hold each end of the piece nearest to its track
    trunk: int  # the trunk's number among the truths

    @classmethod
    def of(cls, evidence: TrackFeatures, ground_truth: GroundTruth, network: GraphNetwork) -> "Case":
        features = Features.of(evidence, sigmoid(network.prefilter(evidence.alone)))
        misses, swaps = (part[features.kept] for part in ground_truth.misses(evidence.scene, evidence.tracks))
        pieces = misses[features.owners, : len(ground_truth.holders)].argmin(axis=1)
        ends = (features.slots - 1) ^ swaps[features.owners, pieces]
        holders = ground_truth.holders[
            pieces[:, None], np.where(features.slots[:, None] == 0, (0, 1), ends[:, None])
        ]
        parts = {part.name: getattr(features, part.name) for part in fields(features)}
        small = {name: part.astype("f2") for name, part in parts.items() if part.dtype == "f4"}
        counts = np.bincount(ground_truth.kinds, minlength=NOTCH + 1)
        return cls(
            replace(features, **small),
            misses,
            counts,
            holders,
            int((ground_truth.kinds == at.TRUNK).argmax()),
        )

    def rightly_held(self, identities: Array) -> tuple[Array, Array]:
        """(ends, candidates): which hold each end, and which only repeat one that does."""
        candidates, holders = self.features.candidates, self.holders[:, None]
        right = (np.r_[identities, self.trunk][candidates][..., None] == holders).any(axis=2)
        misses = np.vstack([self.misses, np.full(self.misses.shape[1], np.inf)])
        near = (misses[candidates[..., None], holders] < NEAR).any(axis=2)
        return right & self.features.legal, near & (np.r_[identities, self.trunk][candidates] < 0)


def _guided(predictions: Sequence[Prediction], ground_truth: GroundTruth) -> Reconstruction:
    """What `reconstruct` gives when its search succeeds, at a fraction of the cost."""
    cameras = ground_truth.cameras(predictions)
    tracks = match(predictions, cameras, 2.5, thorough=False)
    cameras = upright(bundle_adjust(predictions, cameras, tracks), tracks)
    return Reconstruction(predictions, cameras, match(predictions, cameras, FINAL_TOLERANCE))


def reconstructions_of(
    predictions: Sequence[Prediction], ground_truth: GroundTruth
) -> Iterator[Reconstruction]:
    """The tree read from all its photos and, by lot, from fewer of them and from true detections."""
    rng = np.random.default_rng([ground_truth.seed, 1])
    if len(predictions := list(filter(shows_a_tree, predictions))) < 2:
        return
    yield reconstruct(predictions) if rng.random() < SEARCHED_SHARE else _guided(predictions, ground_truth)
    if rng.random() < FEWER_SHARE:
        count = round(rng.triangular(0.5, len(predictions) - 0.5, len(predictions)))
        some = [predictions[photo] for photo in rng.permutation(len(predictions))[:count]]
        yield reconstruct(some) if len(some) < 4 else _guided(some, ground_truth)
    if rng.random() < TRUE_SHARE:
        true = (true_prediction(ground_truth.examples[prediction.name]) for prediction in predictions)
        yield _guided(list(filter(shows_a_tree, true)), ground_truth)


def scenes_in(detector: Path | None, folder: Path, ground_truth: GroundTruth) -> Iterator[Reconstruction]:
    scenes = reconstructions_of(Trial(folder, detector).predictions(), ground_truth)
    return (scene for scene in scenes if scene.tracks)


def prefilter_rows(evidence: TrackFeatures, ground_truth: GroundTruth) -> tuple[Array, Array]:
    return evidence.alone, ground_truth.misses(evidence.scene, evidence.tracks)[0].min(axis=1) < 1


def prefilter_rows_in(detector: Path | None, folder: Path) -> list[tuple[Array, Array]]:
    ground_truth = GroundTruth(folder)
    scenes = scenes_in(detector, folder, ground_truth)
    return [prefilter_rows(TrackFeatures(scene), ground_truth) for scene in scenes]
