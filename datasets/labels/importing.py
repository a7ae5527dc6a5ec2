"""Labels from other tools, onto the user's photos. Nothing is written until all of them can be."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ...scoring.pieces import TRUNK
from ...system.files import write_whole
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ...vision.inputs.photo import PhotoError
from .backups import back_up
from .check import listed, read_data_set, read_own
from .formats import DataSet, Entry
from .inheriting import Inheritance
from .matching import SAME_PIECE, similarities
from .orientation import is_on_its_side, rescaled, same_shape, stored_as, turned
from .originals import Originals
from .sidecar import (
    MAX_LABELS,
    TRUTH,
    Label,
    LabelError,
    PhotoLabels,
    ids_in,
    label_file,
    read_labels,
    write_labels,
)
from .supports import kinds_of, support_problems, with_possible_supports

Frame = Literal["upright", "stored"]  # what a tool drew on, where EXIF says to turn a photo


@dataclass
class Imported:
    labels: dict[Path, PhotoLabels] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    backup: Path | None = None


def import_labels(
    source: Path, folder: Path, replace: bool = False, confirm: bool = True, frame: Frame | None = None
) -> Imported:
    """Labels the photos in `folder`, and copies in those that it lacks. A `LabelError` has all problems."""
    data_set = read_data_set(source)
    plan = _Plan(data_set, folder, replace, confirm, frame)
    problems = list(data_set.problems)
    for entry in data_set.entries:
        try:
            plan.add(entry)
        except (LabelError, PhotoError) as error:
            if entry.labelled:
                problems.append(str(error))
    if problems or not plan.imported.labels:
        lines = problems or [*data_set.warnings, f"{source} holds no labelled photos."]
        raise LabelError("\n".join([*lines, "Nothing was imported."]))
    plan.mend_supports()
    return plan.carry_out()


class _Plan:
    def __init__(
        self, data_set: DataSet, folder: Path, replace: bool, confirm: bool, frame: Frame | None
    ) -> None:
        self.data_set, self.folder = data_set, folder
        self.replace, self.confirm, self.frame = replace, confirm, frame
        self.originals = Originals(folder, data_set.entries)
        self.imported = Imported(warnings=list(data_set.warnings))
        self.stored = {folder / entry.name: entry.own for entry in read_own(folder).entries if entry.own}
        self.copies: dict[Path, Path] = {}  # from the path of each new photo to its image
        self.taken: dict[Path, set[str]] = {}  # the ids of each tree
        self.guessed_boxes: list[str] = []

    def add(self, entry: Entry) -> None:
        photo, doubt = self.originals.find(entry)
        if entry.image and not photo.exists():
            self.copies[photo] = entry.image
        if not entry.labelled:
            return
        if photo in self.imported.labels:
            raise LabelError(f"{entry.source}: {photo} is labelled more than once. Export each photo once.")
        if len(entry.labels) > MAX_LABELS:
            raise LabelError(
                f"{entry.source}: {entry.name} has more than {MAX_LABELS} labels, the limit for a photo"
            )
        earlier = read_labels(photo) or PhotoLabels(labels=[])
        if (earlier.touched or earlier.game) and not self.replace:
            raise LabelError(f"{photo} has labels that someone worked on. Pass --replace to overwrite them.")
        self.imported.warnings += filter(None, [doubt])
        labels = entry.own.model_copy() if entry.own else self._completed(entry, photo, earlier)
        labels.confirmed &= self.confirm
        self.imported.labels[photo] = labels

    def _completed(self, entry: Entry, photo: Path, earlier: PhotoLabels) -> PhotoLabels:
        labels = _upright(entry, entry.image or photo, earlier.labels, self.frame, self.data_set.upright)
        # A spare id may equal one that a later annotation brings along: the last of the name has it.
        named = {label.id: label for label in labels if label.id in entry.named}
        if photo.parent not in self.taken:
            brought = (one.named for one in self.data_set.entries if one.name.parent == entry.name.parent)
            self.taken[photo.parent] = ids_in(self._tree(photo, self.stored)).union(*brought)
        taken = self.taken[photo.parent]
        if TRUNK not in named and not any(label.id == TRUNK for label in earlier.labels):
            taken.discard(TRUNK)  # every photo of the tree has its own
        try:
            rest = Inheritance(
                [label for label in earlier.labels if label.id not in named],
                [label for label in labels if label is not named.get(label.id)],
                self.data_set,
                taken,
            )
        except ValueError as error:
            raise LabelError(f"{entry.source}: {error}.") from None
        completed = iter(rest.labels)
        labels = [label if label is named.get(label.id) else next(completed) for label in labels]
        ids = {label.id for label in labels}
        gone = [label.id for label in earlier.labels if label.id not in ids]
        notes = rest.doubts + [f"no longer labels {listed(gone)}"] * bool(gone and earlier.touched)
        self.imported.warnings += [f"{photo}: {note}." for note in notes]
        self.guessed_boxes += [str(entry.name)] * bool(rest.guessed_boxes)
        unfinished = (
            not all(any(label.points) for label in labels)  # boxes teach nothing of where pieces attach
            or (rest.new and not self.data_set.names_classes)
            or (gone and earlier.touched and not labels)
        )
        return PhotoLabels(
            confirmed=entry.confirmed and not unfinished,
            labels=labels,
            rejected=sorted({*earlier.rejected, *gone} - ids),
            camera=earlier.camera,
            game=earlier.game if not unfinished else None,
        )

    @staticmethod
    def _tree(photo: Path, photos: dict[Path, PhotoLabels]) -> list[PhotoLabels]:
        return [labels for other, labels in photos.items() if other.parent == photo.parent]

    def mend_supports(self) -> None:
        """Takes away the supports that the import has deleted, or has made into what cannot hold."""
        everything = self.stored | self.imported.labels
        trees = {photo.parent: photo for photo in self.imported.labels}
        kinds = {
            tree: kinds_of(label for labels in self._tree(photo, everything) for label in labels.labels)
            for tree, photo in trees.items()
        }
        for photo, labels in everything.items():
            if photo.parent not in trees:
                continue
            here = kinds[photo.parent] | kinds_of(labels.labels)
            mended = [with_possible_supports(label, here) for label in labels.labels]
            if lost := [label.id for label in mended if label not in labels.labels]:
                self.imported.warnings.append(f"{photo}: set the supports of {listed(lost)} anew.")
                self.imported.labels[photo] = labels = labels.model_copy(update={"labels": mended})
            if photo in self.imported.labels:
                for _, problem in support_problems(mended, here):
                    self.imported.warnings.append(f"{photo}: {problem}.")
                    labels.confirmed = False

    def carry_out(self) -> Imported:
        imported = self.imported
        if self.guessed_boxes:
            imported.warnings.append(
                f"Estimated the boxes of new pieces that came as points alone: {listed(self.guessed_boxes)}."
            )
        changed = [photo for photo, labels in imported.labels.items() if labels != self.stored.get(photo)]
        imported.backup = back_up(self.folder, map(label_file, changed))
        for photo, image in self.copies.items():
            photo.parent.mkdir(parents=True, exist_ok=True)
            write_whole(photo, jpeg_of(load_photo(image).pixels))
            if (truth := image.with_name(TRUTH)).is_file() and not photo.with_name(TRUTH).exists():
                write_whole(photo.with_name(TRUTH), truth.read_bytes())
        for photo in changed:
            write_labels(photo, imported.labels[photo])
        return imported


def _upright(
    entry: Entry, image: Path, earlier: Sequence[Label], frame: Frame | None, known_upright: bool
) -> list[Label]:
    """The labels on the upright photo. The stated size, the earlier labels or the user say how they came."""
    orientation, size = stored_as(image)
    upright: list[Label] | None = entry.labels
    on_its_side = entry.size is not None and is_on_its_side(image, entry.size)
    if entry.size and on_its_side:
        upright = rescaled(entry.labels, entry.size)
    elif entry.size and not same_shape(entry.size, size[::-1] if orientation > 4 else size):
        width, height = load_photo(image, str(image)).size
        raise LabelError(
            f"{entry.source}: the size given for {entry.name} does not fit the image ({width} x {height})"
        )
    if orientation == 1 or not entry.labels:
        return entry.labels
    stored = turned(entry.labels, orientation)
    if upright is None or frame == "stored":
        return stored
    if frame or known_upright:
        return upright
    as_upright, as_stored = (
        (similarities(earlier, labels).max(axis=0, initial=0) >= SAME_PIECE).sum()
        for labels in (upright, stored)
    )
    if as_stored > 2 * as_upright:
        return stored
    if as_upright > 2 * as_stored or not on_its_side:
        return upright
    raise LabelError(
        f"{entry.source}: {entry.name} is stored on its side, and its labels may or may not be turned with "
        "it. Pass --drawn-on upright if the tool showed it upright, as browsers do, or --drawn-on stored."
    )
