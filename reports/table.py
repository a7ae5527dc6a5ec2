"""The scores of many games: a spreadsheet, and a page that links to each sheet."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..scoring.cards import CARDS

Row = dict[str, Any]
COLUMNS = ("set", "status", "total", "rank", "message", "unsure", "lowest", "highest", "source", *CARDS)


def scored_row(name: str, result: dict[str, Any], source: str) -> Row:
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
        "set": name,
        "status": "ok",
        "total": result["total"],
        "rank": result["rank"],
        "message": " ".join([*result["warnings"], *asks]),
        "unsure": sum(not condition["sure"] for condition in conditions),
        "lowest": lowest,
        "highest": highest,
        "source": source,
    } | {card["id"]: card["points"] for card in result["cards"]}


def error_row(name: str, message: str) -> Row:
    return {"set": name, "status": "error", "message": " ".join(message.split())}


def scores_csv(rows: Sequence[Row]) -> bytes:
    """With a byte-order mark, by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    writer.writerows({column: _inert(value) for column, value in row.items()} for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _inert(value: object) -> object:
    """A cell that a spreadsheet will not run as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def index_html(rows: Sequence[Row], sheets: str, title: str) -> str:
    """Failed games come first, then the most doubtful. `sheets` is the folder that holds a folder a game."""
    import jinja2

    source = Path(__file__).with_name("index.html").read_text(encoding="utf-8")
    ordered = sorted(rows, key=lambda row: (row["status"] == "ok", -row.get("unsure", 0), not row["message"]))
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        title=title,
        rows=ordered,
        cards=[card for card in CARDS if any(card in row for row in rows)],
        link=lambda row: f"{sheets}/{quote(row['set'], safe='', errors='surrogateescape')}/sheet.html",
    )
