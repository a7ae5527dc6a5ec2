"""COCO keypoints, laid out as CVAT expects. Ids, supports and sources travel under the key `kunugi`."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, PositiveFloat, ValidationError

from .formats import POINTS, SLACK, SPLITS, DataSet, Entry, checked_label, point_order
from .orientation import is_on_its_side
from .sidecar import KINDS, Label, photos_in, problems_of

EXTRAS = {"id", "on", "source", "confidence"}
LABEL_STUDIO_POINTS = "default"  # the class under which Label Studio writes one set of points a photo


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: PositiveFloat | None  # Label Studio writes null for a photo that it neither has nor labels
    height: PositiveFloat | None
    kunugi: dict[str, bool] = {}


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
            text = file.read_text(encoding="utf-8-sig")
            content = _File.model_validate_json(text)
        except UnicodeDecodeError:
            data_set.problems.append(f"{file}: not UTF-8 text. Save it with the UTF-8 encoding.")
        except ValidationError as error:
            listed = ["a list, as in Label Studio's own JSON, and no COCO file. Export as YOLO or COCO."]
            lines = listed if text.lstrip().startswith("[") else problems_of(error)
            data_set.problems += [f"{file}: {line}" for line in lines]
        else:
            if isinstance(content.info, dict) and content.info.get("contributor") == "Label Studio":
                data_set.upright, data_set.tells_hidden = True, False
            _read(file, content, data_set)
    return data_set


def _read(file: Path, content: _File, data_set: DataSet) -> None:
    entries = _entries(file, content.images, data_set.problems)
    categories = {category.id: category for category in content.categories}
    annotations: dict[int, _Annotation] = {}
    faults: dict[int, object] = {}
    for position, raw in enumerate(content.annotations):
        try:
            annotations[position] = _Annotation.model_validate(raw)
        except ValidationError as error:
            faults[position] = "; ".join(problems_of(error))
    _turn_sizes(entries, list(annotations.values()))
    warnings = set()
    for position, annotation in annotations.items():
        category = categories.get(annotation.category_id)
        if annotation.image_id not in entries:
            faults[position] = f"there is no image with the id {annotation.image_id!r}"
        elif not category:
            faults[position] = f"there is no category with the id {annotation.category_id}"
        elif category.name == LABEL_STUDIO_POINTS and annotation.keypoints:
            warnings.add(
                "its points belong to no piece, as in Label Studio's COCO export, so only the boxes are "
                "read. Label Studio's YOLO export keeps the points."
            )
        else:
            if annotation.keypoints and all(str(name).isdecimal() for name in category.keypoints):
                data_set.names_points = False  # CVAT numbers them, unless told otherwise
            if annotation.keypoints and not category.keypoints:
                warnings.add(f"its points have no names, and are taken as {', '.join(POINTS)}.")
            try:
                _add(annotation, entries[annotation.image_id], category)
            except ValueError as error:
                faults[position] = error
    data_set.problems += [f"{file}: annotations[{at}]: {faults[at]}" for at in sorted(faults)]
    data_set.warnings += [f"{file}: {warning}" for warning in sorted(warnings)]
    data_set.entries += entries.values()


def _entries(file: Path, images: Sequence[_Image], problems: list[str]) -> dict[int | str, Entry]:
    split = next(
        (part for part in (file.stem.rpartition("_")[2], file.parent.name) if part.casefold() in SPLITS), ""
    )
    root = file.parent.parent if file.parent.name == "annotations" else file.parent
    folders = (root / "images" / split, root / "images", root / split, root)
    by_name = defaultdict(list)
    for photo in photos_in(root):
        by_name[photo.name.casefold()].append(PurePosixPath(photo.relative_to(root).as_posix()))
    entries: dict[int | str, Entry] = {}
    for image in images:
        name = PurePosixPath(image.file_name.replace("\\", "/"))
        # Tools write where the photo lay on their server. Only the data set itself is searched.
        outside = name.is_absolute() or ".." in name.parts or ":" in image.file_name
        path = None if outside else next((one / name for one in folders if (one / name).is_file()), None)
        if not path:
            parts = re.split(r"[/:]|\?d=", unquote(str(name)))
            found = _ending_most_like(parts, by_name[parts[-1].casefold()])
            if len(found) > 1:
                problems.append(
                    f"{file}: the image {image.file_name!r} could be {' or '.join(map(str, found))}"
                )
            elif found:
                path = root / found[0]
            if outside:
                folder = next((one for one in folders if path and one in path.parents), None)
                name = PurePosixPath(path.relative_to(folder).as_posix() if path and folder else parts[-1])
        if name.name in ("", ".."):
            problems.append(f"{file}: the image {image.file_name!r} names no file")
        elif image.id in entries:
            problems.append(f"{file}: more than one image has the id {image.id!r}")
        else:
            size = (image.width, image.height) if image.width and image.height else None
            confirmed = image.kunugi.get("confirmed", True)
            # Tools list the photos that nobody has opened too, so only ours can say that one is empty.
            entries[image.id] = Entry(name, path, str(file), split, [], size, confirmed, bool(image.kunugi))
    return entries


def _ending_most_like(parts: Sequence[str], paths: Sequence[PurePosixPath]) -> Sequence[PurePosixPath]:
    for count in range(2, len(parts) + 1):
        paths = [path for path in paths if list(path.parts[-count:]) == parts[-count:]] or paths
    return paths


def _turn_sizes(entries: Mapping[int | str, Entry], annotations: Sequence[_Annotation]) -> None:
    """A box that fits only the upright photo shows that the size stated is that of the file's header."""
    for annotation in annotations:
        entry = entries.get(annotation.image_id)
        if entry and entry.size and entry.image:
            (x, y, wide, high), (width, height) = annotation.bbox, entry.size
            sticks_out = max((x + wide) / width, (y + high) / height) > 1 + SLACK
            if sticks_out and is_on_its_side(entry.image, entry.size):
                entry.size = (height, width)


def _add(annotation: _Annotation, entry: Entry, category: _Category) -> None:
    if not entry.size:
        raise ValueError(f"the image {entry.name} has no width and height")
    values = annotation.keypoints
    order = point_order(category.keypoints or POINTS) if values else []
    if len(values) != 3 * len(order):
        raise ValueError(
            f"{len(values)} numbers in 'keypoints', but {len(order)} points have {3 * len(order)}"
        )
    width, height = entry.size
    x, y, wide, high = annotation.bbox
    box = (x / width, y / height, (x + wide) / width, (y + high) / height)
    points = [
        (index, (values[3 * at] / width, values[3 * at + 1] / height, values[3 * at + 2]))
        for at, index in enumerate(order)
    ]
    extras = {key: value for key, value in annotation.kunugi.items() if key in EXTRAS}
    if str(extras.get("id")) in entry.named:  # an annotation that was copied in another tool
        extras = {}
    entry.labels.append(checked_label(category.name, box, points, {one.id for one in entry.labels}, **extras))
    entry.labelled = True
    if "id" in extras:
        entry.named.add(entry.labels[-1].id)
