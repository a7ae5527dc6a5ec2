"""Geometry for inventing cut-outs, and the drawing that a painter turns into a piece's art."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from numpy.random import Generator

from .box import Array, Pixels


@dataclass(frozen=True)
class Stamp:
    """A picture to print, with the name of the colour that it may be tinted in."""

    picture: Pixels  # RGBA
    corners: Array  # (3, 2) its top left, top right and bottom left
    ink: str


@dataclass
class Drawing:
    """Parts of a cut-out, each with the name of its colour, and the lines drawn over them."""

    parts: list[tuple[Array, str]] = field(default_factory=list)
    patches: list[tuple[Array, str]] = field(default_factory=list)  # coloured, but no part of the outline
    lines: list[Array] = field(default_factory=list)
    stamps: list[Stamp] = field(default_factory=list)
    notches: list[tuple[float, float, float]] = field(default_factory=list)
    rests: list[Array] = field(default_factory=list)

    def outline(
        self, slot_width: float = 3.0, slot_depth: float = 6.0, rounding: float = 0
    ) -> shapely.Polygon:
        whole = shapely.union_all([shapely.Polygon(part).buffer(0.2, quad_segs=1) for part, _ in self.parts])
        if rounding:
            whole = whole.buffer(rounding, quad_segs=2).buffer(-rounding, quad_segs=2)
        for x, y, angle in self.notches:
            slot = np.array([[x, y], [x, y] + heading(angle) * (slot_depth + 5)])
            whole = whole.difference(shapely.Polygon(stroke(slot, slot_width)))
        return max(shapely.get_parts(whole), key=lambda part: part.area).simplify(0.3)


def heading(angle: float) -> Array:
    return np.array([np.cos(angle), np.sin(angle)])


def turned(points: Array, angle: float) -> Array:
    return points @ np.array([heading(angle), heading(angle + np.pi / 2)])


def stroke(path: Array, widths: Array | float) -> Array:
    """The outline of a band along a path."""
    tangent = np.gradient(path, axis=0)
    normal = tangent[:, ::-1] * (1, -1) / (np.linalg.norm(tangent, axis=1, keepdims=True) + 1e-9)
    half = normal * np.reshape(widths, (-1, 1)) / 2
    return np.vstack([path + half, (path - half)[::-1]])


def oval(
    centre: Array | Sequence[float], width: float, height: float, squareness: float = 2, sides: int = 20
) -> Array:
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    ring = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.sign(ring) * np.abs(ring) ** (2 / squareness) * (width / 2, height / 2) + centre


def bar(left: float, bottom: float, right: float, top: float) -> Array:
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], dtype=float)


def blob(rng: Generator, radius: float, lumps: float, spikes: float = 0, sides: int = 40) -> Array:
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    waves = sum(rng.normal(0, lumps / k) * np.sin(k * angles + rng.uniform(0, 7)) for k in (2, 3, 5, 7))
    reach = radius * (1 + waves + spikes * rng.uniform(-1, 1, sides))
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) * reach[:, None]


def arc(centre: Array | Sequence[float], radius: float, start: float, stop: float, steps: int = 10) -> Array:
    angles = np.linspace(start, stop, steps)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) * radius + centre


def wander(rng: Generator, start: Array, angle: float, length: float, bend: float) -> tuple[Array, Array]:
    """A crooked path of 13 points, and its direction at each."""
    along = np.linspace(0, 1, 13)
    wave = np.sin(along * rng.uniform(3, 9) + rng.uniform(0, 7))
    angles = angle + bend * (rng.normal(0, 0.7) * along + rng.normal(0, 0.45) * (wave - wave[0]))
    steps = np.stack([np.cos(angles), np.sin(angles)], axis=1) * length / 12
    return start + np.cumsum(steps, axis=0) - steps[0], angles


def mirrored(heights: Array, half_widths: Array) -> Array:
    """An outline that is symmetric about x = 0."""
    side = np.stack([half_widths, heights], axis=1)
    return np.vstack([side, side[::-1] * (-1, 1)])
