"""Read and write tree files."""

import json
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Any

from .pieces import TreeError
from .tree import Tree

MAX_FILE_BYTES = 1_000_000  # a full box takes about 5 kB


def load_tree(path: str | PathLike[str]) -> Tree:
    """Read a tree file. Raises `TreeError` with all of its problems, or `OSError`."""
    if Path(path).suffix.lower() == ".kunugi":
        raise TreeError(["That is a saved game, not a tree file. Open it with kunugi.games.Game.open."])
    with open(path, "rb") as file:
        return loads_tree(file.read(MAX_FILE_BYTES + 1))


def loads_tree(content: bytes) -> Tree:
    """Parse a tree file's content. Raises `TreeError`."""
    if len(content) > MAX_FILE_BYTES:
        raise TreeError([f"The file is larger than {MAX_FILE_BYTES // 10**6} MB, the limit for a tree file."])
    if not content.strip():
        raise TreeError(["The file is empty."])
    try:
        data = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        hint = "Look there for a stray or missing comma, a comment, or quotes that are not straight."
        raise TreeError([f"Not valid JSON at {where}: {error.msg}. {hint}"]) from None
    except UnicodeDecodeError:
        raise TreeError(["The file is not UTF-8 text. Save it with the UTF-8 encoding."]) from None
    except TreeError:
        raise
    except (RecursionError, ValueError):
        raise TreeError(["The JSON is nested too deeply, or holds an endless number."]) from None
    return Tree.from_json(data)


def dump_tree(tree: Tree) -> str:
    """Return the text of a tree file, with one piece a line so that it is easy to correct."""
    data = tree.to_json()
    lines = ",\n".join(f" {json.dumps(piece, ensure_ascii=False)}" for piece in data.pop("pieces"))
    return f'{json.dumps(data)[:-1]}, "pieces": [\n{lines}\n]}}\n'


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise TreeError([f"The key {key!r} appears twice in one object. Keep one." for key in repeated])
    return dict(pairs)
