"""Draw all of a box's pieces in one picture, so that its owner can check the scan."""

from collections.abc import Collection

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .box_format import Piece
from .masks import borders

WIDTH, GAP, CAPTION, CAPTION_WIDTH = 1800, 24, 48, 170  # pixels
PIXELS_PER_MM = 3.6  # for every piece, so that a wrong size shows
ARROW, DOT = 36, 5
PAPER, INK, OUTLINE, OWN, NOTCH, DOUBT = "#eeeeee", "#111111", "#00e5ff", "#ff2fd0", "#ffe600", "#c00000"
LEGEND = (
    "Blue: the outline.  Pink: a piece's own slot, hook, ends or foot.  Yellow: a notch for other pieces."
)


def draw_preview(pieces: list[Piece], doubted: Collection[str] = ()) -> Image.Image:
    font = ImageFont.load_default(18)
    tiles, x, y, row_height = [], GAP, GAP + CAPTION, 0
    for piece in pieces:
        tile = _tile(piece)
        if x + max(tile.width, CAPTION_WIDTH) > WIDTH - GAP and row_height:
            x, y, row_height = GAP, y + row_height + GAP, 0
        tiles.append((piece.entry, tile, x, y))
        x, row_height = x + max(tile.width, CAPTION_WIDTH) + GAP, max(row_height, tile.height + CAPTION)
    sheet = Image.new("RGB", (WIDTH, y + row_height + GAP), PAPER)
    pen = ImageDraw.Draw(sheet)
    pen.text((GAP, GAP), LEGEND, INK, font)
    for entry, tile, x, y in tiles:
        sheet.paste(tile, (x, y + CAPTION))
        title = (
            entry.name + f" x {entry.count}" * (entry.kind == "twig") + "  check!" * (entry.name in doubted)
        )
        slots = f", {len(entry.notches)} slot{'s' * (len(entry.notches) > 1)}" if entry.notches else ""
        pen.text(
            (x, y), f"{title}\n{entry.length_mm:.0f} mm{slots}", DOUBT if entry.name in doubted else INK, font
        )
    return sheet


def _tile(piece: Piece) -> Image.Image:
    entry, zoom = piece.entry, min(PIXELS_PER_MM / piece.pixels_per_mm, WIDTH / max(piece.mask.shape))
    height, width = piece.mask.shape
    tile = Image.fromarray(piece.picture).resize((round(width * zoom) or 1, round(height * zoom) or 1))
    pen = ImageDraw.Draw(tile)
    for border in borders(piece.mask):
        pen.line((np.vstack([border, border[:1]]) * zoom).ravel().tolist(), OUTLINE)
    marks = [(point, OWN) for point in (*entry.rests, *([entry.foot] if entry.foot else []))]
    for number, (x, y, degrees) in enumerate(entry.notches):
        colour = OWN if number == 0 and entry.kind != "trunk" else NOTCH
        tip = complex(x, y) * zoom + ARROW * np.exp(-1j * np.radians(degrees))
        pen.line([x * zoom, y * zoom, tip.real, tip.imag], colour, 2)
        marks.append(((x, y), colour))
    for (x, y), colour in marks:
        pen.circle((x * zoom, y * zoom), DOT, colour, INK)
    return tile
