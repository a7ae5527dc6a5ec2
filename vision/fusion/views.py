"""The output maps of all photos, ready to be sampled wherever a point in 3D projects.

Places are in spans, with the trunk's foot at the origin. Positions in a view are detector pixels from its
grid's corner. So a span is about `SPAN` pixels in every view.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...system.cpu import thread_map
from ..cameras.pinhole import CROWN, Cameras
from ..detection.layout import CLASSES, KEYPOINTS, STRIDE
from ..detection.prediction import Array, OutputMaps, Prediction

SPAN = 100.0
# The columns of a cell's row. Votes are x and y from the cell's centre, to each keypoint and box corner.
SCORES, CONFIDENCES = slice(len(CLASSES)), slice(len(CLASSES), len(CLASSES) + KEYPOINTS)
VOTES = slice(CONFIDENCES.stop, None)
BOX = slice(KEYPOINTS, KEYPOINTS + 2)  # among the votes


def rows_of(maps: OutputMaps) -> Array:
    """(cells, columns), in 16 bits."""
    shape = maps.scores.shape[:2]
    centres = (np.moveaxis(np.indices(shape, "f4")[::-1], 0, -1)[:, :, None] + 0.5) * STRIDE
    votes = np.concatenate([maps.keypoints, maps.boxes], axis=2) - maps.corner.astype("f4")
    parts = maps.scores, maps.confidences, (votes / np.float32(maps.pixel) - centres).reshape(*shape, -1)
    return np.concatenate(parts, axis=2, dtype="f2").reshape(shape[0] * shape[1], -1)


@dataclass(frozen=True, eq=False)
class Views:
    rows: Array  # (cells of all views, columns)
    starts: Array  # (views,) the first row of each
    grids: Array  # (views, 2) columns and rows of cells
    frames: Array  # (views, 2, 2) opposite corners of the photo
    matrices: Array  # (views, 3, 4) from a place to a position times its depth
    peaks: Sequence[Array]  # for each view, (detections, 3): the class and position
    height: float  # the trunk's

    @classmethod
    def of(cls, predictions: Sequence[Prediction], cameras: Cameras) -> "Views":
        maps = [prediction.maps for prediction in predictions]
        pixels, corners = np.array([one.pixel for one in maps]), np.array([one.corner for one in maps])
        span = SPAN * np.median(np.linalg.norm(cameras.centres - CROWN, axis=1) / cameras.focals * pixels)
        lenses = np.zeros((len(maps), 3, 3))
        lenses[:, 0, 0] = lenses[:, 1, 1] = cameras.focals / pixels
        lenses[:, :2, 2], lenses[:, 2, 2] = -corners / pixels[:, None], 1
        poses = np.concatenate([cameras.rotations, cameras.translations[..., None] / span], axis=2)
        grids = np.array([one.scores.shape[1::-1] for one in maps])
        frames = np.array([one.extent * [[-0.5], [0.5]] for one in predictions]) - corners[:, None]
        return cls(
            np.concatenate(thread_map(rows_of, maps)),
            np.cumsum(grids.prod(axis=1)) - grids.prod(axis=1),
            grids,
            (frames / pixels[:, None, None]).astype("f4"),
            (lenses @ poses).astype("f4"),
            [
                np.c_[one.detections.labels, (one.detections.points - one.maps.corner) / one.maps.pixel]
                for one in predictions
            ],
            float(1 / span),
        )

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def inverses(self) -> Array:
        return np.linalg.inv(self.matrices[..., :3])

    @cached_property
    def centres(self) -> Array:
        """(views, 3) the cameras' places."""
        return -(self.inverses @ self.matrices[..., 3:])[..., 0]

    @cached_property
    def crown_depths(self) -> Array:
        return self.project(CROWN[None] * self.height)[1][:, 0]

    def project(self, places: Array) -> tuple[Array, Array]:
        """(views, ..., 2) positions and (views, ...) depths, of (..., 3) places."""
        seen = self.matrices[..., :3] @ places.reshape(-1, 3).T.astype("f4") + self.matrices[..., 3:]
        depths, shape = np.maximum(seen[:, 2], 0.1), (len(self), *places.shape[:-1])
        positions = np.stack([seen[:, 0] / depths, seen[:, 1] / depths], axis=-1)
        return positions.reshape(*shape, 2), depths.reshape(shape)

    def unproject(self, views: Array, positions: Array, depths: Array) -> Array:
        rays = self.inverses[views] @ np.insert(positions, 2, 1, axis=-1)[..., None]
        return self.centres[views] + rays[..., 0] * depths[..., None]

    def jacobians(self, places: Array) -> Array:
        """(views, ..., 2, 3): how each position moves with its place."""
        positions, depths = self.project(places)
        linear = self.each(self.matrices[..., :3], positions.ndim + 1)
        return (linear[..., :2, :] - positions[..., None] * linear[..., 2:, :]) / depths[..., None, None]

    def each(self, values: Array, dimensions: int) -> Array:
        """Something that each view has, with axes added after the first, for broadcasting."""
        return values.reshape(len(self), *[1] * (dimensions - values.ndim), *values.shape[1:])

    def margins(self, positions: Array) -> Array:
        """(views, ..., 2): how far each lies inside the photo's nearest edge, and inside its top edge."""
        first, last = (self.each(corner, positions.ndim) for corner in np.swapaxes(self.frames, 0, 1))
        inside = np.minimum(positions - first, last - positions)
        return np.stack([np.minimum(inside[..., 0], inside[..., 1]), (positions - first)[..., 1]], axis=-1)

    def cells(self, positions: Array) -> tuple[Array, Array, Array]:
        """The row under each position, that cell's centre, and whether the detector looked there."""
        looked = np.clip(self.frames, 0, self.grids[:, None] * STRIDE).astype("f4")
        numbers, inside = [], np.ones(positions.shape[:-1], bool)
        for axis in (0, 1):
            along = positions[..., axis]
            first, last = (self.each(edge, along.ndim) for edge in looked[..., axis].T)
            inside &= (along >= first) & (along < last)
            numbers.append((np.maximum(np.minimum(along, last - 1), 0) / STRIDE).astype("i4"))
        start, width = (self.each(part, along.ndim) for part in (self.starts, self.grids[:, 0]))
        centres = (np.stack(numbers, axis=-1, dtype="f4") + 0.5) * STRIDE
        return start + numbers[1] * width + numbers[0], centres, inside

    def sample(self, positions: Array) -> tuple[Array, Array, Array]:
        """At (views, ..., 2) positions: scores, confidences, and (views, ..., votes, 2) voted positions."""
        rows, centres, inside = self.cells(positions)
        found = self.rows.take(rows, axis=0).astype("f4")
        votes = found[..., VOTES].reshape(*rows.shape, BOX.stop, 2) + centres[..., None, :]
        return found[..., SCORES] * inside[..., None], found[..., CONFIDENCES] * inside[..., None], votes

    def pick(
        self, cells: tuple[Array, Array, Array], weight: Array | int, vote: Array | int
    ) -> tuple[Array, Array]:
        """Less than `sample`, and quicker: one column of scores or confidences, and one voted position."""
        rows, centres, inside = cells
        flat, first = self.rows.reshape(-1), rows * self.rows.shape[1]
        across = first + (VOTES.start + 2 * vote)
        offsets = np.stack([flat.take(across), flat.take(across + 1)], axis=-1, dtype="f4")
        return flat.take(first + weight).astype("f4") * inside, centres + offsets


def squared(vectors: Array) -> Array:
    """The squared lengths of positions or places."""
    return sum((vectors[..., axis] ** 2 for axis in range(1, vectors.shape[-1])), vectors[..., 0] ** 2)


def squared_distances(one: Array, other: Array) -> Array:
    """(n, m) from (n, axes) and (m, axes)."""
    return np.abs(squared(one)[:, None] + squared(other) - 2 * one @ other.T)
