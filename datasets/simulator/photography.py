"""Walk round a simulated tree with a phone."""

import cv2
import numpy as np
from numpy.random import Generator

from .art import surface
from .box import Array, Pixels
from .placement import UP, level
from .renderer import Camera, looking


def walk_around(rng: Generator, cloud: Array, photos: int, long_side: int) -> list[Camera]:
    """Hand-held cameras, roughly evenly spread, that each frame the points of `cloud`."""
    short_side = long_side * 3 // 4
    size = (short_side, long_side) if rng.random() < 0.25 else (long_side, short_side)
    focal, height = long_side * rng.uniform(0.68, 1.15), rng.uniform(10, 42)
    middle = (cloud.min(axis=0) + cloud.max(axis=0)) / 2
    start, usual_fill = rng.uniform(0, 2 * np.pi), rng.uniform(0.76, 0.98)
    cameras = []
    for number in range(photos):
        bearing = start + (number + rng.normal(0, 0.17)) * 2 * np.pi / photos
        elevation = np.radians(np.clip(rng.normal(height, 8), 2, 60))
        away = level(bearing) * np.cos(elevation) + UP * np.sin(elevation)
        rotation = looking(-away, rng.normal(0, 0.05))
        seen = (cloud - middle - rng.normal(0, 9, 3)) @ rotation.T
        fill = usual_fill + rng.normal(0, 0.05)
        distance = (np.abs(seen[:, :2]) * focal / (np.array(size) / 2 * fill) - seen[:, 2:]).max()
        eye = cloud[0] - seen[0] @ rotation + away * max(distance, 220)
        cameras.append(Camera(rotation, eye, focal, size))
    return cameras


def backdrop(rng: Generator, size: tuple[int, int], pictures: list[Pixels]) -> Pixels:
    """The room behind the table: part of one of `pictures`, or an invented wall."""
    if pictures and rng.random() < 0.85:
        picture = pictures[rng.integers(len(pictures))]
        scale = min(picture.shape[1] / size[0], picture.shape[0] / size[1]) * rng.uniform(0.35, 1)
        width, height = max(1, int(size[0] * scale)), max(1, int(size[1] * scale))
        left, top = rng.integers(0, (picture.shape[1] - width + 1, picture.shape[0] - height + 1))
        wall = picture[top : top + height, left : left + width]
    else:
        wall = surface(rng, 256, [])
    return np.asarray(cv2.resize(wall, size), np.uint8)


def develop(rng: Generator, picture: Pixels) -> bytes:
    """A JPEG, with a phone's exposure, softness and noise. Training adds more of each."""
    exposure = np.clip((125 / (np.mean(picture[::8, ::8]) + 1)) ** rng.uniform(0.1, 0.6), 0.8, 1.7)
    soft = cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.3, 0.7))
    noise = np.empty(picture.shape[:2], np.int8)
    cv2.setRNGSeed(int(rng.integers(2**31)))
    cv2.randn(noise, np.zeros(1), np.array([rng.uniform(0.5, 3.5)]))
    photo = cv2.addWeighted(
        cv2.cvtColor(soft, cv2.COLOR_RGB2BGR), exposure, cv2.merge([noise] * 3), 1, 0, dtype=cv2.CV_8U
    )
    return cv2.imencode(".jpg", photo, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(78, 96))))[1].tobytes()
