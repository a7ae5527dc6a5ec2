"""Whether photos show a Kunugi at all, and what to tell the photographer when they show it badly."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..scoring import Tree
from .detection import layout as at
from .detection.prediction import Prediction
from .reading import Mark, View
from .reconstruction.incremental import Reconstruction

NO_TREE = (
    "No Kunugi was found in {photos}. "
    "Stand about an arm's length away, with the whole tree and its base in the frame."
)
# The `tree_score` that a photo needs to be tried; that a set needs; and the same if its photos agree in 3D.
WORTH_TRYING, CONVINCING, CONVINCING_IN_3D = 0.25, 0.55, 0.42
MANY_DETECTIONS = 15  # with so many, a photo is tried even if its trunk is hidden
# The fit of the usual photo in a set that shows one tree. With three, both others must bear a piece out.
LEAST_FIT, LEAST_FIT_OF_THREE = 0.43, 0.26
LEAST_SHARPNESS = 0.5
WIDEST_GAP = 150  # degrees between neighbouring photos
OVER_THE_EDGE = 0.005  # of the photo, by which a box must pass its edge to be cut off
LIKELY_CUT = 0.08  # the probability that part of the tree is out of the frames; whole trees get under 0.04
STEP_BACK = "Step back until all of it and its base are in view."


def tree_score(prediction: Prediction) -> float:
    """How much a photo looks like a Kunugi, from 0 to 1: it needs a trunk, pieces and their joints."""
    found = prediction.detections

    def surest(count: int, *labels: int) -> float:
        return float(np.sort(found.scores[np.isin(found.labels, labels)])[-count:].sum()) / count

    trunk = (surest(1, at.TRUNK) + surest(1, at.FOOT)) / 2
    return float(np.cbrt(trunk * surest(5, *range(at.TRUNK)) * surest(5, *range(at.TWIG_JOINT, at.FOOT))))


def shows_a_tree(prediction: Prediction) -> bool:
    return (
        tree_score(prediction) >= WORTH_TRYING
        or prediction.strength(*range(len(at.CLASSES))) >= MANY_DETECTIONS
    )


def fits_together(scene: Reconstruction) -> bool:
    least = LEAST_FIT_OF_THREE if len(scene.predictions) == 3 else LEAST_FIT
    return len(scene.predictions) > 2 and bool(np.median(scene.fits) >= least)


def shows_a_kunugi(scene: Reconstruction) -> bool:
    usual = np.quantile([tree_score(prediction) for prediction in scene.predictions], 0.7)
    return bool(usual >= (CONVINCING_IN_3D if fits_together(scene) else CONVINCING))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def cuts_off(view: View, tree: Tree) -> bool:
    centres = np.reshape([view.marks[piece.id].centre for piece in tree.pieces], (-1, 2))
    outside = ((centres < 0) | (centres > 1)).any(axis=1).sum()
    return bool(outside >= max(2, 0.1 * len(centres)) or view.marks["trunk"].centre[1] > 0.97)


def _is_cut(mark: Mark) -> bool:
    return min(mark.box) < -OVER_THE_EDGE or max(mark.box) > 1 + OVER_THE_EDGE


def _on_framing(views: Sequence[View], tree: Tree, cut: float) -> Iterator[str]:
    # Too few photos show these pieces whole to tell what they carry.
    enough = 2 if len(views) > 2 else 1
    beyond = [
        one.id for one in tree.pieces if sum(not _is_cut(view.marks[one.id]) for view in views) < enough
    ]
    # Every side has the same top, so where half the photos lose it, whole pieces may be missing from all.
    topless = [
        view.name for view in views if any(view.marks[one.id].box[1] < -OVER_THE_EDGE for one in tree.pieces)
    ]
    if names := [
        view.name
        for view in views
        if cuts_off(view, tree)
        or any(_is_cut(view.marks[name]) for name in beyond)
        or (view.name in topless and 2 * len(topless) >= len(views))
    ]:
        yield f"The tree is cut off in {_listed(names)}. {STEP_BACK}"
    elif cut > LIKELY_CUT:
        yield f"Part of the tree seems to be cut off in every photo. {STEP_BACK}"


def _on_coverage(scene: Reconstruction, views: Sequence[View], strays: int) -> Iterator[str]:
    bearings = np.sort(scene.cameras.bearings)
    if len(views) < 3:
        few = "one photo" if len(views) == 1 else "two photos"
        yield f"With only {few}, pieces may be hidden. Take six or more, all round the tree."
    elif not fits_together(scene) or strays >= len(views):
        yield (
            "The photos do not fit together, and may not show the same tree, so the score is a guess. "
            "Retake them all round one tree, without touching it."
        )
    elif np.diff(np.r_[bearings, bearings[0] + 360]).max() > WIDEST_GAP:
        yield "The photos cover only one side, so pieces may be hidden. Add some from the tree's far side."


def warnings_on(
    predictions: Sequence[Prediction], scene: Reconstruction, views: Sequence[View], tree: Tree, cut: float
) -> Iterator[str]:
    used = {prediction.digest for prediction in scene.predictions}
    left_out = [prediction for prediction in predictions if prediction.digest not in used]
    if empty := [prediction.name for prediction in left_out if not shows_a_tree(prediction)]:
        yield f"Left out, as no Kunugi was found there: {_listed(empty)}."
    if strays := [prediction.name for prediction in left_out if shows_a_tree(prediction)]:
        yield (
            f"Left out, for not seeming to show the same tree as the other photos: {_listed(strays)}. "
            "Retake that side if it is your tree, and not with a front camera, which mirrors it."
        )
    yield from _on_coverage(scene, views, len(strays))
    yield from _on_framing(views, tree, cut)
    if blurred := [view.name for view in views if predictions[view.photo].sharpness < LEAST_SHARPNESS]:
        yield f"The tree is blurred in {_listed(blurred)}. Add light, tap it to focus, and hold still."
