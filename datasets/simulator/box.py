"""A game box as plain data: the outlines and art of its flat pieces, in millimetres with y up."""

from dataclasses import dataclass, field
from functools import cached_property

import mapbox_earcut
import numpy as np
import shapely
from numpy.typing import NDArray

Array = NDArray[np.float64]
Pixels = NDArray[np.uint8]

SAMPLE_SPACING = 3.5  # mm between the points that stand for a piece when testing for collisions


@dataclass(frozen=True, eq=False)
class Shape:
    """One cut-out. A trunk has its foot at the origin; a box's second trunk sheet crosses the first."""

    kind: str
    outline: shapely.Polygon
    art: Pixels  # RGB, stretched over the outline's bounds
    # (n, 3): each slot's bottom, and the angle in which it opens. A twig's or leaf's own slot is first.
    notches: Array = field(default_factory=lambda: np.zeros((0, 3)))
    rests: Array = field(default_factory=lambda: np.zeros((0, 2)))  # a lantern's hook, a shimenawa's ends
    count: int = 1  # how many the box holds; only twigs run out

    @cached_property
    def centre(self) -> Array:
        return np.array(self.outline.centroid.coords[0])

    @cached_property
    def rings(self) -> list[Array]:
        """The outline and its holes, with the wood on the left."""
        outline = shapely.orient_polygons(self.outline)
        return [np.array(ring.coords)[:-1] for ring in (outline.exterior, *outline.interiors)]

    @cached_property
    def triangles(self) -> Array:
        """(3n, 2) corners of the triangles that tile the face."""
        corners = np.concatenate(self.rings)
        ring_ends = np.cumsum([len(ring) for ring in self.rings]).astype(np.uint32)
        return corners[mapbox_earcut.triangulate_float64(corners, ring_ends)]

    @cached_property
    def rim(self) -> tuple[Array, Array]:
        """Evenly spaced points around the outline, and the outward normal at each."""
        ring = np.vstack([self.rings[0], self.rings[0][:1]])
        along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(ring, axis=0), axis=1))]
        steps = np.linspace(0, along[-1], max(8, int(along[-1] / SAMPLE_SPACING)), endpoint=False)
        points = np.stack([np.interp(steps, along, ring[:, axis]) for axis in (0, 1)], axis=1)
        tangent = np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)
        tangent /= np.linalg.norm(tangent, axis=1, keepdims=True) + 1e-9
        return points, tangent[:, ::-1] * (1, -1)

    @cached_property
    def face(self) -> Array:
        """A grid of points on the wood."""
        left, bottom, right, top = self.outline.bounds
        grid = np.mgrid[left:right:SAMPLE_SPACING, bottom:top:SAMPLE_SPACING].reshape(2, -1).T + 1
        inside = grid[shapely.contains_xy(self.outline, grid[:, 0], grid[:, 1])]
        return inside if len(inside) else self.centre[None]


@dataclass(frozen=True)
class Box:
    shapes: tuple[Shape, ...]
    thickness: float = 3.0
    edge_colour: tuple[int, int, int] = (70, 48, 30)
    bare: bool = False

    def of_kind(self, kind: str) -> list[Shape]:
        return [shape for shape in self.shapes if shape.kind == kind]
