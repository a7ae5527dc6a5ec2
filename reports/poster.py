"""A picture of a game or an evening to post in a chat, as SVG."""

import base64
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..scoring import Tree
from ..vision.reading import Place, View
from .layout import places_for
from .standings import UNDATED, Entry, day_text
from .templates import template

MOST_GAMES = 8  # on an evening's picture
MARGIN = 0.04  # around the tree, as a fraction of the photo
LETTER = 0.56  # the mean width of a letter, in font sizes
TILT = 0.25  # radians by which a drawing looks down on the tree
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

Frame = tuple[float, float, float, float]  # left, top, width, height


@dataclass(frozen=True)
class Portrait:
    """A tree's part of a photo, or its pieces to draw from back to front."""

    frame: Frame
    jpeg: str = ""  # in base 64
    size: tuple[int, int] = (0, 0)
    pieces: Sequence[tuple[str, Sequence[Sequence[float]]]] = ()  # a kind, with its start, centre and end

    def framed(self, aspect: float) -> Frame:
        """The frame, widened or heightened to an aspect ratio, and inside the photo where that fits."""
        left, top, width, height = self.frame
        size = np.array([max(width, height * aspect), max(height, width / aspect)])
        corner = np.array([left + width / 2, top + height / 2]) - size / 2
        if self.jpeg:
            room = self.size - size
            corner = np.where(room < 0, room / 2, np.clip(corner, 0, np.abs(room)))
        return tuple(np.round([*corner, *size], 1).tolist())


def clearest(views: Sequence[View]) -> View:
    return max(views, key=lambda view: sum(mark.confidence for mark in view.marks.values()))


def photographed(view: View, jpeg: bytes, size: tuple[int, int]) -> Portrait:
    corners = np.reshape([mark.box for mark in view.marks.values()] or [(0, 0, 1, 1)], (-1, 2))
    low = np.clip(corners.min(axis=0) - MARGIN, 0, 0.9) * size
    high = np.clip(corners.max(axis=0) + MARGIN, 0.1, 1) * size
    return Portrait((*low, *np.maximum(high - low, 1)), base64.b64encode(jpeg).decode(), size)


def drawn(tree: Tree, seen: dict[str, Place]) -> Portrait:
    """The tree from its widest side, with a trunk 100 units high."""
    places = list(places_for(tree, seen).values())
    points = 100 * np.array([(place.ends[0], place.centre, place.ends[1]) for place in places])
    sides = [np.array([np.cos(turn), np.sin(turn)]) for turn in np.linspace(0, np.pi, 12)]
    across = max(sides, key=lambda side: np.ptp(points[..., :2] @ side))
    depth = points[..., :2] @ (-across[1], across[0])
    flat = np.stack([points[..., :2] @ across, -points[..., 2] * np.cos(TILT) - depth * np.sin(TILT)], -1)
    low = np.minimum(flat.min(axis=(0, 1)) - 14, -48)
    high = np.maximum(flat.max(axis=(0, 1)) + 14, (48, 16))
    order = sorted(
        range(len(places)), key=lambda at: (places[at].kind not in ("trunk", "twig"), -depth[at, 1])
    )
    return Portrait(
        (*low, *high - low), pieces=[(places[at].kind, flat[at].round(1).tolist()) for at in order]
    )


def game_poster(game: Entry, portrait: Portrait) -> str:
    return _render(game.name, [(game, portrait)], 1, is_evening=False)


def evening_poster(title: str, games: Sequence[tuple[Entry, Portrait]], played: int) -> str:
    """`games` are the best of those `played`, best first."""
    return _render(title, games, played, is_evening=True)


def png_of(svg: str) -> bytes:
    """Text is set in the computer's fonts, or else in the one that Pillow brings."""
    import resvg_py
    from PIL import ImageFont

    with TemporaryDirectory() as folder:
        font = ImageFont.load_default(10)
        assert isinstance(font, ImageFont.FreeTypeFont)
        (spare := Path(folder, "spare.ttf")).write_bytes(font.font_bytes)
        family = font.getname()[0]
        fonts = {"font_files": [str(spare)], "serif_family": family, "sans_serif_family": family}
        return bytes(resvg_py.svg_to_bytes(svg, **fonts))  # type: ignore[arg-type]


def _render(title: str, games: Sequence[tuple[Entry, Portrait]], played: int, is_evening: bool) -> str:
    evening = games[0][0].evening
    return template("poster.svg").render(
        title=title,
        day="" if evening == UNDATED else day_text(evening),
        games=games,
        played=played,
        is_evening=is_evening,
        fitted=_fitted,
        bearing=lambda start, end: round(float(np.degrees(np.arctan2(*np.subtract(end, start)[::-1])))),
    )


def _fitted(text: str, size: float, width: float) -> tuple[str, int]:
    """Text and its font size. To fit a width it shrinks by up to a third, and is then cut short."""
    text = " ".join(_NOT_XML.sub(" ", text).split())
    widths = np.cumsum([0, *map(_width, text)])
    size = max(min(size, width / max(widths[-1], 1)), size * 2 / 3)
    if widths[-1] * size > width + 1:
        text = text[: np.searchsorted(widths, width / size - 1) - 1].rstrip() + "…"
    return text, int(size)


def _width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw":
        return 1
    return LETTER * (1.35 if letter.isupper() else 1)
