"""From a user's paths to a game: the steps that `score`, `demo` and `batch` share."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ..reports.folder import SAVED_SUFFIX, TREE_FILE, open_game
from ..reports.result import Scored
from ..scoring.setup import Game, parse_game
from ..vision import Reader
from ..vision.inputs.paths import InputError, files_in, is_media, readable, without_companions


def game_in(paths: Sequence[Path], reader: Reader) -> Scored:
    """The one game in photos, folders, videos, a tree file or a saved game. Raises `InputError`.

    Only a saved game has cards of its own. No paths give a score pad.
    """
    if len(paths) > 1:
        paths = without_companions(paths) or paths
    if len(paths) == 1 and (_is_game_file(paths[0]) or _holds_results_alone(paths[0])):
        scored = open_game(paths[0])
    elif files := [path for path in paths if _is_game_file(path)]:
        raise InputError(
            f"{files[0]} is a tree file or a saved game. Give it alone, or only photos and videos."
        )
    else:
        scored = Scored(parse_game(), reader.read(paths) if paths else None)
    return replace(scored, name=scored.name or _title(paths), played=scored.played or datetime.now())


def score_paths(paths: Sequence[Path], game: Game, reader: Reader) -> Scored:
    """The same, with these cards, acorns and house rules."""
    return replace(game_in(paths, reader), game=game)


def _title(paths: Sequence[Path]) -> str:
    first = paths[0].resolve() if paths else Path()
    return readable(first.name if len(paths) == 1 else first.parent.name) or "Kunugi"


def _is_game_file(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".txt", SAVED_SUFFIX) and path.is_file()


def _holds_results_alone(path: Path) -> bool:
    """A folder with photos of its own means those photos."""
    return (path / TREE_FILE).is_file() and not any(map(is_media, files_in(path)))
