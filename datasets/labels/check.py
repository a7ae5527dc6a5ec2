"""Reads a data set in any of the formats, and finds all that is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ...scoring import TreeError, load_tree
from ...vision.inputs.images import load_photo
from ...vision.inputs.paths import is_litter
from ...vision.inputs.photo import PhotoError
from .coco import read_coco
from .formats import POINTS, SPLITS, DataSet, Entry
from .matching import UNORDERED, points_of
from .sidecar import KINDS, TRUTH, LabelError, label_file, photos_with_labels, read_labels, visible_files
from .supports import kinds_of, support_problems
from .yolo import LABEL_STUDIO_NOTES, is_config, looks_like_yolo, read_yolo

MOST_NAMED = 5  # of a long list of photos in a message
MIDWAY = 0.25  # of a piece's length: how far its centre may be from the middle of its ends


def read_data_set(source: Path) -> DataSet:
    """`source` is a folder, a YOLO data set's YAML file, or a COCO file. Raises `LabelError`."""
    if not source.exists():
        raise LabelError(f"There is no file or folder {source}. Check the path.")
    if source.is_file():
        data_set = read_yolo(source.parent, source) if is_config(source) else read_coco([source])
    elif photos_with_labels(source):
        data_set = read_own(source)
    else:
        data_set = _read_export(source)
    if not data_set.names_points and (point := _point_in_the_middle(data_set.entries)):
        data_set.problems.append(
            f"{source} has its points in another order: point {point + 1} is the centre. List their names "
            f"({', '.join(POINTS)}) in that order, as 'kpt_names' in data.yaml or 'keypoints' in COCO."
        )
    if unlabelled := [str(entry.name) for entry in data_set.entries if not entry.labelled]:
        data_set.warnings.append(f"No labels were found for {listed(unlabelled)}.")
    return data_set


def _point_in_the_middle(entries: Sequence[Entry]) -> int | None:
    """The point that lies midway between the other two in most of the straight pieces, if one does."""
    straight = [one for entry in entries for one in entry.labels if one.kind not in UNORDERED]
    points = np.reshape([points_of(label) for label in straight if all(label.points)], (-1, 3, 2))
    after, before = np.roll(points, -1, axis=1), np.roll(points, 1, axis=1)
    off, length = (np.linalg.norm(one, axis=2) for one in (points - (after + before) / 2, after - before))
    votes = (off < MIDWAY * length).sum(axis=0)
    return int(votes.argmax()) if 2 * votes.max() > len(points) else None


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _read_export(folder: Path) -> DataSet:
    inside = [path for path in folder.iterdir() if not is_litter(path)]
    if len(inside) == 1 and inside[0].is_dir() and inside[0].name.casefold() not in (*SPLITS, "labels"):
        return _read_export(inside[0])  # the folder that unzipping puts around it
    if looks_like_yolo(folder):
        return read_yolo(folder)
    beside = (folder, *(folder / name for name in ("annotations", *SPLITS)))
    files = [file for file in visible_files(folder) if file.name not in (TRUTH, LABEL_STUDIO_NOTES)]
    if found := [file for file in files if file.suffix.lower() == ".json" and file.parent in beside]:
        return read_coco(found)
    raise LabelError(
        f"{folder} holds no labels: none from 'kunugi annotate', no YOLO data set and no COCO file."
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
            entry = Entry(name, photo if photo.is_file() else None, str(label_file(photo)), own=stored)
            entry.labels, entry.confirmed = stored.labels, stored.confirmed
            entry.named = {label.id for label in stored.labels}
            data_set.entries.append(entry)
    for truth in sorted({folder / entry.name.parent / TRUTH for entry in data_set.entries}):
        try:
            if truth.is_file():
                load_tree(truth)
        except TreeError as error:
            data_set.problems += [f"{truth}: {problem}" for problem in error.problems]
    return data_set


def check(source: Path) -> dict[str, Any]:
    """The counts, the problems and the warnings of a data set."""
    data_set = read_data_set(source)
    entries = data_set.entries
    kinds = Counter(label.kind for entry in entries for label in entry.labels)
    problems = [*data_set.problems, *_damaged_images(entries), *tree_problems(entries)]
    if not problems and not any(entry.labelled for entry in entries):
        problems.append(f"{source} holds no labelled photos.")
    own = [entry.own for entry in entries if entry.own]
    return {
        "format": data_set.format,
        "photos": len(entries),
        "confirmed": sum(labels.confirmed for labels in own) if data_set.format == "Kunugi" else None,
        "from_games": sum(labels.trainable and not labels.confirmed for labels in own),
        "labels": {kind: kinds[kind] for kind in KINDS},
        "problems": problems,
        "warnings": data_set.warnings,
    }


def sound_labels(folder: Path) -> list[Entry]:
    """The labelled photos under `folder`. Raises `LabelError` with the problems of their labels, if any."""
    data_set = read_own(folder)
    if problems := [*data_set.problems, *tree_problems(data_set.entries)]:
        raise LabelError("\n".join([*problems, f"Mend these first: see 'kunugi annotate' on {folder}."]))
    return data_set.entries


def missing_image(entry: Entry) -> str:
    return f"{entry.source}: the image {entry.name} is missing"


def _damaged_images(entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        try:
            if entry.image:
                load_photo(entry.image, str(entry.image))
        except PhotoError as error:
            yield str(error)


def tree_problems(entries: list[Entry]) -> Iterator[str]:
    yield from (missing_image(entry) for entry in entries if entry.labelled and not entry.image)
    trees = defaultdict(list)
    for entry in entries:
        trees[entry.name.parent].append(entry)
    for tree, photos in trees.items():
        if tree.parts and len(splits := sorted({entry.split for entry in photos})) > 1:
            yield f"The photos of {tree} are split between {' and '.join(splits)}. Keep a tree in one split."
        kinds = kinds_of(label for entry in photos for label in entry.labels)
        for entry in photos:
            yield from (f"{entry.source}: {problem}" for _, problem in support_problems(entry.labels, kinds))
