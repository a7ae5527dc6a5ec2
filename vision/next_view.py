"""Next-best view: from where one more photo would show the doubtful contacts best."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..scoring.pieces import NEST, SHIMENAWA, TRUNK
from .cameras.pinhole import CROWN, unit
from .detection.prediction import Array
from .fusion.edges import off_spine
from .reading import Point3, Reading, View

BEARINGS, ELEVATIONS = np.radians(np.arange(0, 360, 10)), np.radians([10, 25, 40])  # that are considered
# Trunk heights. A piece hides a contact if it is nearer by the one, and its spine passes within the other.
IN_FRONT, HALF_WIDTH = 0.08, 0.12
NEW_ANGLE = np.radians(25)  # from every photo so far, at which a view adds most of what it shows
LEAST_GAIN = 0.5  # for a photo to be worth asking for. Below it, one raises as many doubts as it settles


class NextView(NamedTuple):
    """Degrees from where the last photo was taken."""

    turn: float  # round the tree, to the photographer's right
    rise: float


def direction_of(view: View) -> Array:
    """From the crown to the camera."""
    projection = np.array(view.projection)
    return unit(-np.linalg.solve(projection[:, :3], projection[:, 3]) - CROWN)


def _contacts(reading: Reading, stakes: Mapping[str, float]) -> tuple[Array, Array]:
    """(contacts, 3) places where the pieces at stake rest, and each one's share of the stakes."""
    spots, weights = list[Point3](), list[float]()
    for name, stake in stakes.items():
        if name != TRUNK and (place := reading.places.get(name)):
            own = {NEST: (place.centre,), SHIMENAWA: place.ends}.get(place.kind, place.ends[:1])
            spots += own
            weights += [stake / len(own)] * len(own)
    return np.reshape(spots, (-1, 3)), np.array(weights)


def _in_sight(reading: Reading, spots: Array, directions: Array) -> Array:
    """(directions, spots): 1 where nothing stands before a spot, and less in a crowd."""
    standing = (TRUNK, *(piece.id for piece in reading.tree.pieces))
    pieces = np.array(
        [(place.centre, *place.ends) for name, place in reading.places.items() if name in standing]
    )
    flatten = np.eye(3) - directions[:, :, None] * directions[:, None]
    beside = off_spine((spots @ flatten)[:, :, None], (pieces @ flatten[:, None])[:, None])
    nearer = (directions @ pieces[:, 0].T)[:, None] - (directions @ spots.T)[..., None] > IN_FRONT
    return 1 / (1 + (np.exp(-np.square(beside / HALF_WIDTH).sum(axis=-1)) * nearer).sum(axis=-1))


def gains(reading: Reading, stakes: Mapping[str, float], directions: Array) -> Array:
    """For each direction, roughly how many checks a photo from there would save."""
    spots, weights = _contacts(reading, stakes)
    taken = np.array([direction_of(view) for view in reading.views])
    apart = np.arccos((directions @ taken.T).max(axis=1).clip(-1, 1))
    new, so_far = _in_sight(reading, spots, directions), _in_sight(reading, spots, taken).sum(axis=0)
    return new / (new + so_far) @ weights * (1 - np.exp(-np.square(apart / NEW_ANGLE)))


def next_view(reading: Reading, stakes: Mapping[str, float]) -> NextView | None:
    """`stakes` are a score's. None where no photo is likely to save a check."""
    if not reading.views or not all(view.projection for view in reading.views):
        return None
    bearings, elevations = (part.ravel() for part in np.meshgrid(BEARINGS, ELEVATIONS))
    level = np.c_[np.cos(bearings), np.sin(bearings)] * np.cos(elevations)[:, None]
    worth = gains(reading, stakes, np.c_[level, np.sin(elevations)])
    if worth[best := worth.argmax()] < LEAST_GAIN:
        return None
    x, y, z = direction_of(reading.views[-1])
    turn, rise = np.degrees([bearings[best] - np.arctan2(y, x), elevations[best] - np.arcsin(z)])
    return NextView(float(turn + 180) % 360 - 180, float(rise))
