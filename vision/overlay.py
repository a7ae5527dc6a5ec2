"""A photo with the pieces and branches of the reading drawn on it."""

import io
from collections.abc import Collection

from PIL import Image, ImageDraw, ImageFont

from ..scoring import Tree
from .inputs.photo import Photo
from .palette import INK, piece_colours
from .reading import Mark, View

Box = tuple[float, float, float, float]
LINES = ("trunk", "twig", "shimenawa")  # long pieces, whose boxes would cover the rest
LEFT_OUT = "#b8b8b8"  # a doubted piece that the tree does not hold


def draw_overlay(photo: Photo, view: View, tree: Tree, asked: Collection[str] = ()) -> Image.Image:
    """Twigs are lines in their branch's colour, shimenawas white lines, and the rest boxes.

    Dots are points of support. Pieces that this photo hides are drawn thin.
    The labels of those in `asked` end in a question mark, and no label covers them if there is room.
    """
    canvas = _Canvas(photo)
    colours = piece_colours(tree)
    shown = {name: mark for name, mark in view.marks.items() if name in colours or name in asked}
    for name, mark in sorted(shown.items(), key=lambda item: item[1].kind not in ("trunk", "twig")):
        canvas.piece(mark, colours.get(name, LEFT_OUT))
    canvas.taken += [
        (*canvas.at(mark.box[:2]), *canvas.at(mark.box[2:])) for name, mark in shown.items() if name in asked
    ]
    canvas.label(photo.name, (0, 0), "#ffffff")
    for name, mark in sorted(shown.items(), key=lambda item: item[0] not in asked):
        if mark.confidence or name in asked:
            corner = mark.centre if mark.kind in LINES and name not in asked else mark.box[:2]
            canvas.label(name + "?" * (name in asked), corner, colours.get(name, LEFT_OUT))
    return canvas.image


def overlay_jpeg(photo: Photo, view: View, tree: Tree, asked: Collection[str] = ()) -> bytes:
    draw_overlay(photo, view, tree, asked).save(encoded := io.BytesIO(), "JPEG", quality=88)
    return encoded.getvalue()


class _Canvas:
    def __init__(self, photo: Photo) -> None:
        self.image = Image.fromarray(photo.pixels)
        self.draw = ImageDraw.Draw(self.image)
        self.unit = max(1, round(max(self.image.size) / 700))
        self.font = ImageFont.load_default(max(10, max(self.image.size) // 95))
        self.taken: list[Box] = []  # by labels, and by the pieces that they must not cover

    def at(self, point: tuple[float, ...]) -> tuple[float, float]:
        # A projected place can lie far outside the photo.
        across, down = (min(2.0, max(-1.0, value)) for value in point)
        return across * self.image.width, down * self.image.height

    def piece(self, mark: Mark, colour: str) -> None:
        width = self.unit if mark.confidence else 1
        ends = [self.at(end) for end in mark.ends]
        if mark.kind in LINES:
            path = [ends[0], self.at(mark.centre), ends[1]]
            width *= 1 if mark.kind == "shimenawa" else 2
        else:
            (left, top), (right, bottom) = self.at(mark.box[:2]), self.at(mark.box[2:])
            path = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        self.draw.line(path, INK, width + 2, joint="curve")
        self.draw.line(path, colour, width, joint="curve")
        for end in ends if mark.kind in ("shimenawa", "nest") else ends[:1]:
            self.draw.circle(end, (2 if mark.confidence else 1) * self.unit + 1, colour, INK)

    def label(self, text: str, corner: tuple[float, ...], colour: str) -> None:
        """Write above a corner, or as near as there is room."""
        _, _, width, height = self.draw.textbbox((0, 0), f"{text}|", self.font)
        across, down = self.at(corner)
        left = min(max(0, across), self.image.width - width - 2)
        tops = (
            min(max(0, down + row * (height + 2)), self.image.height - height) for row in (-1, 0, -2, 1, -3)
        )
        box = min(((left, top, left + width + 2, top + height + 1) for top in tops), key=self._clashes)
        self.taken.append(box)
        self.draw.rounded_rectangle(box, self.unit, INK)
        self.draw.text((box[0] + 3, box[1]), text, colour, self.font)

    def _clashes(self, box: Box) -> int:
        return sum(
            box[0] < other[2] and other[0] < box[2] and box[1] < other[3] and other[1] < box[3]
            for other in self.taken
        )
