"""Read a data set in any of the formats, and list all that is wrong with it."""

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
from .formats import POINTS, SPLITS, DataSet, Entry, listed
from .matching import UNORDERED
from .sidecar import (
    KINDS,
    MAX_LABELS,
    TRUTH,
    LabelError,
    Photos,
    label_file,
    photos_with_labels,
    read_labels,
    visible_files,
)
from .supports import support_problems
from .yolo import CONFIG_SUFFIXES, LABEL_STUDIO_NOTES, looks_like_yolo, read_yolo

OWN_FORMAT = "Kunugi"
MIDWAY = 0.25  # of a piece's length: how far its centre may be from the middle of its ends


def read_data_set(source: Path) -> DataSet:
    """Read a folder, a YOLO data set's YAML file, or a COCO file. Raises `LabelError`."""
    data_set = _read_any_format(source)
    if not data_set.names_points and (point := _middle_point(data_set.entries)):
        data_set.problems.append(
            f"{source} has its points in another order: point {point + 1} is the centre. List their names "
            f"({', '.join(POINTS)}) in that order, as 'kpt_names' in data.yaml or 'keypoints' in COCO."
        )
    for entry in data_set.entries:
        if len(entry.content.labels) > MAX_LABELS:
            raise LabelError(f"{entry.source}: {entry.name} has more than {MAX_LABELS} labels, the limit.")
    if unlabelled := [str(entry.name) for entry in data_set.entries if not entry.labelled]:
        data_set.warnings.append(f"No labels were found for {listed(unlabelled)}.")
    return data_set


def _read_any_format(source: Path) -> DataSet:
    if not source.exists():
        raise LabelError(f"There is no file or folder {source}. Check the path.")
    if source.is_file():
        return (
            read_yolo(source.parent, source)
            if source.suffix.lower() in CONFIG_SUFFIXES
            else read_coco([source])
        )
    if photos_with_labels(source):
        return read_sidecars(source)
    inside = [path for path in source.iterdir() if not is_litter(path)]
    if len(inside) == 1 and inside[0].is_dir() and inside[0].name.casefold() not in (*SPLITS, "labels"):
        return _read_any_format(inside[0])  # the folder that unzipping puts around it
    if looks_like_yolo(source):
        return read_yolo(source)
    folders = (source, *(source / name for name in ("annotations", *SPLITS)))
    files = [file for file in visible_files(source) if file.name not in (TRUTH, LABEL_STUDIO_NOTES)]
    if found := [file for file in files if file.suffix.lower() == ".json" and file.parent in folders]:
        return read_coco(found)
    raise LabelError(f"{source} holds no labels: none from 'kunugi annotate', and no YOLO or COCO files.")


def _middle_point(entries: Sequence[Entry]) -> int | None:
    """Return the point that lies midway between the other two in most straight pieces, if one does."""
    straight = [one for entry in entries for one in entry.content.labels if one.kind not in UNORDERED]
    points = np.reshape([label.xy for label in straight if all(label.points)], (-1, 3, 2))
    after, before = np.roll(points, -1, axis=1), np.roll(points, 1, axis=1)
    off, length = (np.linalg.norm(one, axis=2) for one in (points - (after + before) / 2, after - before))
    votes = (off < MIDWAY * length).sum(axis=0)
    return int(votes.argmax()) if 2 * votes.max() > len(points) else None


def read_sidecars(folder: Path) -> DataSet:
    """Read the labels that `kunugi annotate` keeps beside the photos."""
    data_set = DataSet(OWN_FORMAT)
    for photo in photos_with_labels(folder):
        name = PurePosixPath(photo.relative_to(folder).as_posix())
        try:
            if labels := read_labels(photo):
                data_set.entries.append(
                    Entry(name, photo if photo.is_file() else None, label_file(photo), labels)
                )
        except LabelError as error:
            data_set.problems += str(error).splitlines()
    for truth in filter(Path.is_file, sorted({one.source.with_name(TRUTH) for one in data_set.entries})):
        try:
            load_tree(truth)
        except TreeError as error:
            data_set.problems += [f"{truth}: {problem}" for problem in error.problems]
    return data_set


def valid_labels(folder: Path) -> Photos:
    """Read the labelled photos under `folder`. Raises `LabelError` with their problems, if any."""
    data_set = read_sidecars(folder)
    if problems := [*data_set.problems, *_tree_problems(data_set.entries)]:
        raise LabelError("\n".join([*problems, f"Mend these first: see 'kunugi annotate' on {folder}."]))
    return {folder / entry.name: entry.content for entry in data_set.entries}


def check(source: Path) -> dict[str, Any]:
    """Return the counts, the problems and the warnings of a data set."""
    data_set = read_data_set(source)
    photos, problems = [entry.content for entry in data_set.entries], data_set.problems
    for image in filter(None, (entry.image for entry in data_set.entries)):
        try:
            load_photo(image, str(image))
        except PhotoError as error:
            problems.append(str(error))
    problems += _tree_problems(data_set.entries)
    if not problems and not any(entry.labelled for entry in data_set.entries):
        problems.append(f"{source} holds no labelled photos.")
    kinds = Counter(label.kind for photo in photos for label in photo.labels)
    return {
        "format": data_set.format,
        "photos": len(photos),
        "confirmed": sum(photo.confirmed for photo in photos) if data_set.format == OWN_FORMAT else None,
        "from_games": sum(bool(photo.game) and not photo.confirmed for photo in photos),
        "labels": {kind: kinds[kind] for kind in KINDS},
        "problems": problems,
        "warnings": data_set.warnings,
    }


def _tree_problems(entries: list[Entry]) -> Iterator[str]:
    splits = defaultdict(set)
    for entry in entries:
        splits[entry.name.parent].add(entry.split)
        if entry.labelled and not entry.image:
            yield f"{entry.source}: the image {entry.name} is missing"
    for tree, names in splits.items():
        if tree.parts and len(names) > 1:
            yield f"The photos of {tree} are split between {' and '.join(sorted(names))}. Keep them in one."
    numbered = {entry.name.parent / str(number): entry for number, entry in enumerate(entries)}
    for key, _, problem in support_problems({key: entry.content for key, entry in numbered.items()}):
        yield f"{numbered[key].source}: {problem}"
