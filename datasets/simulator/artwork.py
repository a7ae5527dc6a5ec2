"""Drawings by other hands, as outlines and prints for invented pieces. They come as Iconify's icon sets."""

import io
import json
import re
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import resvg_py
import shapely
from numpy.random import Generator
from PIL import Image

from .box import Array, Pixels
from .drawing import Drawing, Stamp, turned

SIDE = 128  # pixels in which a drawing is rendered
LEAST_SOLIDITY = 0.3  # of its bounding box that a drawing must fill, to hold together in plywood
TRIES = 20
# The words by which a drawing's name says what it could stand for.
THEMES = {
    "leaf": "leaf|leaves|herb|clover|shamrock|seedling|fern|feather|ginkgo|sprout|blossom|holly|palm",
    "lantern": "lantern|lamp|bell|chime|amphora|bulb|jar|vase|pot|cage|candle|pagoda|flask|barrel|beehive",
    "nest": "nest|basket|bowl|cookie|doughnut|pie|sunflower|wreath|eggs?|rosette|wheel|pizza|crown|shell",
    "bystander": "hands?|fist|woman|man|person|girl|boy|plant|cactus|tree|bouquet|bamboo|cat|dog|chair",
    "any": ".",
}
_NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
_REPEATS = re.compile("skin-tone|flag|keycap|button|square|circle|clock|family|couple|kiss|^digit|regional")


@dataclass(frozen=True, eq=False)
class Motif:
    """A drawing, cut to its outline's bounds. These run from -0.5 to 0.5, with y up."""

    picture: Pixels  # RGBA
    outline: Array
    aspect: float  # width over height

    def place(
        self, drawing: Drawing, centre: Array, size: Array, ink: str, angle: float = 0, cut: bool = True
    ) -> None:
        """Print it on `drawing`, and with `cut` make it a part of the outline too."""
        outline, corners = (
            turned(points * size, angle) + centre
            for points in (self.outline, np.array([[-1, 1], [1, 1], [-1, -1]]) / 2)
        )
        if cut:
            drawing.parts.append((outline, ink))
        drawing.stamps.append(Stamp(self.picture, corners, ink))


class Artist:
    """One set of drawings."""

    def __init__(self, archive: Path) -> None:
        with tarfile.open(archive) as package:
            self._set = json.load(package.extractfile("package/icons.json"))  # type: ignore[arg-type]
        names = [name for name in self._set["icons"] if not _REPEATS.search(name)]
        self._names = {
            theme: [name for name in names if re.search(rf"\b({words})\b", name)] or names
            for theme, words in THEMES.items()
        }

    def draw(self, rng: Generator, theme: str = "any") -> Motif:
        for attempt in range(TRIES):
            names = self._names[theme if attempt < TRIES // 2 else "any"]
            motif = self._motif(names[rng.integers(len(names))])
            if motif and shapely.Polygon(motif.outline).area > LEAST_SOLIDITY:
                return motif
        raise ValueError("This set of drawings has none that could be cut from wood.")

    def _motif(self, name: str) -> Motif | None:
        icon = {"left": 0, "top": 0, "width": 16, "height": 16} | self._set | self._set["icons"][name]
        view = " ".join(str(icon[key]) for key in ("left", "top", "width", "height"))
        svg = f'<svg {_NAMESPACES} viewBox="{view}" color="#ccc">{icon["body"]}</svg>'
        png = resvg_py.svg_to_bytes(svg, width=SIDE, height=SIDE, skip_system_fonts=True)
        picture = np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGBA"))
        # Strokes that nearly touch become one piece of wood.
        wood = cv2.dilate((picture[..., 3] > 127).astype(np.uint8), np.ones((5, 5), np.uint8))
        contours = cv2.findContours(wood, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        if not contours or len(contour := cv2.approxPolyDP(max(contours, key=cv2.contourArea), 1, True)) < 4:
            return None
        left, top, width, height = cv2.boundingRect(contour)
        outline = ((contour[:, 0] - (left, top)) / (width, height) - 0.5) * (1, -1)
        return Motif(
            np.asarray(picture[top : top + height, left : left + width], np.uint8), outline, width / height
        )


artist_in = cache(Artist)
