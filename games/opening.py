"""Open the one game in a user's paths: photos, a video, a tree file, a saved game or a folder of results."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from ..scoring import TreeError
from ..scoring.edits import carry_edits
from ..scoring.file import MAX_FILE_BYTES
from ..system.files import is_edited
from ..vision import Reader, Reading
from ..vision.inputs.companions import without_companions
from ..vision.inputs.paths import InputError, files_in, is_media, readable
from .game import PlayedGame, Step, StoredReading
from .game_file import NAMES, game_file_among, is_game_file, load_game_file
from .photo import game_photo
from .saved_game import MAX_BYTES, SAVED_SUFFIX, parse_saved_game
from .setup import Stated
from .tree_file import TreeFile, parse_tree_file

TREE_FILE = "tree.json"  # its game is saved beside it, under the same stem
EDITED_THE_FILE, READ_THE_PHOTOS = "edited the tree file", "read the photos"


def game_in(paths: Sequence[Path], reader: Reader, with_jpegs: bool = True) -> PlayedGame:
    """No paths give a score pad. A game that is only printed needs no JPEGs. Raises `InputError`."""
    stated, notes = _stated_with(paths)
    if len(paths) > 1:
        paths = without_companions(paths) or paths
    if len(paths) == 1 and (_holds_a_game(paths[0]) or _holds_results_alone(paths[0])):
        game = open_game(paths[0])
    elif files := [path for path in paths if _holds_a_game(path)]:
        raise InputError(
            f"{files[0]} is a tree file or a saved game. Give it alone, or only photos and videos."
        )
    else:
        game = game_of(reader.read(paths), with_jpegs) if paths else PlayedGame()
    defaults = {"name": _title(paths), "date": datetime.now()}
    game.set_up(game.setup.updated(defaults | game.setup.stated() | stated))
    game.notes = notes
    return game


def game_of(reading: Reading, with_jpegs: bool = True) -> PlayedGame:
    """A new game from a reading that holds its photos."""
    game = PlayedGame(photos=[game_photo(photo, None if with_jpegs else {}) for photo in reading.photos])
    game.photos_read = game.photo_ids
    stored = StoredReading(
        photos=game.photo_ids, views=reading.views, places=reading.places, warnings=reading.warnings
    )
    step = Step(change=READ_THE_PHOTOS, tree=reading.tree, doubts=reading.doubts, by_hand=False)
    step.reading = game.latest_reading = game.add_reading(stored)
    game.advance(step)
    return game


def open_game(path: Path) -> PlayedGame:
    """The game in a tree file, a saved game, or a folder of results. Raises `InputError`.

    Where both files are there, edits to the tree file are carried into the saved game.
    """
    path = path / TREE_FILE if path.is_dir() else path
    saved = path.with_suffix(SAVED_SUFFIX) if path.suffix.lower() != SAVED_SUFFIX else path
    tree_file = path.with_suffix(".json") if path == saved else path
    game, before = load_saved_game(saved) if saved.is_file() else (None, None)
    if game and (not tree_file.is_file() or (before is None and path == saved)):
        return game
    if game is None or before is None:
        load_tree_file(tree_file).open_in(game := PlayedGame(), f"opened {readable(tree_file.name)}")
    elif is_edited(tree_file) and (after := load_tree_file(tree_file)) != before:
        game = _with_edits(game, before, after)
    game.tree_file = tree_file
    return game


def _with_edits(game: PlayedGame, before: TreeFile, after: TreeFile) -> PlayedGame:
    if len(set(before.tree.pieces) & set(after.tree.pieces)) < len(before.tree.pieces) // 2:
        after.open_in(game := PlayedGame(setup=game.setup), EDITED_THE_FILE)  # no edit, but another tree
        return game
    shown, step = game.score(), game.step
    tree, doubts = carry_edits(shown.tree, shown.doubts, before.tree, after.tree)
    taken_back = before.confirmed.keys() - after.confirmed.keys()
    confirmed = {name: met for name, met in step.confirmed.items() if name not in taken_back}
    confirmed |= {name: met for name, met in after.confirmed.items() if before.confirmed.get(name) != met}
    placed = set(after.tree.pieces) - set(before.tree.pieces)
    vouched = tuple(one.id for one in tree.pieces if one in placed or one.id in step.vouched_pieces)
    update = {"tree": tree, "doubts": doubts, "confirmed": confirmed, "vouched_pieces": vouched}
    game.set_up(game.setup.updated(after.stated))
    game.advance(step.model_copy(update=update | {"change": EDITED_THE_FILE}))
    return game


def load_tree_file(path: Path) -> TreeFile:
    """Raises `InputError` or `OSError`."""
    try:
        with path.open("rb") as file:
            return parse_tree_file(file.read(MAX_FILE_BYTES + 1))
    except TreeError as error:
        number = f"{len(error.problems)} problems" if len(error.problems) > 1 else "a problem"
        lines = [f"The tree file {path} has {number}:", *(f"  - {problem}" for problem in error.problems)]
        raise InputError("\n".join(lines)) from None


def load_saved_game(path: Path) -> tuple[PlayedGame, TreeFile | None]:
    """Raises `InputError` or `OSError`."""
    try:
        with path.open("rb") as file:
            return parse_saved_game(file.read(MAX_BYTES + 1))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _stated_with(paths: Sequence[Path]) -> tuple[Stated, tuple[str, ...]]:
    """What a game file among the paths states, or a note on one with another name that cannot be read."""
    files = [file for path in paths if path.is_dir() for file in files_in(path)]
    files += [path for path in paths if path.suffix.lower() == ".toml" and path.is_file()]
    try:
        used = game_file_among(files)
        idle = (file for file in files if file != used and is_game_file(file))
        notes = tuple(readable(f"Not used: {file.name}, as there is a game.toml.") for file in idle)
        return load_game_file(used) if used else {}, notes
    except InputError as error:
        if any(file.name.casefold() in NAMES for file in files):
            raise
        return {}, (readable(f"Not used: {error}"),)


def _title(paths: Sequence[Path]) -> str:
    first = paths[0].resolve() if paths else Path()
    return readable(first.name if len(paths) == 1 else first.parent.name) or "Kunugi"


def _holds_a_game(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".txt", SAVED_SUFFIX) and path.is_file()


def _holds_results_alone(path: Path) -> bool:
    """A folder with photos of its own means those photos."""
    has_game = (path / TREE_FILE).is_file() or (path / TREE_FILE).with_suffix(SAVED_SUFFIX).is_file()
    return has_game and not any(map(is_media, files_in(path)))
