"""Which of a reading's pieces are which true ones, on any set that knows where its pieces are."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..scoring import Tree
from ..scoring.pieces import TRUNK
from ..vision import InputError, Reading
from ..vision.detection.prediction import Array
from ..vision.inputs.images import load_photo
from .ground_truth import identify

SAME_PIECE = 0.06  # of the tree's size in a photo: the mean distance between centres that still match

# By photo name: its width and height, and each piece's centre in its pixels.
Centres = Mapping[str, tuple[Array, Mapping[str, Array]]]


def true_centres(folder: Path) -> Centres:
    """From the simulator's `scene.json`, or a geometry file in or beside the set. Raises `InputError`."""
    files = (
        folder / "scene.json",
        folder / "geometry.json",
        folder.parent / "geometry" / f"{folder.name}.json",
    )
    if not (file := next((file for file in files if file.is_file()), None)):
        return {}
    try:
        known = json.loads(file.read_bytes())
        if file == files[0]:
            return {
                name: (
                    np.array(photo["size"]),
                    {id: piece["points"][0] for id, piece in photo["pieces"].items()},
                )
                for name, photo in known["photos"].items()
            }
        places, centres = np.array([[*piece["centre"], 1] for piece in known["pieces"].values()]), {}
        for name, camera in known["cameras"].items():
            if (folder / name).is_file():
                seen = places @ np.transpose(camera)
                pixels = dict(zip(known["pieces"], seen[:, :2] / seen[:, 2:], strict=True))
                centres[name] = np.array(load_photo(folder / name).size), pixels
        return centres
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{file} does not give the set's cameras and pieces: {error!r}.") from None


def piece_tallies(truth: Tree, centres: Centres, reading: Reading | None) -> Counter[str]:
    """For each kind: the "true" pieces, those "read", which of those are "real", and "held right" too.

    A true piece is "tracked" if it is read or doubted.
    """
    tallies = Counter(f"true {piece.kind}" for piece in truth.pieces)
    if reading is None:
        return tallies
    considered = {name: mark.kind for view in reading.views for name, mark in view.marks.items()}
    tallies["tracked"] = len(_true_names(truth, centres, reading, considered))
    names = _true_names(truth, centres, reading, {piece.id: piece.kind for piece in reading.tree.pieces}) | {
        TRUNK: TRUNK
    }
    true_supports = {piece.id: set(piece.on) for piece in truth.pieces}
    for piece in reading.tree.pieces:
        tallies[f"read {piece.kind}"] += 1
        if piece.id in names:
            tallies[f"real {piece.kind}"] += 1
            tallies[f"held right {piece.kind}"] += (
                set(map(names.get, piece.on)) == true_supports[names[piece.id]]
            )
    return tallies


def _true_names(truth: Tree, centres: Centres, reading: Reading, read: Mapping[str, str]) -> dict[str, str]:
    """`read` gives the kind of each piece that is to be named."""
    distances = []
    for view in reading.views if read and truth.pieces else ():
        if view.name in centres:
            size, known = centres[view.name]
            true = np.array([known.get(piece.id, (np.nan, np.nan)) for piece in truth.pieces])
            found = np.array([view.marks[name].centre for name in read]) * size
            box = np.reshape([mark.box for mark in view.marks.values()], (-1, 2)) * size
            distances.append(
                np.linalg.norm(found[:, None] - true, axis=2) / np.sqrt(np.ptp(box, axis=0).prod())
            )
    if not distances:
        return {}
    alike = np.equal.outer(list(read.values()), [piece.kind for piece in truth.pieces])
    which = identify(np.where(alike, np.mean(distances, axis=0) / SAME_PIECE, np.inf), np.zeros(len(read)))
    return {name: truth.pieces[true].id for name, true in zip(read, which, strict=True) if true >= 0}
