"""Games from the table, stored or saved as files, as trees of a data set."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from ...datasets.labels.games import add_game
from ...datasets.labels.sidecar import LabelError, visible_files
from ...reports.folder import SAVED_SUFFIX, open_game
from ...vision.inputs.paths import InputError
from ...vision.inputs.photo import PhotoError
from ..refused import Refused
from .exchange import scored_of
from .store import Store

Outcome = tuple[str, Literal["added", "skipped", "failed"], str]  # a game's name, and what became of it


def add_to_data_set(store: Store, game_id: str, data_set: Path) -> str:
    """Says what was and was not copied. Raises `LabelError` for a game without photos."""
    scored = scored_of(store, game_id)
    return add_game(scored, data_set, f"{scored.played:%Y-%m-%d}-{game_id[:6]}")[1]


def add_stored_games(games: Path, data_set: Path) -> Iterator[Outcome]:
    """Adds each stored game that was read from photos, and has no question open about them."""
    for game_id in sorted((store := Store(games)).ids()) if games.is_dir() else ():
        try:
            scored = scored_of(store, game_id)
            if not scored.reading or not scored.reading.views:
                yield scored.name, "skipped", "It was not read from photos."
            elif not all(one.sure for card in scored.score.cards for one in card.conditions):
                yield scored.name, "skipped", "It has open questions. Answer them in 'kunugi serve'."
            else:
                yield scored.name, "added", add_to_data_set(store, game_id, data_set)
        except (Refused, LabelError, PhotoError, InputError, FileNotFoundError) as error:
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
            except (LabelError, PhotoError, InputError) as error:
                yield str(file), "failed", str(error)
