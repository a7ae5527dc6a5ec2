"""`game.toml`: a game's name, players, cards, acorns, house rules and leftovers, beside its photos."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ..scoring.setup import MAX_PLAYERS, GameError
from ..system.files import checksum_file
from ..vision.inputs.paths import InputError
from ..vision.inputs.times import time_in
from .setup import MAX_NAME_LENGTH, Setup, Stated, parse_stated

NAMES = ("game.toml", "game.toml.txt")  # Notepad adds the second suffix
# What else people call the file. Passing it over would score the game with other cards.
OTHER_NAMES = re.compile(
    r".*\.toml(\.(txt|rtf))?"
    r"|(games?|cards?|settings)( ?\(?[0-9]\)?)?(\.(txt|tml|ini|cfg|conf|ya?ml|json|rtf))*"
)
MAX_BYTES = 100_000
KEYS = ("name", "players", "date", "cards", "acorns", "house_rules", "left")
SYNONYMS = {"house_rule": "house_rules", "player": "players", "title": "name", "leftovers": "left"}


def is_game_file(file: Path) -> bool:
    """A file that a batch has written for the organiser is none."""
    return bool(OTHER_NAMES.fullmatch(file.name.casefold())) and not checksum_file(file).exists()


def game_file_among(files: Sequence[Path]) -> Path | None:
    """Raises `InputError`."""
    found = [file for file in files if file.name.casefold() in NAMES][:1] or list(filter(is_game_file, files))
    if len(found) > 1:
        names = " and ".join(file.name for file in found)
        raise InputError(f"{names} could each be the game's settings. Rename the right one to game.toml.")
    return found[0] if found else None


def stated_among(files: Sequence[Path]) -> Stated:
    """What the game file among these files states, if there is one. Raises `InputError`."""
    return load_game_file(file) if (file := game_file_among(files)) else {}


def load_game_file(path: Path) -> Stated:
    """Raises `InputError`."""
    try:
        return parse_settings(load_toml(path, MAX_BYTES))
    except GameError as error:
        raise InputError(f"{path.name}: {error}") from None


def load_toml(path: Path, most_bytes: int) -> dict[str, Any]:
    """Raises `InputError`."""
    if path.stat().st_size > most_bytes:
        raise InputError(f"{path.name} is larger than {most_bytes // 1000} kB, the limit for a game file.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except (ValueError, RecursionError) as error:
        example = 'cards = "green, museum" or acorns = [9, 2, 1], with straight quotes'
        raise InputError(f"{path.name} is not valid TOML: {error}. Write lines such as {example}.") from None


def parse_settings(typed: Mapping[str, Any]) -> Stated:
    """Settings as a game file, the options or a program give them. Raises `GameError`."""
    stated = _stated(typed)
    blank = {key: value for key, value in Setup() if stated.get(key) in ("", [], ())}
    about = {key: parse(stated[key]) for key, parse in _ABOUT.items() if key in stated.keys() - blank}
    return blank | about | parse_stated(**{key: stated[key] for key in stated.keys() - blank - about.keys()})


def setting_named(typed: str) -> str:
    key = "_".join(typed.casefold().replace("-", " ").split())
    return SYNONYMS.get(key, key)


def _stated(data: Mapping[str, Any]) -> dict[str, Any]:
    settings = {}
    for typed, value in data.items():
        if (key := setting_named(typed)) not in KEYS:
            hint = " Each game's own go in games.toml among a batch's results." * isinstance(value, dict)
            raise GameError(f"Unknown setting {typed!r}. The settings are {', '.join(KEYS)}.{hint}")
        if key in settings:
            raise GameError(f"{key} is set twice. Keep one.")
        if key == "left" and not isinstance(value, str | dict):
            raise GameError(f"left must be a table, such as left = {{ lantern = 3 }}, not {value!r}.")
        if key not in ("name", "date", "left") and not isinstance(value, str | list | tuple):
            raise GameError(f"{key} must be a list in square brackets, not {value!r}.")
        settings[key] = value
    return settings


def _name(typed: object) -> str:
    if isinstance(typed, list | dict) or len(name := " ".join(str(typed).split())) > MAX_NAME_LENGTH:
        raise GameError(f"A name is text in quotes, of up to {MAX_NAME_LENGTH} characters.")
    return name


def _players(typed: str | list[object]) -> tuple[str, ...]:
    players = tuple(map(_name, re.split("[,;]", typed.strip(" ,;")) if isinstance(typed, str) else typed))
    if len(players) > MAX_PLAYERS:
        raise GameError(f"That is {len(players)} players, but a game has {MAX_PLAYERS} at most.")
    return players


def _date(typed: object) -> datetime:
    if not (date := time_in(re.sub(r"([ T][0-9]{2}:[0-9]{2})$", r"\1:00", str(typed).strip()))):
        raise GameError(f"Write the date as year, month and day, such as 2026-01-31, not {typed!r}.")
    return date


_ABOUT: dict[str, Callable[[Any], Any]] = {"name": _name, "players": _players, "date": _date}
