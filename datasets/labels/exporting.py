"""Export labelled photos as a YOLO or COCO data set."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Literal

import yaml

from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ..model_layout import data_yaml, label_lines
from .check import valid_labels
from .coco import write_coco
from .examples import example_of
from .formats import Entry, as_jpeg
from .sidecar import LabelError
from .supports import with_possible_supports
from .yolo import piece_config, piece_line, write_yolo

Format = Literal["yolo-pose", "yolo-detect", "yolo-model", "coco"]


def held_back(trees: Iterable[str], share: float) -> set[str]:
    """Choose the trees for validation: at least one if any are asked for, and never all."""
    order = sorted(set(trees), key=lambda tree: hashlib.sha256(tree.encode(errors="replace")).digest())
    return set(order[: min(max(round(share * len(order)), share > 0), len(order) - 1)])


def export_labels(
    folder: Path, out: Path, to: Format, val: float, confirmed_only: bool = True
) -> Counter[str]:
    """Write a data set of upright copies without metadata. Return the number of photos in each split."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise LabelError(
            f"{out} is not empty. Choose a new folder, so that no old split mixes with this one."
        )
    photos = {
        photo: one for photo, one in valid_labels(folder).items() if one.confirmed or not confirmed_only
    }
    if not photos:
        raise LabelError(f"{folder} has no confirmed photos. Use 'kunugi annotate', or pass --all.")
    names = {photo: as_jpeg(PurePosixPath(photo.relative_to(folder).as_posix())) for photo in photos}
    validation = held_back((str(name.parent) for name in names.values()), val)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".kunugi-") as scratch:
        draft, entries, pose = Path(scratch), [], to == "yolo-pose"
        for photo, content in with_possible_supports(photos).items():
            name, pixels = names[photo], load_photo(photo).pixels
            split = "val" if str(name.parent) in validation else "train"
            copy = draft / "images" / split / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(jpeg_of(pixels))
            entries.append(Entry(name, copy, photo, content, split, (pixels.shape[1], pixels.shape[0])))
        if to == "coco":
            write_coco(draft, entries)
        elif to == "yolo-model":
            texts = [label_lines(example_of(photo, content, False)) for photo, content in photos.items()]
            write_yolo(draft, entries, texts, yaml.safe_load(data_yaml()))
        else:
            texts = ["".join(piece_line(label, pose) for label in entry.content.labels) for entry in entries]
            write_yolo(draft, entries, texts, piece_config(pose))
        out.mkdir(exist_ok=True)
        for part in list(draft.iterdir()):
            part.rename(out / part.name)
    return Counter(entry.split for entry in entries)
