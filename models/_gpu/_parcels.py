"""Fresh trees, each packed as arrays of fixed shapes. The workers that do this must not import PyTorch."""

import shutil
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ...datasets._box import Array, Pixels
from ...datasets._examples import Example, simulated_examples
from ...datasets._synth import Recipe, render_tree
from ...vision._images import load_photo
from .._crops import framings
from .._targets import objects_in

FRAMINGS = 64  # for each photo: more than it is usually drawn
MOST_PIECES, MOST_OBJECTS, MOST_SPOTS = 64, 128, 768
NOWHERE = -1000  # where the rows that only fill an array lie
REMIX_SIZE = (1200, 900)


def _filled(rows: Array, count: int, x: int | None = None) -> Array:
    """`count` rows. The added ones are zeros, but for a position in column `x` and the next."""
    filled = np.zeros((count, *rows.shape[1:]), "f4")
    if x is not None:
        filled[:, x : x + 2] = NOWHERE
    filled[: len(rows)] = rows[:count]
    return filled


def packed(example: Example, pixels: Pixels, frames: Array) -> dict[str, Array]:
    """One photo, lying on its long side. `frames` map labels to crops, and `lookups` crops to its pixels."""
    inverse = np.linalg.inv(frames[..., :2])
    lookups = np.concatenate([inverse, -inverse @ frames[..., 2:]], axis=2)
    if len(pixels) > pixels.shape[1]:
        pixels, lookups = np.asarray(cv2.transpose(pixels), np.uint8), lookups[:, ::-1]
    return {
        "pixels": pixels,
        "frames": frames.astype("f4"),
        "lookups": lookups.astype("f4"),
        "kinds": _filled(example.kinds, MOST_PIECES),
        "boxes": _filled(example.boxes, MOST_PIECES),
        "points": _filled(example.points, MOST_PIECES),
        "objects": _filled(objects_in(example), MOST_OBJECTS, x=1),
        "surface": _filled(example.surface, MOST_SPOTS, x=0),
    }


def pack_tree(folder: Path, recipe: Recipe, side: int, seed: int) -> Path:
    """Render a tree, and leave in `folder` one file with its photos, for crops of `side` pixels."""
    rng, workshop = np.random.default_rng([seed, 1]), folder / str(seed)
    photos = [
        packed(example, load_photo(example.path).pixels, framings(rng, example, FRAMINGS, side))
        for example in simulated_examples(render_tree(workshop, recipe, seed))
    ]
    shutil.rmtree(workshop)
    layout = [(name, part.dtype, part.shape) for name, part in photos[0].items()]
    np.save(path := folder / f"{seed}.npy", np.array([tuple(photo.values()) for photo in photos], layout))
    return path


def remixed(rng: Generator, pictures: list[Pixels]) -> Pixels:
    """A new background from parts of `pictures`, so that a few of them are not learnt by heart."""

    def part(size: Array) -> Pixels:
        picture = pictures[rng.integers(len(pictures))]
        angle = rng.normal(0, 0.1) if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi)
        linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear *= rng.uniform(0.6, 1.5, 2) * (rng.choice([-1, 1]), 1)
        warp = np.c_[linear, size / 2 - linear @ rng.uniform(0, picture.shape[1::-1])]
        moved = cv2.warpAffine(picture, warp, size.tolist(), borderMode=cv2.BORDER_REFLECT)
        colours = np.eye(3)[rng.permutation(3) if rng.random() < 0.25 else slice(None)]
        return np.asarray(cv2.transform(moved, colours + rng.normal(0, 0.1, (3, 3))), np.uint8)

    whole = part(np.array(REMIX_SIZE))
    for _ in range(rng.choice([0, 0, 3, 10, 40])):
        size = np.exp(rng.uniform(np.log(15), np.log(600), 2)).astype(int)
        left, top = rng.integers(0, REMIX_SIZE - size)
        whole[top : top + size[1], left : left + size[0]] = part(size)
    return whole
