"""The trunk as a calibration target: its foot and top fix a camera, but for elevation and bearing."""

import numpy as np

from ..detection import layout as at
from ..detection.prediction import Array, Prediction
from .pinhole import TRUNK_ENDS, Cameras, unit

# Errors and lengths are in detector pixels.
USUAL_FILL = 0.4  # from a photo's middle to the edge of a tree that was not found, in photo sides
USUAL_SHARE = 0.55  # of a tree's height that its trunk takes
GUESSED_ERROR = 90.0  # of an end that was not detected
REGRESSED_ERROR, DETECTED_ERROR = (
    4,
    1.5,
)  # of an end from the trunk's keypoints, and from its own peak, at a score of 1
LEAST_FIT = 0.06  # of a peak to the regressed end, for the two to be averaged
STRETCH_RANGE = (0.8, 1.25)  # by which the trunk's centre may correct its length
SHORTEST, USUAL_LENGTH = 40, 250  # a shorter trunk is a mistake, and the usual one takes its place


def trunk_ends(prediction: Prediction) -> tuple[Array, Array]:
    """(2, 2): the best guess at the trunk's foot and top; and how many pixels each may be out."""
    found, pixel = prediction.detections, prediction.maps.pixel
    box = prediction.tree_box()
    box = np.array([-prediction.extent, prediction.extent]) * USUAL_FILL if box is None else box
    middle = box[:, 0].mean()
    guesses = np.array([[middle, box[1, 1]], [middle, box[1, 1] - USUAL_SHARE * (box[1, 1] - box[0, 1])]])
    errors = np.full(2, GUESSED_ERROR)
    if (trunk := found.best(at.TRUNK)) is not None:
        guesses, errors = (
            found.keypoints[trunk, 1:3].astype(float),
            found.errors[trunk, 1:3] + REGRESSED_ERROR / found.scores[trunk],
        )
    for end, label in enumerate((at.FOOT, at.TOP)):
        choices = np.flatnonzero(found.labels == label)
        gaps = np.linalg.norm(found.points[choices] - guesses[end], axis=1) / pixel
        fits = found.scores[choices] / (1 + (gaps / (2 * errors[end])) ** 2)
        if len(choices) and fits.max() > LEAST_FIT:
            chosen = choices[fits.argmax()]
            error = found.errors[chosen, at.POINT] + DETECTED_ERROR / found.scores[chosen]
            share = errors[end] ** 2 / (errors[end] ** 2 + error**2)
            guesses[end] += share * (found.points[chosen] - guesses[end])
            errors[end] = min(error, errors[end])
    # The top is often lost in the crown. The trunk's middle says as much about its length.
    if trunk is not None:
        axis = guesses[1] - guesses[0]
        stretch = np.sqrt(
            2 * np.linalg.norm(found.points[trunk] - guesses[0]) / (np.linalg.norm(axis) + 1e-9)
        )
        guesses[1], errors[1] = guesses[0] + axis * np.clip(stretch, *STRETCH_RANGE), errors[1] * 2
    if guesses[0, 1] - guesses[1, 1] < SHORTEST * pixel:
        guesses[1], errors[1] = guesses[0] - (0, USUAL_LENGTH * pixel), GUESSED_ERROR
    return guesses, errors


def facing_trunk(ends: Array, focal: float, elevations: Array) -> Cameras:
    """For each elevation, the camera on the x axis's side that sees the trunk's foot and top at `ends`."""

    def frame(foot: Array, top: Array) -> Array:
        ahead, side = unit(foot + top), unit(np.cross(foot, top))
        return np.stack([ahead, side, np.cross(ahead, side)], axis=-1)

    foot, top = unit(np.c_[ends, [focal, focal]])
    half = np.cos(elevations) / np.tan(np.arccos(foot @ top)) / 2
    distance = half + np.sqrt(half**2 + 0.25)
    camera_centres = np.stack([np.cos(elevations), 0 * elevations, np.sin(elevations)], axis=-1) * distance[
        ..., None
    ] + (0, 0, 0.5)
    rotations = frame(foot, top) @ np.swapaxes(
        frame(unit(-camera_centres), unit(TRUNK_ENDS[1] - camera_centres)), -1, -2
    )
    return Cameras(
        rotations, -(rotations @ camera_centres[..., None])[..., 0], np.full(elevations.shape, focal)
    )
