"""Add stored games and saved games to a data set."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from ..datasets.labels.sidecar import LabelError, visible_files
from ..vision.inputs.paths import InputError
from .game import PlayedGame
from .labels import add_game
from .opening import open_game
from .refused import Refused
from .saved_game import SAVED_SUFFIX
from .store import Store

Outcome = tuple[str, Literal["added", "skipped", "failed"], str]  # a game's name, and what became of it


def add_stored_game(game: PlayedGame, data_set: Path) -> str:
    """Says what was and was not copied. Raises `LabelError` for a game without photos."""
    date = game.setup.date
    return add_game(game, data_set, f"{date:%Y-%m-%d}-{game.id[:6]}" if date else None)[1]


def add_stored_games(games: Path, data_set: Path) -> Iterator[Outcome]:
    """Adds each stored game that was read from photos, and has no question open about them."""
    for game_id in (store := Store(games)).ids() if games.is_dir() else ():
        try:
            game = store.load(game_id)
            if not (reading := game.reading()) or not reading.views:
                yield game.title, "skipped", "It was not read from photos."
            elif not all(one.sure for card in game.score().cards for one in card.conditions):
                yield game.title, "skipped", "It has open questions. Answer them in 'kunugi serve'."
            else:
                yield game.title, "added", add_stored_game(game, data_set)
        except (Refused, LabelError, InputError) as error:
            yield game_id, "failed", str(error)


def add_saved_games(paths: Sequence[Path], data_set: Path) -> Iterator[Outcome]:
    for path in paths:
        files = (
            [one for one in visible_files(path) if one.suffix.lower() == SAVED_SUFFIX]
            if path.is_dir()
            else [path]
        )
        if not files:
            yield str(path), "failed", f"It holds no saved game ({SAVED_SUFFIX})."
        for file in files:
            try:
                yield str(file), "added", add_game(open_game(file), data_set)[1]
            except (Refused, LabelError, InputError) as error:
                yield str(file), "failed", str(error)
