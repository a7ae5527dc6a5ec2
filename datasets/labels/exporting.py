"""Labelled photos as a data set for other tools."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Literal

import yaml

from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ..model_layout import data_yaml, label_lines
from .check import sound_labels
from .coco import write_coco
from .examples import example_of
from .formats import Entry
from .sidecar import Label, LabelError
from .supports import kinds_of, with_possible_supports
from .yolo import write_texts, write_yolo

Format = Literal["yolo-pose", "yolo-detect", "yolo-model", "coco"]


def held_back(trees: Iterable[str], share: float) -> set[str]:
    """The trees for validation: at least one if any are asked for, and never all."""
    order = sorted(set(trees), key=lambda tree: hashlib.sha256(tree.encode(errors="replace")).digest())
    return set(order[: min(max(round(share * len(order)), share > 0), len(order) - 1)])


def as_jpeg(name: PurePosixPath) -> PurePosixPath:
    """Another suffix stays in the name, so that `1.png` and `1.heic` do not become one file."""
    return name if name.suffix == ".jpg" else name.with_name(f"{name.name}.jpg")


def drop_supports_left_behind(entries: Sequence[Entry]) -> None:
    """A support may be labelled only in photos that are not among these."""
    labels = defaultdict[PurePosixPath, list[Label]](list)
    for entry in entries:
        labels[entry.name.parent] += entry.labels
    kinds = {tree: kinds_of(some) for tree, some in labels.items()}
    for entry in entries:
        here = kinds[entry.name.parent] | kinds_of(entry.labels)
        entry.labels = [with_possible_supports(label, here) for label in entry.labels]


def export_labels(
    folder: Path, out: Path, to: Format, val: float, confirmed_only: bool = True
) -> Counter[str]:
    """Writes a data set of upright copies without metadata, and returns the number of photos a split."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise LabelError(
            f"{out} is not empty. Choose a new folder, so that no old split mixes with this one."
        )
    labelled = sound_labels(folder)
    if not (entries := [entry for entry in labelled if entry.confirmed or not confirmed_only]):
        advice = (
            "Confirm some in 'kunugi annotate', or pass --all."
            if labelled
            else "Run 'kunugi annotate' on it."
        )
        raise LabelError(f"{folder} has no confirmed photos. {advice}")
    drop_supports_left_behind(entries)
    for_val = held_back((str(entry.name.parent) for entry in entries), val)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".kunugi-") as scratch:
        draft = Path(scratch, "data")
        examples = [
            example_of(folder / one.name, one.own) for one in entries if one.own and to == "yolo-model"
        ]
        for entry in entries:
            pixels = load_photo(folder / entry.name).pixels
            entry.split = "val" if str(entry.name.parent) in for_val else "train"
            entry.name, entry.size = as_jpeg(entry.name), (pixels.shape[1], pixels.shape[0])
            copy = draft / "images" / entry.split / entry.name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(jpeg_of(pixels))
        if to == "coco":
            write_coco(draft, entries)
        elif to == "yolo-model":
            write_texts(draft, entries, list(map(label_lines, examples)), yaml.safe_load(data_yaml()))
        else:
            write_yolo(draft, entries, pose=to == "yolo-pose")
        out.mkdir(exist_ok=True)
        for part in draft.iterdir():
            part.rename(out / part.name)
    return Counter(entry.split for entry in entries)
