"""Propagate an edit in one photo to the other photos of its tree."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...datasets.labels.sidecar import Label, PhotoLabels, Photos
from ...datasets.labels.triangulation import NotPlaced, shared_cameras
from ...scoring.pieces import TRUNK
from .reprojection import reproject

SAME_SPOT = 0.02  # of a photo; a detection this near to a reprojected piece is that piece


@dataclass
class Propagation:
    """The other photos that an edit changed."""

    updated: set[Path] = field(default_factory=set)  # with a new kind or new supports
    proposed: set[Path] = field(default_factory=set)
    not_placed: dict[str, str] = field(default_factory=dict)  # by piece, why it is proposed nowhere


def propagate(photo: Path, before: PhotoLabels, tree: Photos) -> Propagation:
    """Update `tree` in place to follow how one photo's labels differ from `before`."""
    now, earlier, outcome = tree[photo], {label.id: label for label in before.labels}, Propagation()
    for label in now.labels:
        old = earlier.get(label.id)
        if old and (old.kind, old.on) != (label.kind, label.on):
            outcome.updated |= _set_kind_and_supports(label, tree)
        if now.checked(label) and not (old == label and before.checked(label)):
            try:
                outcome.proposed |= _propose(label, photo, tree)
            except NotPlaced as reason:
                outcome.not_placed[label.id] = str(reason)
    # A piece that is deleted from its last photo holds nothing any more.
    labels = [label for one in tree.values() for label in one.labels]
    gone = set(now.rejected) - {TRUNK, *(label.id for label in labels)}
    for label in labels:
        if gone & set(label.on):
            on = tuple(name for name in label.on if name not in gone)
            outcome.updated |= _set_kind_and_supports(label.replace(on=on), tree)
    outcome.updated.discard(photo)
    return outcome


def propagate_to_proposals(photo: Path, tree: Photos) -> None:
    """Apply all that was checked in one photo to the photos that hold only the model's proposals."""
    proposals = {other: labels for other, labels in tree.items() if not labels.touched and not labels.game}
    for label in tree[photo].labels:
        if label.on and (tree[photo].checked(label) or tree[photo].game):
            _set_kind_and_supports(label, proposals)
    changed = tree | proposals
    propagate(photo, PhotoLabels(labels=[]), changed)
    tree.update({other: changed[other] for other in proposals})


def _set_kind_and_supports(label: Label, tree: Photos) -> set[Path]:
    """Give a piece this label's kind and supports in every photo. Return the photos that changed."""
    changed = set()
    for photo, stored in tree.items():
        labels = [
            one.replace(kind=label.kind, on=label.on) if one.id == label.id else one for one in stored.labels
        ]
        if labels != stored.labels:
            tree[photo] = stored.replace(labels=labels)
            changed.add(photo)
    return changed


def _propose(label: Label, photo: Path, tree: Photos) -> set[Path]:
    """Reproject a piece into the tree's other photos, and return those. No checked label is moved."""
    same = {other: one for other, labels in tree.items() for one in labels.labels if one.id == label.id}
    checked = {photo: label} | {other: one for other, one in same.items() if tree[other].checked(one)}
    wanting = {other for other, one in tree.items() if not one.confirmed and label.id not in one.rejected}
    proposals = reproject(checked, shared_cameras(photo, tree)) if wanting - checked.keys() else {}
    for other in wanting & proposals.keys():
        old, proposal = same.get(other), proposals[other]
        if old and old.confidence and np.abs(old.xy - proposal.xy)[0].max() < SAME_SPOT:
            proposal = proposal.replace(box=old.box, confidence=old.confidence)
        labels = {one.id: one for one in tree[other].labels} | {label.id: proposal}
        tree[other] = tree[other].replace(labels=list(labels.values()))
    return wanting & proposals.keys()
