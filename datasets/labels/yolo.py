"""Read and write YOLO's text files, detect and pose. They hold kinds, boxes and points, and nothing else."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import yaml
from pydantic import BaseModel, Field, ValidationInfo, field_validator

from ...vision.detection.layout import CLASSES, KEYPOINTS
from ...vision.inputs.paths import readable
from .formats import POINTS, SPLITS, DataSet, Entry, parse_label, point_order
from .sidecar import (
    KINDS,
    Label,
    LabelError,
    PhotoLabels,
    photos_in,
    problems_of,
    read_json,
    read_text,
    visible_files,
)

MODEL_LAYOUT = "YOLO (model layout)"
EXPORTED, LABEL_STUDIO_NOTES, CVAT_NAMES = "kunugi.json", "notes.json", "obj.names"
CONFIG_SUFFIXES = (".yaml", ".yml")
# A name a line: from Label Studio and labelImg, from CVAT, and from Roboflow.
_CLASS_LISTS = re.compile(r"classes\.txt|.*\.names|_darknet\.labels", re.IGNORECASE)
_OTHER_TEXTS = re.compile(rf"classes|readme.*|licen[cs]e|{'|'.join(SPLITS)}", re.IGNORECASE)


class Config(BaseModel, coerce_numbers_to_str=True):
    """What the numbers of a line mean, as `data.yaml` says it."""

    names: dict[int, str]
    kpt_names: dict[int, list[str]] = {}  # by class
    kpt_shape: list[int] = Field(default=[len(POINTS)], min_length=1)

    @field_validator("names", "kpt_names", mode="before")
    @classmethod
    def _numbered(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, list) and value and "names" in info.data and not isinstance(value[0], list):
            return dict.fromkeys(info.data["names"], value)  # one list of points for all the classes
        return dict(enumerate(value)) if isinstance(value, list) else value or {}

    @property
    def is_model_layout(self) -> bool:
        return (tuple(self.names.values()), self.kpt_shape[0]) == (CLASSES, KEYPOINTS)


class _Exported(BaseModel):
    """The file in which our own export keeps what YOLO cannot say, by the path of each label file."""

    format: Literal[1] = 1
    photos: dict[str, PhotoLabels] = {}


class _Category(BaseModel, coerce_numbers_to_str=True):
    id: int
    name: str
    keypoints: list[str] = []


class _Notes(BaseModel):
    categories: list[_Category]


def piece_config(pose: bool) -> dict[str, object]:
    """Return the `data.yaml` for the six kinds, less its splits."""
    points = {number: list(POINTS) for number in range(len(KINDS))}
    keypoints = {"kpt_shape": [len(POINTS), 3], "flip_idx": list(range(len(POINTS))), "kpt_names": points}
    return {"names": dict(enumerate(KINDS)), **(keypoints if pose else {})}


def piece_line(label: Label, pose: bool) -> str:
    left, top, right, bottom = label.box
    numbers = [KINDS.index(label.kind), (left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    if pose:
        numbers += [value for point in label.points for value in point or (0, 0, 0)]
    return " ".join(f"{number:.8f}".rstrip("0").rstrip(".") for number in numbers) + "\n"


def write_yolo(out: Path, entries: Sequence[Entry], texts: Sequence[str], config: dict[str, object]) -> None:
    """Write each entry's text, `data.yaml` and `kunugi.json`, for images that lie in `out/images/SPLIT`."""
    exported = _Exported()
    for entry, text in zip(entries, texts, strict=True):
        file = out / "labels" / entry.split / entry.name.with_suffix(".txt")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        exported.photos[readable(file.relative_to(out).as_posix())] = entry.content
    val = "val" if any(entry.split == "val" for entry in entries) else "train"
    config = {**config, "train": "images/train", "val": f"images/{val}"}
    (out / "data.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    (out / EXPORTED).write_text(exported.model_dump_json(), encoding="utf-8")


def looks_like_yolo(root: Path) -> bool:
    return any(file.suffix.lower() in CONFIG_SUFFIXES or _is_label_file(file) for file in visible_files(root))


def read_yolo(root: Path, config_file: Path | None = None) -> DataSet:
    """Pair each image with the `.txt` of the same name, beside it or under `labels`. Raises `LabelError`."""
    files = visible_files(root)
    studio = root / LABEL_STUDIO_NOTES in files
    data_set = DataSet("YOLO", marks_hidden=not studio, upright=studio)
    if not (config := _read_config(config_file) if config_file else _find_config(root, files)):
        config, data_set.names_classes = Config(names=dict(enumerate(KINDS))), False
        data_set.warnings.append(
            f"{root} has no data.yaml or classes.txt, so its classes are taken as {', '.join(KINDS)}, from 0."
        )
    data_set.format = MODEL_LAYOUT if config.is_model_layout else "YOLO"
    # Label Studio lists its points' names in one order, and may write the points in another.
    has_yaml = any(file.suffix.lower() in CONFIG_SUFFIXES for file in files)
    data_set.names_points = any(config.kpt_names.values()) and (has_yaml or not studio)
    # It writes an empty file for each photo that nobody has labelled, and so does CVAT in YOLO 1.1.
    marks_empty = not studio and root / CVAT_NAMES not in files
    ours = read_json(root / EXPORTED, _Exported) if root / EXPORTED in files else _Exported()
    exported = {str(_split_and_stem(Path(path))[1]): labels for path, labels in ours.photos.items()}
    # A photo that our export does not list may be one of its unconfirmed ones, renamed.
    unlisted = PhotoLabels(confirmed=all(labels.confirmed for labels in exported.values()), labels=[])
    for image, text in _pairs(root, files, data_set.problems):
        split, stem = _split_and_stem((source := text or image or root).relative_to(root))
        labels = _read_lines(text, config, data_set) if text else []
        name = stem.with_name(image.name if image else f"{stem.name}.jpg")
        known, labelled = exported.get(readable(str(stem))), bool(labels or (text and marks_empty))
        content = (known or unlisted).replace(labels=labels)
        data_set.entries.append(Entry(name, image, source, content, split, labelled=labelled, exported=known))
    return data_set


def _pairs(root: Path, files: Sequence[Path], problems: list[str]) -> list[tuple[Path | None, Path | None]]:
    """List each image with its label file. Either may be missing."""
    photos = photos_in(root)
    # Pictures beside an `images` folder are charts and previews.
    photos = [photo for photo in photos if "images" in photo.relative_to(root).parts] or photos
    found = defaultdict[str, tuple[list[Path], list[Path]]](lambda: ([], []))
    for side, some in enumerate((photos, filter(_is_label_file, files))):
        for file in some:
            found[str(_split_and_stem(file.relative_to(root))).casefold()][side].append(file)
    for images, texts in found.values():
        if texts and max(len(images), len({text.read_bytes() for text in texts})) > 1:
            problems.append(f"{', '.join(map(str, [*images, *texts]))} share one name. Keep one pair.")
    return [(next(iter(images), None), next(iter(texts), None)) for images, texts in found.values()]


def _is_label_file(file: Path) -> bool:
    if file.suffix.lower() != ".txt" or _OTHER_TEXTS.fullmatch(file.stem):
        return False
    with file.open("rb") as text:
        return "labels" in file.parts[-4:-1] or not re.match(rb"\s*[A-Za-z]", text.read(80))


def _split_and_stem(path: Path) -> tuple[str, PurePosixPath]:
    """Return what the paths of an image and its label file share. CVAT's `obj_train_data` is `train`."""
    parts = (re.sub(r"^obj_(.+)_data$", r"\1", part) for part in path.parent.parts)
    folders = [part for part in parts if part.casefold() not in ("images", "labels")]
    if split := next((part for part in folders if part.casefold() in SPLITS), ""):
        folders.remove(split)
    return split, PurePosixPath(*folders, path.stem)


def _find_config(root: Path, files: Sequence[Path]) -> Config | None:
    """Find the names that the data set gives. Raises `LabelError` where two of its files disagree."""
    yamls = [file for file in files if file.suffix.lower() in CONFIG_SUFFIXES and file.parent == root]
    found = {file: _read_config(file) for file in sorted(yamls, key=lambda file: file.stem != "data")[:1]}
    if (notes := root / LABEL_STUDIO_NOTES) in files:  # it has the numbers, which classes.txt may not follow
        categories = read_json(notes, _Notes).categories
        points = {one.id: one.keypoints for one in categories}
        found[notes] = Config(names={one.id: one.name for one in categories}, kpt_names=points)
    else:
        for file in (file for file in files if _CLASS_LISTS.fullmatch(file.name)):
            names = filter(None, map(str.strip, read_text(file).splitlines()))
            found[file] = Config(names=dict(enumerate(names)))
    if len({str(sorted(config.names.items())).casefold() for config in found.values()}) > 1:
        raise LabelError(f"{' and '.join(map(str, found))} name the classes differently. Remove one.")
    return next(iter(found.values()), None)


def _read_config(file: Path) -> Config:
    text = read_text(file).expandtabs()
    try:
        return Config.model_validate(yaml.safe_load(text))
    except (yaml.YAMLError, RecursionError) as error:
        raise LabelError(f"{file} is not valid YAML: {error}") from None
    except ValueError as error:
        raise LabelError(f"{file} needs 'names', a list of the classes: {problems_of(error)[0]}") from None


def _read_lines(file: Path, config: Config, data_set: DataSet) -> list[Label]:
    labels = []
    try:
        for number, line in enumerate(read_text(file).splitlines(), 1):
            try:
                if (words := line.split()) and (label := _label(words, config)):
                    labels.append(label)
                    data_set.marks_hidden &= len(words) != 5 + 2 * config.kpt_shape[0]
            except ValueError as error:
                data_set.problems.append(f"{file}:{number}: {'; '.join(problems_of(error))}")
    except LabelError as error:
        data_set.problems.append(str(error))
    return labels


def _label(words: list[str], config: Config) -> Label | None:
    """Parse one line. Return None for a class of the model's layout that is a point and no piece."""
    try:
        number, *numbers = map(float, words)
    except ValueError:
        raise ValueError("a line holds only numbers, with decimal points and spaces between them") from None
    if number not in config.names:
        raise ValueError(f"the class {words[0]} is not among the data set's names")
    kind, names = config.names[int(number)], config.kpt_names.get(int(number), [])
    if config.is_model_layout:
        if len(numbers) != 4 + 3 * KEYPOINTS:
            raise ValueError(f"{len(words)} numbers, but the model's layout has {5 + 3 * KEYPOINTS}")
        if kind not in KINDS:
            return None
        numbers, names = numbers[: 4 + 3 * len(POINTS)], list(POINTS)
    if len(numbers) > 4 and not names and config.kpt_shape[0] != len(POINTS):
        raise ValueError(f"'kpt_shape' has {config.kpt_shape[0]} points, but a piece has {', '.join(POINTS)}")
    order = point_order(names or POINTS) if len(numbers) > 4 else []
    if len(numbers) not in (4, 4 + 2 * len(order), 4 + 3 * len(order)):
        raise ValueError(f"{len(words)} numbers, but a box has 5, and a box with its three points 11 or 14")
    x, y, width, height, *rest = numbers
    step = len(rest) // len(order) if order else 0
    given = [rest[at * step : (at + 1) * step] for at in range(len(order))]
    # Without a visibility, a point that is not in the photo is written as 0 0.
    points = [[*point, 2 * any(point)][:3] for point in given]
    box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return parse_label(kind, box, zip(order, points, strict=True))
