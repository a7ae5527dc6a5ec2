"""What a person's work in one photo means for the other photos of its tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .carrying import NotPlaced, cameras_with, carry_over
from .matching import points_of
from .sidecar import Label, PhotoLabels
from .supports import kinds_of

SAME_SPOT = 0.02  # of a photo; a detection this near to where a piece is carried over is that piece

TreeLabels = dict[Path, PhotoLabels]  # each value is replaced, never changed


@dataclass
class Spread:
    """The other photos that an edit reached."""

    told: set[Path] = field(default_factory=set)  # of a new kind or new supports
    proposed: set[Path] = field(default_factory=set)
    not_placed: dict[str, str] = field(default_factory=dict)  # by piece, why it is proposed nowhere


def spread(photo: Path, before: PhotoLabels, tree: TreeLabels) -> Spread:
    """Changes `tree` to follow what was done to one photo's labels since they were as `before`."""
    now, earlier, outcome = tree[photo], {label.id: label for label in before.labels}, Spread()
    for label in now.labels:
        old = earlier.get(label.id)
        if old and (old.kind, old.on) != (label.kind, label.on):
            outcome.told.update(_tell(label, tree))
        if now.checked(label) and not (old == label and before.checked(label)):
            try:
                outcome.proposed.update(_propose(label, photo, tree))
            except NotPlaced as reason:
                outcome.not_placed[label.id] = str(reason)
    # A piece that is deleted from its last photo holds nothing any more.
    gone = set(now.rejected) - kinds_of(label for one in tree.values() for label in one.labels).keys()
    for label in [label for one in tree.values() for label in one.labels if gone & set(label.on)]:
        on = tuple(name for name in label.on if name not in gone)
        outcome.told.update(_tell(label.model_copy(update={"on": on}), tree))
    outcome.told.discard(photo)
    return outcome


def follow(photo: Path, tree: TreeLabels) -> None:
    """Brings new proposals into line with all that was checked in one photo, and changes nothing else."""
    open_ = {other: labels for other, labels in tree.items() if not labels.touched and not labels.game}
    for label in tree[photo].labels:
        if label.on and (tree[photo].checked(label) or tree[photo].game):
            list(_tell(label, open_))
    changed = tree | open_
    spread(photo, PhotoLabels(labels=[]), changed)
    tree.update({other: changed[other] for other in open_})


def _tell(label: Label, tree: TreeLabels) -> Iterator[Path]:
    """A piece has one kind and one set of supports, in whatever photo. Yields the photos that had others."""
    facts = {"kind": label.kind, "on": label.on}
    for photo, stored in tree.items():
        labels = [one.model_copy(update=facts) if one.id == label.id else one for one in stored.labels]
        if labels != stored.labels:
            tree[photo] = stored.model_copy(update={"labels": labels})
            yield photo


def _propose(label: Label, photo: Path, tree: TreeLabels) -> Iterator[Path]:
    """Places a piece in the tree's other photos, and yields those. No checked label is moved."""
    twins = {other: one for other, labels in tree.items() for one in labels.labels if one.id == label.id}
    fixed = {photo: label} | {other: one for other, one in twins.items() if tree[other].checked(one)}
    wanting = {other for other, one in tree.items() if not one.confirmed and label.id not in one.rejected}
    if not wanting - fixed.keys():
        return
    for other, proposal in carry_over(fixed, cameras_with(photo, tree)).items():
        if other not in wanting:
            continue
        old = twins.get(other)
        if old and old.confidence and np.abs(points_of(old) - points_of(proposal))[0].max() < SAME_SPOT:
            proposal = proposal.model_copy(update={"box": old.box, "confidence": old.confidence})
        labels = {one.id: one for one in tree[other].labels} | {label.id: proposal}
        tree[other] = tree[other].model_copy(update={"labels": list(labels.values())})
        yield other
