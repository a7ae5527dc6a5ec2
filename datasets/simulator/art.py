"""Paint for pieces, tables and clutter."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from .box import Array, Pixels
from .drawing import Drawing, Stamp

PIXELS_PER_MM = 2.0
_NOISE_SIZE = 1024

# The hue, saturation and value ranges that a printer might choose for each part, likeliest first.
_INKS: dict[str, list[tuple[float, ...]]] = {
    "bark": [(0.03, 0.11, 0.3, 0.75, 0.22, 0.7), (0, 0.2, 0.05, 0.35, 0.2, 0.8)],
    "moss": [(0.15, 0.35, 0.3, 0.8, 0.3, 0.7)],
    "leaf": [(0.18, 0.42, 0.4, 0.9, 0.3, 0.85), (0, 0.18, 0.5, 0.95, 0.55, 0.95)],
    "lantern": [(-0.04, 0.15, 0.55, 0.95, 0.65, 1), (0, 1, 0.05, 0.8, 0.6, 1)],
    "glow": [(0.08, 0.17, 0.2, 0.8, 0.9, 1)],
    "frame": [(0, 0.14, 0.4, 0.9, 0.3, 0.85)],
    "dark": [(0, 0.15, 0, 0.6, 0.06, 0.28)],
    "nest": [(0.05, 0.14, 0.35, 0.8, 0.35, 0.85)],
    "hollow": [(0.04, 0.12, 0.4, 0.8, 0.15, 0.5)],
    "egg": [(0, 1, 0, 0.15, 0.85, 1), (0.42, 0.62, 0.15, 0.55, 0.7, 1)],
    "rope": [(0.08, 0.15, 0.25, 0.75, 0.6, 0.97), (-0.15, 0.2, 0.05, 0.95, 0.25, 1)],
    "paper": [(0, 1, 0, 0.1, 0.86, 1)],
    "torii": [(-0.02, 0.04, 0.7, 0.95, 0.6, 0.95)],
    "stone": [(0, 1, 0, 0.15, 0.35, 0.75)],
}
_PLYWOOD = (0.06, 0.115, 0.22, 0.58, 0.65, 0.97)
ANY_COLOUR = (0, 1, 0, 0.9, 0.1, 1)


def colour(rng: Generator, ranges: tuple[float, ...] = ANY_COLOUR) -> Array:
    hue, saturation, value = rng.uniform(ranges[::2], ranges[1::2])
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value)) * 255


@cache
def _noise_bank() -> list[Array]:
    """Fine speckle, clouds, and grain along each axis, all with unit spread."""
    rng = np.random.default_rng(0)

    def layer(across: int, down: int) -> Array:
        coarse = rng.normal(size=(down, across)).astype(np.float32)
        return np.asarray(cv2.resize(coarse, (_NOISE_SIZE, _NOISE_SIZE), interpolation=cv2.INTER_CUBIC))

    grain = layer(300, 14) + layer(70, 6) + 0.4 * layer(700, 60)
    bank = [
        layer(400, 400) + layer(150, 150),
        layer(20, 20) + 0.6 * layer(60, 60) + 0.3 * layer(170, 170),
        grain,
        grain.T,
    ]
    return [np.ascontiguousarray(noise / noise.std()) for noise in bank]


def _mottled(rng: Generator, art: Pixels, strengths: Array) -> Pixels:
    height, width = art.shape[:2]
    top, left = rng.integers(0, (_NOISE_SIZE - height + 1, _NOISE_SIZE - width + 1))
    gain = np.ones((height, width), np.float32)
    for noise, strength in zip(_noise_bank(), strengths, strict=True):
        if strength:
            gain += np.float32(strength) * noise[top : top + height, left : left + width]
    return np.asarray(cv2.multiply(art, cv2.merge([gain] * 3), dtype=cv2.CV_8U), np.uint8)


@dataclass(frozen=True)
class Painter:
    """One box's way of printing or engraving its pieces."""

    bare: bool
    inks: dict[str, Array]
    wood: Array
    line_shade: float  # a line's brightness against what lies under it
    line_width: int
    border: str
    variety: float  # how much the colours differ from shape to shape
    mottle: Array
    tinting: float  # how far a stamp's own colours give way to its part's

    @classmethod
    def invent(cls, rng: Generator, bare: bool) -> "Painter":
        inks = {
            name: colour(rng, ANY_COLOUR if rng.random() < 0.05 else choices[-1 if rng.random() < 0.4 else 0])
            for name, choices in _INKS.items()
        }
        inks["leaf2"] = inks["leaf"] * rng.uniform(0.7, 1.3, 3)
        mottle = rng.uniform(0, [0.03, 0.04, 0.08, 0] if bare else [0.1, 0.16, 0.1, 0]) * rng.random()
        return cls(
            bare=bare,
            inks=inks,
            wood=colour(rng, _PLYWOOD),
            line_shade=rng.uniform(0.2, 0.75) if bare or rng.random() < 0.8 else rng.uniform(1.1, 1.5),
            line_width=int(rng.choice([1, 1, 2])),
            border=rng.choice(
                ["none", "line", "scorch"] if bare else ["none", "none", "line", "scorch", "margin"]
            ),
            variety=rng.choice([0.02, 0.08, 0.2]),
            mottle=mottle,
            tinting=rng.choice([0, 0.6, 1], p=[0.25, 0.3, 0.45]),
        )

    def edge_colour(self, rng: Generator) -> Array:
        """Laser-burnt as a rule, or else sawn and pale."""
        return self.wood * (
            rng.uniform(0.08, 0.5) * np.array([1, 0.9, 0.8]) if rng.random() < 0.72 else rng.uniform(0.55, 1)
        )

    def _print(self, art: Pixels, ink: Pixels, stamp: Stamp, corners: Array) -> None:
        """Print a stamp on `art` or, for bare wood, engrave its edges in `ink`. `corners` are in pixels."""
        width, height = np.linalg.norm(corners[1:] - corners[0], axis=1).astype(int) + 2
        small = cv2.resize(stamp.picture, (width, height), interpolation=cv2.INTER_AREA)
        warp = np.c_[(corners[1] - corners[0]) / width, (corners[2] - corners[0]) / height, corners[0]]
        picture = cv2.warpAffine(small, warp, art.shape[1::-1]).astype("f4")
        cover, grey = picture[..., 3:] / 255, picture[..., :3].mean(axis=2, keepdims=True)
        if self.bare:
            np.maximum(ink, cv2.Canny((grey * cover).astype(np.uint8), 60, 160), out=ink)
            return
        tinted = self.inks[stamp.ink] * (
            0.35 + 0.75 * grey / (np.average(grey, weights=cover + np.float32(1e-6)) + 1)
        )
        colours = tinted * self.tinting + picture[..., :3] * (1 - self.tinting)
        art[:] = (art * (1 - cover) + colours * cover).clip(0, 255)

    def paint(self, rng: Generator, drawing: Drawing, outline: shapely.Polygon) -> Pixels:
        left, bottom, right, top = outline.bounds
        size = (
            np.ceil(np.array([top - bottom, right - left]) * PIXELS_PER_MM).astype(int).clip(2, _NOISE_SIZE)
        )

        def pixels(points: Array) -> Array:
            return ((points - (left, top)) * (1, -1) * PIXELS_PER_MM * 16 - 8).astype(np.int32)

        tint = 1 + rng.normal(0, 0.02 if self.bare else self.variety, 1 if self.bare else 3)
        art = np.empty((*size, 3), np.uint8)
        art[:] = np.clip((self.wood if self.bare else self.inks[drawing.parts[0][1]]) * tint, 0, 255)
        ink = np.zeros(size, np.uint8)
        cv2.polylines(
            ink, [pixels(line) for line in drawing.lines], False, 255, self.line_width, cv2.LINE_AA, 4
        )

        def fill(shape: Array, name: str) -> None:
            if not self.bare:
                cv2.fillPoly(
                    art, [pixels(shape)], (self.inks[name] * tint).clip(0, 255).tolist(), cv2.LINE_AA, 4
                )
            elif name in ("dark", "hollow", "glow", "egg") and self.line_width > 1:
                cv2.fillPoly(ink, [pixels(shape)], 0 if name == "egg" else 110, cv2.LINE_AA, 4)
            if name in ("egg", "paper", "glow", "frame", "dark") and (self.bare or self.border == "line"):
                cv2.polylines(ink, [pixels(shape)], True, 255, 1, cv2.LINE_AA, 4)

        for part in drawing.parts:
            fill(*part)
        for stamp in drawing.stamps:
            self._print(art, ink, stamp, pixels(stamp.corners) / 16)
        for patch in drawing.patches:
            fill(*patch)
        rim = [pixels(np.array(outline.exterior.coords))]
        if self.border == "margin":
            cv2.polylines(art, rim, True, self.wood.tolist(), 4, cv2.LINE_AA, 4)
        elif self.border != "none":
            cv2.polylines(
                ink,
                rim,
                True,
                255 if self.border == "line" else 90,
                3 if self.border == "line" else 5,
                cv2.LINE_AA,
                4,
            )
        gain = 1 + ink.astype(np.float32) * np.float32((self.line_shade - 1) / 255)
        lined = np.asarray(cv2.multiply(art, cv2.merge([gain] * 3), dtype=cv2.CV_8U), np.uint8)
        return _mottled(rng, lined, self.mottle if rng.random() < 0.7 else self.mottle[[0, 1, 3, 2]])


def surface(rng: Generator, size: int, pictures: Sequence[Pixels]) -> Pixels:
    """A square of wood, cloth, check, print or picture, for a table, a card or a wall."""
    form = rng.choice(["wood", "plain", "check", "print", "picture"], p=[0.34, 0.24, 0.12, 0.15, 0.15])
    if form == "picture" and pictures:
        picture = pictures[int(rng.integers(len(pictures)))]
        side = int(min(picture.shape[:2]) * rng.uniform(0.3, 1))
        top, left = rng.integers(0, np.array(picture.shape[:2]) - side + 1)
        return np.asarray(cv2.resize(picture[top : top + side, left : left + side], (size, size)), np.uint8)
    art = np.empty((size, size, 3), np.uint8)
    art[:] = colour(rng, (0.04, 0.12, 0.2, 0.7, 0.2, 0.9) if form == "wood" else ANY_COLOUR)
    if form == "wood":
        art[:, :: rng.integers(size // 6, size)] //= 2
        return _mottled(rng, art, rng.uniform(0, [0.04, 0.08, 0.2, 0]))
    if form == "check":
        stripes = np.arange(size) // max(2, size // rng.choice([8, 16, 32, 64])) % 2 * 0.5
        share = (stripes[:, None] + stripes[None] * rng.integers(2))[..., None]
        art = (art * (1 - share) + colour(rng) * share).astype(np.uint8)
    elif form != "plain":
        palette = [colour(rng).tolist() for _ in range(4)]
        for _ in range(rng.integers(5, 70)):
            spot, ink = rng.integers(0, size, 2), palette[rng.integers(4)]
            reach = int(size * rng.uniform(0.01, 0.1)) + 1
            scatter = rng.normal(spot, reach, (4, 2)).astype(np.int32)
            match rng.integers(4):
                case 0:
                    cv2.ellipse(
                        art,
                        spot.tolist(),
                        (reach, reach // 2),
                        rng.uniform(0, 180),
                        0,
                        360,
                        ink,
                        -1,
                        cv2.LINE_AA,
                    )
                case 1:
                    cv2.fillPoly(art, [scatter], ink, cv2.LINE_AA)
                case 2:
                    cv2.polylines(art, [scatter], False, ink, int(rng.integers(1, 5)), cv2.LINE_AA)
                case _:
                    cv2.putText(
                        art, "".join(map(chr, rng.integers(65, 123, 8))), spot.tolist(), 0, reach / 25, ink
                    )
    return _mottled(rng, art, rng.uniform(0, [0.1, 0.12, 0.03, 0.03]) * rng.random())
