"""`game.toml`: one game's cards, acorns and house rules, beside its photos."""

import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..scoring.setup import Game, GameError, parse_game
from ..vision.inputs.paths import InputError

NAMES = ("game.toml", "game.toml.txt")  # Notepad adds the second suffix
MAX_BYTES = 100_000
KEYS = {"cards": "cards", "acorns": "acorns", "house_rules": "house_rules", "house_rule": "house_rules"}


def load_game(path: Path, defaults: Game) -> Game:
    """What the file states, with the defaults for the rest. Raises `InputError`."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_BYTES // 1000} kB, the limit for a game file.")
    try:
        return parse_game(**asdict(defaults) | _settings(tomllib.loads(path.read_text(encoding="utf-8-sig"))))
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except GameError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (ValueError, RecursionError) as error:
        example = 'cards = "green, museum" or acorns = [9, 2, 1], with straight quotes'
        raise InputError(f"{path.name} is not valid TOML: {error}. Write lines such as {example}.") from None


def _settings(data: dict[str, Any]) -> dict[str, Any]:
    settings = {}
    for typed, value in data.items():
        key = KEYS.get("_".join(typed.casefold().replace("-", " ").split()))
        if key is None:
            raise GameError(f"Unknown setting {typed!r}. The settings are cards, acorns and house_rules.")
        if key in settings:
            raise GameError(f"{key} is set twice. Keep one.")
        if not isinstance(value, str | list):
            raise GameError(f"{key} must be a list in square brackets, not {value!r}.")
        settings[key] = value
    return settings
