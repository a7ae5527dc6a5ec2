"""Find the true tree of a folder of photos, against which a reading is measured."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...scoring import Piece, Tree, TreeError, load_tree
from ...scoring.pieces import SHIMENAWA, TRUNK
from .sidecar import TRUTH, Label, PhotoLabels, Photos, Vouched, labels_of_tree, photos_in, visible_files
from .triangulation import NotPlaced, shared_cameras, triangulate

CLEARLY_NEARER = 0.5  # the ends of a shimenawa change supports where that leaves this share of the gaps


def photo_sets(folder: Path) -> list[Path]:
    """List the folders with a true tree, or with verdicts or counts. Raises as `true_tree` does."""
    given = {file.parent for file in visible_files(folder) if file.name == TRUTH and _has_truth(file.parent)}
    others = {photo.parent for photo in photos_in(folder)} - given
    return sorted([*given, *(one for one in others if true_tree(one) or vouched_in(one))])


def true_tree(folder: Path) -> Tree | None:
    """Read the folder's `truth.json`, or else build the tree from its confirmed labels if they make one.

    Labels do not know the trunk's free notches. Raises `TreeError` or `LabelError` for a faulty file.
    """
    if _has_truth(folder):
        return load_tree(folder / TRUTH)
    tree = labels_of_tree(folder)
    pieces = defaultdict[str, dict[Path, Label]](dict)
    for photo, labels in tree.items():
        for label in labels.labels:
            if labels.confirmed and label.kind != TRUNK:
                pieces[label.id][photo] = label
    # Photos that share no name were labelled apart, and would count every piece several times.
    photos = {photo for some in pieces.values() for photo in some}
    tied = {photo for some in pieces.values() if len(some) > 1 for photo in some}
    if not pieces or (len(photos) > 1 and tied != photos):
        return None
    try:
        return Tree(tuple(_piece(name, some, tree) for name, some in pieces.items()))
    except TreeError:
        return None


def _has_truth(folder: Path) -> bool:
    """Whether it has a `truth.json`. Beside a game that records no `vouched`, that file is only a reading."""
    if not (folder / TRUTH).is_file():
        return False
    games = [labels.game for labels in labels_of_tree(folder).values() if labels.game]
    return not games or any(game.vouched for game in games)


def vouched_in(folder: Path) -> Vouched | None:
    """Return the verdicts and counts of the game in a folder, if its players gave any."""
    photos = sorted(labels_of_tree(folder).values(), key=lambda labels: labels.touched)  # those may be older
    vouched = next((labels.game.vouched for labels in photos if labels.game), None)
    return vouched if vouched and (vouched.conditions or vouched.counts) else None


def is_played(folder: Path) -> bool:
    """Whether the folder's tree is a checked game's, and so began as a model's reading."""
    return any(labels.game and not labels.confirmed for labels in labels_of_tree(folder).values())


def supports_by_end(label: Label, labels: PhotoLabels) -> tuple[str, ...]:
    """Order a label's supports, the first end's first. People name a shimenawa's two in any order."""
    holders = [other.xy for name in label.on for other in labels.labels if other.id == name]
    if label.kind != SHIMENAWA or len(holders) != 2:
        return label.on
    # Points along each holder: from its first end through its centre to its second.
    shares = np.linspace(0, 1, 8)[:, None, None]
    spines = np.array([(shares * one[1:] + (1 - shares) * one[0]).reshape(-1, 2) for one in holders])
    gaps = np.linalg.norm(label.xy[1:, None, None] - spines, axis=3).min(axis=2)
    return label.on[::-1] if gaps[::-1].trace() < CLEARLY_NEARER * gaps.trace() else label.on


def _piece(name: str, labels: Mapping[Path, Label], tree: Photos) -> Piece:
    """Build a piece from its labels, by majority where they disagree."""
    kind = Counter(label.kind for label in labels.values()).most_common(1)[0][0]
    votes = Counter(frozenset(label.on) for label in labels.values() if label.kind == kind)
    on = max(votes, key=lambda on: (bool(on), votes[on]))
    photo = max(labels, key=lambda photo: (set(labels[photo].on) == on, all(labels[photo].points)))
    bearings = None
    if kind == SHIMENAWA and all(labels[photo].points):
        try:
            x, y, _ = triangulate({photo: labels[photo], **labels}, shared_cameras(photo, tree))[1:].T
            bearings = tuple((np.degrees(np.arctan2(y, x)) % 360).round(1))
        except NotPlaced:
            pass
    return Piece(name, kind, supports_by_end(labels[photo], tree[photo]), bearings)
