"""A tree as read from photos, with where each piece was seen. Plain data, without NumPy."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..scoring import Tree
from ..scoring.doubts import Doubt
from .inputs.paths import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image

    from .inputs.photo import Photo

Point2 = tuple[float, float]
Point3 = tuple[float, float, float]


class NoTreeError(InputError):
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

    @classmethod
    def of(cls, kind: str, points: "NDArray[np.floating]") -> "Place":
        centre, first, second = map(tuple, points.astype(float).round(4).tolist())
        return cls(kind, centre, (first, second))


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
    detections: tuple[tuple[Mark, ...], ...] = field(default=(), repr=False)  # what each photo alone shows
    photos: tuple["Photo", ...] = field(default=(), repr=False, compare=False)

    @property
    def cameras(self) -> dict[int, "NDArray[np.float64]"]:
        """By position in `photos`: the 3 x 4 matrix from a place to a pixel of the upright original."""
        import numpy as np

        return {
            view.photo: np.diag([*self.photos[view.photo].size, 1]) @ np.array(view.projection)
            for view in self.views
        }

    def overlay(self, photo: int | None = None) -> "Image":
        """One of `photos` with the tree drawn on it; by default the first that the reading used."""
        from .overlay import draw_overlay

        view = next((view for view in self.views if photo in (None, view.photo)), None)
        if view is None:
            raise IndexError(f"The reading used only the photos {[view.photo for view in self.views]}.")
        return draw_overlay(self.photos[view.photo], view, self.tree)
