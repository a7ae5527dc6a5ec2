"""A tree as read from photos, with where each piece was seen. Plain data, without NumPy."""

from dataclasses import dataclass, field

from ..scoring import Tree
from ..scoring._doubts import Doubt

Point2 = tuple[float, float]
Point3 = tuple[float, float, float]


class NoTreeError(ValueError):
    """The photos show no Kunugi. The message says what to do."""


@dataclass(frozen=True)
class Mark:
    """A piece in one photo, in fractions of the upright photo's width and height.

    The two ends are a twig's or leaf's joint and tip, a lantern's hook and bottom, the points that
    a shimenawa or nest rests on, and the trunk's foot and top.
    """

    kind: str
    box: tuple[float, float, float, float]  # left, top, right, bottom
    centre: Point2
    ends: tuple[Point2, Point2]
    confidence: float  # 0 where the piece was not detected, and only its place is projected


@dataclass(frozen=True)
class Place:
    """A piece in 3D: the trunk's foot is the origin, z is up, and the trunk's top is at z = 1."""

    kind: str
    centre: Point3
    ends: tuple[Point3, Point3]


@dataclass(frozen=True)
class View:
    """One photo that the reading used."""

    photo: int  # its position among the photos given
    name: str
    bearing: float | None  # degrees around the trunk; None where the camera was not recovered
    marks: dict[str, Mark]  # by piece id
    # 3 x 4, from a place in homogeneous form to fractions of the photo
    projection: tuple[tuple[float, ...], ...] | None = None


@dataclass(frozen=True)
class Reading:
    """`places` and marks also hold the trunk, and doubted pieces that the tree leaves out."""

    tree: Tree
    views: tuple[View, ...] = ()
    places: dict[str, Place] = field(default_factory=dict)
    doubts: tuple[Doubt, ...] = ()
    warnings: tuple[str, ...] = ()
