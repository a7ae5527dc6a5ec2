"""Detect a data set's format, and read it."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from ...scoring import TreeError, load_tree
from ...vision.inputs.paths import is_litter
from .coco import read_coco
from .formats import POINTS, SPLITS, DataSet, Entry, listed
from .matching import UNORDERED
from .sidecar import MAX_LABELS, TRUTH, LabelError, label_file, photos_with_labels, read_labels, visible_files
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
        is_yaml = source.suffix.lower() in CONFIG_SUFFIXES
        return read_yolo(source.parent, source) if is_yaml else read_coco([source])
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
        name, image = PurePosixPath(photo.relative_to(folder).as_posix()), photo if photo.is_file() else None
        try:
            if labels := read_labels(photo):
                data_set.entries.append(Entry(name, image, label_file(photo), labels))
        except LabelError as error:
            data_set.problems += str(error).splitlines()
    for truth in filter(Path.is_file, sorted({one.source.with_name(TRUTH) for one in data_set.entries})):
        try:
            load_tree(truth)
        except TreeError as error:
            data_set.problems += [f"{truth}: {problem}" for problem in error.problems]
    return data_set
