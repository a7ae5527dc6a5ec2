"""Collect the games in any number of results, each once."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..system.files import is_edited
from ..vision.inputs.archives import is_zip
from ..vision.inputs.paths import InputError, readable
from .game import PlayedGame
from .migration import holds_results, open_results
from .opening import TREE_FILE, open_game
from .results import CSV_FILE, GAMES, INDEX_FILE, is_emptied
from .saved_game import SAVED_SUFFIX
from .saved_zip import games_in_zip
from .settings_file import SETTINGS_FILE
from .store import GAME_FILE, Store

DEEPEST = 3  # folders below a given one, as in month/evening/games/game-1


def collect_games(paths: Sequence[Path]) -> tuple[list[PlayedGame], list[str]]:
    """The games in batches' results, data folders and saved games, and a sentence on each that is left out.

    Of a game that is found twice, the first counts. Raises `InputError` or `OSError`.
    """
    games, left_out, known = [], list[str](), set[object]()
    for path in dict.fromkeys(map(_results_of, paths)):
        if not (found := list(_games_in(path, DEEPEST, left_out))):
            raise InputError(
                f"{path} holds no scored games. Give the --out folder of a batch, or a saved game."
            )
        for game in found:
            if known.isdisjoint(marks := _marks(game)):
                games.append(game)
            else:
                left_out.append(readable(f"{game.title} in {path.name} is a game that is counted already."))
            known |= marks
    return games, left_out


def _results_of(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"There is no folder or file {path}. Check the path.")
    return path.resolve().parent if path.name in (CSV_FILE, INDEX_FILE) else path.resolve()


def _games_in(path: Path, depth: int, left_out: list[str]) -> Iterator[PlayedGame]:
    if path.is_file():
        if path.suffix.lower() == SAVED_SUFFIX:
            yield open_game(path)
        elif depth == DEEPEST and is_zip(path):  # one in a folder is more likely a camera roll
            yield from games_in_zip(path, left_out)
    elif holds_results(path) and any(path.glob(f"{GAMES}/*/.*.json")):
        results = open_results(path)
        if any(map(is_edited, (path / SETTINGS_FILE, *path.glob(f"{GAMES}/*/{TREE_FILE}")))):
            results.take_settings()
            results.take_edits()
            results.catch_up()
        yield from (game for game in _stored(results.store, left_out) if not is_emptied(game))
    elif any(path.glob(f"*/{GAME_FILE}")):
        yield from _stored(Store(path), left_out)
    elif depth >= 0:
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and not child.stem.startswith("tree-earlier"):
                yield from _games_in(child, depth - 1, left_out)


def _stored(store: Store, left_out: list[str]) -> list[PlayedGame]:
    games = list(store.games())
    unreadable = sorted(set(store.ids()) - {game.id for game in games})
    left_out += [readable(f"{store.root / name} is damaged, or from a newer Kunugi.") for name in unreadable]
    return games


def _marks(game: PlayedGame) -> set[object]:
    """What two copies of a game share. An id is too little, as a migration makes it of a folder's name."""
    setup, origin = game.setup, game.origin
    photos = frozenset(photo.digest for photo in game.photos)
    tree = game.title, game.step.tree, *game.step.confirmed.items()
    files = {*photos, *((*origin.sources, origin.tree_file) if origin else ())} - {""}
    marks: set[object] = {(game.id, part) for part in files or [tree]}
    if photos or (setup.date and game.steps):
        marks.add((photos or tree, setup.date, frozenset(map(str.casefold, setup.named_players))))
    return marks
