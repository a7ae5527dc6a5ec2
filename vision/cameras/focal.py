"""Focal lengths to start from. EXIF is only a hint: phones disagree on whether it includes digital zoom."""

from collections.abc import Iterator, Sequence
from statistics import median

from ..detection.prediction import Prediction

USUAL_FOCAL = 0.85  # in long sides; phones' main cameras lie between 0.68 and 1
FOCAL_SPREAD = 0.2  # by which a starting focal length may be out, in logs
OTHER_LENS = 1.3  # a stated focal length that is so many times the usual, or less by as much, is tried too
PLAUSIBLE = (0.25, 8)  # outside this, a stated one is no lens that could frame a tree
FEWEST_TO_MEASURE = 3  # photos, from which the focal length can be told

Focals = dict[Prediction, float]


def starting_focals(predictions: Sequence[Prediction]) -> Iterator[Focals]:
    """The guesses worth trying, the likelier first. Each keeps the stated ratios between the photos."""
    stated = {one: one.focal for one in predictions if one.focal and PLAUSIBLE[0] < one.focal < PLAUSIBLE[1]}
    middle = median(stated.values()) if stated else USUAL_FOCAL
    if len(predictions) >= FEWEST_TO_MEASURE:
        yield {one: USUAL_FOCAL * (stated.get(one, middle) / middle) for one in predictions}
    if len(predictions) < FEWEST_TO_MEASURE or not 1 / OTHER_LENS < middle / USUAL_FOCAL < OTHER_LENS:
        yield {one: stated.get(one, middle) for one in predictions}
