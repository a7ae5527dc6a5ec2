"""COCO keypoints, laid out as CVAT expects. Ids, supports and sources travel under the key `kunugi`."""

import json
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel, PositiveFloat, ValidationError

from .formats import POINTS, SPLITS, DataSet, Entry, checked_label
from .sidecar import KINDS, Label, problems_of

EXTRAS = {"id", "on", "source", "confidence"}


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: PositiveFloat
    height: PositiveFloat
    kunugi: dict[str, bool] = {}


class _Category(BaseModel):
    id: int
    name: str


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int
    bbox: tuple[float, float, float, float]
    keypoints: list[float] = []
    kunugi: dict[str, Any] = {}


class _File(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[Any]  # checked one by one, so that one fault hides no other


def write_coco(out: Path, entries: Sequence[Entry]) -> None:
    """Writes an annotation file a split, for images that lie in `out/images/SPLIT`."""
    (out / "annotations").mkdir()
    categories = [
        {"id": number, "name": kind, "supercategory": "", "keypoints": POINTS, "skeleton": [[1, 2], [1, 3]]}
        for number, kind in enumerate(KINDS, 1)
    ]
    for split in {entry.split for entry in entries}:
        images: list[object] = []
        annotations: list[object] = []
        for number, entry in enumerate((one for one in entries if one.split == split), 1):
            width, height = entry.size or (1, 1)
            size = {"width": width, "height": height}
            images.append(
                {"id": number, "file_name": str(entry.name), **size, "kunugi": {"confirmed": entry.confirmed}}
            )
            for label in entry.labels:
                annotations.append(
                    {"id": len(annotations) + 1, "image_id": number, **_annotation(label, width, height)}
                )
        content = {
            "info": {},
            "licenses": [],
            "categories": categories,
            "images": images,
            "annotations": annotations,
        }
        (out / "annotations" / f"person_keypoints_{split}.json").write_text(
            json.dumps(content), encoding="utf-8"
        )


def _annotation(label: Label, width: float, height: float) -> dict[str, object]:
    def pixels(x: float, y: float) -> list[float]:
        return [round(x * width, 5), round(y * height, 5)]

    left, top, right, bottom = label.box
    box = [*pixels(left, top), *pixels(right - left, bottom - top)]
    return {
        "category_id": KINDS.index(label.kind) + 1,
        "bbox": box,
        "area": round(box[2] * box[3], 2),
        "iscrowd": 0,
        "segmentation": [],
        "keypoints": [
            value
            for x, y, seen in (one or (0, 0, 0) for one in label.points)
            for value in (*pixels(x, y), seen)
        ],
        "num_keypoints": sum(point is not None for point in label.points),
        "kunugi": label.model_dump(include=EXTRAS),
    }


def read_coco(files: Sequence[Path]) -> DataSet:
    data_set = DataSet("COCO")
    for file in files:
        try:
            content = _File.model_validate_json(file.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            data_set.problems.append(f"{file}: not UTF-8 text. Save it with the UTF-8 encoding.")
        except ValidationError as error:
            data_set.problems += [f"{file}: {line}" for line in problems_of(error)]
        else:
            data_set.entries += _entries(file, content, data_set.problems)
    return data_set


def _entries(file: Path, content: _File, problems: list[str]) -> list[Entry]:
    split = next(
        (part for part in (file.stem.rpartition("_")[2], file.parent.name) if part.casefold() in SPLITS), ""
    )
    root = file.parent.parent if file.parent.name == "annotations" else file.parent
    folders = (root / "images" / split, root / "images", root / split, root)
    entries: dict[int | str, Entry] = {}
    for image in content.images:
        name = PurePosixPath(image.file_name.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts or ":" in image.file_name or not name.name:
            problems.append(
                f"{file}: the image {image.file_name!r} must be named by a path inside the data set"
            )
        elif image.id in entries:
            problems.append(f"{file}: more than one image has the id {image.id!r}")
        else:
            path = next((folder / name for folder in folders if (folder / name).is_file()), None)
            confirmed = image.kunugi.get("confirmed", True)
            entries[image.id] = Entry(
                name, path, str(file), split, [], (image.width, image.height), confirmed
            )
    kinds = {category.id: category.name for category in content.categories}
    for position, raw in enumerate(content.annotations):
        try:
            annotation = _Annotation.model_validate(raw)
            if annotation.image_id not in entries:
                raise ValueError(f"there is no image with the id {annotation.image_id!r}")
            _add(annotation, entries[annotation.image_id], kinds)
        except ValueError as error:
            reason = "; ".join(problems_of(error)) if isinstance(error, ValidationError) else error
            problems.append(f"{file}: annotations[{position}]: {reason}")
    return list(entries.values())


def _add(annotation: _Annotation, entry: Entry, kinds: dict[int, str]) -> None:
    if annotation.category_id not in kinds:
        raise ValueError(f"there is no category with the id {annotation.category_id}")
    if len(values := annotation.keypoints) not in (0, 3 * len(POINTS)):
        raise ValueError(f"{len(values)} numbers in 'keypoints', but three points have 9")
    width, height = entry.size or (1, 1)
    x, y, wide, high = annotation.bbox
    box = (x / width, y / height, (x + wide) / width, (y + high) / height)
    points = [
        (values[at] / width, values[at + 1] / height, values[at + 2]) for at in range(0, len(values), 3)
    ]
    taken = {label.id for label in entry.labels}
    extras = {key: value for key, value in annotation.kunugi.items() if key in EXTRAS}
    if str(extras.get("id")) in taken:  # an annotation that was copied in another tool
        del extras["id"]
    entry.labels.append(checked_label(kinds[annotation.category_id], box, points, taken, **extras))
    entry.has_ids |= "id" in extras
