"""Geometric verification: whether some photos show one tree, and whether another photo shows it too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from ..advice import fits_together
from ..association.tracks import Track
from ..detection.layout import TRUNK
from ..detection.prediction import Array, Prediction
from ..pipeline import Stages, run
from ..reading import NoTreeError
from ..reconstruction.incremental import USUAL_QUANTILE, Reconstruction
from ..reconstruction.pnp import SURE_SHARE, PnP

LEAST_PHOTOS = 3  # two photos of any two trees fit together somehow
SURE_FIT = 0.6  # against the usual photo of the set
LEAST_COVISIBILITY = (
    0.33  # neighbouring photos of one tree have about 0.6, and those of two trees 0.1 to 0.25
)
LANDMARKS = 40  # the strongest tracks; the fainter ones double the time, and add only chance matches


@dataclass(frozen=True, eq=False)
class VerifiedTree:
    """A tree on which some photos agree. Photos go by their positions among those that were tried."""

    sure: frozenset[int]
    used: frozenset[int]  # by the reading: also those that fit poorly, and may show another tree
    landmarks: Sequence[Track]
    focal: float
    fit: float  # of its usual photo


def _covisible(scene: Reconstruction) -> Array:
    """Which photos are in the largest group that shares tracks. Two trees may each fit well in one scene."""
    gains = np.array(
        [(track.agreement * track.scores).sum(axis=1) * (track.kind < TRUNK) for track in scene.tracks]
    )
    gains /= np.linalg.norm(gains, axis=0) + 1e-9
    groups = nx.connected_components(nx.from_numpy_array(gains.T @ gains > LEAST_COVISIBILITY))
    return np.isin(range(len(scene.cameras)), list(max(groups, key=len)))


def verified_tree_in(stages: Stages, predictions: Sequence[Prediction]) -> VerifiedTree | None:
    scene = stages.scene
    used = [predictions.index(prediction) for prediction in scene.predictions]
    if not fits_together(scene):
        return None
    fitting = scene.fits >= SURE_FIT * np.quantile(scene.fits, USUAL_QUANTILE)
    sure = np.compress(fitting & _covisible(scene), used).tolist()
    if len(sure) < LEAST_PHOTOS:
        return None
    landmarks = sorted(scene.tracks, key=lambda track: -track.evidence)[:LANDMARKS]
    focal, fit = float(np.median(scene.cameras.focals)), float(np.median(scene.fits))
    return VerifiedTree(frozenset(sure), frozenset(used), landmarks, focal, fit)


class Verifier:
    """Runs the tests on predictions in memory. A subclass can keep them elsewhere."""

    def load(self, source: Any) -> Prediction:
        return source

    def read(self, sources: Sequence[Any], predictions: Sequence[Prediction]) -> Stages:
        return run(predictions)

    def verify(self, sources: Sequence[Any]) -> VerifiedTree | None:
        predictions = list(map(self.load, sources))
        try:
            return verified_tree_in(self.read(sources, predictions), predictions)
        except NoTreeError:
            return None

    def recognises(self, pair: tuple[VerifiedTree, Sequence[Any]]) -> bool:
        """Whether a photo shows the tree. Of another tree's photos one may seem to, so two have to."""
        tree, sources = pair
        middle, *others = dict.fromkeys((len(sources) // 2, 0, len(sources) - 1))
        return self.locates(tree, sources[middle]) and (
            not others or any(self.locates(tree, sources[other]) for other in others)
        )

    def locates(self, tree: VerifiedTree, source: Any) -> bool:
        """Whether some camera sees the tree's landmarks where the photo has its detections (PnP)."""
        prediction = self.load(source)
        found = PnP(tree.landmarks, prediction).best(prediction.focal or tree.focal)
        return found is not None and found[1] >= SURE_SHARE
