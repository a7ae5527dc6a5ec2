"""Structure from motion: search for cameras, match, bundle-adjust, and reregister photos that fit badly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ..association.observations import PLAIN_OBSERVATION
from ..association.tracks import Track, match
from ..cameras.epipolar import EpipolarSearch
from ..cameras.focal import Focals, starting_focals
from ..cameras.pinhole import Cameras
from ..cameras.trunk import facing_trunk, trunk_ends
from ..detection.layout import CLASSES
from ..detection.prediction import Array, Prediction
from .bundle_adjustment import bundle_adjust, upright
from .pnp import SURE_SHARE, PnP
from .repeats import repeats_last

MOST_SEARCHED = 7  # photos whose cameras are searched for together; the others are fitted to them
SECOND_SEARCHED = 3  # after a first search that leaves a photo out, or whose usual fit is below POOR_FIT
THIRD_SEARCHED = 6  # if the fit is still poor, and there are photos that the first search did not have
POOR_FIT = 0.48
ARRANGEMENTS = 4  # that are tried, at most
PROMISING = 0.7  # of the best fit so far; an arrangement with less ends the search
LOOSE_TOLERANCES = (8, 2.5)  # pixels; they free cameras that have settled a few degrees out
MOST_SETTLING, SETTLING_GAIN = 5, 1.01  # rounds with those, each of which must raise the fit so much
GOOD_FIT = 0.56  # the share of a photo's detections that a right camera plainly explains
STRAY_FIT = 0.42  # against the usual photo of the set; one that fits worse shows something else
FINAL_TOLERANCE = 2.5  # pixels
REFINING_TOLERANCES, REGISTERING_TOLERANCES = (4.5, 2.5), (3, 2.5)  # pixels, after a search and after PnP
OTHER_LENS_GAIN = 1.05  # by which the fit must rise, for a stated focal length to replace the usual one
FULL_WITNESS = 0.3  # the evidence with which a photo fully bears a track out
FIT_PRIOR = 0.5  # the unexplained weight that every photo starts with, so that a few detections prove little
MOST_REREGISTERED = 3
SUSPECT_SHARE, SUSPECT_FIT = (
    0.78,
    GOOD_FIT * 0.8,
)  # a photo below that share of the best, or that fit, is tried again
MOVED = 0.04  # trunk heights; a camera that PnP moves less has not changed
EVEN_SHARE = 0.7  # of the best photo's fit, that the worst needs for the first arrangement to be taken
USUAL_QUANTILE = 0.7  # of the fits: the usual photo of a set, though several be strays
TOP_WEIGHT = 0.2  # of the error in a trunk's top, against its foot, in choosing the surest photos
LONE_ELEVATION = 25  # degrees, for a single photo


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
            witnesses = np.minimum(gains / FULL_WITNESS, 1)
            explained += (track.agreement * track.scores**2).sum(axis=1) * np.clip(
                witnesses.sum() - witnesses - (len(gains) > 2), 0, 1
            )
        return explained / [
            np.square(prediction.detections.scores[prediction.detections.scores > PLAIN_OBSERVATION]).sum()
            + FIT_PRIOR
            for prediction in self.predictions
        ]

    def of_photos(self, kept: Sequence[int]) -> "Reconstruction":
        if len(kept) == len(self.cameras):
            return self
        predictions, cameras = [self.predictions[photo] for photo in kept], self.cameras[list(kept)]
        return Reconstruction(predictions, cameras, match(predictions, cameras, FINAL_TOLERANCE))


def _best(*scenes: Reconstruction) -> Reconstruction:
    return max(scenes, key=lambda scene: scene.fits.sum())


def _refined(
    predictions: Sequence[Prediction], cameras: Cameras, tolerances: Sequence[float] = REFINING_TOLERANCES
) -> Reconstruction:
    for tolerance in tolerances[:-1]:
        cameras = bundle_adjust(predictions, cameras, match(predictions, cameras, tolerance))
    return Reconstruction(predictions, cameras, match(predictions, cameras, tolerances[-1]))


def _settled(scene: Reconstruction) -> Reconstruction:
    """Match and adjust in turn, for as long as a poor fit improves."""
    for _ in range(MOST_SETTLING):
        if scene.fits.min() > GOOD_FIT:
            break
        before, scene = scene, _best(scene, _refined(scene.predictions, scene.cameras, LOOSE_TOLERANCES))
        if scene.fits.sum() < before.fits.sum() * SETTLING_GAIN:
            break
    return scene


def _reregistered(scene: Reconstruction) -> Reconstruction:
    """Find the worst-fitting photo's camera again from the others, for as long as that helps."""
    tried: set[int] = set()
    while len(scene.cameras) > 3 and len(tried) < min(MOST_REREGISTERED, len(scene.cameras) - 2):
        worst = next(int(photo) for photo in np.argsort(scene.fits) if photo not in tried)
        if scene.fits[worst] > max(SUSPECT_SHARE * scene.fits.max(), SUSPECT_FIT):
            break
        tried.add(worst)
        others = [photo for photo in range(len(scene.cameras)) if photo != worst]
        tracks = match(
            [scene.predictions[photo] for photo in others],
            scene.cameras[others],
            REGISTERING_TOLERANCES[0],
        )
        found = PnP(tracks, scene.predictions[worst]).best(scene.cameras.focals[worst], scene.cameras[worst])
        if found is not None and np.linalg.norm(found[0].centres - scene.cameras.centres[worst]) > MOVED:
            cameras = Cameras.stack(
                [found[0] if photo == worst else scene.cameras[photo] for photo in range(len(scene.cameras))]
            )
            scene = _best(scene, _refined(scene.predictions, cameras))
    return scene


def _searched(predictions: Sequence[Prediction], focals: Focals) -> Reconstruction:
    scenes: list[Reconstruction] = []
    for cameras in islice(EpipolarSearch(predictions, focals).arrangements(), ARRANGEMENTS):
        scene = _refined(predictions, cameras)
        if scenes and scene.fits.sum() < PROMISING * _best(*scenes).fits.sum():
            break
        scenes.append(_reregistered(scene))
        if np.median(scenes[-1].fits) > GOOD_FIT and (
            len(scenes) > 1 or scenes[-1].fits.min() > EVEN_SHARE * scenes[-1].fits.max()
        ):
            break
    settled = _settled(best := _best(*scenes))
    # Cameras that have settled can place a photo that they could not before.
    return settled if settled is best else _reregistered(settled)


def _without_strays(scene: Reconstruction) -> Reconstruction:
    kept = np.flatnonzero(scene.fits >= STRAY_FIT * np.quantile(scene.fits, USUAL_QUANTILE))
    if len(kept) == len(scene.cameras) or len(kept) < 3:
        return scene
    return _refined([scene.predictions[photo] for photo in kept.tolist()], scene.cameras[kept])


def _registered(scene: Reconstruction, later: Sequence[Prediction], focals: Focals) -> Reconstruction:
    """The scene with those of the `later` photos that fit it."""
    if not later:
        return scene
    # PnP looks round an upright trunk, and photos from one side can leave it leaning.
    level = _refined(scene.predictions, upright(scene.cameras, scene.tracks), REGISTERING_TOLERANCES[-1:])
    zoom = float(level.cameras.focals[0]) / focals[level.predictions[0]]
    found = {one: best for one in later if (best := PnP(level.tracks, one).best(focals[one] * zoom))}
    # Doubtful photos wait for the sure ones to join, or their wrong cameras would bear each other out.
    placed = [one for one, (_, share) in found.items() if share >= SURE_SHARE] or list(found)
    if not placed:
        return scene
    cameras = Cameras.stack(
        [*(level.cameras[photo] for photo in range(len(level.cameras))), *(found[one][0] for one in placed)]
    )
    scene = _refined([*level.predictions, *placed], cameras, REGISTERING_TOLERANCES)
    return _without_strays(_settled(_reregistered(scene)) if len(cameras) <= MOST_SEARCHED else scene)


def _starting_from(
    first: Sequence[Prediction], predictions: Sequence[Prediction], focals: Focals
) -> Reconstruction:
    scene, placed = _without_strays(_searched(first, focals)), 0
    while placed < (placed := len(scene.predictions)):  # each photo that joins may show where another was
        scene = _registered(scene, [one for one in predictions if one not in scene.predictions], focals)
    return scene


def _with_focals(predictions: Sequence[Prediction], focals: Focals) -> Reconstruction:
    clearest = repeats_last(sorted(predictions, key=lambda one: -one.strength(*range(len(CLASSES)))))
    scene = _starting_from(clearest[:MOST_SEARCHED], clearest, focals)
    too_few = len(scene.predictions) < min(len(predictions), MOST_SEARCHED)
    if (too_few or np.median(scene.fits) < POOR_FIT) and len(predictions) > SECOND_SEARCHED:
        # One mistaken trunk can mislead the whole search.
        surest = sorted(predictions, key=lambda prediction: trunk_ends(prediction)[1] @ (1, TOP_WEIGHT))
        scene = _best(scene, _starting_from(repeats_last(surest)[:SECOND_SEARCHED], clearest, focals))
    if np.median(scene.fits) < POOR_FIT and len(predictions) > MOST_SEARCHED:
        scene = _best(scene, _starting_from(clearest[-THIRD_SEARCHED:], clearest, focals))
    return scene


def reconstruct(predictions: Sequence[Prediction]) -> Reconstruction:
    """The scene of these photos, without those that show something else."""
    focals, *others = starting_focals(predictions)
    if len(predictions) == 1:
        cameras = facing_trunk(
            trunk_ends(predictions[0])[0], focals[predictions[0]], np.radians([LONE_ELEVATION])
        )
        return Reconstruction(predictions, cameras, match(predictions, cameras, FINAL_TOLERANCE))
    scene = _with_focals(predictions, focals)
    for focals in others:
        if (other := _with_focals(predictions, focals)).fits.sum() > scene.fits.sum() * OTHER_LENS_GAIN:
            scene = other
    cameras = upright(bundle_adjust(scene.predictions, scene.cameras, scene.tracks), scene.tracks)
    return Reconstruction(scene.predictions, cameras, match(scene.predictions, cameras, FINAL_TOLERANCE))
