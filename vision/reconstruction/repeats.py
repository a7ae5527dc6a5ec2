"""Photos from nearly one spot. They make the same mistakes, so they must not bear each other out."""

from collections.abc import Sequence

import numpy as np

from ..cameras.cues import Cues
from ..cameras.pinhole import CROWN, Cameras, unit
from ..detection.prediction import Array, Prediction

SAME_LAYOUT = 0.55  # the similarity of two photos that are probably repeats
SAME_SPOT = 12  # degrees between two cameras, as seen from the crown


def repeats_last(predictions: Sequence[Prediction]) -> list[Prediction]:
    """In their order, but for those that look like an earlier one. This needs no cameras."""
    distinct: dict[Prediction, Cues] = {}
    for prediction in predictions:
        cues = Cues.of(prediction)
        if all(cues.similarity(other) < SAME_LAYOUT for other in distinct.values()):
            distinct[prediction] = cues
    return sorted(predictions, key=lambda prediction: prediction not in distinct)


def viewpoints(cameras: Cameras, fits: Array) -> list[int]:
    """The best-fitting photo from each spot."""
    directions, kept = unit(cameras.centres - CROWN), list[int]()
    for photo in np.argsort(-fits, kind="stable").tolist():
        if (directions[kept] @ directions[photo] < np.cos(np.radians(SAME_SPOT))).all():
            kept.append(photo)
    return sorted(kept)
