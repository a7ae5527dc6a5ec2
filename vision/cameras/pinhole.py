"""Pinhole cameras round a tree. The world has the trunk's foot at the origin and its top at z = 1."""

from dataclasses import dataclass, replace

import numpy as np

from ..detection import layout as at
from ..detection.prediction import Array, Prediction

USUAL_FOCAL = 0.85  # in long sides; phones' main cameras lie between 0.68 and 1
TRUNK_ENDS = np.array([[0.0, 0, 0], [0, 0, 1]])


def skew(vectors: Array) -> Array:
    """(..., 3, 3) matrices that take the cross product with each vector."""
    matrices = np.zeros((*vectors.shape, 3))
    matrices[..., [2, 0, 1], [1, 2, 0]] = vectors
    matrices[..., [1, 2, 0], [2, 0, 1]] = -vectors
    return matrices


def rodrigues(vectors: Array) -> Array:
    """Rotation matrices, from axes scaled by their angles."""
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None] + 1e-12
    cross = skew(vectors) / angle
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def cosines(one: Array, other: Array) -> Array:
    return (one * other).sum(axis=-1) / (lengths(one) * lengths(other) + 1e-9)


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


@dataclass(frozen=True, eq=False)
class Cameras:
    """Any array of cameras. Each sees a point X at rotation @ X + shift: x right, y down, z ahead."""

    rotations: Array  # (..., 3, 3)
    shifts: Array  # (..., 3)
    focals: Array  # (...,) in photo units

    def __getitem__(self, which: object) -> "Cameras":
        return Cameras(self.rotations[which], self.shifts[which], self.focals[which])  # type: ignore[call-overload]

    def __len__(self) -> int:
        return len(self.focals)

    @staticmethod
    def stack(cameras: list["Cameras"]) -> "Cameras":
        return Cameras(
            *(
                np.stack([getattr(camera, part) for camera in cameras])
                for part in ("rotations", "shifts", "focals")
            )
        )

    @property
    def eyes(self) -> Array:
        return -(self.shifts[..., None, :] @ self.rotations)[..., 0, :]

    @property
    def bearings(self) -> Array:
        """Degrees round the trunk."""
        return np.degrees(np.arctan2(self.eyes[..., 1], self.eyes[..., 0])) % 360

    def in_frame(self, points: Array) -> Array:
        """(cameras..., n, 3) from (n, 3)."""
        seen = points @ np.swapaxes(self.rotations, -1, -2) + self.shifts[..., None, :]
        seen[..., 2] = np.maximum(seen[..., 2], 0.05)
        return seen

    def project(self, points: Array) -> Array:
        """(cameras..., n, 2) in photo units, from (n, 3)."""
        seen = self.in_frame(points)
        return seen[..., :2] / seen[..., 2:] * self.focals[..., None, None]

    def rays(self, points: Array) -> Array:
        """The world direction through one point of each camera's photo."""
        ahead = np.concatenate([points / self.focals[..., None], np.ones((*points.shape[:-1], 1))], axis=-1)
        return _unit((ahead[..., None, :] @ self.rotations)[..., 0, :])

    def moved(self, steps: Array) -> "Cameras":
        """After (..., 7) steps: a turn about the origin, a shift, and a zoom that keeps the tree's size."""
        zoom = np.exp(steps[..., 6])
        shifts = self.shifts + steps[..., 3:6]
        shifts[..., 2] *= zoom
        return Cameras(rodrigues(steps[..., :3]) @ self.rotations, shifts, self.focals * zoom)

    def swung(self, angles: Array) -> "Cameras":
        """Carried round the trunk by `angles`, in radians."""
        rotations = self.rotations @ rodrigues(angles[..., None] * np.array([0, 0, -1]))
        shape = rotations.shape[:-2]
        return replace(
            self,
            rotations=rotations,
            shifts=np.broadcast_to(self.shifts, (*shape, 3)),
            focals=np.broadcast_to(self.focals, shape),
        )


def fundamental_matrix(first: Cameras, second: Cameras) -> Array:
    """Matrices F with x2 F x1 = 0, where x1 and x2 show one point."""
    rotation = second.rotations @ np.swapaxes(first.rotations, -1, -2)
    baseline = second.shifts - (rotation @ first.shifts[..., None])[..., 0]
    matrix = skew(_unit(baseline + 1e-6)) @ rotation
    matrix[..., :2, :] /= second.focals[..., None, None]
    matrix[..., :, :2] /= first.focals[..., None, None]
    return matrix


def trunk_ends(prediction: Prediction) -> tuple[Array, Array]:
    """(2, 2): the best guess at the trunk's foot and top; and how many pixels each may be out."""
    found, pixel = prediction.detections, prediction.maps.pixel
    box = prediction.tree_box()
    box = np.array([-prediction.extent, prediction.extent]) * 0.4 if box is None else box
    middle = box[:, 0].mean()
    guesses = np.array([[middle, box[1, 1]], [middle, box[1, 1] - 0.55 * (box[1, 1] - box[0, 1])]])
    errors = np.array([90.0, 90.0])
    if (trunk := found.best(at.TRUNK)) is not None:
        guesses, errors = (
            found.keypoints[trunk, 1:3].astype(float),
            found.errors[trunk, 1:3] + 4 / found.scores[trunk],
        )
    for end, label in enumerate((at.FOOT, at.TOP)):
        choices = np.flatnonzero(found.labels == label)
        gaps = np.linalg.norm(found.points[choices] - guesses[end], axis=1) / pixel
        fits = found.scores[choices] / (1 + (gaps / (2 * errors[end])) ** 2)
        if len(choices) and fits.max() > 0.06:
            chosen = choices[fits.argmax()]
            error = found.errors[chosen, at.POINT] + 1.5 / found.scores[chosen]
            share = errors[end] ** 2 / (errors[end] ** 2 + error**2)
            guesses[end] += share * (found.points[chosen] - guesses[end])
            errors[end] = min(error, errors[end])
    # The top is often lost in the crown. The trunk's middle says as much about its length.
    if trunk is not None:
        axis = guesses[1] - guesses[0]
        stretch = np.sqrt(
            2 * np.linalg.norm(found.points[trunk] - guesses[0]) / (np.linalg.norm(axis) + 1e-9)
        )
        guesses[1], errors[1] = guesses[0] + axis * np.clip(stretch, 0.8, 1.25), errors[1] * 2
    if guesses[0, 1] - guesses[1, 1] < 40 * pixel:
        guesses[1], errors[1] = guesses[0] - (0, 250 * pixel), 90
    return guesses, errors


def facing_trunk(ends: Array, focal: float, elevations: Array) -> Cameras:
    """For each elevation, the camera on the x axis's side that sees the trunk's foot and top at `ends`."""

    def frame(foot: Array, top: Array) -> Array:
        ahead, side = _unit(foot + top), _unit(np.cross(foot, top))
        return np.stack([ahead, side, np.cross(ahead, side)], axis=-1)

    foot, top = _unit(np.c_[ends, [focal, focal]])
    half = np.cos(elevations) / np.tan(np.arccos(foot @ top)) / 2
    distance = half + np.sqrt(half**2 + 0.25)
    eyes = np.stack([np.cos(elevations), 0 * elevations, np.sin(elevations)], axis=-1) * distance[
        ..., None
    ] + (0, 0, 0.5)
    rotations = frame(foot, top) @ np.swapaxes(frame(_unit(-eyes), _unit(TRUNK_ENDS[1] - eyes)), -1, -2)
    return Cameras(rotations, -(rotations @ eyes[..., None])[..., 0], np.full(elevations.shape, focal))
