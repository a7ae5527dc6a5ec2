"""Pack and open a contribution: labelled photos, true trees, a scanned box and a licence in one zip."""

import json
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from ... import __version__
from ...scoring import TreeError
from ...scoring.file import dump_tree
from ...system.files import replace_file, write_whole
from ...vision.inputs.archives import Unpacker, is_zip
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ..scan.box_format import BOX_FILE, read_box, write_box
from ..scan.preview import draw_preview
from .check import valid_labels
from .sidecar import TRUTH, LabelError, photos_in, visible_files, write_labels
from .supports import with_possible_supports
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
    """Unpack a zip into a temporary folder, or yield any other path. Raises `InputError` or `LabelError`."""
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
    """Find the folder of the scanned box in a contribution, or among a user's photos."""
    return next((file.parent for file in visible_files(folder) if file.name == BOX_FILE), None)


def pack(folder: Path | None, box: Path | None, out: Path, licence: str, credit: str) -> Counter[str]:
    """Write a contribution, and count what it holds. Raises `LabelError`, `BoxError` or `PhotoError`.

    Every picture is encoded anew and gets a plain name, so no place, date or camera comes along.
    """
    if out.exists():
        raise LabelError(f"{out} exists. Choose another name, or delete it first.")
    if folder and not folder.is_dir():
        raise LabelError(f"There is no folder {folder}. Check the path.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".kunugi-") as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        counts = _copy_trees(folder, draft / "trees") if folder else Counter()
        if box := box or (folder and scanned_box(folder)):
            described, pieces = read_box(box)
            write_box(draft / "box", described, pieces, draw_preview(pieces))
            counts["scanned_pieces"] = len(pieces)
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


def _copy_trees(folder: Path, draft: Path) -> Counter[str]:
    """Copy all the photos of each tree that is known, and of any other those that can be trained on."""
    trainable = {photo: labels for photo, labels in valid_labels(folder).items() if labels.trainable}
    labels = with_possible_supports(trainable)
    counts = Counter(labelled_photos=len(labels), left_out=len(photos_in(folder)))
    for tree, photos in groupby(photos_in(folder), lambda photo: photo.parent):
        try:
            truth = true_tree(tree)
        except TreeError as error:
            raise LabelError(f"{tree / TRUTH}: {error}") from None
        if not (wanted := [photo for photo in photos if truth or photo in labels]):
            continue
        counts.update(trees=1, true_trees=int(bool(truth)), photos=len(wanted), left_out=-len(wanted))
        (copy := draft / f"tree-{counts['trees']:03}").mkdir(parents=True)
        if truth:
            write_whole(copy / TRUTH, dump_tree(truth))
        for number, photo in enumerate(wanted, 1):
            file = copy / f"photo-{number:02}.jpg"
            write_whole(file, jpeg_of(load_photo(photo, str(photo)).pixels))
            if photo in labels:
                write_labels(file, labels[photo])
    if not counts["trees"]:
        raise LabelError(
            f"{folder} has no confirmed photos, no checked games and no {TRUTH}. "
            "See 'kunugi annotate' and 'kunugi dataset add'."
        )
    return counts


def _notice(licence: str, credit: str) -> str:
    return (
        f"The photos, labels, tree files and scan in this archive are offered under {licence}:\n"
        f"{LICENCES[licence]}\n"
        + (f"Credit: {credit}\n" if credit else "")
        + "The game's artwork, which they show, belongs to its makers and is not covered.\n"
    )
