"""Sightings in, a tree out."""

from collections.abc import Sequence

import numpy as np

from . import _landmarks as at
from ._advice import NO_TREE, shows_a_kunugi, shows_a_tree, warnings_on
from ._cameras import TRUNK_ENDS
from ._graph import build_tree, verdict_on
from ._judge import load_judge
from ._landmarks import KINDS
from ._matching import Track
from ._reading import Mark, NoTreeError, Place, Reading, View
from ._rig import Rig, recover
from ._sighting import Array, Sighting


def rig_of(sightings: Sequence[Sighting]) -> Rig:
    """The rig of the photos that show the tree, whatever their order. Raises `NoTreeError`."""
    distinct = {sighting.digest: sighting for sighting in reversed(sightings)}
    promising = [distinct[digest] for digest in sorted(distinct) if shows_a_tree(distinct[digest])]
    rig = recover(promising) if promising else None
    if rig is None or not shows_a_kunugi(rig):
        raise NoTreeError(
            NO_TREE.format(photos="the photo" if len(sightings) == 1 else f"the {len(sightings)} photos")
        )
    return rig


def _mark(rig: Rig, photo: int, track: Track, points: Array) -> Mark:
    sighting, seen = rig.sightings[photo], rig.cameras[photo].project(points)
    detection = track.detections[photo, 0]
    if detection >= 0:
        box = np.sort(sighting.found.boxes[detection], axis=0)
    else:
        box = np.array([seen.min(axis=0), seen.max(axis=0)]) + np.array([[-15], [15]]) * sighting.field.pixel
    return sighting.mark(track.kind, box, seen, float(track.scores[photo].max()))


def _projection(rig: Rig, photo: int) -> tuple[tuple[float, ...], ...]:
    camera, (width, height) = rig.cameras[photo], rig.sightings[photo].extent
    lens = np.array([[camera.focals / width, 0, 0.5], [0, camera.focals / height, 0.5], [0, 0, 1]])
    return tuple(map(tuple, (lens @ np.c_[camera.rotations, camera.shifts]).tolist()))


def read_tree(sightings: Sequence[Sighting]) -> Reading:
    """Read one tree from photos of it. Raises `NoTreeError`."""
    rig = rig_of(sightings)
    tree, doubts, tracks = build_tree(verdict_on(rig, load_judge()))
    pieces = {name: (track, track.points) for name, track in tracks.items()}
    nothing = np.zeros((len(rig.sightings), 3))
    unseen = Track(at.TRUNK, nothing, nothing.astype(int) - 1, nothing, nothing, 0)
    trunk = next((track for track in rig.tracks if track.kind == at.TRUNK), unseen)
    pieces["trunk"] = trunk, np.vstack([TRUNK_ENDS.mean(axis=0), TRUNK_ENDS])
    places = {}
    for name, (track, points) in pieces.items():
        centre, first, second = map(tuple, points.round(4).tolist())
        places[name] = Place(KINDS[track.kind], centre, (first, second))
    views = [
        View(
            sightings.index(sighting),
            sighting.name,
            float(rig.cameras.bearings[photo]),
            {name: _mark(rig, photo, *piece) for name, piece in pieces.items()},
            _projection(rig, photo),
        )
        for photo, sighting in enumerate(rig.sightings)
    ]
    views.sort(key=lambda view: view.photo)
    return Reading(tree, tuple(views), places, doubts, tuple(warnings_on(sightings, rig, views, tree)))
