"""Structure from motion: search for cameras, match, bundle-adjust, and reregister photos that fit badly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ..association.tracks import CROWN, PLAIN_OBSERVATION, Track, match
from ..cameras.epipolar import EpipolarSearch
from ..cameras.pinhole import USUAL_FOCAL, Cameras, facing_trunk, trunk_ends
from ..detection.layout import CLASSES
from ..detection.prediction import Array, Prediction
from .bundle_adjustment import bundle_adjust, upright
from .pnp import PnP

MOST_SEARCHED = 7  # photos whose cameras are searched for together; the others are fitted to them
SECOND_SEARCHED = 3  # after a first search that leaves a photo out, or whose usual fit is below POOR_FIT
POOR_FIT = 0.48
ARRANGEMENTS = 4  # that are tried, at most
LOOSE_SLACKS = (8, 2.5)  # pixels; they free cameras that have settled a few degrees out
GOOD_FIT = 0.56  # the share of a photo's detections that a right camera plainly explains
STRAY_FIT = 0.42  # against the usual photo of the set; one that fits worse shows something else
FINAL_SLACK = 2.0  # pixels


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """Photos with their cameras, and what they show in 3D."""

    predictions: Sequence[Prediction]
    cameras: Cameras
    tracks: Sequence[Track]

    @cached_property
    def fits(self) -> Array:
        """For each photo, the share of its detections' weight that two other photos bear out."""
        explained = np.zeros(len(self.cameras))
        for track in self.tracks:
            gains = (track.agreement * track.scores).sum(axis=1)
            witnesses = np.minimum(gains / 0.3, 1)
            explained += (track.agreement * track.scores**2).sum(axis=1) * np.clip(
                witnesses.sum() - witnesses - (len(gains) > 2), 0, 1
            )
        return explained / [
            np.square(prediction.detections.scores[prediction.detections.scores > PLAIN_OBSERVATION]).sum()
            + 0.5
            for prediction in self.predictions
        ]

    @cached_property
    def span(self) -> float:
        """The length in the world that a hundred detector pixels cover."""
        pixels = np.array([prediction.maps.pixel for prediction in self.predictions])
        return float(
            np.median(np.linalg.norm(self.cameras.eyes - CROWN, axis=1) / self.cameras.focals * pixels) * 100
        )


def _best(*scenes: Reconstruction) -> Reconstruction:
    return max(scenes, key=lambda scene: scene.fits.sum())


def _refined(
    predictions: Sequence[Prediction], cameras: Cameras, slacks: Sequence[float] = (4.5, 2.5)
) -> Reconstruction:
    for slack in slacks[:-1]:
        cameras = bundle_adjust(predictions, cameras, match(predictions, cameras, slack, thorough=False))
    return Reconstruction(predictions, cameras, match(predictions, cameras, slacks[-1], thorough=False))


def _reregistered(scene: Reconstruction) -> Reconstruction:
    """Find the worst-fitting photo's camera again from the others, for as long as that helps."""
    tried: set[int] = set()
    while len(scene.cameras) > 3 and len(tried) < min(3, len(scene.cameras) - 2):
        worst = next(int(photo) for photo in np.argsort(scene.fits) if photo not in tried)
        if scene.fits[worst] > max(0.78 * scene.fits.max(), GOOD_FIT * 0.8):
            break
        tried.add(worst)
        others = [photo for photo in range(len(scene.cameras)) if photo != worst]
        tracks = match(
            [scene.predictions[photo] for photo in others], scene.cameras[others], 3, thorough=False
        )
        found = PnP(tracks, scene.predictions[worst]).best(scene.cameras.focals[worst], scene.cameras[worst])
        if found is not None and np.linalg.norm(found[0].eyes - scene.cameras.eyes[worst]) > 0.04:
            cameras = Cameras.stack(
                [found[0] if photo == worst else scene.cameras[photo] for photo in range(len(scene.cameras))]
            )
            scene = _best(scene, _refined(scene.predictions, cameras))
    return scene


def _searched(predictions: Sequence[Prediction]) -> Reconstruction:
    scenes: list[Reconstruction] = []
    for cameras in islice(EpipolarSearch(predictions).arrangements(), ARRANGEMENTS):
        scenes.append(_reregistered(_refined(predictions, cameras)))
        if np.median(scenes[-1].fits) > GOOD_FIT and (
            len(scenes) > 1 or scenes[-1].fits.min() > 0.7 * scenes[-1].fits.max()
        ):
            break
    best = _best(*scenes)
    return (
        best if best.fits.min() > GOOD_FIT else _best(best, _refined(predictions, best.cameras, LOOSE_SLACKS))
    )


def _without_strays(scene: Reconstruction) -> Reconstruction:
    kept = np.flatnonzero(scene.fits >= STRAY_FIT * np.quantile(scene.fits, 0.7))
    if len(kept) == len(scene.cameras) or len(kept) < 3:
        return scene
    return _refined([scene.predictions[photo] for photo in kept.tolist()], scene.cameras[kept])


def _registered(scene: Reconstruction, later: Sequence[Prediction]) -> Reconstruction:
    """The scene with those of the `later` photos that fit it."""
    focal = float(np.median(scene.cameras.focals))
    found = [
        (prediction, PnP(scene.tracks, prediction).best(prediction.focal or focal)) for prediction in later
    ]
    placed = [(prediction, best[0]) for prediction, best in found if best is not None]
    if not placed:
        return scene
    cameras = Cameras.stack(
        [*(scene.cameras[photo] for photo in range(len(scene.cameras))), *(camera for _, camera in placed)]
    )
    scene = _refined([*scene.predictions, *(prediction for prediction, _ in placed)], cameras, (3, 2.5))
    return _without_strays(_reregistered(scene) if len(cameras) <= MOST_SEARCHED else scene)


def _starting_from(first: Sequence[Prediction], predictions: Sequence[Prediction]) -> Reconstruction:
    scene = _without_strays(_searched(first))
    return _registered(
        scene, [prediction for prediction in predictions if prediction not in scene.predictions]
    )


def reconstruct(predictions: Sequence[Prediction]) -> Reconstruction:
    """The scene of these photos, without those that show something else."""
    if len(predictions) == 1:
        cameras = facing_trunk(
            trunk_ends(predictions[0])[0], predictions[0].focal or USUAL_FOCAL, np.radians([25])
        )
        return Reconstruction(predictions, cameras, match(predictions, cameras, FINAL_SLACK))
    clearest = sorted(predictions, key=lambda prediction: -prediction.strength(*range(len(CLASSES))))
    scene = _starting_from(clearest[:MOST_SEARCHED], clearest)
    too_few = len(scene.predictions) < min(len(predictions), MOST_SEARCHED)
    if (too_few or np.median(scene.fits) < POOR_FIT) and len(predictions) > SECOND_SEARCHED:
        # One mistaken trunk can mislead the whole search.
        surest = sorted(predictions, key=lambda prediction: trunk_ends(prediction)[1] @ (1, 0.2))
        scene = _best(scene, _starting_from(surest[:SECOND_SEARCHED], clearest))
    cameras = upright(bundle_adjust(scene.predictions, scene.cameras, scene.tracks), scene.tracks)
    return Reconstruction(scene.predictions, cameras, match(scene.predictions, cameras, FINAL_SLACK))
