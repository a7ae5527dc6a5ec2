"""Pieces unlike any that the simulator usually invents, so that long training does not learn its habits."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from .art import surface
from .box import Array, Pixels
from .drawing import Drawing, blob, heading, wander


def misshapen(rng: Generator, drawing: Drawing) -> Drawing:
    """The drawing bent and stretched about its origin, with some of its detail lost and some added."""
    corners = np.vstack([part for part, _ in drawing.parts])
    size = np.ptp(corners, axis=0).max()
    stretch = rng.uniform(0.88, 1.25) * rng.uniform(0.88, 1.12, 2)
    waves, phases = rng.normal(0, 3 / size, (2, 3)), rng.uniform(0, 2 * np.pi, 3)
    swings = rng.normal(0, size * 0.03, (3, 2))

    def moved(points: Array) -> Array:
        return points * stretch + (np.sin(points @ waves + phases) - np.sin(phases)) @ swings

    notches = []
    for x, y, angle in drawing.notches:
        bottom = moved(np.array([x, y]))
        across, up = moved(np.array([x, y]) + heading(angle) * 4) - bottom
        notches.append((bottom[0], bottom[1], float(np.arctan2(up, across))))
    lines = list(drawing.lines) if rng.random() < 0.7 else []
    patches = list(drawing.patches) if rng.random() < 0.7 else []
    inks = [ink for _, ink in drawing.parts + drawing.patches] + ["dark", "paper"]
    for spot in rng.uniform(corners.min(axis=0), corners.max(axis=0), (rng.choice([0, 4, 14]), 2)):
        lines.append(wander(rng, spot, rng.uniform(0, 7), size * rng.uniform(0.1, 0.4), 1.5)[0])
    for spot in rng.uniform(corners.min(axis=0), corners.max(axis=0), (rng.choice([0, 0, 3, 9]), 2)):
        patches.append((blob(rng, rng.uniform(1, 5), 0.3, sides=12) + spot, rng.choice(inks)))
    return Drawing(
        parts=[(moved(part), ink) for part, ink in drawing.parts],
        patches=[(moved(patch), ink) for patch, ink in patches],
        lines=[moved(line) for line in lines],
        stamps=[replace(stamp, corners=moved(stamp.corners)) for stamp in drawing.stamps],
        notches=notches,
        rests=[moved(rest) for rest in drawing.rests],
    )


def glaze(rng: Generator, bare: bool, pictures: Sequence[Pixels]) -> Array:
    """Gains of about 1 that give flat paint the shading and texture of an illustration."""
    logs = np.log(surface(rng, 192, pictures) + np.float32(30))
    logs -= logs.mean(axis=(0, 1))
    grey = logs.mean(axis=2, keepdims=True)
    logs = grey + (logs - grey) * rng.uniform(0, not bare)
    return np.exp((logs / (logs.std() + 0.03) * rng.uniform(0, 0.12 if bare else 0.3)).clip(-0.8, 0.5))


def glazed(art: Pixels, gains: Array) -> Pixels:
    return np.asarray(cv2.multiply(art, cv2.resize(gains, art.shape[1::-1]), dtype=cv2.CV_8U), np.uint8)
