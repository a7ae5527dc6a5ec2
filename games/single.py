"""From a user's paths to a score: the steps that `score`, `demo` and `batch` share."""

from collections.abc import Sequence
from pathlib import Path

from ..reports.result import Scored, result_json
from ..scoring import Tree, TreeError, load_tree, score
from ..scoring.setup import Game
from ..system.timing import stage
from ..vision import Reader
from ..vision.inputs.paths import InputError, readable


def score_paths(paths: Sequence[Path], game: Game, reader: Reader) -> Scored:
    """Score the one tree in photos, folders, videos or a tree file. Raises `InputError`."""
    if len(paths) == 1 and _is_tree_file(paths[0]):
        tree = _tree(paths[0])
        return Scored(tree, result_json(score(tree, game.cards, game.acorns, game.house_rules)))
    if tree_files := [path for path in paths if _is_tree_file(path)]:
        raise InputError(
            f"{tree_files[0]} is a tree file. Give one tree file alone, or only photos and videos."
        )
    reading = reader.read(paths)
    with stage("score"):
        result = score(reading.tree, game.cards, game.acorns, game.house_rules, reading.doubts)
    return Scored(reading.tree, result_json(result, reading), reading, reading.photos)


def title_of(paths: Sequence[Path]) -> str:
    first = paths[0].resolve()
    return readable(first.name if len(paths) == 1 else first.parent.name) or "Kunugi"


def _is_tree_file(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".txt") and path.is_file()


def _tree(path: Path) -> Tree:
    try:
        return load_tree(path)
    except TreeError as error:
        count = f"{len(error.problems)} problems" if len(error.problems) > 1 else "a problem"
        lines = [f"The tree file {path} has {count}:", *(f"  - {problem}" for problem in error.problems)]
        raise InputError("\n".join(lines)) from None
