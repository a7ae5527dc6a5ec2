"""The files that a scored game leaves in a folder, and how it is opened from them again."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from ..scoring import Tree, TreeError, load_tree
from ..scoring.doubts import counts_in
from ..scoring.edits import carry_edits
from ..scoring.file import dump_tree
from ..scoring.setup import parse_game
from ..system.files import write_whole
from ..vision.inputs.paths import OVERLAY_NAME, InputError
from ..vision.reading import Reading
from .result import Scored

TREE_FILE, RESULT_FILE, SHEET_FILE, DIAGRAM_FILE = "tree.json", "result.json", "sheet.html", "diagram.svg"
SAVED_SUFFIX = ".kunugi"  # a tree file's game is saved beside it, under the same stem

Files = dict[Path, bytes | None]  # None removes the file


def corrected_tree_file(folder: Path) -> Path | None:
    """The tree file in a folder of results, if somebody has changed it or put it there."""
    return folder / TREE_FILE if _is_edited(folder / TREE_FILE) else None


def open_game(path: Path) -> Scored:
    """The game in a tree file, a saved game, or a folder of results. Raises `InputError`.

    Where both files are there, edits to the tree file are carried into the game.
    """
    path = path / TREE_FILE if path.is_dir() else path
    saved = path.with_suffix(SAVED_SUFFIX) if path.suffix.lower() != SAVED_SUFFIX else path
    tree_file = path.with_suffix(".json") if path == saved else path
    scored, before = _saved_game(saved) if saved.is_file() else (None, None)
    if scored and (not tree_file.is_file() or (before is None and path == saved)):
        return scored
    after = _tree(tree_file)
    if scored is None or before is None:
        return Scored(parse_game(), Reading(after), tree_file=tree_file)
    if len(set(before.pieces) & set(after.pieces)) < len(before.pieces) // 2:  # no edit, but another tree
        return Scored(scored.game, Reading(after), tree_file=tree_file)
    if after != before:
        tree, doubts = carry_edits(scored.tree, scored.score.doubts, before, after)
        scored = replace(scored, reading=replace(scored.reading or Reading(tree), tree=tree, doubts=doubts))
    return replace(scored, tree_file=tree_file)


def write_folder(
    folder: Path, scored: Scored, inputs: Sequence[Path] | str = (), pictures: bool = True
) -> list[str]:
    """Write all of a game's files or none, and return notes for the user. Raises `InputError` or `OSError`.

    No tree file that somebody has edited is replaced, and none of the `inputs` but a saved game.
    """
    from .diagram import diagram_svg
    from .html import sheet_html

    if isinstance(inputs, str):
        scored, inputs = replace(scored, name=inputs), ()
    given = {path.resolve() for path in inputs if path.suffix.lower() != SAVED_SUFFIX}
    sheet = sheet_html(
        scored.result, scored.reading, scored.photos, scored.name, scored.played, scored.players
    )
    texts = {
        RESULT_FILE: json.dumps(scored.result, indent=1) + "\n",
        SHEET_FILE: sheet,
        DIAGRAM_FILE: diagram_svg(scored.tree),
    }
    folder.mkdir(parents=True, exist_ok=True)
    files, notes = _game_files(folder, scored, given)
    files |= {folder / name: text.encode(errors="replace") for name, text in texts.items()}
    files |= _overlays(folder, scored)
    if clash := next((path for path in files if path.resolve() in given), None):
        raise InputError(f"The results would replace {clash}, which was just scored. Choose another --out.")
    _write_all(files)
    return [*notes, f"Wrote the results to {folder}. Open {folder / SHEET_FILE} to see them."]


def _tree(path: Path) -> Tree:
    try:
        return load_tree(path)
    except TreeError as error:
        number = f"{len(error.problems)} problems" if len(error.problems) > 1 else "a problem"
        lines = [f"The tree file {path} has {number}:", *(f"  - {problem}" for problem in error.problems)]
        raise InputError("\n".join(lines)) from None


def _saved_game(path: Path) -> tuple[Scored, Tree | None]:
    from .saved import MAX_BYTES, parse_with_tree_file  # a plain tree file does without pydantic

    with path.open("rb") as file:
        try:
            return parse_with_tree_file(file.read(MAX_BYTES + 1))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


def _game_files(folder: Path, scored: Scored, given: set[Path]) -> tuple[Files, list[str]]:
    """The tree file, its receipt and the saved game, under the first name that is this game's or free."""
    from .saved import dump_game

    source = scored.tree_file and scored.tree_file.resolve()
    reopened = source and source.parent == folder.resolve() and source.with_suffix(SAVED_SUFFIX).is_file()
    for path in [folder / source.name] if source and reopened else _tree_file_names(folder):
        if path.resolve() == source or not _is_edited(path) or _holds(path, scored.tree):
            break
    saved, notes = path.with_suffix(SAVED_SUFFIX), []
    files: Files = {}
    if path.resolve() != source and _has_other_answers(saved, scored):
        files[earlier := saved.with_stem(f"{saved.stem}-earlier")] = saved.read_bytes()
        notes.append(f"The game that was saved here had answers of its own, and is now {earlier}.")
    if _is_edited(path) or path.resolve() in given:
        written = _tree(path)
        if written != scored.tree:
            notes.append(f"{path} is left as it is. {saved.name} holds the answers, and is opened with it.")
    else:
        written, content = scored.tree, dump_tree(scored.tree).encode()
        # The receipt is replaced first, and holds both versions in case the program stops there.
        versions = [path.read_bytes(), content] if path.is_file() else [content]
        files |= {_receipt(path): b"\n".join(map(_digest, versions)), path: content}
    if path.name != TREE_FILE and path.resolve() != source:
        notes.append(
            f"{folder / TREE_FILE} has been corrected, and is kept. The tree just scored is in {path.name}."
        )
    return files | {saved: dump_game(scored, written)}, notes


def _tree_file_names(folder: Path) -> Iterator[Path]:
    yield from (folder / TREE_FILE, folder / "tree-new.json")
    yield from (folder / f"tree-new-{number}.json" for number in count(2))


def _receipt(tree_file: Path) -> Path:
    """Holds the digest of the tree file as Kunugi wrote it. Any other tree file is somebody's work."""
    return tree_file.with_name(f".{tree_file.stem}.sha256")


def _is_edited(path: Path) -> bool:
    written = _receipt(path).read_bytes().split() if _receipt(path).is_file() else []
    return path.is_file() and _digest(path.read_bytes()) not in written


def _holds(path: Path, tree: Tree) -> bool:
    try:
        return load_tree(path) == tree
    except TreeError:
        return False


def _has_other_answers(saved: Path, scored: Scored) -> bool:
    """Whether a saved game holds verdicts or counts that this game lacks."""

    def answers(game: Scored) -> set[tuple[str, int]]:
        return {*game.confirmed.items(), *counts_in(game.reading.doubts if game.reading else ()).items()}

    with suppress(InputError):
        return saved.is_file() and not answers(_saved_game(saved)[0]) <= answers(scored)
    return True


def _overlays(folder: Path, scored: Scored) -> Files:
    """One for each photo that was used, in place of any earlier ones."""
    if not (scored.reading and scored.photos):
        return {}
    from ..vision.overlay import overlay_jpeg

    asked = {question["piece"] for question in scored.result["questions"]} - {None}
    stale: Files = {path: None for path in folder.iterdir() if OVERLAY_NAME.fullmatch(path.name)}
    return stale | {
        folder / f"overlay-{view.photo + 1:02}.jpg": overlay_jpeg(
            scored.photos[view.photo], view, scored.tree, asked
        )
        for view in scored.reading.views
        if view.photo < len(scored.photos)
    }


def _write_all(files: Mapping[Path, bytes | None]) -> None:
    """Write the new files beside the old, then swap them, and swap them back if any one fails."""

    def beside(path: Path, version: str) -> Path:
        return path.with_name(f".{path.name}.{version}")

    try:
        with ExitStack() as undo:
            for path, content in files.items():
                if content is not None:
                    write_whole(beside(path, "new"), content)
                    undo.callback(beside(path, "new").unlink, missing_ok=True)
            for path, content in files.items():
                if path.is_file():
                    undo.callback(path.replace(beside(path, "old")).replace, path)
                if content is not None:
                    undo.callback(beside(path, "new").replace(path).unlink)
            undo.pop_all()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    for path in files:
        beside(path, "old").unlink(missing_ok=True)


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
