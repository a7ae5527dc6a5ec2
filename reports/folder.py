"""The files that a scored game leaves in a folder."""

import hashlib
import json
from pathlib import Path

from ..scoring import Tree, TreeError, load_tree
from ..scoring.file import dump_tree
from ..system.files import write_whole
from ..vision.inputs.paths import OVERLAY_NAME
from .result import Scored

TREE_FILE, RESULT_FILE, SHEET_FILE, DIAGRAM_FILE = "tree.json", "result.json", "sheet.html", "diagram.svg"
SPARE_TREE_FILE = "tree-new.json"
# Holds the digest of the tree file as Kunugi wrote it. Any other tree file is somebody's work.
RECEIPT_FILE = ".tree.sha256"


def corrected_tree_file(folder: Path) -> Path | None:
    """The tree file in a folder of results, if somebody has changed it or put it there."""
    path, receipt = folder / TREE_FILE, folder / RECEIPT_FILE
    if not path.is_file():
        return None
    written = receipt.read_bytes().split() if receipt.is_file() else []
    return None if _digest(path.read_bytes()) in written else path


def write_folder(folder: Path, scored: Scored, title: str, pictures: bool = True) -> list[str]:
    """Write the tree file, the result, the sheet and the pictures. Returns notes for the user."""
    from .diagram import diagram_svg
    from .html import sheet_html

    folder.mkdir(parents=True, exist_ok=True)
    notes = _write_tree(folder, scored.tree)
    write_whole(folder / RESULT_FILE, json.dumps(scored.result, indent=1) + "\n")
    write_whole(folder / SHEET_FILE, sheet_html(scored.result, scored.reading, scored.photos, title))
    if pictures:
        write_whole(folder / DIAGRAM_FILE, diagram_svg(scored.tree))
        _write_overlays(folder, scored)
    return [*notes, f"Wrote the results to {folder}. Open {folder / SHEET_FILE} to see them."]


def _write_tree(folder: Path, tree: Tree) -> list[str]:
    content = dump_tree(tree).encode()
    path, receipt = folder / TREE_FILE, folder / RECEIPT_FILE
    if corrected_tree_file(folder) is None:
        # The receipt holds both versions while the file is replaced, in case the program stops there.
        before = path.read_bytes() if path.is_file() else content
        write_whole(receipt, _digest(before) + b"\n" + _digest(content))
        write_whole(path, content)
        write_whole(receipt, _digest(content))
    elif not _holds(path, tree):
        write_whole(folder / SPARE_TREE_FILE, content)
        return [f"{path} has been corrected, and is kept. The tree just scored is in {SPARE_TREE_FILE}."]
    return []


def _holds(path: Path, tree: Tree) -> bool:
    try:
        return load_tree(path) == tree
    except TreeError:
        return False


def _write_overlays(folder: Path, scored: Scored) -> None:
    if scored.reading is None:
        return
    from ..vision.overlay import overlay_jpeg

    asked = {question["piece"] for question in scored.result["questions"]} - {None}
    views = {f"overlay-{view.photo + 1:02}.jpg": view for view in scored.reading.views}
    for name, view in views.items():
        write_whole(folder / name, overlay_jpeg(scored.photos[view.photo], view, scored.tree, asked))
    for path in folder.iterdir():
        if OVERLAY_NAME.fullmatch(path.name) and path.name not in views:
            path.unlink()


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
