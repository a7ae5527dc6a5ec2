"""Greedy data association: plain detections become tracks in 3D, by which cameras are refined and judged."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..cameras.pinhole import Cameras
from ..detection import layout as at
from ..detection.prediction import Array, Prediction, usual_pixel
from .observations import observations_of
from .triangulation import Triangulator

SEED_PHOTOS, SEED_OVERLAP = 7, 1  # with more, seeds come from one arc of neighbouring photos after another
FAINTEST = 0.05  # the evidence that a track needs for each photo
MOST_OF_A_KIND = 30
BEST_PHOTO_SHARE = 0.5  # of its evidence that a track's best photo counts for, since one photo proves little


@dataclass(frozen=True, eq=False)
class Track:
    """A piece that several photos show, and its detections in them."""

    kind: int
    points: Array  # (3, 3): the centre and two ends
    detections: Array  # (photos, 3): the number of the detection of each point, or -1
    agreement: Array  # (photos, 3): how well that detection fits, from 0 to 1
    scores: Array  # (photos, 3)

    @property
    def evidence(self) -> float:
        return float((self.agreement * self.scores).sum())


def _arcs(ring: Array) -> list[Array]:
    if len(ring) <= SEED_PHOTOS:
        return [ring]
    parts = np.array_split(np.arange(len(ring)), math.ceil(len(ring) / (SEED_PHOTOS - SEED_OVERLAP)))
    return [ring.take(range(part[0], part[-1] + 1 + SEED_OVERLAP), mode="wrap") for part in parts]


def _tracks(kind: int, triangulator: Triangulator) -> Iterator[Track]:
    """Takes the best-supported track, gives it its detections, and repeats."""
    observations, cameras = triangulator.observations, triangulator.cameras
    # Both ways round of one detection share a number.
    numbers = observations.detections * len(cameras) + observations.photos
    free = np.ones(numbers.max() + 1, bool)
    for arc in _arcs(np.argsort(cameras.bearings)):
        points = triangulator.seeds(free[numbers] & np.isin(observations.photos, arc))
        if not len(points):
            continue
        points, chosen, agreement = triangulator.refine(points, free[numbers])
        chosen, agreement = (part.reshape(len(points), -1, 3) for part in (chosen, agreement))
        gains, wanted = agreement * observations.scores[chosen], numbers[chosen]
        while True:
            left = np.einsum("tps,tps->tp", gains, free[wanted])
            worth = ((left > 0).sum(axis=1) > 1) * (left.sum(axis=1) - BEST_PHOTO_SHARE * left.max(axis=1))
            if worth[best := worth.argmax()] < FAINTEST * max(6, len(cameras)):
                break
            taken = free[wanted[best]] & (chosen[best] >= 0)
            free[wanted[best][taken]] = False
            detections = np.where(taken, observations.detections[chosen[best]], -1)
            scores = observations.scores[chosen[best]] * taken
            yield Track(kind, points[best], detections, agreement[best] * taken, scores)


def match(predictions: Sequence[Prediction], cameras: Cameras, tolerance: float) -> list[Track]:
    """Tracks that share no detection. The cameras may be out by `tolerance` pixels."""
    tracks: list[Track] = []
    for kind in range(at.NOTCH + 1):
        if len((observations := observations_of(kind, predictions)).scores):
            triangulator = Triangulator(observations, cameras, tolerance * usual_pixel(predictions))
            tracks += islice(_tracks(kind, triangulator), 1 if kind == at.TRUNK else MOST_OF_A_KIND)
    return tracks
