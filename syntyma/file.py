"""Read a player's board from a JSON file."""

import json
import re
import unicodedata
from os import PathLike

from .player import EMPTY_ROW, SIDE, Cell, Player, SyntymaError

MAX_FILE_BYTES = 100_000  # a full board takes about 1 kB


class _Object(tuple[tuple[str, object], ...]):
    """A JSON object as its pairs, so that a repeated key can be reported."""


def load_player(path: str | PathLike[str]) -> Player:
    """Read a board file. Raises `SyntymaError` with all of its problems, or `OSError`."""
    with open(path, "rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise SyntymaError([f"The file is larger than {MAX_FILE_BYTES // 1000} kB, the limit for a board."])
    if not content.strip():
        raise SyntymaError(["The file is empty."])
    try:
        return _player(json.loads(content, object_pairs_hook=_Object))
    except SyntymaError:
        raise
    except RecursionError:
        raise SyntymaError(["The JSON is nested too deeply to be a board."]) from None
    except UnicodeDecodeError:
        raise SyntymaError(["The file is not UTF-8 text. Save it with the UTF-8 encoding."]) from None
    except ValueError as error:
        hint = "Look there for a stray or missing comma, a comment, or quotes that are not straight."
        raise SyntymaError([f"The file is not valid JSON: {error}. {hint}"]) from None


def _player(data: object) -> Player:
    problems: list[str] = []
    fields = _fields(data, ("format", "shaman", "entities", "crystals", "board"), "The file", problems)
    if fields.get("format", 1) != 1:
        problems.append(f"The format is {fields['format']!r}, but this program reads format 1.")
    shaman = re.sub(r"-(white|black)$", r"/\1", _name(fields.get("shaman") or "")) or None
    entities = _names(fields.get("entities"), "entities", problems)
    crystals = _count(fields.get("crystals"), "crystals", problems)
    board = _board(fields.get("board"), problems)
    try:
        player = Player(board, shaman, entities, crystals)
    except SyntymaError as error:
        problems += error.problems
    if problems:
        raise SyntymaError(problems)
    return player


def _name(typed: object) -> str:
    """Normalise a name to lower case, without accents and with hyphens: "Metsät II" is "metsat-ii"."""
    letters = (char for char in unicodedata.normalize("NFKD", str(typed)) if not unicodedata.combining(char))
    return re.sub(r"[\s_/()-]+", "-", "".join(letters).casefold()).strip("-")


def _fields(data: object, known: tuple[str, ...], where: str, problems: list[str]) -> dict[str, object]:
    if not isinstance(data, _Object):
        problems.append(f"{where} must be an object in curly brackets.")
        return {}
    fields = {}
    for key, value in data:
        if _name(key) in fields:
            problems.append(f"{where} has the key {key!r} twice. Keep one.")
        elif _name(key) not in known:
            problems.append(f"{where} has the unknown key {key!r}. The keys are {', '.join(known)}.")
        fields[_name(key)] = value
    return fields


def _names(typed: object, where: str, problems: list[str]) -> tuple[str, ...]:
    names = [typed] if isinstance(typed, str) else [] if typed is None else typed
    if isinstance(names, list):
        return tuple(map(_name, names))
    problems.append(f"{where} must be a list of names.")
    return ()


def _count(typed: object, where: str, problems: list[str]) -> int:
    if whole := re.fullmatch(r"\s*(-?[0-9]{1,6})(\.0*)?\s*", "0" if typed is None else str(typed)):
        return int(whole[1])
    problems.append(f"{where} must be a whole number below a million, not {typed!r}.")
    return 0


def _board(typed: object, problems: list[str]) -> tuple[tuple[Cell, ...], ...]:
    if not isinstance(typed, list) or not all(isinstance(row, list) for row in typed):
        problems.append(f"The file needs a 'board': a list of {SIDE} rows, each a list of {SIDE} cells.")
        return (EMPTY_ROW,) * SIDE
    return tuple(
        tuple(_cell(cell, f"Row {row}, cell {column}", problems) for column, cell in enumerate(cells, 1))
        for row, cells in enumerate(typed, 1)
    )


def _cell(typed: object, where: str, problems: list[str]) -> Cell:
    fields = {} if typed is None else _fields(typed, ("biomes", "animals", "water"), where, problems)
    return Cell(
        _names(fields.get("biomes"), f"{where}: biomes", problems),
        _names(fields.get("animals"), f"{where}: animals", problems),
        _count(fields.get("water"), f"{where}: water", problems),
    )
