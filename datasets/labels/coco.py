"""Read and write COCO keypoints, laid out as CVAT expects. What COCO lacks goes under the key `kunugi`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np
from pydantic import BaseModel, PositiveFloat, field_validator

from .formats import POINTS, SPLITS, TOLERANCE, DataSet, Entry, parse_label, point_order
from .orientation import is_on_its_side
from .sidecar import KINDS, Label, LabelError, PhotoLabels, photos_in, problems_of, read_json, read_text

EXTRAS = {"id", "on", "source", "confidence"}
LABEL_STUDIO_POINTS = "default"  # the class under which Label Studio writes one set of points a photo


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: PositiveFloat | None  # Label Studio writes null for a photo that it neither has nor labels
    height: PositiveFloat | None
    kunugi: PhotoLabels | None = None

    @field_validator("kunugi", mode="before")
    @classmethod
    def _without_labels(cls, value: Any) -> Any:
        return value | {"labels": []} if isinstance(value, dict) else value


class _Category(BaseModel):
    id: int
    name: str
    keypoints: list[str | int] = []


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int
    bbox: tuple[float, float, float, float]
    keypoints: list[float] = []
    kunugi: dict[str, Any] = {}


class _File(BaseModel):
    info: Any = None
    images: list[_Image]
    categories: list[_Category]
    annotations: list[Any]  # checked one by one, so that one fault hides no other


def write_coco(out: Path, entries: Sequence[Entry]) -> None:
    """Write an annotation file for each split, whose images lie in `out/images/SPLIT`."""
    (out / "annotations").mkdir()
    categories = [
        {"id": number, "name": kind, "supercategory": "", "keypoints": POINTS, "skeleton": [[1, 2], [1, 3]]}
        for number, kind in enumerate(KINDS, 1)
    ]
    for split in {entry.split for entry in entries}:
        images: list[object] = []
        annotations: list[object] = []
        for number, entry in enumerate((one for one in entries if one.split == split), 1):
            width, height = size = entry.size or (1, 1)
            image = {"id": number, "file_name": str(entry.name), "width": width, "height": height}
            images.append(image | {"kunugi": entry.content.model_dump(include={"confirmed", "game"})})
            for label in entry.content.labels:
                annotations.append({"id": len(annotations) + 1, "image_id": number, **_written(label, size)})
        lists = {"licenses": [], "categories": categories, "images": images, "annotations": annotations}
        (out / "annotations" / f"person_keypoints_{split}.json").write_text(json.dumps({"info": {}} | lists))


def _written(label: Label, size: tuple[float, float]) -> dict[str, object]:
    low, high = np.reshape(label.box, (2, 2)) * size
    points = np.array([point or (0, 0, 0) for point in label.points], float) * (*size, 1)
    return {
        "category_id": KINDS.index(label.kind) + 1,
        "bbox": np.r_[low, high - low].round(5).tolist(),
        "area": (high - low).prod().round(2),
        "iscrowd": 0,
        "segmentation": [],
        "keypoints": [value for x, y, flag in points.round(5) for value in (x, y, int(flag))],
        "num_keypoints": sum(point is not None for point in label.points),
        "kunugi": label.model_dump(include=EXTRAS),
    }


def read_coco(files: Sequence[Path]) -> DataSet:
    data_set = DataSet("COCO")
    for file in files:
        try:
            if read_text(file).lstrip().startswith("["):
                raise LabelError(f"{file}: a list, as in Label Studio's own JSON. Export as YOLO or COCO.")
            _read(file, read_json(file, _File), data_set)
        except LabelError as error:
            data_set.problems += str(error).splitlines()
    return data_set


def _read(file: Path, content: _File, data_set: DataSet) -> None:
    if isinstance(content.info, dict) and content.info.get("contributor") == "Label Studio":
        data_set.upright, data_set.marks_hidden = True, False
    entries = dict(_entries(file, content.images, data_set.problems))
    categories = {category.id: category for category in content.categories}
    annotations, faults, warnings = {}, {}, set()
    for position, raw in enumerate(content.annotations):
        try:
            annotations[position] = annotation = _Annotation.model_validate(raw)
            _correct_size(entries.get(annotation.image_id), annotation)
        except ValueError as error:
            faults[position] = problems_of(error)
    for position, annotation in annotations.items():
        try:
            if not (entry := entries.get(annotation.image_id)):
                raise ValueError(f"there is no image with the id {annotation.image_id!r}")
            if not (category := categories.get(annotation.category_id)):
                raise ValueError(f"there is no category with the id {annotation.category_id}")
            if annotation.keypoints and category.name == LABEL_STUDIO_POINTS:
                warnings.add("Label Studio ties no points to pieces here. Its YOLO export keeps the points.")
                continue
            if annotation.keypoints and all(str(name).isdecimal() for name in category.keypoints):
                data_set.names_points = False  # CVAT numbers them, unless told otherwise
            if annotation.keypoints and not category.keypoints:
                warnings.add(f"its points have no names, and are taken as {', '.join(POINTS)}.")
            entry.content.labels.append(_label(annotation, entry, category))
            entry.labelled = True
        except ValueError as error:
            faults[position] = problems_of(error)
    data_set.problems += [f"{file}: annotations[{at}]: {'; '.join(faults[at])}" for at in sorted(faults)]
    data_set.warnings += [f"{file}: {warning}" for warning in sorted(warnings)]
    data_set.entries += entries.values()


def _entries(file: Path, images: Sequence[_Image], problems: list[str]) -> Iterator[tuple[int | str, Entry]]:
    """Yield each image's id and its entry, as yet without labels."""
    hints = file.stem.split("_")[-1], file.parent.name
    split = next((hint for hint in hints if hint.casefold() in SPLITS), "")
    root = file.parent.parent if file.parent.name == "annotations" else file.parent
    folders = (root / "images" / split, root / "images", root / split, root)
    by_name, ids = defaultdict(list), set()
    for photo in photos_in(root):
        by_name[photo.name.casefold()].append(photo)
    for image in images:
        name = PurePosixPath(image.file_name.replace("\\", "/"))
        # Tools write where the photo lay on their server. Only the data set itself is searched.
        outside = name.is_absolute() or ".." in name.parts or ":" in image.file_name
        found = [] if outside else [one / name for one in folders if (one / name).is_file()][:1]
        parts = re.split(r"[/:]|\?d=", unquote(str(name)))
        found = found or _ending_most_like(parts, by_name[parts[-1].casefold()])
        path = found[0] if found else None
        if outside:
            inside = (path.relative_to(one).as_posix() for one in folders if path and one in path.parents)
            name = PurePosixPath(next(inside, parts[-1]))
        if len(found) > 1:
            choices = " or ".join(one.relative_to(root).as_posix() for one in found)
            problems.append(f"{file}: the image {image.file_name!r} could be {choices}")
        if name.name in ("", ".."):
            problems.append(f"{file}: the image {image.file_name!r} names no file")
        elif image.id in ids:
            problems.append(f"{file}: more than one image has the id {image.id!r}")
        else:
            ids.add(image.id)
            size = (image.width, image.height) if image.width and image.height else None
            content = image.kunugi or PhotoLabels(confirmed=True, labels=[])
            # Tools list the photos that nobody has opened too, so only ours can say that one is empty.
            yield image.id, Entry(name, path, file, content, split, size, labelled=bool(image.kunugi))


def _ending_most_like(parts: Sequence[str], paths: list[Path]) -> list[Path]:
    for count in range(2, len(parts) + 1):
        paths = [path for path in paths if list(path.parts[-count:]) == parts[-count:]] or paths
    return paths


def _correct_size(entry: Entry | None, annotation: _Annotation) -> None:
    """Swap the stated width and height if a box fits only the upright photo."""
    if entry and entry.size and entry.image:
        (x, y, wide, high), (width, height) = annotation.bbox, entry.size
        sticks_out = max((x + wide) / width, (y + high) / height) > 1 + TOLERANCE
        if sticks_out and is_on_its_side(entry.image, entry.size):
            entry.size = (height, width)


def _label(annotation: _Annotation, entry: Entry, category: _Category) -> Label:
    if not entry.size:
        raise ValueError(f"the image {entry.name} has no width and height")
    order = point_order(category.keypoints or POINTS) if annotation.keypoints else []
    if (count := len(annotation.keypoints)) != 3 * len(order):
        raise ValueError(f"{count} numbers in 'keypoints', but {len(order)} points have {3 * len(order)}")
    (x, y, wide, high), (width, height) = annotation.bbox, entry.size
    box = (x / width, y / height, (x + wide) / width, (y + high) / height)
    points = (np.reshape(annotation.keypoints, (-1, 3)) / (width, height, 1)).tolist()
    extras = {key: value for key, value in annotation.kunugi.items() if key in EXTRAS}
    if any(label.id == extras.get("id") for label in entry.content.labels):
        extras = {}  # the annotation was copied in another tool
    return parse_label(category.name, box, zip(order, points, strict=True), **extras)
