"""Photos of invented pieces lying flat, as a phone would take them, for which the truth is known."""

from functools import cache
from unittest.mock import patch

import cv2
import numpy as np
import shapely
from PIL import Image

from kunugi.datasets.simulator.invention import invent_box

SURFACES = {
    "blue": (45, 75, 150),
    "teal": (40, 130, 140),
    "violet": (120, 80, 160),
    "white": (225, 225, 228),
    "black": (28, 28, 30),
}
EDGE = (48, 32, 20)


@cache
def box_of(seed):
    """Not a misshapen one, whose slots may be closed or bent as no saw leaves them."""
    with patch("kunugi.datasets.simulator.invention.ODD_SHARE", 0):
        return invent_box(np.random.default_rng(seed))


def _lay_out(rng, shapes, gap):
    """A matrix for each shape, from its own millimetres to the table's with y down, and the table's size."""
    row_width = 1.5 * np.sqrt(sum(shape.outline.envelope.area for shape in shapes))
    matrices, x, y, shelf, width = [], 0, 0, 0, 0
    for shape in shapes:
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2] * (1, -1)
        points = shape.rings[0] @ turn.T
        if x and x + np.ptp(points[:, 0]) > row_width:
            x, y, shelf = 0, y + shelf + gap, 0
        matrices.append(np.vstack([np.c_[turn, (x, y) - points.min(axis=0)], (0, 0, 1)]))
        width, shelf = max(width, x + np.ptp(points[:, 0])), max(shelf, np.ptp(points[:, 1]))
        x += np.ptp(points[:, 0]) + gap
    return matrices, np.array([width, y + shelf])


def _push_together(shapes, matrices):
    """Slide the second shape towards the first until they touch."""
    first, second = (
        shapely.Polygon(cv2.transform(shape.rings[0][None], matrix[:2])[0])
        for shape, matrix in zip(shapes[:2], matrices, strict=False)
    )
    (ours, theirs) = np.array(shapely.shortest_line(first, second).coords)
    matrices[1][:2, 2] += (ours - theirs) * (1 + 0.4 / np.linalg.norm(ours - theirs))


def flat_photo(shapes, seed=0, surface="blue", scale=3.5, tilt=8, touching=False, frame=None):
    """An RGB image at about `scale` pixels a millimetre. `surface` is a name, or a function of the size."""
    rng = np.random.default_rng(seed)
    matrices, table = _lay_out(rng, shapes, gap=12)
    if touching:
        _push_together(shapes, matrices)
    size = (np.array(frame or np.maximum(table * 1.1 + 40, 130)) * scale).astype(int)
    distance, lean = max(300, table.max() * 1.2), rng.uniform(0, 2 * np.pi)
    rotation = cv2.Rodrigues(np.radians(tilt) * np.array([np.cos(lean), np.sin(lean), 0]))[0]
    lens = np.array([[scale * distance, 0, size[0] / 2], [0, scale * distance, size[1] / 2], [0, 0, 1]])

    def camera(height, offset=(0, 0)):
        origin = rotation @ np.r_[offset - table / 2, -height] + (0, 0, distance)
        return lens @ np.c_[rotation[:, :2], origin]

    def cover(*views):
        mask = np.zeros(size[::-1] * 2, np.uint8)
        for view in views:
            for shape, matrix in zip(shapes, matrices, strict=True):
                rings = [cv2.perspectiveTransform(ring[None], view @ matrix) for ring in shape.rings]
                cv2.fillPoly(mask, [(ring * 32 + 8).astype(np.int32) for ring in rings], 255, shift=4)
        return cv2.resize(mask, size, interpolation=cv2.INTER_AREA).astype(np.float32)[..., None] / 255

    def clouds(cells, strength):
        noise = rng.normal(1, strength, (cells, cells)).astype(np.float32)
        return cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)[..., None]

    photo = surface(size) if callable(surface) else np.float32(SURFACES[surface]) * clouds(60, 0.025)
    sun = rng.normal(0, 2, 2)
    shadow = cv2.GaussianBlur(cover(*(camera(0, sun * step) for step in (0, 0.5, 1))), (0, 0), scale * 0.4)
    photo = photo * (1 - shadow[..., None] * rng.uniform(0.25, 0.5) * np.float32([1, 1, 0.93]))
    photo += (np.float32(EDGE) - photo) * cover(*(camera(height) for height in (0, 1.5, 3)))
    art = np.zeros((*size[::-1], 3), np.uint8)
    for shape, matrix in zip(shapes, matrices, strict=True):
        left, bottom, right, top = shape.outline.bounds
        across, down = (right - left) / shape.art.shape[1], (top - bottom) / shape.art.shape[0]
        view = camera(3) @ matrix
        stretch = np.array([[across, 0, left + across / 2], [0, -down, top - down / 2], [0, 0, 1]])
        own = np.zeros(size[::-1], np.uint8)
        outline = cv2.perspectiveTransform(shape.rings[0][None], view).round().astype(np.int32)
        cv2.polylines(cv2.fillPoly(own, [outline], 1), [outline], True, 1, 3)
        cv2.copyTo(
            cv2.warpPerspective(shape.art, view @ stretch, size, borderMode=cv2.BORDER_REPLICATE), own, art
        )
    photo += (art - photo) * cover(camera(3))
    photo = cv2.GaussianBlur(photo * clouds(3, 0.09), (0, 0), 0.6)
    photo += 2 * rng.standard_normal(photo.shape, np.float32)
    return Image.fromarray(photo.clip(0, 255).astype(np.uint8))


def photograph_box(folder, seed, kinds, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for kind in kinds:
        flat_photo(box_of(seed).of_kind(kind), seed, **options).save(folder / f"{kind}.jpg", quality=88)
    return folder


def joint(shape):
    """What places a shape, measured so that neither its turn nor its scale matters."""
    points = {"trunk": np.zeros((1, 2)), "nest": shape.centre[None]}.get(shape.kind, shape.rests)
    points = shape.notches[:1, :2] if shape.kind in ("twig", "leaf") else points
    hull = np.array(shape.outline.convex_hull.exterior.coords)
    reach = [
        np.linalg.norm(points - shape.centre, axis=1),
        np.linalg.norm(points[:, None] - hull, axis=2).max(1),
    ]
    return np.sort(reach, axis=1).ravel() / length(shape)


def length(shape):
    hull = np.array(shape.outline.convex_hull.exterior.coords)
    return np.linalg.norm(hull[:, None] - hull, axis=2).max()
