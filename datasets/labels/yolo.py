"""Ultralytics' YOLO format, detect and pose. It holds kinds, boxes and points, but no ids or supports."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import yaml

from .formats import POINTS, SPLITS, DataSet, Entry, checked_label
from .sidecar import KINDS, MAX_LABELS, Label, LabelError, photos_in, visible_files


def write_yolo(out: Path, entries: Sequence[Entry], pose: bool) -> None:
    """Writes the labels and `data.yaml` for images that lie in `out/images/SPLIT`."""
    for entry in entries:
        file = out / "labels" / entry.split / entry.name.with_suffix(".txt")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(_line(label, pose) for label in entry.labels), encoding="utf-8")
    val = "val" if any(entry.split == "val" for entry in entries) else "train"
    data: dict[str, object] = {
        "train": "images/train",
        "val": f"images/{val}",
        "names": dict(enumerate(KINDS)),
    }
    if pose:
        data |= {"kpt_shape": [len(POINTS), 3], "flip_idx": list(range(len(POINTS)))}
    (out / "data.yaml").write_text(yaml.safe_dump(data, sort_keys=False), encoding="utf-8")


def _line(label: Label, pose: bool) -> str:
    left, top, right, bottom = label.box
    numbers = [KINDS.index(label.kind), (left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    if pose:
        numbers += [value for point in label.points for value in point or (0, 0, 0)]
    return " ".join(f"{number:.8f}".rstrip("0").rstrip(".") for number in numbers) + "\n"


def read_yolo(root: Path, config: Path | None) -> DataSet:
    """Pairs each file under `images` with the `.txt` of the same name under `labels`."""
    data_set, names = DataSet("YOLO"), _class_names(config)
    images = {_key(file, root, "images"): file for file in photos_in(root)}
    texts = {
        _key(file, root, "labels"): file for file in visible_files(root) if file.suffix.lower() == ".txt"
    }
    for key in dict.fromkeys([*images, *texts]):
        image, text = images.get(key), texts.get(key)
        if not key or (key[-1] == "classes" and not image):
            continue
        split = next((part for part in key[:-1] if part.casefold() in SPLITS), "")
        folders = [part for part in key[:-1] if part != split]
        name = PurePosixPath(*folders, image.name if image else f"{key[-1]}.jpg")
        entry = Entry(name, image, str(text or image), split)
        if text:
            entry.labels = _read_lines(text, names, data_set.problems)
        data_set.entries.append(entry)
    return data_set


def _key(file: Path, root: Path, folder: str) -> tuple[str, ...]:
    """What an image and its label file share: their path without `folder` and the suffix."""
    parts = list(file.relative_to(root).with_suffix("").parts)
    if folder not in parts[:-1]:
        return ()
    parts.remove(folder)
    return tuple(parts)


def _class_names(config: Path | None) -> dict[int, str]:
    if config is None:
        return dict(enumerate(KINDS))
    try:
        names = yaml.safe_load(config.read_bytes())["names"]
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): str(name) for number, name in pairs}
    except yaml.YAMLError as error:
        raise LabelError(f"{config} is not valid YAML: {error}") from None
    except (KeyError, TypeError, ValueError):
        raise LabelError(f"{config} needs 'names', a list of the classes.") from None


def _read_lines(file: Path, names: dict[int, str], problems: list[str]) -> list[Label]:
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        problems.append(f"{file}: not UTF-8 text. Save it with the UTF-8 encoding.")
        return []
    labels: list[Label] = []
    taken: set[str] = set()
    for number, line in enumerate(lines, 1):
        if len(labels) > MAX_LABELS:
            problems.append(f"{file}: more than {MAX_LABELS} labels, the limit for a photo")
            return []
        try:
            if line.strip():
                labels.append(_label(line.split(), names, taken))
        except ValueError as error:
            problems.append(f"{file}:{number}: {error}")
    return labels


def _label(words: list[str], names: dict[int, str], taken: set[str]) -> Label:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        raise ValueError("a line holds only numbers, with decimal points and spaces between them") from None
    if len(numbers) not in (5, 5 + 2 * len(POINTS), 5 + 3 * len(POINTS)):
        raise ValueError(f"{len(numbers)} numbers, but a box has 5, and a box with its three points 11 or 14")
    number, x, y, width, height, *rest = numbers
    if number not in names:
        raise ValueError(f"the class {words[0]} is not among the data set's names")
    step = len(rest) // len(POINTS)
    points = [[*rest[start : start + step], 2][:3] for start in range(0, len(rest), step or 1)]
    box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return checked_label(names[int(number)], box, points, taken)
