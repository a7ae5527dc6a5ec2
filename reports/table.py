"""The scores of many games: a spreadsheet, and a page that links to each sheet."""

import base64
from collections.abc import Callable, Sequence
from datetime import datetime, time
from typing import Any
from urllib.parse import quote

import numpy as np

from ..scoring import Tree
from ..scoring.cards import CARDS
from ..vision.inputs.jpeg import jpeg_of
from ..vision.inputs.photo import Photo
from ..vision.reading import View
from .diagram import diagram_svg
from .poster import clearest
from .spreadsheet import csv_of
from .templates import template

Row = dict[str, Any]
COLUMNS = (
    *("set", "status", "total", "rank", "message", "unsure", "lowest", "highest", "source", *CARDS),
    *("settled", "place", "name", "players", "date", "photos", "left"),
)
PICTURE_SIDE = 240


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
    return csv_of(rows, COLUMNS)


def picture_address(tree: Tree, views: Sequence[View], photo: Callable[[int], Photo]) -> str:
    """A small picture of the tree as a data address: cut from its clearest photo, or else its diagram."""
    if views:
        view = clearest(views)
        pixels = photo(view.photo).pixels
        corners = np.reshape([mark.box for mark in view.marks.values()], (-1, 2))
        frame = [np.clip(corners.min(axis=0) - 0.02, 0, 0.9), np.clip(corners.max(axis=0) + 0.02, 0.1, 1)]
        (left, top), (right, bottom) = np.multiply(frame, pixels.shape[1::-1]).astype(int)
        kind, content = "jpeg", jpeg_of(pixels[top:bottom, left:right], PICTURE_SIDE)
    else:
        kind, content = "svg+xml", diagram_svg(tree).encode(errors="replace")
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def index_html(
    rows: Sequence[Row], left_out: Sequence[str], title: str, sheets: str, posters: dict[str, str]
) -> str:
    """`sheets` is the folder that holds a folder a game, and `posters` are file names by evening."""
    return template("index.html").render(
        title=title,
        rows=ranking(rows),
        days=sorted({row["date"][:10] for row in rows if row["date"]}),
        left_out=left_out,
        posters=posters,
        cards=CARDS,
        link=lambda row: f"{sheets}/{quote(row['set'], safe='')}/sheet.html",
    )
