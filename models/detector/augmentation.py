"""Augment training photos: random crops, with changes of geometry, light and camera."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ...datasets.examples import Example
from ...datasets.simulator.box import Array, Pixels
from ...vision.detection.layout import TREE_SIZE, TRUNK

CROP = 384  # holds a whole twig or shimenawa, and divides into Winograd's tiles at every stride
ZOOMS = (0.76, 1.22)  # round the size at which the detector is shown a tree
GLANCE_SHARE = 0.05  # of crops are smaller still, as in the first look that finds the tree


def framings(rng: Generator, example: Example, count: int, side: int = CROP) -> Array:
    """Draw (count, 2, 3) affine maps from the photo to square crops, most centred between two pieces."""
    size, zoom = np.array(example.size), 1.0
    middles = rng.uniform(0, size, (count, 2))
    if len(example.kinds):
        extent = np.ptp(example.boxes.reshape(-1, 2), axis=0)
        zoom = min(TREE_SIZE / np.sqrt(extent.prod()), 1.6)
        lots = rng.random((count, 1))
        if TRUNK in example.kinds:
            corners = example.boxes[example.kinds == TRUNK][0]
            foot = np.array([corners[:, 0].mean(), corners[1, 1]])
            middles = np.where(lots < 0.96, foot + rng.normal((0, -110), 50, (count, 2)) / zoom, middles)
        between = rng.choice(example.points[:, 0], (2, count)).mean(axis=0)
        middles = np.where(lots < 0.86, between + rng.normal(0, 35 / zoom, (count, 2)), middles)
    zooms = zoom * np.exp(rng.triangular(np.log(ZOOMS[0]), 0, np.log(ZOOMS[1]), (count, 1)))
    zooms[rng.random(count) < GLANCE_SHARE] *= 0.6
    margins = np.minimum(side * 0.42 / zooms, size / 2)
    middles = np.clip(middles, margins, size - margins)
    angles, stretches = rng.normal(0, 0.07, count), np.exp(rng.normal(0, 0.06, count))
    turns = np.c_[np.cos(angles), -np.sin(angles), np.sin(angles), np.cos(angles)].reshape(-1, 2, 2)
    linear = turns * (zooms * np.c_[rng.choice([-1, 1], count) * stretches, 1 / stretches])[:, None]
    return np.concatenate([linear, side / 2 - linear @ middles[..., None]], axis=2)


def _colour_and_blur(rng: Generator, crop: Pixels) -> Pixels:
    saturation = 0 if rng.random() < 0.04 else rng.uniform(0.55, 1.35)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.04, (3, 3)) * (saturation > 0)
    if rng.random() < 0.05:
        mixing = mixing[rng.permutation(3)]
    levels = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.24)) * rng.uniform(0.75, 1.2) + rng.uniform(
        -0.04, 0.08
    )
    image = cv2.LUT(cv2.transform(crop, mixing), (levels * 255).clip(0, 255).astype(np.uint8))
    chance = rng.random()
    if chance < 0.04:
        image = cv2.GaussianBlur(image, (7, 7), rng.uniform(0.5, 1.5))
    elif chance < 0.07:
        shake = np.zeros((7, 7), np.float32)
        x, y = rng.integers(-3, 4, 2).tolist()
        cv2.line(shake, (3 - x, 3 - y), (3 + x, 3 + y), (1,))
        image = cv2.filter2D(image, -1, shake / shake.sum())
    elif chance < 0.7:
        sharpening = rng.uniform(0.2, 1.4)
        image = cv2.addWeighted(image, 1 + sharpening, cv2.GaussianBlur(image, (5, 5), 1), -sharpening, 0)
    if rng.random() < 0.15:
        amount = int(rng.integers(2, 13))
        image = cv2.add(image, rng.integers(-amount, amount + 1, image.shape, np.int8), dtype=cv2.CV_8U)
    return np.asarray(image, np.uint8)


def cropped(example: Example, pixels: Pixels, framing: Array) -> tuple[Pixels, Example]:
    """Return a crop, and the example's labels in the crop's coordinates."""
    linear, shift = framing[:, :2], framing[:, 2]
    shrink = min(1.0, float(np.sqrt(abs(np.linalg.det(linear)))) * 1.4)
    if shrink < 1:
        pixels = np.asarray(
            cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), np.uint8
        )
    # OpenCV counts from the middle of a pixel, and labels from its corner.
    warp = np.c_[linear / shrink, shift + linear.sum(axis=1) / shrink / 2 - 0.5]
    crop = cv2.warpAffine(pixels, warp, (CROP, CROP), borderValue=(114, 114, 114))

    def moved(rows: Array) -> Array:
        return np.concatenate([rows[..., :2] @ linear.T + shift, rows[..., 2:]], axis=-1)

    middles = moved(example.boxes.mean(axis=1))
    halves = np.ptp(example.boxes, axis=1) * np.abs(linear.diagonal()) / 2
    labels = replace(
        example,
        size=(CROP, CROP),
        boxes=np.stack([middles - halves, middles + halves], axis=1),
        points=moved(example.points),
        notches=None if example.notches is None else moved(example.notches),
        surface=moved(example.surface),
    )
    return np.asarray(crop, np.uint8), labels


def random_crop(rng: Generator, example: Example, pixels: Pixels) -> tuple[Pixels, Example]:
    crop, labels = cropped(example, pixels, framings(rng, example, 1)[0])
    return _colour_and_blur(rng, crop), labels
