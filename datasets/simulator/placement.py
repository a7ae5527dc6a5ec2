"""A cut-out standing somewhere in the world: millimetres, z up, the trunk's foot at the origin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .box import Array, Shape

UP = np.array([0.0, 0.0, 1.0])


def unit(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) + 1e-12)


def level(angle: float) -> Array:
    return np.array([np.cos(angle), np.sin(angle), 0])


@dataclass(frozen=True, eq=False)
class Placed:
    shape: Shape
    origin: Array
    axes: Array  # (2, 3): where the shape's x and y point
    id: str = ""  # empty for what does not count
    on: tuple[str, ...] = ()
    contacts: tuple[Array, ...] = ()  # where it touches each support
    thickness: float | None = None  # the box's, unless given

    def world(self, points: Array) -> Array:
        return self.origin + points @ self.axes

    @cached_property
    def normal(self) -> Array:
        (a, b, c), (d, e, f) = self.axes
        return unit(np.array([b * f - c * e, c * d - a * f, a * e - b * d]))

    @cached_property
    def cloud(self) -> Array:
        return self.world(np.vstack([self.shape.face, self.shape.rim[0]]))

    @cached_property
    def perches(self) -> tuple[Array, Array]:
        """Points of the upper edge that something could rest on, and the way that the edge runs at each."""
        points, outward = self.shape.rim
        along = (outward[:, ::-1] * (-1, 1)) @ self.axes
        upper = (outward @ self.axes)[:, 2] > 0.5
        if abs(self.normal[2]) > 0.7:
            upper = np.abs(along[:, 2]) < 0.7
        return self.world(points)[upper], along[upper]


def pinned(point: Array, direction: Array, at: Array, towards: Array, across: Array) -> tuple[Array, Array]:
    """The origin and axes that put a shape's `point` at `at`, with its `direction` along `towards`.

    The shape's plane also holds `across`, which lies to the left of `towards`.
    """
    x, y = unit(direction)
    axes = np.array([x * towards - y * across, y * towards + x * across])
    return at - point @ axes, axes
