"""From sightings to cameras and tracks: search, match, adjust, and mend the photos that do not fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ._adjustment import adjust, upright
from ._cameras import USUAL_FOCAL, Cameras, facing_trunk, trunk_ends
from ._landmarks import CLASSES
from ._matching import CROWN, PLAIN_CLAIM, Track, match
from ._orbit import Orbit
from ._resection import Resection
from ._sighting import Array, Sighting

MOST_SEARCHED = 7  # photos whose cameras are searched for together; the others are fitted to them
SECOND_SEARCHED = 3  # after a first search that leaves a photo out, or whose usual fit is below POOR_FIT
POOR_FIT = 0.48
ARRANGEMENTS = 4  # that are tried, at most
LOOSE_SLACKS = (8, 2.5)  # pixels; they free cameras that have settled a few degrees out
GOOD_FIT = 0.56  # the share of a photo's detections that a right camera plainly explains
STRAY_FIT = 0.42  # against the usual photo of the set; one that fits worse shows something else
FINAL_SLACK = 2.0  # pixels


@dataclass(frozen=True, eq=False)
class Rig:
    """Photos with their cameras, and what they show in 3D."""

    sightings: Sequence[Sighting]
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
            np.square(sighting.found.scores[sighting.found.scores > PLAIN_CLAIM]).sum() + 0.5
            for sighting in self.sightings
        ]

    @cached_property
    def span(self) -> float:
        """The length in the world that a hundred detector pixels cover."""
        pixels = np.array([sighting.field.pixel for sighting in self.sightings])
        return float(
            np.median(np.linalg.norm(self.cameras.eyes - CROWN, axis=1) / self.cameras.focals * pixels) * 100
        )


def _best(*rigs: Rig) -> Rig:
    return max(rigs, key=lambda rig: rig.fits.sum())


def _settled(sightings: Sequence[Sighting], cameras: Cameras, slacks: Sequence[float] = (4.5, 2.5)) -> Rig:
    for slack in slacks[:-1]:
        cameras = adjust(sightings, cameras, match(sightings, cameras, slack, thorough=False))
    return Rig(sightings, cameras, match(sightings, cameras, slacks[-1], thorough=False))


def _mended(rig: Rig) -> Rig:
    """Find the worst-fitting photo's camera again from the others, for as long as that helps."""
    tried: set[int] = set()
    while len(rig.cameras) > 3 and len(tried) < min(3, len(rig.cameras) - 2):
        worst = next(int(photo) for photo in np.argsort(rig.fits) if photo not in tried)
        if rig.fits[worst] > max(0.78 * rig.fits.max(), GOOD_FIT * 0.8):
            break
        tried.add(worst)
        others = [photo for photo in range(len(rig.cameras)) if photo != worst]
        tracks = match([rig.sightings[photo] for photo in others], rig.cameras[others], 3, thorough=False)
        found = Resection(tracks, rig.sightings[worst]).best(rig.cameras.focals[worst], rig.cameras[worst])
        if found is not None and np.linalg.norm(found[0].eyes - rig.cameras.eyes[worst]) > 0.04:
            cameras = Cameras.stack(
                [found[0] if photo == worst else rig.cameras[photo] for photo in range(len(rig.cameras))]
            )
            rig = _best(rig, _settled(rig.sightings, cameras))
    return rig


def _searched(sightings: Sequence[Sighting]) -> Rig:
    rigs: list[Rig] = []
    for cameras in islice(Orbit(sightings).arrangements(), ARRANGEMENTS):
        rigs.append(_mended(_settled(sightings, cameras)))
        if np.median(rigs[-1].fits) > GOOD_FIT and (
            len(rigs) > 1 or rigs[-1].fits.min() > 0.7 * rigs[-1].fits.max()
        ):
            break
    best = _best(*rigs)
    return (
        best if best.fits.min() > GOOD_FIT else _best(best, _settled(sightings, best.cameras, LOOSE_SLACKS))
    )


def _without_strays(rig: Rig) -> Rig:
    kept = np.flatnonzero(rig.fits >= STRAY_FIT * np.quantile(rig.fits, 0.7))
    if len(kept) == len(rig.cameras) or len(kept) < 3:
        return rig
    return _settled([rig.sightings[photo] for photo in kept.tolist()], rig.cameras[kept])


def _joined(rig: Rig, later: Sequence[Sighting]) -> Rig:
    """The rig with those of the `later` photos that fit it."""
    focal = float(np.median(rig.cameras.focals))
    found = [(sighting, Resection(rig.tracks, sighting).best(sighting.focal or focal)) for sighting in later]
    placed = [(sighting, best[0]) for sighting, best in found if best is not None]
    if not placed:
        return rig
    cameras = Cameras.stack(
        [*(rig.cameras[photo] for photo in range(len(rig.cameras))), *(camera for _, camera in placed)]
    )
    rig = _settled([*rig.sightings, *(sighting for sighting, _ in placed)], cameras, (3, 2.5))
    return _without_strays(_mended(rig) if len(cameras) <= MOST_SEARCHED else rig)


def _starting_from(first: Sequence[Sighting], sightings: Sequence[Sighting]) -> Rig:
    rig = _without_strays(_searched(first))
    return _joined(rig, [sighting for sighting in sightings if sighting not in rig.sightings])


def recover(sightings: Sequence[Sighting]) -> Rig:
    """The rig of these photos, without those that show something else."""
    if len(sightings) == 1:
        cameras = facing_trunk(
            trunk_ends(sightings[0])[0], sightings[0].focal or USUAL_FOCAL, np.radians([25])
        )
        return Rig(sightings, cameras, match(sightings, cameras, FINAL_SLACK))
    clearest = sorted(sightings, key=lambda sighting: -sighting.strength(*range(len(CLASSES))))
    rig = _starting_from(clearest[:MOST_SEARCHED], clearest)
    too_few = len(rig.sightings) < min(len(sightings), MOST_SEARCHED)
    if (too_few or np.median(rig.fits) < POOR_FIT) and len(sightings) > SECOND_SEARCHED:
        # One mistaken trunk can mislead the whole search.
        surest = sorted(sightings, key=lambda sighting: trunk_ends(sighting)[1] @ (1, 0.2))
        rig = _best(rig, _starting_from(surest[:SECOND_SEARCHED], clearest))
    cameras = upright(adjust(rig.sightings, rig.cameras, rig.tracks), rig.tracks)
    return Rig(rig.sightings, cameras, match(rig.sightings, cameras, FINAL_SLACK))
