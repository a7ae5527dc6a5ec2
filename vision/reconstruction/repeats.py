"""Photos from nearly one spot. They make the same mistakes, so they must not bear each other out."""

from collections.abc import Sequence

import numpy as np

from ..association.observations import observations_of
from ..association.tracks import Track, track_of
from ..association.triangulation import CROWN, Triangulator
from ..cameras.cues import Cues
from ..cameras.pinhole import Cameras, unit
from ..detection.prediction import Array, Prediction, usual_pixel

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


def among_all(
    tracks: Sequence[Track],
    kept: list[int],
    predictions: Sequence[Prediction],
    cameras: Cameras,
    tolerance: float,
) -> list[Track]:
    """Tracks of the `kept` photos, unmoved, with the detections that fit them in the repeats too."""
    if len(kept) == len(predictions):
        return list(tracks)
    triangulators = {
        kind: Triangulator(observations_of(kind, predictions), cameras, tolerance * usual_pixel(predictions))
        for kind in {track.kind for track in tracks}
    }

    def widened(track: Track) -> Track:
        triangulator = triangulators[track.kind]
        observations = triangulator.observations
        chosen, agreement, _ = triangulator.choose(
            track.points[None], np.ones(len(observations.scores), bool)
        )
        whole = track_of(observations, track.kind, track.points, chosen[0], agreement[0])
        whole.detections[kept], whole.agreement[kept] = track.detections, track.agreement
        whole.scores[kept] = track.scores
        return whole

    return list(map(widened, tracks))
