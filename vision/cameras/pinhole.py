"""Pinhole cameras round a tree. The world has the trunk's foot at the origin and its top at z = 1."""

from dataclasses import dataclass, replace

import numpy as np

from ..detection.prediction import Array

NEAREST_DEPTH = 0.05  # points behind a camera are projected as if they lay here
TRUNK_ENDS = np.array([[0.0, 0, 0], [0, 0, 1]])
CROWN = np.array([0, 0, 0.9])  # the middle of the usual tree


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


def unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


@dataclass(frozen=True, eq=False)
class Cameras:
    """Any array of cameras. Each sees a point X at rotation @ X + translation: x right, y down, z ahead."""

    rotations: Array  # (..., 3, 3)
    translations: Array  # (..., 3)
    focals: Array  # (...,) in photo units

    def __getitem__(self, which: object) -> "Cameras":
        return Cameras(self.rotations[which], self.translations[which], self.focals[which])  # type: ignore[call-overload]

    def __len__(self) -> int:
        return len(self.focals)

    @staticmethod
    def stack(cameras: list["Cameras"]) -> "Cameras":
        return Cameras(
            *(
                np.stack([getattr(camera, part) for camera in cameras])
                for part in ("rotations", "translations", "focals")
            )
        )

    @property
    def centres(self) -> Array:
        return -(self.translations[..., None, :] @ self.rotations)[..., 0, :]

    @property
    def bearings(self) -> Array:
        """Degrees round the trunk."""
        return np.degrees(np.arctan2(self.centres[..., 1], self.centres[..., 0])) % 360

    @property
    def elevations(self) -> Array:
        """Degrees above the crown's middle."""
        return np.degrees(np.arcsin(unit(self.centres - CROWN)[..., 2]))

    def in_frame(self, points: Array) -> Array:
        """(cameras..., n, 3) from (n, 3)."""
        seen = points @ np.swapaxes(self.rotations, -1, -2) + self.translations[..., None, :]
        seen[..., 2] = np.maximum(seen[..., 2], NEAREST_DEPTH)
        return seen

    def project(self, points: Array) -> Array:
        """(cameras..., n, 2) in photo units, from (n, 3)."""
        seen = self.in_frame(points)
        return seen[..., :2] / seen[..., 2:] * self.focals[..., None, None]

    def rays(self, points: Array) -> Array:
        """The world direction through one point of each camera's photo."""
        ahead = np.concatenate([points / self.focals[..., None], np.ones((*points.shape[:-1], 1))], axis=-1)
        return unit((ahead[..., None, :] @ self.rotations)[..., 0, :])

    def moved(self, steps: Array) -> "Cameras":
        """After (..., 7) steps: a rotation, a translation, and a zoom that keeps the tree's size."""
        zoom = np.exp(steps[..., 6])
        translations = self.translations + steps[..., 3:6]
        translations[..., 2] *= zoom
        return Cameras(rodrigues(steps[..., :3]) @ self.rotations, translations, self.focals * zoom)

    def swung(self, angles: Array) -> "Cameras":
        """Carried round the trunk by `angles`, in radians."""
        rotations = self.rotations @ rodrigues(angles[..., None] * np.array([0, 0, -1]))
        shape = rotations.shape[:-2]
        return replace(
            self,
            rotations=rotations,
            translations=np.broadcast_to(self.translations, (*shape, 3)),
            focals=np.broadcast_to(self.focals, shape),
        )


def fundamental_matrix(first: Cameras, second: Cameras) -> Array:
    """Matrices F with x2 F x1 = 0, where x1 and x2 show one point."""
    rotation = second.rotations @ np.swapaxes(first.rotations, -1, -2)
    baseline = second.translations - (rotation @ first.translations[..., None])[..., 0]
    matrix = skew(unit(baseline + 1e-6)) @ rotation
    matrix[..., :2, :] /= second.focals[..., None, None]
    matrix[..., :, :2] /= first.focals[..., None, None]
    return matrix
