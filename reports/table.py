"""The scores of many games: a spreadsheet, and a page that links to each sheet."""

import base64
import csv
import io
import re
from collections.abc import Callable, Sequence
from datetime import datetime, time
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np

from ..scoring import Tree
from ..scoring.cards import CARDS
from ..vision.inputs.jpeg import jpeg_of
from ..vision.inputs.photo import Photo
from ..vision.reading import View
from .diagram import diagram_svg

Row = dict[str, Any]
COLUMNS = (
    *("set", "status", "total", "rank", "message", "unsure", "lowest", "highest", "source", *CARDS),
    *("settled", "place", "name", "players", "date", "photos", "left"),
)
PICTURE_SIDE = 240
# Where a formula would start, in a spreadsheet that splits lines at semicolons or tabs and so ignores quotes.
_LATER_FORMULA = re.compile(r"(?<=[;\t\r\n])(?=[ \"]*[=+\-@])")


def about(name: str, players: Sequence[str], date: datetime | None) -> Row:
    """The cells that a game has whether or not it was scored. Midnight stands for the day alone."""
    when = date and date.strftime("%Y-%m-%d" if date.time() == time() else "%Y-%m-%d %H:%M")
    return {"name": name, "players": ", ".join(players), "date": when}


def scored_row(result: dict[str, Any], source: str, notes: Sequence[str] = ()) -> Row:
    conditions = [condition for card in result["cards"] for condition in card["conditions"]]
    lowest, highest = result["total_range"] or (None, None)
    unknown = {
        (card["id"], index)
        for card in result["cards"]
        for index, condition in enumerate(card["conditions"])
        if condition["met"] is None
    }
    asks = [
        question["text"] for question in result["questions"] if unknown & set(map(tuple, question["settles"]))
    ]
    return {
        "status": "ok",
        "total": result["total"],
        "rank": result["rank"],
        "message": " ".join([*notes, *result["warnings"], *asks]),
        "unsure": sum(not condition["sure"] for condition in conditions),
        "lowest": lowest,
        "highest": highest,
        "source": source,
        "settled": "yes" if result["settled"] else "no",
        "photos": ", ".join(result["photos"]),
        "left": ",".join(f"{kind}={number}" for kind, number in result["left"].items()),
    } | {card["id"]: card["points"] for card in result["cards"]}


def error_row(message: str) -> Row:
    return {"status": "error", "message": " ".join(message.split())}


def placed(rows: Sequence[Row]) -> list[Row]:
    """With each total's place in the ranking. Equal totals share one."""
    totals = sorted((row["total"] for row in rows if row.get("total") is not None), reverse=True)
    return [
        row if row.get("total") is None else row | {"place": totals.index(row["total"]) + 1} for row in rows
    ]


def ranking(rows: Sequence[Row]) -> list[Row]:
    """Failed games first, then by place, and the more doubtful first among equals."""
    return sorted(
        rows, key=lambda row: (row["status"] == "ok", row.get("place", len(rows)), -row.get("unsure", 0))
    )


def scores_csv(rows: Sequence[Row]) -> bytes:
    """With a byte-order mark, by which Excel knows UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerow(COLUMNS)
    for row in rows:
        cells = [_inert(row.get(column), first=column == COLUMNS[0]) for column in COLUMNS]
        splits = re.search("[;\t]", "".join(map(str, cells)))
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL).writerow(cells)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _inert(value: object, first: bool) -> object:
    """A cell of which a spreadsheet will run no part. Quotes alone protect the first of a line."""
    if not isinstance(value, str):
        return value
    apostrophe = "'" * value.lstrip().startswith(("=", "+", "-", "@"))
    return apostrophe + (value if first else _LATER_FORMULA.sub("'", value))


def picture_address(tree: Tree, views: Sequence[View], photo: Callable[[int], Photo]) -> str:
    """A small picture of the tree as a data address: cut from its clearest photo, or else its diagram."""
    if views:
        view = max(views, key=lambda view: sum(mark.confidence for mark in view.marks.values()))
        pixels = photo(view.photo).pixels
        corners = np.reshape([mark.box for mark in view.marks.values()], (-1, 2))
        frame = [np.clip(corners.min(axis=0) - 0.02, 0, 0.9), np.clip(corners.max(axis=0) + 0.02, 0.1, 1)]
        (left, top), (right, bottom) = np.multiply(frame, pixels.shape[1::-1]).astype(int)
        kind, content = "jpeg", jpeg_of(pixels[top:bottom, left:right], PICTURE_SIDE)
    else:
        kind, content = "svg+xml", diagram_svg(tree).encode(errors="replace")
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def index_html(rows: Sequence[Row], left_out: Sequence[str], title: str, sheets: str) -> str:
    """`sheets` is the folder that holds a folder a game."""
    source = Path(__file__).with_name("index.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True).render(
        title=title,
        rows=ranking(rows),
        days=sorted({row["date"][:10] for row in rows if row["date"]}),
        left_out=left_out,
        cards=CARDS,
        link=lambda row: f"{sheets}/{quote(row['set'], safe='')}/sheet.html",
    )
