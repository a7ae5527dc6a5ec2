"""Propose labels for the photos of one tree, in agreement with those that some of them already have."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ...datasets.labels.proposals import earlier_names, labels_of_marks, labels_of_view, renamed
from ...datasets.labels.sidecar import PhotoLabels, ids_in, write_labels
from ...vision import Reader
from ...vision.detection.prediction import Prediction
from ...vision.inputs.images import load_photo
from ...vision.inputs.photo import PhotoError
from ...vision.reading import NoTreeError
from .propagation import propagate_to_proposals


def propose_for_tree(
    reader: Reader, photos: Mapping[Path, PhotoLabels | None], again: bool
) -> Iterator[tuple[Path, str | None]]:
    """Label the photos that have none and, with `again`, those that hold only the model's.

    Ids and cameras hold only within one reading, so the others are read too. They keep their labels, and
    the new labels take their ids. Yields each photo, with the reason if it cannot be read.
    """
    stored = {photo: labels for photo, labels in photos.items() if labels}
    kept = {photo for photo, labels in stored.items() if not again or labels.touched or labels.game}
    predictions: dict[Path, Prediction] = {}
    for photo in sorted(photos, key=kept.__contains__):
        try:
            if predictions or photo not in kept:
                predictions[photo] = reader.predict(load_photo(photo, str(photo)))
            yield photo, None
        except PhotoError as error:
            yield photo, str(error)
    if not predictions:
        return
    proposed = _read(reader, predictions)
    names = earlier_names(stored, proposed)
    tree = dict(stored)
    for photo, labels in proposed.items():
        old = stored.get(photo)
        new = stored[photo] if photo in kept else renamed(labels, names)
        tree[photo] = new.replace(camera=labels.camera or (old and old.camera))
    for photo in sorted(kept):
        propagate_to_proposals(photo, tree)
    for photo in proposed:
        if tree[photo] != stored.get(photo):
            write_labels(photo, tree[photo])


def _read(reader: Reader, predictions: Mapping[Path, Prediction]) -> dict[Path, PhotoLabels]:
    """Label the tree's pieces in each photo. A photo that does not join the others gets its detections."""
    photos, proposed = list(predictions), {}
    with suppress(NoTreeError):
        reading = reader.assemble(list(predictions.values()))
        proposed = {photos[view.photo]: labels_of_view(view, reading) for view in reading.views}
    taken = ids_in(proposed.values())
    for photo, prediction in predictions.items():
        if photo not in proposed:
            proposed[photo] = PhotoLabels(labels=labels_of_marks(prediction.marks(), taken))
    return proposed
