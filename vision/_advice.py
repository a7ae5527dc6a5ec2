"""Whether photos show a Kunugi at all, and what to tell the photographer when they show it badly."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..scoring import Tree
from . import _landmarks as at
from ._reading import View
from ._rig import Rig
from ._sighting import Sighting

NO_TREE = "No Kunugi was found in {photos}. Stand about an arm's length away, with the whole tree and its base in the frame."
LEAST_PIECES = 2.0  # plainly seen, for a photo to be tried
WIDEST_GAP = 150  # degrees between neighbouring photos
LEAST_SHARPNESS = 0.5
LEAST_FIT = 0.25  # of the usual photo in a set that shows one tree


def shows_a_tree(sighting: Sighting) -> bool:
    return sighting.strength(*range(len(at.CLASSES))) >= LEAST_PIECES


def shows_a_kunugi(rig: Rig) -> bool:
    return bool(rig.tracks)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def _cuts_off(view: View, tree: Tree) -> bool:
    centres = np.reshape([view.marks[piece.id].centre for piece in tree.pieces], (-1, 2))
    outside = ((centres < 0) | (centres > 1)).any(axis=1).sum()
    return bool(outside >= max(2, 0.1 * len(centres)) or view.marks["trunk"].centre[1] > 0.97)


def warnings_on(sightings: Sequence[Sighting], rig: Rig, views: Sequence[View], tree: Tree) -> Iterator[str]:
    used = {sighting.digest for sighting in rig.sightings}
    left_out = [sighting for sighting in sightings if sighting.digest not in used]
    if empty := [sighting.name for sighting in left_out if not shows_a_tree(sighting)]:
        yield f"Left out, as no Kunugi was found there: {_listed(empty)}."
    if strays := [sighting.name for sighting in left_out if shows_a_tree(sighting)]:
        yield f"Left out, for not seeming to show the same tree as the other photos: {_listed(strays)}. Retake that side if it is your tree."
    bearings = np.sort(rig.cameras.bearings)
    if len(views) < 3:
        yield f"With only {('one photo', 'two photos')[len(views) - 1]}, pieces may be hidden. Take six or more, all round the tree."
    elif np.median(rig.fits) < LEAST_FIT:
        yield "The photos do not fit together, and may not show the same tree, so the score is a guess. Retake them all round one tree, without touching it."
    elif np.diff(np.r_[bearings, bearings[0] + 360]).max() > WIDEST_GAP:
        yield "The photos cover only one side of the tree, so pieces may be hidden. Add photos from the far side."
    if cut := [view.name for view in views if _cuts_off(view, tree)]:
        yield f"Part of the tree is cut off in {_listed(cut)}. Step back until the whole tree and its base are in the frame."
    if blurred := [view.name for view in views if sightings[view.photo].sharpness < LEAST_SHARPNESS]:
        yield f"The tree is blurred in {_listed(blurred)}. Add light, tap the tree to focus, and hold the phone still."
