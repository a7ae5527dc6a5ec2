"""Load, propose and save the labels of a folder of photos. The photos in one folder show one tree."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from threading import Lock

from ...datasets.labels.sidecar import (
    LabelError,
    PhotoLabels,
    Photos,
    label_file,
    photos_in,
    photos_with_labels,
    read_labels,
    write_labels,
)
from ...datasets.labels.supports import support_problems
from ...games.refused import Refused
from ...vision import Reader
from .propagation import Propagation, propagate
from .proposing import propose_for_tree

MOST_OF_A_TREE = 24  # photos; in a folder of more, each stands alone


def version_of(photo: Path, labels: PhotoLabels) -> str:
    return hashlib.sha256(bytes(photo.absolute()) + labels.model_dump_json().encode()).hexdigest()[:16]


def uncertainty_of(labels: PhotoLabels) -> float:
    """Return from 0 to 1 how unsure the model is of what nobody has checked. An empty photo counts as 1."""
    if labels.confirmed:
        return 0.0
    return fmean([1 - label.confidence if label.source == "model" else 0 for label in labels.labels] or [1])


def faults_in(tree: Photos) -> dict[Path, list[tuple[str, str]]]:
    """List for each photo the pieces that keep it from being confirmed, and why."""
    faults = {
        photo: [(label.id, f"{label.id} has no points") for label in labels.labels if not any(label.points)]
        for photo, labels in tree.items()
    }
    for photo, piece, problem in support_problems(tree):
        faults[photo].append((piece, problem))
    return faults


class Album:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.photos = list(dict.fromkeys([*photos_in(folder), *photos_with_labels(folder)]))
        self.unreadable: dict[Path, str] = {}
        by_folder = defaultdict(list)
        for photo in self.photos:
            by_folder[photo.parent].append(photo)
        self.trees = {
            photo: some if len(some) <= MOST_OF_A_TREE else [photo]
            for some in by_folder.values()
            for photo in some
        }
        self._saving = Lock()

    def labels_of(self, photo: Path) -> PhotoLabels:
        """Read a photo's labels. Raises `LabelError` if it cannot be labelled just now."""
        if labels := self._stored(photo):
            return labels
        raise LabelError(
            self.unreadable.get(photo)
            or f"{label_file(photo)} is gone. Put it back, or start Kunugi again for new proposals."
        )

    def tree_of(self, photo: Path) -> Photos:
        """Return the labels of every photo of the same tree, but for those that cannot be read."""
        tree = {}
        for other in self.trees[photo]:
            with suppress(LabelError):
                tree[other] = self.labels_of(other)
        return tree

    def propose(self, reader: Reader, again: bool = False) -> Iterator[str | None]:
        """Let the model label each photo that has no labels. With `again`, also those nobody has touched.

        Yields once a photo: the reason that it is left out, if it is.
        """
        for photos in (some for photo, some in self.trees.items() if photo == some[0]):
            stored = {}
            for photo in photos:
                try:
                    stored[photo] = self._stored(photo)
                except LabelError as error:
                    yield str(error)
            for photo, problem in propose_for_tree(reader, stored, again):
                if problem:
                    self.unreadable[photo] = problem
                yield problem

    def save(
        self, changes: Mapping[Path, tuple[str, PhotoLabels]], edited: Path | None
    ) -> tuple[Photos, Propagation, list[Path]]:
        """Store labels for photos of one tree, each with the version that it replaces.

        An edit propagates to the other photos. Without `edited`, as for an undo, they are stored as they are.
        Return the photos that were given or changed, the propagation, and those no longer confirmed.
        """
        with self._saving:
            before = self.tree_of(next(iter(changes)))
            for photo, (version, labels) in changes.items():
                stored = before.get(photo) or self.labels_of(photo)
                if photo not in before or (version != version_of(photo, stored) and labels != stored):
                    raise Refused(
                        "These labels were changed elsewhere. Here they are as they now stand.", 409
                    )
            tree = before | {photo: labels for photo, (_, labels) in changes.items()}
            outcome, faulty = Propagation(), []
            if edited and edited in changes:
                outcome = propagate(edited, before[edited], tree)
                earlier = faults_in(before)
                for photo, faults in faults_in(tree).items():
                    if tree[photo].confirmed and faults and (photo == edited or faults != earlier[photo]):
                        tree[photo] = tree[photo].replace(confirmed=False)
                        faulty.append(photo)
            changed = {photo: one for photo, one in tree.items() if one != before[photo] or photo in changes}
            for photo, labels in changed.items():
                write_labels(photo, labels)
            return changed, outcome, faulty

    @staticmethod
    def _stored(photo: Path) -> PhotoLabels | None:
        if not photo.is_file():
            raise LabelError(f"{photo} is missing. Put it back, or move its label file after it.")
        return read_labels(photo)
