"""A contribution: labelled photos, their true trees and a scanned box in one zip, with a licence."""

import json
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ... import __version__
from ...scoring import TreeError
from ...scoring.file import dump_tree
from ...system.files import replace_file, write_whole
from ...vision.inputs.archives import Unpacker, is_zip
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ..scan.box_format import BOX_FILE, BoxError, read_box, write_box
from ..scan.preview import draw_preview
from .check import sound_labels
from .sidecar import TRUTH, LabelError, PhotoLabels, photos_in, visible_files, write_labels
from .supports import kinds_of, with_possible_supports
from .truth import true_tree

FORMAT = 1
MANIFEST = "contribution.json"
LICENCES = {
    "CC0-1.0": "https://creativecommons.org/publicdomain/zero/1.0/",
    "CC-BY-4.0": "https://creativecommons.org/licenses/by/4.0/",
    "CC-BY-SA-4.0": "https://creativecommons.org/licenses/by-sa/4.0/",
}


@contextmanager
def opened(source: Path) -> Iterator[Path]:
    """A zip as a temporary folder, and any other path as it is. Raises `InputError` or `LabelError`."""
    with ExitStack() as stack:
        folder = source
        if is_zip(source):
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="kunugi-")))
            Unpacker().unpack(source, folder)
        _check_format(folder / MANIFEST, source)
        try:
            yield folder
        except LabelError as error:
            raise LabelError(str(error).replace(str(folder), str(source))) from None


def _check_format(manifest: Path, source: Path) -> None:
    try:
        readable = not manifest.is_file() or json.loads(manifest.read_bytes())["format"] == FORMAT
    except (ValueError, LookupError, TypeError, RecursionError):
        readable = False
    if not readable:
        raise LabelError(f"The {MANIFEST} in {source} is damaged, or was written by a newer Kunugi.")


def scanned_box(folder: Path) -> Path | None:
    """The folder of the scanned box that lies in a contribution, or among a user's photos."""
    return next((file.parent for file in visible_files(folder) if file.name == BOX_FILE), None)


def pack(folder: Path | None, box: Path | None, out: Path, licence: str, credit: str) -> Counter[str]:
    """Writes a contribution, and returns what it holds. Raises `LabelError` or `PhotoError`.

    Every picture is encoded anew and gets a plain name, so no place, date or camera comes along.
    """
    if out.exists():
        raise LabelError(f"{out} exists. Choose another name, or delete it first.")
    if folder and not folder.is_dir():
        raise LabelError(f"There is no folder {folder}. Check the path.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".kunugi-") as scratch:
        draft = Path(scratch, "draft")
        counts = Counter[str]()
        if box := box or (scanned_box(folder) if folder else None):
            try:
                described, pieces = read_box(box)
            except BoxError as error:
                raise LabelError(str(error)) from None
            write_box(draft / "box", described, pieces, draw_preview(pieces))
            counts["scanned_pieces"] = len(pieces)
        if folder:
            _copy_trees(folder, draft / "trees", counts)
            if not counts["trees"]:
                raise LabelError(
                    f"{folder} has no confirmed photos, no checked games and no {TRUTH}. "
                    "See 'kunugi annotate' and 'kunugi dataset add'."
                )
        manifest = {"format": FORMAT, "kunugi": __version__, "licence": licence, "credit": credit}
        write_whole(draft / MANIFEST, json.dumps(manifest, indent=1))
        write_whole(draft / "LICENCE.txt", _notice(licence, credit))
        with zipfile.ZipFile(packed := Path(scratch, "packed.zip"), "w") as archive:
            for file in visible_files(draft):
                entry = zipfile.ZipInfo(file.relative_to(draft).as_posix())  # which has no date
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
        replace_file(packed, out)
    return counts


def _copy_trees(folder: Path, draft: Path, counts: Counter[str]) -> None:
    """All the photos of a tree that is known, and of any other the ones that can be trained on."""
    stored = {folder / entry.name: entry.own for entry in sound_labels(folder)}
    trees = defaultdict[Path, dict[Path, PhotoLabels | None]](dict)
    for photo in photos_in(folder):
        labels = stored.get(photo)
        trees[photo.parent][photo] = labels if labels and labels.trainable else None
    for tree, photos in trees.items():
        try:
            truth = true_tree(tree)
        except TreeError as error:
            raise LabelError(f"{tree / TRUTH}: {error}") from None
        if not (wanted := {photo: labels for photo, labels in photos.items() if labels or truth}):
            counts["left_out"] += len(photos)
            continue
        counts.update(trees=1, true_trees=bool(truth), photos=len(wanted), left_out=len(photos) - len(wanted))
        (copy := draft / f"tree-{counts['trees']:03}").mkdir(parents=True)
        if truth:
            write_whole(copy / TRUTH, dump_tree(truth))
        kinds = kinds_of(label for labels in wanted.values() if labels for label in labels.labels)
        for number, (photo, labels) in enumerate(wanted.items(), 1):
            write_whole(
                file := copy / f"photo-{number:02}.jpg", jpeg_of(load_photo(photo, str(photo)).pixels)
            )
            if labels:
                counts["labelled_photos"] += 1
                here = kinds | kinds_of(labels.labels)
                held = [with_possible_supports(label, here) for label in labels.labels]
                write_labels(file, labels.model_copy(update={"labels": held}))


def _notice(licence: str, credit: str) -> str:
    return (
        f"The photos, labels, tree files and scan in this archive are offered under {licence}:\n"
        f"{LICENCES[licence]}\n"
        + (f"Credit: {credit}\n" if credit else "")
        + "The game's artwork, which they show, belongs to its makers and is not covered.\n"
    )
