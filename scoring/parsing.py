"""The content of a tree file, as people type it."""

import difflib
import math
import unicodedata
from dataclasses import replace
from typing import Any

from .pieces import FORMAT, TRUNK, Piece, TreeError, problems

MAX_PIECES = 500  # the box holds 63
MAX_ID_LENGTH = 100
UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}  # Unicode's control characters, surrogates and line breaks
OPTIONAL_KEYS = {"free_trunk_notches", "loop_around_trunk", "bearings"}


def parse_tree(data: object) -> tuple[tuple[Piece, ...], int | None, bool | None]:
    """A `Tree`'s fields. Letter case and stray spaces do not matter, and unknown keys are passed over."""
    if not isinstance(data, dict):
        raise TreeError(['A tree file is a JSON object, such as {"format": 1, "pieces": []}.'])
    found: list[str] = []
    fields = _folded(data, "The file", found)
    if _whole(fields.get("format", FORMAT)) != FORMAT:
        raise TreeError([f"The format is {fields['format']!r}, but this Kunugi reads format {FORMAT}."])
    notches = _whole(fields.get("free_trunk_notches"))
    if notches is None and fields.get("free_trunk_notches") is not None:
        found.append(f"free_trunk_notches must be a whole number, not {fields['free_trunk_notches']!r}.")
    loop = fields.get("loop_around_trunk")
    if loop is not None and not isinstance(loop, bool):
        found.append(f"loop_around_trunk must be true or false, without quotes, not {loop!r}.")
    entries = fields.get("pieces")
    if not isinstance(entries, list):
        hint = " This is a result: its 'tree' part is the tree file." if "tree" in fields else ""
        raise TreeError([*found, f"The file needs a list named 'pieces'.{hint}"])
    if len(entries) > MAX_PIECES:
        raise TreeError([f"The file has {len(entries)} pieces. The limit is {MAX_PIECES}."])
    parsed = (_piece(entry, number, found) for number, entry in enumerate(entries, 1))
    pieces = _with_supports_matched([piece for piece in parsed if piece])
    if found:
        raise TreeError([*found, *problems(pieces, notches)])
    return pieces, notches, loop


def _folded(data: dict[Any, Any], owner: str, found: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in data.items():
        name = "_".join(str(key).casefold().replace("-", " ").split())
        if name in fields:
            found.append(f"{owner} has the key {name!r} twice. Keep one.")
        fields[name] = value
    # A misspelt optional key would otherwise change the score in silence.
    for name in sorted(fields.keys() - OPTIONAL_KEYS):
        for meant in difflib.get_close_matches(name[:50], OPTIONAL_KEYS - fields.keys(), 1, 0.85):
            found.append(f"{owner} has the unknown key {name!r}. Did you mean {meant!r}?")
    return fields


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _whole(value: object) -> int | None:
    number = _number(value)
    return int(number) if number is not None and number.is_integer() else None


def _id(value: object) -> str | None:
    if isinstance(value, bool) or not isinstance(value, int | str):
        return None
    name = str(value).strip()
    if not _look(name) or len(name) > MAX_ID_LENGTH or UNPRINTABLE & set(map(unicodedata.category, name)):
        return None
    return TRUNK if _look(name) == TRUNK else name


def _look(name: str) -> str:
    """What ids that look alike have in common, whatever their case, accents' form, width and spaces."""
    visible = "".join(char for char in name if unicodedata.category(char) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def _piece(entry: object, number: int, found: list[str]) -> Piece | None:
    if not isinstance(entry, dict):
        found.append(f"Piece {number} must be an object with 'id', 'kind' and 'on'.")
        return None
    fields = _folded(entry, f"Piece {number}", found)
    name = _id(fields.get("id"))
    if name is None:
        found.append(f"Piece {number} needs an 'id' of 1 to {MAX_ID_LENGTH} printable characters.")
        name = f"piece {number}"
    on = fields.get("on") or []
    supports = [_id(support) for support in (on if isinstance(on, list) else [on])]
    if None in supports:
        found.append(f"{name!r} needs a list of ids in 'on', such as [\"trunk\"].")
    bearings = None
    if ends := fields.get("bearings"):
        match [_number(end) for end in ends] if isinstance(ends, list) else None:
            case [float(first), float(second)]:
                bearings = (first, second)
            case _:
                found.append(f"{name!r} needs two numbers in 'bearings', such as [10, 55].")
    kind = str(fields.get("kind") or "").strip().casefold()
    return Piece(name, kind, tuple(support for support in supports if support), bearings)


def _with_supports_matched(pieces: list[Piece]) -> tuple[Piece, ...]:
    """A support that is spelt otherwise but looks the same means the one piece that has that id."""
    spellings: dict[str, set[str]] = {}
    for piece in pieces:
        spellings.setdefault(_look(piece.id), set()).add(piece.id)
    only = {folded: next(iter(ids)) for folded, ids in spellings.items() if len(ids) == 1}
    return tuple(
        replace(piece, on=tuple(only.get(_look(support), support) for support in piece.on))
        for piece in pieces
    )
