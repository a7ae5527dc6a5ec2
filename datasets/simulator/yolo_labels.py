"""The files that make a folder of rendered trees an Ultralytics pose data set."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ...vision.detection.layout import KINDS
from ..examples import simulated_examples
from ..model_layout import data_yaml, label_lines

LEAST_SEEN = 0.15  # the share of a piece that must show for it to get a label
VALIDATION_STEP = 10  # one tree in so many
PIECES_YAML = (
    f"train: train.txt\nval: val.txt\nkpt_shape: [3, 3]\nflip_idx: [0, 1, 2]\nnames: [{', '.join(KINDS)}]\n"
)


def _piece_lines(pieces: dict[str, Any], size: tuple[int, int]) -> str:
    lines = []
    for piece in pieces.values():
        if piece["seen"] < LEAST_SEEN:
            continue
        corners = np.clip(np.reshape(piece["box"], (2, 2)) / size, 0, 1)
        numbers = [*corners.mean(axis=0), *(corners[1] - corners[0])]
        for point, seen in zip(np.array(piece["points"]) / size, [True, *piece["ends_seen"]], strict=True):
            numbers += [*point, 1 + seen] if point.min() >= 0 and point.max() <= 1 else [0, 0, 0]
        lines.append(
            " ".join([str(KINDS.index(piece["kind"])), *(f"{number:.5g}" for number in numbers)]) + "\n"
        )
    return "".join(lines)


def _labels_of(tree: Path, model_layout: bool) -> dict[str, str]:
    if model_layout:
        return {example.path.name: label_lines(example) for example in simulated_examples(tree)}
    photos = json.loads((tree / "scene.json").read_bytes())["photos"]
    return {name: _piece_lines(photo["pieces"], photo["size"]) for name, photo in photos.items()}


def write_yolo_labels(out: Path, model_layout: bool) -> None:
    """Label the trees that have no labels yet, or all of them if the layout changes."""
    described, description = data_yaml() if model_layout else PIECES_YAML, out / "data.yaml"
    changed = not description.exists() or description.read_text() != described
    trees = sorted(path.parent for path in out.glob("images/*/scene.json"))
    for tree in trees:
        folder = out / "labels" / tree.name
        if changed or len(list(folder.glob("*.txt"))) < len(list(tree.glob("*.jpg"))):
            folder.mkdir(parents=True, exist_ok=True)
            for name, lines in _labels_of(tree, model_layout).items():
                (folder / name).with_suffix(".txt").write_text(lines)
    held_back = trees[::VALIDATION_STEP]
    for split, some in (("train", sorted({*trees} - {*held_back}) or trees), ("val", held_back)):
        photos = (photo.relative_to(out) for tree in some for photo in sorted(tree.glob("*.jpg")))
        (out / f"{split}.txt").write_text("".join(f"./{photo.as_posix()}\n" for photo in photos))
    description.write_text(described)
