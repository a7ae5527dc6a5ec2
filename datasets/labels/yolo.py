"""YOLO's text files, detect and pose. They hold kinds, boxes and points, but no ids or supports."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from .formats import POINTS, SPLITS, DataSet, Entry, checked_label, point_order
from .sidecar import KINDS, MAX_LABELS, Label, LabelError, photos_in, visible_files

LABEL_STUDIO_NOTES, CVAT_NAMES = "notes.json", "obj.names"
# A name a line: from Label Studio and labelImg, from CVAT, and from Roboflow.
_CLASS_LISTS = re.compile(r"classes\.txt|.*\.names|_darknet\.labels", re.IGNORECASE)
_OTHER_TEXTS = re.compile(rf"classes|readme.*|licen[cs]e|{'|'.join(SPLITS)}", re.IGNORECASE)


@dataclass
class _Names:
    """What the numbers of a line mean."""

    classes: dict[int, str]
    points: Mapping[int, Sequence[object]] = field(default_factory=dict)  # by class, where they are named
    point_count: int = len(POINTS)


def write_yolo(out: Path, entries: Sequence[Entry], pose: bool) -> None:
    """Writes the labels and `data.yaml` for images that lie in `out/images/SPLIT`."""
    data: dict[str, object] = {"names": dict(enumerate(KINDS))}
    if pose:
        data |= {
            "kpt_shape": [len(POINTS), 3],
            "flip_idx": list(range(len(POINTS))),
            "kpt_names": {number: list(POINTS) for number in range(len(KINDS))},
        }
    write_texts(out, entries, ["".join(_line(one, pose) for one in entry.labels) for entry in entries], data)


def write_texts(out: Path, entries: Sequence[Entry], texts: Sequence[str], data: dict[str, object]) -> None:
    for entry, text in zip(entries, texts, strict=True):
        file = out / "labels" / entry.split / entry.name.with_suffix(".txt")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    val = "val" if any(entry.split == "val" for entry in entries) else "train"
    data = data | {"train": "images/train", "val": f"images/{val}"}
    (out / "data.yaml").write_text(yaml.safe_dump(data, sort_keys=False), encoding="utf-8")


def _line(label: Label, pose: bool) -> str:
    left, top, right, bottom = label.box
    numbers = [KINDS.index(label.kind), (left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    if pose:
        numbers += [value for point in label.points for value in point or (0, 0, 0)]
    return " ".join(f"{number:.8f}".rstrip("0").rstrip(".") for number in numbers) + "\n"


def is_config(file: Path) -> bool:
    return file.suffix.lower() in (".yaml", ".yml")


def looks_like_yolo(root: Path) -> bool:
    return any(is_config(file) or _is_label_file(file) for file in visible_files(root))


def read_yolo(root: Path, config: Path | None = None) -> DataSet:
    """Pairs each image with the `.txt` of the same name, beside it or under `labels`."""
    data_set, files = DataSet("YOLO"), visible_files(root)
    from_label_studio = root / LABEL_STUDIO_NOTES in files
    data_set.upright, data_set.tells_hidden = from_label_studio, not from_label_studio
    if not (names := _config_names(config) if config else _names_in(root, files)):
        names, data_set.names_classes = _Names(dict(enumerate(KINDS))), False
        data_set.warnings.append(
            f"{root} has no data.yaml or classes.txt, so its classes are taken as {', '.join(KINDS)}, from 0."
        )
    # Label Studio lists its points' names in one order, and may write the points in another.
    data_set.names_points = bool(names.points) and (not from_label_studio or any(map(is_config, files)))
    # It writes an empty file for each photo that nobody has labelled, and so does CVAT in YOLO 1.1.
    tells_empty = not from_label_studio and root / CVAT_NAMES not in files
    photos = photos_in(root)
    # Pictures beside an `images` folder are charts and previews.
    photos = [photo for photo in photos if "images" in photo.relative_to(root).parts] or photos
    found = defaultdict[str, tuple[list[Path], list[Path]]](lambda: ([], []))
    for side, some in enumerate((photos, filter(_is_label_file, files))):
        for file in some:
            found["/".join([*_folders(file, root), file.stem]).casefold()][side].append(file)
    for images, texts in found.values():
        if texts and max(len(images), len({text.read_bytes() for text in texts})) > 1:
            data_set.problems.append(
                f"{', '.join(map(str, [*images, *texts]))} share one name. Keep one pair."
            )
        image, text = next(iter(images), None), next(iter(texts), None)
        folders = _folders(first := [*images, *texts][0], root)
        split = next((part for part in folders if part.casefold() in SPLITS), "")
        name = PurePosixPath(
            *(one for one in folders if one != split), first.name if image else f"{first.stem}.jpg"
        )
        entry = Entry(name, image, str(text or image), split, labelled=bool(text))
        if text:
            entry.labels = _read_lines(text, names, data_set)
            entry.labelled = bool(entry.labels) or tells_empty
        data_set.entries.append(entry)
    return data_set


def _is_label_file(file: Path) -> bool:
    if file.suffix.lower() != ".txt" or _OTHER_TEXTS.fullmatch(file.stem):
        return False
    with file.open("rb") as text:
        return "labels" in file.parts[-4:-1] or not re.match(rb"\s*[A-Za-z]", text.read(80))


def _folders(file: Path, root: Path) -> list[str]:
    """The folders that an image and its label file share. CVAT's `obj_train_data` is the split `train`."""
    parts = (re.sub(r"^obj_(.+)_data$", r"\1", part) for part in file.parent.relative_to(root).parts)
    return [part for part in parts if part.casefold() not in ("images", "labels")]


def _names_in(root: Path, files: Sequence[Path]) -> _Names | None:
    """The names that the data set gives. Raises `LabelError` where two of its files disagree."""
    configs = [file for file in files if is_config(file) and file.parent == root]
    found = {}
    if configs:
        config = min(configs, key=lambda file: file.stem != "data")
        found[config] = _config_names(config)
    notes = root / LABEL_STUDIO_NOTES
    if notes in files:  # it has the numbers, which its classes.txt may not follow
        found[notes] = _noted_names(notes)
    else:
        for file in (file for file in files if _CLASS_LISTS.fullmatch(file.name)):
            found[file] = _Names(dict(enumerate(filter(None, map(str.strip, _text(file).splitlines())))))
    if len({str(sorted(names.classes.items())).casefold() for names in found.values()}) > 1:
        raise LabelError(
            f"{' and '.join(map(str, found))} name the classes differently. Remove the wrong one."
        )
    return next(iter(found.values()), None)


def _config_names(config: Path) -> _Names:
    data = _parsed(config)
    try:
        classes = {number: str(name) for number, name in _numbered(data["names"]).items()}
        points = data.get("kpt_names") or {}
        if isinstance(points, list) and not isinstance(points[0], list):
            points = dict.fromkeys(classes, points)
        count = int(data.get("kpt_shape", [len(POINTS)])[0])
        return _Names(classes, {number: list(some) for number, some in _numbered(points).items()}, count)
    except (LookupError, TypeError, ValueError):
        raise LabelError(
            f"{config} needs 'names', a list of the classes. Any 'kpt_names' and 'kpt_shape' are lists too."
        ) from None


def _noted_names(notes: Path) -> _Names:
    data = _parsed(notes)
    try:
        categories = {int(category["id"]): category for category in data["categories"]}
        points = {number: list(one["keypoints"]) for number, one in categories.items() if "keypoints" in one}
        return _Names({number: str(category["name"]) for number, category in categories.items()}, points)
    except (LookupError, TypeError, ValueError):
        raise LabelError(f"{notes} needs 'categories', each with an 'id' and a 'name'.") from None


def _numbered(items: Any) -> dict[int, Any]:
    if not isinstance(items, dict | list):
        raise TypeError
    return {
        int(number): item for number, item in (items.items() if isinstance(items, dict) else enumerate(items))
    }


def _parsed(file: Path) -> Any:
    try:
        return yaml.safe_load(_text(file).expandtabs())
    except (yaml.YAMLError, RecursionError) as error:
        raise LabelError(f"{file} is not valid {'YAML' if is_config(file) else 'JSON'}: {error}") from None


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise LabelError(f"{file}: not UTF-8 text. Save it with the UTF-8 encoding.") from None


def _read_lines(file: Path, names: _Names, data_set: DataSet) -> list[Label]:
    try:
        lines = _text(file).splitlines()
    except LabelError as error:
        data_set.problems.append(str(error))
        return []
    labels: list[Label] = []
    taken: set[str] = set()
    for number, line in enumerate(lines, 1):
        if len(labels) > MAX_LABELS:
            data_set.problems.append(f"{file}: more than {MAX_LABELS} labels, the limit for a photo")
            return []
        try:
            if words := line.split():
                labels.append(_label(words, names, taken))
                data_set.tells_hidden &= len(words) != 5 + 2 * names.point_count
        except ValueError as error:
            data_set.problems.append(f"{file}:{number}: {error}")
    return labels


def _label(words: list[str], names: _Names, taken: set[str]) -> Label:
    try:
        number, *numbers = (float(word) for word in words)
    except ValueError:
        raise ValueError("a line holds only numbers, with decimal points and spaces between them") from None
    if number not in names.classes:
        raise ValueError(f"the class {words[0]} is not among the data set's names")
    named, order = names.points.get(int(number)), []
    if len(numbers) > 4:
        if not named and names.point_count != len(POINTS):
            raise ValueError(
                f"'kpt_shape' has {names.point_count} points, but a piece has {', '.join(POINTS)}"
            )
        order = point_order(named or POINTS)
    if len(numbers) not in (4, 4 + 2 * len(order), 4 + 3 * len(order)):
        raise ValueError(f"{len(words)} numbers, but a box has 5, and a box with its three points 11 or 14")
    x, y, width, height, *rest = numbers
    step = len(rest) // len(order) if order else 0
    given = [rest[at * step : (at + 1) * step] for at in range(len(order))]
    # Without a visibility, a point that is not in the photo is written as 0 0.
    points = [[*point, 2 * any(point)][:3] for point in given]
    box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return checked_label(names.classes[int(number)], box, zip(order, points, strict=True), taken)
