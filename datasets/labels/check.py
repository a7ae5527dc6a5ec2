"""Reads a data set in any of the formats, and finds all that is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from ...scoring.pieces import may_rest_on
from ...vision.inputs.images import load_photo
from ...vision.inputs.photo import PhotoError
from .coco import read_coco
from .formats import SPLITS, DataSet, Entry
from .sidecar import KINDS, LabelError, label_file, photos_with_labels, read_labels, visible_files
from .yolo import read_yolo


def read_data_set(source: Path) -> DataSet:
    """`source` is a folder, a YOLO data set's YAML file, or a COCO file. Raises `LabelError`."""
    if not source.exists():
        raise LabelError(f"There is no file or folder {source}. Check the path.")
    if source.is_file():
        return (
            read_yolo(source.parent, source)
            if source.suffix.lower() in (".yaml", ".yml")
            else read_coco([source])
        )
    if photos_with_labels(source):
        return read_own(source)
    files = visible_files(source)
    configs = [file for file in files if file.parent == source and file.suffix.lower() in (".yaml", ".yml")]
    if configs or any(
        file.suffix.lower() == ".txt" and "labels" in file.relative_to(source).parts for file in files
    ):
        return read_yolo(source, min(configs, key=lambda file: file.stem != "data", default=None))
    beside = (source, *(source / name for name in ("annotations", *SPLITS)))
    if found := [file for file in files if file.suffix.lower() == ".json" and file.parent in beside]:
        return read_coco(found)
    raise LabelError(
        f"{source} holds no labels: none from 'kunugi annotate', no YOLO data set and no COCO file."
    )


def read_own(folder: Path) -> DataSet:
    """The labels that `kunugi annotate` keeps beside the photos."""
    data_set = DataSet("Kunugi")
    for photo in photos_with_labels(folder):
        try:
            stored = read_labels(photo)
        except LabelError as error:
            data_set.problems += str(error).splitlines()
            continue
        if stored:
            name = PurePosixPath(photo.relative_to(folder).as_posix())
            image, file = photo if photo.is_file() else None, str(label_file(photo))
            data_set.entries.append(Entry(name, image, file, "", stored.labels, None, stored.confirmed, True))
    return data_set


def check(source: Path) -> dict[str, Any]:
    """The counts and the problems of a data set."""
    data_set = read_data_set(source)
    entries = data_set.entries
    kinds = Counter(label.kind for entry in entries for label in entry.labels)
    problems = [*data_set.problems, *_image_problems(entries), *_tree_problems(entries)]
    return {
        "format": data_set.format,
        "photos": len(entries),
        "confirmed": sum(entry.confirmed for entry in entries) if data_set.format == "Kunugi" else None,
        "labels": {kind: kinds[kind] for kind in KINDS},
        "problems": problems if entries or problems else [f"{source} holds no photos."],
    }


def missing_image(entry: Entry) -> str:
    return f"{entry.source}: the image {entry.name} is missing"


def _image_problems(entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        try:
            if entry.image is None:
                yield missing_image(entry)
            else:
                load_photo(entry.image, str(entry.image))
        except PhotoError as error:
            yield str(error)


def _tree_problems(entries: list[Entry]) -> Iterator[str]:
    trees = defaultdict(list)
    for entry in entries:
        trees[entry.name.parent].append(entry)
    for tree, photos in trees.items():
        if tree.parts and len(splits := sorted({entry.split for entry in photos})) > 1:
            yield f"The photos of {tree} are split between {' and '.join(splits)}. Keep a tree in one split."
        anywhere = {label.id: label.kind for entry in photos for label in entry.labels} | {"trunk": "trunk"}
        for entry in photos:
            yield from _support_problems(entry, anywhere | {label.id: label.kind for label in entry.labels})


def _support_problems(entry: Entry, kinds: Mapping[str, str]) -> Iterator[str]:
    for label in entry.labels:
        for support in label.on:
            if support not in kinds:
                yield f"{entry.source}: {label.id} rests on {support}, which no photo of this tree labels"
            elif support == label.id or not may_rest_on(label.kind, kinds[support]):
                yield f"{entry.source}: {label.id}, a {label.kind}, cannot rest on {support}"
