"""Walk round a simulated tree with a phone."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from .art import surface
from .box import Array, Pixels
from .placement import UP, level
from .renderer import Camera, looking


def walk_around(
    rng: Generator, cloud: Array, photos: int, long_side: int, filmed: bool = False
) -> list[Camera]:
    """Hand-held cameras, roughly evenly spread, that each frame the points of `cloud`.

    If `filmed`, they are a video's frames, and the hand drifts from one to the next.
    """
    short_side = long_side * 3 // 4
    size = (short_side, long_side) if rng.random() < 0.25 else (long_side, short_side)
    focal, height = long_side * rng.uniform(0.68, 1.15), rng.triangular(2, 26, 56)
    distortion = rng.normal(0, 0.03) * (rng.random() < 0.4)
    middle = (cloud.min(axis=0) + cloud.max(axis=0)) / 2
    start, usual_fill = rng.uniform(0, 2 * np.pi), rng.uniform(0.76, 0.98)
    wobbles = rng.normal(size=(photos, 7))
    if filmed:
        wobbles = gaussian_filter1d(wobbles, photos / 24, axis=0, mode="wrap")
        wobbles *= 0.6 / wobbles.std(axis=0)
    cameras = []
    for number, (early, higher, roll, closer, *aim) in enumerate(wobbles):
        bearing = start + (number + early * 0.17) * 2 * np.pi / photos
        elevation = np.radians(np.clip(height + higher * 8, 0, 70))
        away = level(bearing) * np.cos(elevation) + UP * np.sin(elevation)
        rotation = looking(-away, roll * 0.05)
        seen = (cloud - middle - np.array(aim) * 9) @ rotation.T
        fill = usual_fill + closer * 0.05
        distance = (np.abs(seen[:, :2]) * focal / (np.array(size) / 2 * fill) - seen[:, 2:]).max()
        centre = cloud[0] - seen[0] @ rotation + away * max(distance, 220)
        cameras.append(Camera(rotation, centre, focal, size, distortion))
    return cameras


def backdrop(rng: Generator, size: tuple[int, int], pictures: Sequence[Pixels]) -> Pixels:
    """The room behind the table: part of one of `pictures`, or an invented wall."""
    if pictures and rng.random() < 0.85:
        picture = pictures[int(rng.integers(len(pictures)))]
        scale = min(picture.shape[1] / size[0], picture.shape[0] / size[1]) * rng.uniform(0.35, 1)
        width, height = max(1, int(size[0] * scale)), max(1, int(size[1] * scale))
        left, top = rng.integers(0, (picture.shape[1] - width + 1, picture.shape[0] - height + 1))
        wall = picture[top : top + height, left : left + width]
    else:
        wall = surface(rng, 256, [])
    return np.asarray(cv2.resize(wall, size), np.uint8)


def _glare(rng: Generator, picture: Pixels) -> Pixels:
    """The veil that a lamp or a window lays over a picture, and the bloom round its brightest parts."""
    small = cv2.resize(picture, (48, 48), interpolation=cv2.INTER_AREA).astype("f4")
    bloom = cv2.GaussianBlur(np.maximum(small - 190, 0), (0, 0), 2) * rng.uniform(0, 1.2)
    away = np.linalg.norm(np.indices((48, 48)).T - rng.uniform(-10, 58, 2), axis=2, keepdims=True)
    veil = np.exp(-away / rng.uniform(8, 30)) * rng.uniform(20, 110)
    return np.asarray(
        cv2.add(picture, cv2.resize((bloom + veil).clip(0, 255).astype(np.uint8), picture.shape[1::-1])),
        np.uint8,
    )


def smeared(picture: Pixels, motion: Array) -> Pixels:
    """Motion blur: the picture moved by so many pixels while the shutter was open."""
    reach = int(np.abs(motion).max() / 2) + 1
    kernel = np.zeros((2 * reach + 1,) * 2, "f4")
    np.add.at(
        kernel, tuple((np.linspace(-0.5, 0.5, 32) * motion[::-1, None] + reach).round().astype(int)), 1 / 32
    )
    return np.asarray(cv2.filter2D(picture, -1, kernel), np.uint8)


def develop(rng: Generator, picture: Pixels) -> bytes:
    """A JPEG, with a phone's exposure, glare, softness and noise. Training adds more of each."""
    exposure = np.clip((125 / (np.mean(picture[::8, ::8]) + 1)) ** rng.uniform(0.1, 0.6), 0.8, 1.7)
    soft = cv2.GaussianBlur(
        _glare(rng, picture) if rng.random() < 0.15 else picture, (5, 5), rng.uniform(0.3, 0.7)
    )
    noise = np.empty(picture.shape[:2], np.int8)
    cv2.setRNGSeed(int(rng.integers(2**31)))
    cv2.randn(noise, np.zeros(1), np.array([rng.uniform(0.5, 4.5)]))
    photo = cv2.addWeighted(
        cv2.cvtColor(soft, cv2.COLOR_RGB2BGR), exposure, cv2.merge([noise] * 3), 1, 0, dtype=cv2.CV_8U
    )
    return cv2.imencode(".jpg", photo, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(78, 96))))[1].tobytes()
