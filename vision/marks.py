"""Where the pieces of a reading lie in each photo."""

from collections.abc import Mapping

import numpy as np

from .cameras.pinhole import Cameras, lengths
from .detection import layout as at
from .detection.layout import KINDS
from .detection.prediction import LEAST_SCORE, Prediction
from .fusion.sight import CLASSES
from .reading import Place, View

SAME_PIECE, SAME_TRUNK = (
    22,
    90,
)  # pixels from where its centre projects, within which a detection is a piece's
BOX_MARGIN = 15  # pixels round the points of a piece that has no detection


def view_of(photo: int, prediction: Prediction, camera: Cameras, places: Mapping[str, Place]) -> View:
    found, maps = prediction.detections, prediction.maps
    kinds = np.array([KINDS.index(place.kind) for place in places.values()])
    points = np.array([(place.centre, *place.ends) for place in places.values()])
    seen = camera.project(points.reshape(-1, 3)).reshape(-1, 3, 2)
    rows, columns, inside = maps.cells(seen)
    heat = (maps.scores[rows, columns, CLASSES[kinds]] * inside).max(axis=1)
    reaches = np.where(kinds == at.TRUNK, SAME_TRUNK, SAME_PIECE)[:, None] * maps.pixel
    gaps = np.where(kinds[:, None] == found.labels, lengths(seen[:, :1] - found.points) / reaches, np.inf)
    marks = {}
    for piece, name in enumerate(places):
        box = np.array([seen[piece].min(axis=0), seen[piece].max(axis=0)])
        box += np.array([[-BOX_MARGIN], [BOX_MARGIN]]) * maps.pixel
        confidence = float(heat[piece]) if heat[piece] > LEAST_SCORE else 0
        if gaps[piece].min(initial=1) < 1 and gaps[:, nearest := gaps[piece].argmin()].argmin() == piece:
            box = np.sort(found.boxes[nearest], axis=0)
            confidence = max(confidence, float(found.scores[nearest]))
        marks[name] = prediction.mark(kinds[piece], box, seen[piece], confidence)
    width, height = prediction.extent
    lens = np.array([[camera.focals / width, 0, 0.5], [0, camera.focals / height, 0.5], [0, 0, 1]])
    projection = tuple(map(tuple, (lens @ np.c_[camera.rotations, camera.translations]).tolist()))
    return View(photo, prediction.name, float(camera.bearings), marks, projection)
