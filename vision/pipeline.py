"""The steps from the detector's predictions to a reading. They need only NumPy and NetworkX."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..system.timing import stage
from .advice import NO_TREE, shows_a_kunugi, shows_a_tree, warnings_on
from .cameras.pinhole import TRUNK_ENDS
from .detection.prediction import Prediction
from .fusion.evidence import Evidence, fuse
from .fusion.layers import Layers
from .fusion.network import load_network
from .graph.tree import build_tree
from .marks import view_of
from .reading import NoTreeError, Place, Reading
from .reconstruction.incremental import Reconstruction, reconstruct
from .reconstruction.mirroring import mirrored_in


def _no_tree(predictions: Sequence[Prediction]) -> NoTreeError:
    photos = "the photo" if len(predictions) == 1 else f"the {len(predictions)} photos"
    return NoTreeError(NO_TREE.format(photos=photos))


def reconstruct_scene(predictions: Sequence[Prediction]) -> Reconstruction:
    """The scene of the photos that show the tree, whatever their order. Raises `NoTreeError`."""
    distinct = {prediction.digest: prediction for prediction in reversed(predictions)}
    promising = [distinct[digest] for digest in sorted(distinct) if shows_a_tree(distinct[digest])]
    scene = reconstruct(promising) if promising else None
    while scene and (mirrored := mirrored_in(scene)):
        scene = reconstruct(promising := [one for one in promising if one not in mirrored])
    if scene is None or not shows_a_kunugi(scene):
        raise _no_tree(predictions)
    return scene


@dataclass(frozen=True, eq=False)
class Stages:
    """What each stage gave, for those who measure them."""

    scene: Reconstruction
    evidence: Evidence
    reading: Reading


def run(predictions: Sequence[Prediction], network: Layers | None = None) -> Stages:
    """Read one tree from the detector's predictions on its photos. Raises `NoTreeError`."""
    with stage("find the cameras"):
        scene = reconstruct_scene(predictions)
    with stage("fuse the views"):
        evidence = fuse(scene, network or load_network())
    if evidence is None:
        raise _no_tree(predictions)
    with stage("build the tree"):
        tree, doubts, places = build_tree(evidence)
        places["trunk"] = Place.of("trunk", np.vstack([TRUNK_ENDS.mean(axis=0), TRUNK_ENDS]))
        views = [
            view_of(predictions.index(prediction), prediction, scene.cameras[photo], places)
            for photo, prediction in enumerate(scene.predictions)
        ]
        views.sort(key=lambda view: view.photo)
    tree = replace(tree, centres={name: place.centre for name, place in places.items()})
    warnings = tuple(warnings_on(predictions, scene, views, tree, evidence.cut))
    detections = tuple(tuple(prediction.marks()) for prediction in predictions)
    return Stages(scene, evidence, Reading(tree, tuple(views), places, doubts, warnings, detections))
