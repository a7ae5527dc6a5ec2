"""Find the photos that a front camera has mirrored.

A mirrored tree looks much like the same tree from behind, so such a photo can find a wrong camera and add
pieces. It gives itself away by fitting better once it is flipped.
"""

from dataclasses import replace

import numpy as np

from ..detection.layout import STRIDE
from ..detection.prediction import OutputMaps, Prediction
from .incremental import USUAL_QUANTILE, Reconstruction
from .pnp import PnP

LEAST_PHOTOS = 4  # the others must make a tree by themselves
SUSPECT_FIT = 0.7  # against the usual photo. Only one that fits worse is tried flipped, which takes time
MOST_TRIED = 2
# Flipped, an ordinary photo has about 0.1 of its detections explained, and a mirrored one about 0.4.
MIRRORED_SHARE, MIRRORED_GAIN = 0.22, 1.3


def flipped(prediction: Prediction) -> Prediction:
    """As if the photo's left and right were swapped."""
    maps, sign = prediction.maps, np.array([-1, 1], "f4")
    corner = sign * (maps.corner + np.array([maps.scores.shape[1] * STRIDE * maps.pixel, 0]))
    grids = maps.scores, maps.keypoints * sign, maps.confidences, maps.boxes * sign
    return replace(prediction, maps=OutputMaps(corner, maps.pixel, *(grid[:, ::-1] for grid in grids)))


def mirrored_in(scene: Reconstruction) -> list[Prediction]:
    if len(scene.predictions) < LEAST_PHOTOS:
        return []
    least = SUSPECT_FIT * np.quantile(scene.fits, USUAL_QUANTILE)
    suspects = [int(photo) for photo in np.argsort(scene.fits)[:MOST_TRIED] if scene.fits[photo] < least]
    return [scene.predictions[photo] for photo in suspects if _is_mirrored(scene, photo)]


def _is_mirrored(scene: Reconstruction, photo: int) -> bool:
    def share(landmarks: Reconstruction, prediction: Prediction) -> float:
        found = PnP(landmarks.tracks, prediction).best(scene.cameras.focals[photo])
        return found[1] if found else 0

    prediction = scene.predictions[photo]
    if (gained := share(scene, flipped(prediction))) < MIRRORED_SHARE:
        return False
    others = scene.of_photos([other for other in range(len(scene.predictions)) if other != photo])
    return gained > MIRRORED_GAIN * share(others, prediction)
