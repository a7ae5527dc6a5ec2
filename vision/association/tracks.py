"""Greedy data association: detections across photos become tracks, each a centre and two ends in 3D."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..cameras.pinhole import Cameras
from ..detection import layout as at
from ..detection.prediction import Array, Prediction, usual_pixel
from .observations import NOTCH, Observations, observations_of
from .triangulation import Triangulator

SEED_PHOTOS, SEED_OVERLAP = 7, 1  # with more, seeds come from one arc of neighbouring photos after another
PLAIN_OBSERVATION = 0.13  # the least score that counts while the cameras are still being found
FAINTEST, FAINTEST_PLAIN = 0.1, 0.05  # the evidence that a track needs; and a plain one, for each photo
LONE_SCORE = 0.3  # that a detection needs to be a track by itself
MOST_OF_A_KIND = 30
BEST_PHOTO_SHARE = 0.5  # of its evidence that a track's best photo counts for, since one photo proves little


@dataclass(frozen=True, eq=False)
class Track:
    """A piece that may exist, and the evidence for it."""

    kind: int
    points: Array  # (3, 3): the centre and two ends
    detections: Array  # (photos, 3): the number of the detection of each point, or -1
    agreement: Array  # (photos, 3): how well that detection fits, from 0 to 1
    scores: Array  # (photos, 3)
    taken: float  # the evidence that it lost to stronger tracks

    @property
    def photos(self) -> int:
        return int((self.detections >= 0).any(axis=1).sum())

    @property
    def evidence(self) -> float:
        return float((self.agreement * self.scores).sum())


def track_of(
    observations: Observations, kind: int, points: Array, chosen: Array, agreement: Array, at_first: float = 0
) -> Track:
    """`at_first` is its evidence before stronger tracks took theirs."""
    scores = observations.scores[chosen] * (chosen >= 0)
    detections = np.where(chosen >= 0, observations.detections[chosen], -1)
    taken = max(0.0, at_first - float(agreement @ scores))
    detections, agreement, scores = (part.reshape(-1, 3) for part in (detections, agreement, scores))
    return Track(kind, points, detections, agreement, scores, taken)


class _Tracker:
    """Takes the best-supported track of a kind, gives it its detections, and repeats."""

    def __init__(self, kind: int, triangulator: Triangulator) -> None:
        self._kind, self._triangulator, self._observations = kind, triangulator, triangulator.observations
        self._free = np.ones(len(self._observations.scores), bool)
        self._detections = self._observations.photos * 10_000 + self._observations.detections
        self.tracks: list[Track] = []

    def _has_room(self) -> bool:
        return len(self.tracks) < (1 if self._kind == at.TRUNK else MOST_OF_A_KIND)

    def _accept(self, points: Array, chosen: Array, agreement: Array, at_first: float = 0) -> None:
        if not agreement.any():
            return
        self.tracks.append(track_of(self._observations, self._kind, points, chosen, agreement, at_first))
        self._free[np.isin(self._detections, self._detections[chosen[chosen >= 0]])] = False

    def grow_from(self, photos: Array, thorough: bool) -> None:
        """Add the tracks that pairs of these photos suggest."""
        triangulator, free = self._triangulator, self._free
        points = triangulator.seeds(free & np.isin(self._observations.photos, photos))
        if not len(points):
            return
        points, chosen, agreement = triangulator.refine(points, free, 2 if thorough else 1)
        gains = agreement * self._observations.scores[chosen]
        at_first = gains.sum(axis=1)
        while self._has_room():
            left = (gains * free[chosen]).reshape(len(gains), -1, 3).sum(axis=2)
            worth = np.where(
                (left > 0).sum(axis=1) > 1, left.sum(axis=1) - BEST_PHOTO_SHARE * left.max(axis=1), 0
            )
            best = worth.argmax()
            if worth[best] < (FAINTEST if thorough else FAINTEST_PLAIN * max(6, len(triangulator.cameras))):
                break
            if thorough:
                moved, taken, fit = triangulator.refine(points[[best]], free, 2)
                self._accept(moved[0], taken[0], fit[0], at_first[best])
            else:
                still_free = free[chosen[best]]
                self._accept(
                    points[best], np.where(still_free, chosen[best], -1), agreement[best] * still_free
                )
            gains[best] = 0

    def add_lone(self) -> None:
        """What is left may still be a piece that only one photo shows."""
        triangulator, observations = self._triangulator, self._observations
        least = LONE_SCORE / 2 if len(triangulator.cameras) < 3 else LONE_SCORE
        for observation in np.argsort(-observations.scores, kind="stable"):
            if self._free[observation] and observations.scores[observation] > least and self._has_room():
                points = triangulator.triangulate(np.array([[observation]]), np.ones((1, 1, 3)))
                moved, taken, fit = triangulator.refine(
                    points, self._free & (observations.photos == observations.photos[observation]), 1
                )
                self._accept(moved[0], taken[0], fit[0])


def _arcs(ring: Array) -> list[Array]:
    if len(ring) <= SEED_PHOTOS:
        return [ring]
    parts = np.array_split(np.arange(len(ring)), math.ceil(len(ring) / (SEED_PHOTOS - SEED_OVERLAP)))
    return [ring.take(range(part[0], part[-1] + 1 + SEED_OVERLAP), mode="wrap") for part in parts]


def tracks_of(
    kind: int, observations: Observations, cameras: Cameras, tolerance: float, thorough: bool = True
) -> list[Track]:
    """Tracks that share no detection. `tolerance` is in photo units."""
    if not len(observations.scores):
        return []
    tracker = _Tracker(kind, Triangulator(observations, cameras, tolerance))
    for arc in _arcs(np.argsort(cameras.bearings)):
        tracker.grow_from(arc, thorough)
    if thorough:
        tracker.add_lone()
    return tracker.tracks


def match(
    predictions: Sequence[Prediction], cameras: Cameras, tolerance: float, thorough: bool = True
) -> list[Track]:
    """The cameras may be out by `tolerance` pixels. Unless `thorough`, only plain tracks are found."""
    tolerance, least = tolerance * usual_pixel(predictions), 0 if thorough else PLAIN_OBSERVATION
    return [
        track
        for kind in range(NOTCH + 1)
        for track in tracks_of(kind, observations_of(kind, predictions, least), cameras, tolerance, thorough)
    ]
