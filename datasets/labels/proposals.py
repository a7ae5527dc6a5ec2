"""Propose labels from a reading of a tree's photos or from one photo alone."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from ...scoring.pieces import TRUNK
from ...vision.reading import Mark, Reading, View
from .matching import matches, similarities
from .sidecar import Camera, Label, PhotoLabels, ids_in, label_of, spare_id


def labels_of_view(view: View, reading: Reading, also: Collection[str] = ()) -> PhotoLabels:
    """Label the tree's pieces in one photo, and `also` some that the reading doubts and leaves out."""
    supports: dict[str, tuple[str, ...]] = dict.fromkeys([TRUNK, *also], ())
    supports |= {piece.id: piece.on for piece in reading.tree.pieces}
    labels = (label_of(name, mark, supports[name]) for name, mark in view.marks.items() if name in supports)
    frame = hashlib.sha256(repr([one.projection for one in reading.views]).encode()).hexdigest()[:12]
    camera = view.projection and Camera.model_validate({"frame": frame, "projection": view.projection})
    return PhotoLabels(labels=[label for label in labels if label], camera=camera or None)


def labels_of_marks(marks: Sequence[Mark], taken: set[str]) -> list[Label]:
    """Label one photo's detections, under ids that are not `taken`. Only the surest trunk is kept."""
    surest = sorted(marks, key=lambda mark: -mark.confidence)
    trunks = [label_of(TRUNK, mark) for mark in surest if mark.kind == TRUNK]
    others = [label_of(spare_id(mark.kind, taken), mark) for mark in surest if mark.kind != TRUNK]
    return [label for label in (*trunks[:1], *others) if label]


def earlier_names(stored: Mapping[Path, PhotoLabels], proposed: Mapping[Path, PhotoLabels]) -> dict[str, str]:
    """Map each id of a new reading to the id that the tree's labels have for that piece, or a spare one."""
    alike = defaultdict[tuple[str, str], list[float]](list)
    for photo in stored.keys() & proposed.keys():
        old, new = stored[photo].labels, proposed[photo].labels
        for (row, column), similarity in np.ndenumerate(similarities(old, new)):
            alike[old[row].id, new[column].id].append(float(similarity))
    kinds = {label.id: label.kind for labels in proposed.values() for label in labels.labels}
    old_ids, new_ids = sorted({old for old, _ in alike}), list(kinds)
    table = [[np.mean(alike.get((old, new), [0])) for new in new_ids] for old in old_ids]
    found = matches(np.reshape(table, (len(old_ids), len(new_ids))))
    names = {new_ids[column]: old_ids[row] for column, row in found.items()} | {TRUNK: TRUNK}
    taken = ids_in(stored.values())
    clashing = [name for name in new_ids if name not in names and name in taken]
    taken.update(new_ids)
    return names | {name: spare_id(kinds[name], taken) for name in clashing}


def renamed(labels: PhotoLabels, names: Mapping[str, str]) -> PhotoLabels:
    def swap(ids: Sequence[str]) -> list[str]:
        return [names.get(name, name) for name in ids]

    if game := labels.game:
        game = game.replace(pieces=swap(game.pieces), supports=swap(game.supports))
    new = [one.replace(id=names.get(one.id, one.id), on=tuple(swap(one.on))) for one in labels.labels]
    return labels.replace(labels=new, game=game)
