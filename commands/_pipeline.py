"""From a user's paths to a score: the steps that `score`, `demo` and `batch` share."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..reports._result import Scored, result_json
from ..scoring import Tree, TreeError, load_tree, score
from ..scoring._game import Game
from ..vision._inputs import InputError, gather, load_inputs, readable
from ..vision._reading import NoTreeError, Reading

if TYPE_CHECKING:
    from ..vision._detector import Detector
    from ..vision._images import Photo


class PhotoReader:
    """The detector and the reader behind one door. The model is loaded once, when it is first needed."""

    def __init__(self, model: Path | None = None, threads: int | None = None) -> None:
        self.model, self.threads = model, threads

    @cached_property
    def _detector(self) -> "Detector":
        from ..vision._detector import Detector, ModelError

        try:
            return Detector(self.model, self.threads)
        except ModelError as error:
            raise InputError(str(error)) from None

    def load(self) -> str:
        """Load the model, and return its fingerprint."""
        return self._detector.fingerprint

    def read(self, photos: Sequence["Photo"]) -> Reading:
        with ThreadPoolExecutor(1) as pool:
            looking = pool.map(self._detector.look, photos)
            from ..vision._reader import read_tree  # slow to import, so it loads while the model runs

            return read_tree(list(looking))


def score_paths(paths: Sequence[Path], game: Game, reader: PhotoReader) -> Scored:
    """Score the one tree in photos, folders, videos or a tree file. Raises `InputError`."""
    if len(paths) == 1 and _is_tree_file(paths[0]):
        tree = _tree(paths[0])
        return Scored(tree, result_json(score(tree, game.cards, game.acorns, game.house_rules)))
    if tree_files := [path for path in paths if _is_tree_file(path)]:
        raise InputError(
            f"{tree_files[0]} is a tree file. Give one tree file alone, or only photos and videos."
        )
    inputs = gather(paths)
    photos, warnings = load_inputs(inputs, min(2, reader.threads or 2))
    try:
        reading = reader.read(photos)
    except NoTreeError as error:
        raise InputError("\n".join([str(error), *warnings])) from None
    result = score(reading.tree, game.cards, game.acorns, game.house_rules, reading.doubts)
    return Scored(reading.tree, result_json(result, reading, warnings), reading, photos)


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
