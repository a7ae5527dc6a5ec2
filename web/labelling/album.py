"""A folder of photos being labelled. The photos in one folder show one tree."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from statistics import fmean
from threading import Lock

import numpy as np

from ...datasets.labels.proposals import carry_over, labels_of_marks, labels_of_view
from ...datasets.labels.sidecar import Label, LabelError, PhotoLabels, photos_in, read_labels, write_labels
from ...vision import Reader
from ...vision.inputs.images import load_photo
from ...vision.inputs.photo import PhotoError
from ...vision.reading import NoTreeError
from ..server.app import Refused
from ..table.intake import MAX_PHOTOS

SAME_SPOT = 0.02  # of a photo; a detection this near to where a piece is carried over is that piece


def version_of(labels: PhotoLabels) -> str:
    return hashlib.sha256(labels.model_dump_json().encode()).hexdigest()[:16]


def doubt_of(labels: PhotoLabels) -> float:
    """From 0 to 1: how unsure the model is of what nobody has checked. An empty photo counts as 1."""
    if labels.confirmed:
        return 0.0
    return fmean([1 - label.confidence if label.source == "model" else 0 for label in labels.labels] or [1])


class Album:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.photos = photos_in(folder)
        self._saving = Lock()

    def tree_of(self, photo: Path) -> dict[Path, PhotoLabels]:
        """The labels of every photo of the same tree. A photo in a crowded folder stands alone."""
        photos = [other for other in self.photos if other.parent == photo.parent]
        if len(photos) > MAX_PHOTOS:
            photos = [photo]
        return {other: read_labels(other) or PhotoLabels() for other in photos}

    def propose(self, reader: Reader, again: bool = False) -> Iterator[str | None]:
        """Lets the model label each photo that has no labels. With `again`, also those nobody has touched.

        Yields once a photo: the reason that it is left out, if it is.
        """
        for _, group in groupby(list(self.photos), key=lambda photo: photo.parent):
            stored: dict[Path, PhotoLabels | None] = {}
            for photo in group:
                try:
                    stored[photo] = read_labels(photo)
                except LabelError as error:
                    self.photos.remove(photo)
                    yield str(error)
            yield from self._propose_for_tree(reader, stored, again)

    def _propose_for_tree(
        self, reader: Reader, stored: dict[Path, PhotoLabels | None], again: bool
    ) -> Iterator[str | None]:
        wanted = [photo for photo, labels in stored.items() if not labels or (again and not labels.touched)]
        # Ids and cameras hold only within one reading, so a tree is read in 3D whole or not at all.
        in_space = len(wanted) == len(stored) <= MAX_PHOTOS
        taken = {label.id for labels in stored.values() if labels for label in labels.labels}
        predictions = {}
        for photo in stored:
            try:
                if photo in wanted:
                    prediction = reader.predict(load_photo(photo, str(photo)))
                    if in_space:
                        predictions[photo] = prediction
                    else:
                        write_labels(photo, PhotoLabels(labels=labels_of_marks(prediction.marks(), taken)))
                yield None
            except PhotoError as error:
                self.photos.remove(photo)
                yield str(error)
        proposed: dict[Path, PhotoLabels] = {}
        with suppress(NoTreeError):
            if predictions:
                reading = reader.assemble(list(predictions.values()))
                proposed = {
                    list(predictions)[view.photo]: labels_of_view(view, reading) for view in reading.views
                }
                taken |= {piece.id for piece in reading.tree.pieces}
        for photo, prediction in predictions.items():
            write_labels(
                photo, proposed.get(photo) or PhotoLabels(labels=labels_of_marks(prediction.marks(), taken))
            )

    def save(self, photo: Path, version: str, labels: list[Label], confirmed: bool) -> int:
        """Stores a photo's labels. Returns the number of other photos that got proposals from them."""
        with self._saving:
            tree = self.tree_of(photo)
            before = tree[photo]
            if version != version_of(before):
                raise Refused("These labels were changed elsewhere. Here they are as they now stand.", 409)
            rejected = {*before.rejected, *(label.id for label in before.labels)} - {
                label.id for label in labels
            }
            tree[photo] = before.model_copy(
                update={"labels": labels, "confirmed": confirmed, "rejected": sorted(rejected)}
            )
            write_labels(photo, tree[photo])
            fixed = [label for label in labels if label.source == "user" and label not in before.labels]
            changed = {other for label in fixed for other in _spread(label, photo, tree)}
            for other in changed:
                write_labels(other, tree[other])
            return len(changed)


def _spread(label: Label, photo: Path, tree: dict[Path, PhotoLabels]) -> Iterator[Path]:
    """Proposes a piece in the tree's other photos, and yields those. A person's work is never replaced."""
    if not (own := tree[photo].camera):
        return
    cameras = {
        other: np.array(labels.camera.projection)
        for other, labels in tree.items()
        if labels.camera and labels.camera.frame == own.frame
    }
    twins = {other: one for other, labels in tree.items() for one in labels.labels if one.id == label.id}
    fixed = {photo: label} | {other: one for other, one in twins.items() if one.source != "model"}
    for other, proposal in carry_over(fixed, cameras).items():
        if tree[other].confirmed or label.id in tree[other].rejected:
            continue
        old = twins.get(other)
        if (
            old
            and old.confidence
            and np.abs(np.subtract(old.mark().centre, proposal.mark().centre)).max() < SAME_SPOT
        ):
            proposal = proposal.model_copy(update={"box": old.box, "confidence": old.confidence})
        tree[other].labels = [*(one for one in tree[other].labels if one.id != label.id), proposal]
        yield other
