"""The steps from the detector's predictions to a reading. They need only NumPy and NetworkX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..system.timing import stage
from .advice import NO_TREE, shows_a_kunugi, shows_a_tree, warnings_on
from .association.tracks import Track
from .cameras.pinhole import TRUNK_ENDS
from .detection import layout as at
from .detection.layout import KINDS
from .detection.prediction import Array, Prediction
from .graph.network import GraphNetwork, load_network
from .graph.tree import GraphPrediction, build_tree, predict_graph
from .reading import Mark, NoTreeError, Place, Reading, View
from .reconstruction.incremental import Reconstruction, reconstruct
from .reconstruction.mirroring import mirrored_in
from .unseen import with_unseen


def reconstruct_scene(predictions: Sequence[Prediction]) -> Reconstruction:
    """The scene of the photos that show the tree, whatever their order. Raises `NoTreeError`."""
    distinct = {prediction.digest: prediction for prediction in reversed(predictions)}
    promising = [distinct[digest] for digest in sorted(distinct) if shows_a_tree(distinct[digest])]
    scene = reconstruct(promising) if promising else None
    while scene and (mirrored := mirrored_in(scene)):
        scene = reconstruct(promising := [one for one in promising if one not in mirrored])
    if scene is None or not shows_a_kunugi(scene):
        raise NoTreeError(
            NO_TREE.format(photos="the photo" if len(predictions) == 1 else f"the {len(predictions)} photos")
        )
    return scene


def _mark(scene: Reconstruction, photo: int, track: Track, points: Array) -> Mark:
    prediction, seen = scene.predictions[photo], scene.cameras[photo].project(points)
    detection = track.detections[photo, 0]
    if detection >= 0:
        box = np.sort(prediction.detections.boxes[detection], axis=0)
    else:
        box = np.array([seen.min(axis=0), seen.max(axis=0)]) + np.array([[-15], [15]]) * prediction.maps.pixel
    return prediction.mark(track.kind, box, seen, float(track.scores[photo].max()))


def _projection(scene: Reconstruction, photo: int) -> tuple[tuple[float, ...], ...]:
    camera, (width, height) = scene.cameras[photo], scene.predictions[photo].extent
    lens = np.array([[camera.focals / width, 0, 0.5], [0, camera.focals / height, 0.5], [0, 0, 1]])
    return tuple(map(tuple, (lens @ np.c_[camera.rotations, camera.translations]).tolist()))


@dataclass(frozen=True, eq=False)
class Stages:
    """What each stage gave, for those who measure them."""

    scene: Reconstruction
    graph: GraphPrediction
    tracks: dict[str, Track]  # by piece id
    reading: Reading


def run(predictions: Sequence[Prediction], network: GraphNetwork | None = None) -> Stages:
    """Read one tree from the detector's predictions on its photos. Raises `NoTreeError`."""
    with stage("find the cameras and match the pieces"):
        scene = reconstruct_scene(predictions)
    with stage("run the graph network"):
        graph = predict_graph(scene, network or load_network())
    with stage("build the tree"):
        tree, doubts, tracks = build_tree(graph)
        places, views = _located(predictions, scene, tracks)
        doubts = with_unseen(tree, doubts, views)
    tree = replace(tree, centres={name: place.centre for name, place in places.items()})
    warnings = tuple(warnings_on(predictions, scene, views, tree))
    detections = tuple(tuple(prediction.marks()) for prediction in predictions)
    return Stages(scene, graph, tracks, Reading(tree, tuple(views), places, doubts, warnings, detections))


def _located(
    predictions: Sequence[Prediction], scene: Reconstruction, tracks: Mapping[str, Track]
) -> tuple[dict[str, Place], list[View]]:
    """Where each piece and the trunk lie, in 3D and in each photo."""
    pieces = {name: (track, track.points) for name, track in tracks.items()}
    nothing = np.zeros((len(scene.predictions), 3))
    unseen = Track(at.TRUNK, nothing, nothing.astype(int) - 1, nothing, nothing, 0)
    trunk = next((track for track in scene.tracks if track.kind == at.TRUNK), unseen)
    pieces["trunk"] = trunk, np.vstack([TRUNK_ENDS.mean(axis=0), TRUNK_ENDS])
    places = {}
    for name, (track, points) in pieces.items():
        centre, first, second = map(tuple, points.round(4).tolist())
        places[name] = Place(KINDS[track.kind], centre, (first, second))
    views = [
        View(
            predictions.index(prediction),
            prediction.name,
            float(scene.cameras.bearings[photo]),
            {name: _mark(scene, photo, *piece) for name, piece in pieces.items()},
            _projection(scene, photo),
        )
        for photo, prediction in enumerate(scene.predictions)
    ]
    return places, sorted(views, key=lambda view: view.photo)
