"""Labels out to other tools, and back in."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Literal

import cv2
import numpy as np
from PIL import ExifTags, Image

from ...system.files import write_whole
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ...vision.inputs.photo import Photo, PhotoError
from .check import missing_image, read_data_set, read_own
from .coco import write_coco
from .formats import Entry
from .sidecar import MAX_LABELS, Label, LabelError, PhotoLabels, read_labels, spare_id, write_labels
from .yolo import write_yolo

Format = Literal["yolo-pose", "yolo-detect", "coco"]

SAME_PICTURE = 4  # grey levels by which two copies of a photo may differ anywhere, at 16 x 16 pixels
SAME_PIECE = 0.5  # the overlap, as intersection over union, from which an imported box is an earlier label's


def held_back(trees: Iterable[str], share: float) -> set[str]:
    """The trees for validation: at least one if any are asked for, and never all."""
    order = sorted(set(trees), key=lambda tree: hashlib.sha256(tree.encode(errors="replace")).digest())
    return set(order[: min(max(round(share * len(order)), share > 0), len(order) - 1)])


def export_labels(
    folder: Path, out: Path, to: Format, val: float, confirmed_only: bool = True
) -> Counter[str]:
    """Writes a data set of upright copies without metadata, and returns the number of photos a split."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise LabelError(
            f"{out} is not empty. Choose a new folder, so that no old split mixes with this one."
        )
    own = read_own(folder)
    entries = [entry for entry in own.entries if entry.confirmed or not confirmed_only]
    if problems := [*own.problems, *(missing_image(entry) for entry in entries if not entry.image)]:
        raise LabelError("\n".join(problems))
    if not entries:
        advice = (
            "Confirm some in 'kunugi annotate', or pass --all."
            if own.entries
            else "Run 'kunugi annotate' on it."
        )
        raise LabelError(f"{folder} has no confirmed photos. {advice}")
    for_val = held_back((str(entry.name.parent) for entry in entries), val)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".kunugi-") as scratch:
        draft = Path(scratch, "data")
        for entry in entries:
            pixels = load_photo(folder / entry.name).pixels
            entry.split = "val" if str(entry.name.parent) in for_val else "train"
            entry.name, entry.size = _as_jpeg(entry.name), (pixels.shape[1], pixels.shape[0])
            copy = draft / "images" / entry.split / entry.name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(jpeg_of(pixels))
        if to == "coco":
            write_coco(draft, entries)
        else:
            write_yolo(draft, entries, pose=to == "yolo-pose")
        out.mkdir(exist_ok=True)
        for part in draft.iterdir():
            part.rename(out / part.name)
    return Counter(entry.split for entry in entries)


def import_labels(
    source: Path, folder: Path, replace: bool = False, confirm: bool = True
) -> list[PhotoLabels]:
    """Labels the photos of the same name in `folder`, and copies in those that it lacks.

    Raises `LabelError` with every problem before anything is written.
    """
    data_set = read_data_set(source)
    problems, planned = data_set.problems, []
    names = Counter(entry.name for entry in data_set.entries)
    taken: dict[Path, set[str]] = {}
    for entry in data_set.entries:
        name = entry.split / entry.name if names[entry.name] > 1 else entry.name
        known = (folder / name, folder / name.with_suffix(""), folder / _as_jpeg(name))
        photo = next((path for path in known if path.is_file()), known[-1])
        try:
            if photo.parent not in taken:
                taken[photo.parent] = {
                    label.id for one in read_own(photo.parent).entries for label in one.labels
                }
            labels = _imported(entry, photo, replace, taken[photo.parent])
        except (LabelError, PhotoError) as error:
            problems.append(str(error))
        else:
            # Boxes alone teach the model nothing of where pieces attach: someone must add the points.
            labels.confirmed = confirm and entry.confirmed and all(any(one.points) for one in labels.labels)
            planned.append((entry.image or photo, photo, labels))
    counts = Counter(photo for _, photo, _ in planned)
    problems += [
        f"{source} labels {photo.name} more than once." for photo, count in counts.items() if count > 1
    ]
    if problems or not planned:
        raise LabelError("\n".join([*(problems or [f"{source} holds no photos."]), "Nothing was imported."]))
    for image, photo, labels in planned:
        if not photo.exists():
            photo.parent.mkdir(parents=True, exist_ok=True)
            write_whole(photo, jpeg_of(load_photo(image).pixels))
        write_labels(photo, labels)
    return [labels for *_, labels in planned]


def _as_jpeg(name: PurePosixPath) -> PurePosixPath:
    """Another suffix stays in the name, so that `1.png` and `1.heic` do not become one file."""
    return name if name.suffix == ".jpg" else name.with_name(f"{name.name}.jpg")


def _imported(entry: Entry, photo: Path, replace: bool, taken: set[str]) -> PhotoLabels:
    if not entry.image and not photo.is_file():
        raise LabelError(missing_image(entry))
    if len(entry.labels) > MAX_LABELS:
        raise LabelError(
            f"{entry.source}: {entry.name} has more than {MAX_LABELS} labels, the limit for a photo"
        )
    image = entry.image or photo
    picture = load_photo(image, str(image))
    if entry.image and photo.is_file() and not _look_alike(picture, load_photo(photo, str(photo))):
        raise LabelError(f"{photo} is another picture than {image}. Import into another folder.")
    earlier = read_labels(photo) or PhotoLabels()
    if earlier.touched and not replace:
        raise LabelError(f"{photo} has labels that someone worked on. Pass --replace to overwrite them.")
    labels = _upright(entry, image, picture)
    if not entry.has_ids:
        labels = _with_ids_of(earlier.labels, labels, taken)
    return PhotoLabels(labels=labels, camera=earlier.camera)


def _look_alike(one: Photo, other: Photo) -> bool:
    first, second = (
        cv2.resize(photo.pixels, (16, 16), interpolation=cv2.INTER_AREA) for photo in (one, other)
    )
    return bool(cv2.absdiff(first, second).max() <= SAME_PICTURE)


def _upright(entry: Entry, image: Path, picture: Photo) -> list[Label]:
    """Some tools ignore a photo's EXIF rotation. The size that they state gives them away."""
    ratio = entry.size[0] / entry.size[1] if entry.size else None
    width, height = picture.size
    if ratio is None or np.isclose(ratio, width / height, rtol=0.02):
        return entry.labels
    with Image.open(image) as file:
        orientation = file.getexif().get(ExifTags.Base.Orientation)
    if orientation not in (5, 6, 7, 8) or not np.isclose(ratio, height / width, rtol=0.02):
        raise LabelError(
            f"{entry.source}: the size given for {entry.name} does not fit the image ({width} x {height})"
        )

    def turned(x: float, y: float) -> tuple[float, float]:
        return round(1 - y if orientation in (6, 7) else y, 7), round(
            1 - x if orientation in (7, 8) else x, 7
        )

    labels = []
    for label in entry.labels:
        xs, ys = zip(turned(*label.box[:2]), turned(*label.box[2:]), strict=True)
        points = tuple(point and (*turned(*point[:2]), point[2]) for point in label.points)
        labels.append(
            label.model_copy(update={"box": (min(xs), min(ys), max(xs), max(ys)), "points": points})
        )
    return labels


def _with_ids_of(earlier: list[Label], labels: list[Label], taken: set[str]) -> list[Label]:
    """What the format cannot hold comes from the label that lay there: id, supports, perhaps points."""
    pairs = [
        (_overlap(old.box, new.box), index, old)
        for index, new in enumerate(labels)
        for old in earlier
        if old.kind == new.kind
    ]
    matched: dict[int, Label] = {}
    for overlap, index, old in sorted(pairs, key=lambda pair: -pair[0]):
        if overlap >= SAME_PIECE and index not in matched and old not in matched.values():
            matched[index] = old
    taken.discard("trunk")  # every photo of the tree has its own
    taken.update(old.id for old in matched.values())

    def inherited(new: Label, old: Label | None) -> dict[str, object]:
        if not old:
            return {"id": spare_id(new.kind, taken)}
        return {"id": old.id, "on": old.on, "points": new.points if any(new.points) else old.points}

    return [new.model_copy(update=inherited(new, matched.get(index))) for index, new in enumerate(labels)]


def _overlap(one: tuple[float, ...], other: tuple[float, ...]) -> float:
    boxes = np.array([one, other])
    shared = np.prod(np.clip(boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0), 0, None))
    return float(shared / (np.prod(boxes[:, 2:] - boxes[:, :2], axis=1).sum() - shared))
