"""`games.toml` among a batch's results: it shows each game's settings, and the organiser may change them."""

from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from typing import Any

import tomlkit

from ..scoring.cards import CARDS
from ..scoring.setup import MAX_PLAYERS, GameError
from ..system.files import checksum_file, is_edited, write_together
from ..vision.inputs.paths import InputError
from .game import PlayedGame
from .game_file import load_toml, parse_settings, setting_named
from .setup import MAX_NAME_LENGTH, Setup
from .store import Store

SETTINGS_FILE = "games.toml"
MAX_BYTES = 2_000_000  # some 5,000 games
OFFERED = ("name", "players", "cards")
HEADER = f"""\
# Fill in each game, save this file, and run the batch again. For example:
#   name = "Table by the window"
#   players = ["Red", "Green"]
#   cards = "lighting, green, singing, hallowed, colossus"
# A game also takes acorns = [9, 2], date = 2026-01-31, house_rules and left = {{ lantern = 3 }}.
# The cards: {", ".join(CARDS)}.
"""


class SettingsFile:
    """A hidden copy of the file as it was last applied or written tells which lines were changed."""

    def __init__(self, path: Path) -> None:
        self._path, self._base = path, path.with_name(f".{path.name}.base")

    def is_edited(self) -> bool:
        return checksum_file(self._path).exists() and is_edited(self._path)

    def apply(self, store: Store, games: Mapping[str, PlayedGame]) -> None:
        """`games` go by their folders' names. Raises `InputError`, and then changes nothing."""
        content, before = self._path.read_bytes(), {}
        with suppress(OSError, InputError):
            before = _setups(self._base)
        changes = {}
        for name, setup in _setups(self._path).items():
            if name not in games and name not in before:
                raise InputError(
                    f"{self._path}: [{name}] is none of the games, which are {', '.join(games)}."
                )
            if name in games and (keys := setup.differences(before.get(name, Setup()))):
                changes[games[name].id] = name, {key: getattr(setup, key) for key in keys}
        with store.changing(*changes) as stored:
            for game, (name, stated) in zip(stored, changes.values(), strict=True):
                try:
                    game.set_up(game.setup.updated(stated))
                except GameError as error:
                    raise InputError(f"{self._path}, [{name}]: {error}") from None
        # The file itself stays, as its editor may be saving it again.
        write_together({self._base: content, checksum_file(self._path): sha256(content).hexdigest().encode()})

    def write(self, games: Mapping[str, PlayedGame]) -> None:
        """Show the games as they stand, and keep the comments. Changes that are not applied yet stay."""
        if is_edited(self._path):
            return
        before = self._path.read_bytes() if self._path.is_file() else HEADER.encode()
        document = tomlkit.parse(before.decode("utf-8-sig"))
        for name in document.keys() - games.keys():
            del document[name]
        for name, game in games.items():
            if name not in document:
                document[name] = tomlkit.table()
                document[name].comment(_clue(game))
            _show(game.setup, document[name])
        content = tomlkit.dumps(document).encode(errors="replace")
        if content != before or not self._base.is_file() or self._base.read_bytes() != content:
            write_together({self._path: content, self._base: content}, watched=[self._path])


def _setups(path: Path) -> dict[str, Setup]:
    setups = {}
    for name, table in load_toml(path, MAX_BYTES).items():
        if not isinstance(table, dict):
            raise InputError(f"{path}: {name} belongs to no game. Put it below a line such as [game-1].")
        try:
            setups[name] = Setup().updated(parse_settings(table))
        except GameError as error:
            raise InputError(f"{path}, [{name}]: {error}") from None
    return setups


def _clue(game: PlayedGame) -> str:
    """By which the organiser knows a game."""
    date, names = game.setup.date, [photo.name for photo in game.photos]
    clue = ", ".join(
        filter(None, [f"{date:%Y-%m-%d %H:%M}" if date else "", " to ".join(names[:1] + names[1:][-1:])])
    )
    return "".join(filter(str.isprintable, clue))


def _show(setup: Setup, table: Any) -> None:
    spelled = {setting_named(key): key for key in table}
    differing = Setup().updated(parse_settings(table.unwrap())).differences(setup)
    for key, value in setup:
        if (key in OFFERED and key not in spelled) or (
            key in differing and (key in spelled or key != "date")
        ):
            if key == "date":
                value = f"{value:%Y-%m-%d %H:%M:%S}" if value else ""
            elif key == "name":
                value = value[:MAX_NAME_LENGTH]
            elif key == "players":
                value = [name[:MAX_NAME_LENGTH] for name in value[:MAX_PLAYERS]]
            elif key == "acorns":
                value = takewhile(lambda count: count is not None, value)
            elif key == "left":
                value = ", ".join(f"{kind}={count}" for kind, count in value.items())
            table[spelled.get(key, key)] = value if isinstance(value, str) else list(value)
