"""The score sheet as one HTML file that needs nothing else, and runs no script."""

import base64
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ..scoring.pieces import TRUNK, TWIG
from ..scoring.terms import left_text
from ..vision.reading import View
from .templates import style_sheets, template

MOST_PHOTOS = 8  # of a longer walk, an even spread is shown, so that the file stays small enough to send
MARGIN = 0.04  # around the tree, as a fraction of the photo

Picture = tuple[View, bytes, tuple[int, int]]  # with the photo's JPEG, and its width and height


def sheet_html(
    result: dict[str, Any],
    title: str,
    played: datetime | None = None,
    players: Sequence[str] = (),
    pictures: Sequence[Picture] = (),
    tree_file: str | None = None,
) -> str:
    """`result` is the result JSON. A score pad has no `tree_file`. Without `played`, it is dated today."""
    played = played or datetime.now()
    conditions = [condition for card in result["cards"] for condition in card["conditions"]]
    pieces = result["tree"]["pieces"]
    # For each piece, the classes of the conditions that light it up.
    lights = {
        name: " ".join(f"c{number}" for number, one in enumerate(conditions) if name in one["pieces"])
        for name in (TRUNK, *(piece["id"] for piece in pieces))
    }
    if len(pictures) > MOST_PHOTOS:
        in_order = sorted(pictures, key=lambda picture: (picture[0].bearing or 0) % 360)
        pictures = [in_order[step * len(pictures) // MOST_PHOTOS] for step in range(MOST_PHOTOS)]
    return template("sheet.html").render(
        title=title,
        played=played,
        players=players,
        has_tree=tree_file is not None,
        left=left_text(result["left"]),
        result=result,
        styles=style_sheets("sheet"),
        condition_count=len(conditions),
        lights=lights,
        rows=_rows(pieces),
        figures=[_figure(*picture, lights) for picture in pictures],
        tree_file=base64.b64encode((tree_file or "").encode()).decode(),
    )


def _rows(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The trunk and each twig, in the order that they grow, with the decorations that they hold."""
    rows, waiting = [], [(TRUNK, 0)]
    decorations = [piece for piece in pieces if piece["kind"] != TWIG]
    while waiting:
        name, depth = waiting.pop()
        rows.append({"id": name, "depth": depth, "holds": [one for one in decorations if name in one["on"]]})
        twigs = [piece["id"] for piece in pieces if piece["kind"] == TWIG and name in piece["on"]]
        waiting += [(twig, depth + 1) for twig in reversed(twigs)]
    wood = {row["id"] for row in rows}
    if stacked := [piece for piece in decorations if wood.isdisjoint(piece["on"])]:
        rows.append({"id": None, "depth": 0, "holds": stacked})
    return rows


def _figure(view: View, jpeg: bytes, size: tuple[int, int], lights: dict[str, str]) -> dict[str, Any]:
    """The tree's part of a photo, and its marks in the same pixels."""
    marks = {name: mark for name, mark in view.marks.items() if name in lights}
    width, height = size
    lefts, tops, rights, bottoms = zip(
        *([mark.box for mark in marks.values()] or [(0, 0, 1, 1)]), strict=True
    )
    left, top = (min(max(min(edges) - MARGIN, 0), 0.9) for edges in (lefts, tops))
    right, bottom = min(max(*rights, left) + MARGIN, 1), min(max(*bottoms, top) + MARGIN, 1)

    def pixels(*fractions: float) -> list[int]:
        return [round(value * (width, height)[index % 2]) for index, value in enumerate(fractions)]

    x0, y0, x1, y1 = pixels(left, top, right, bottom)
    return {
        "name": view.name,
        "frame": (x0, y0, x1 - x0, y1 - y0),
        "size": size,
        "jpeg": base64.b64encode(jpeg).decode(),
        "marks": [
            {
                "id": name,
                "kind": mark.kind,
                "box": pixels(*mark.box),
                "ends": pixels(*mark.ends[0], *mark.ends[1]),
            }
            for name, mark in marks.items()
        ],
    }
