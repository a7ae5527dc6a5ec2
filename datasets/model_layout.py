"""Labels in the detector's own layout, as Ultralytics' pose format: 13 classes with 9 keypoints each."""

from pathlib import Path

import numpy as np
import yaml

from ..vision.detection import layout as at
from ..vision.detection.layout import CLASSES, END_CLASSES, KEYPOINT_NAMES, KEYPOINTS, TREE_SIZE
from ..vision.detection.prediction import Array
from .examples import Example
from .targets import POINT_BOX, objects_in

ABSENT, HIDDEN, VISIBLE = range(3)  # a keypoint's flag
SAME_POINT = 1.0  # pixels; labels are rounded when they are written


def data_yaml(train: str = "train.txt", val: str = "val.txt") -> str:
    """The data set's description. No keypoint has a left or a right, so a flip swaps none."""
    described = {
        "train": train,
        "val": val,
        "kpt_shape": [KEYPOINTS, 3],
        "flip_idx": list(range(KEYPOINTS)),
        "names": list(CLASSES),
        "kpt_names": {label: list(KEYPOINT_NAMES) for label in range(len(CLASSES))},
    }
    return yaml.safe_dump(described, sort_keys=False, default_flow_style=None)


def label_lines(example: Example) -> str:
    """One line for each piece and each point that shows."""
    size, lines = np.array(example.size), []
    extent = np.ptp(example.boxes.reshape(-1, 2), axis=0).prod() if len(example.kinds) else TREE_SIZE**2
    half = POINT_BOX / 2 * np.sqrt(extent) / TREE_SIZE
    for label, x, y, shows, piece, holder in objects_in(example):
        label, piece, holder = int(label), int(piece), int(holder)
        points, flags = np.full((KEYPOINTS, 2), np.nan), np.full(KEYPOINTS, VISIBLE)
        if label <= at.TRUNK:
            box, points[:3], flags[:3] = (
                example.boxes[piece],
                example.points[piece],
                HIDDEN + example.seen[piece],
            )
        else:
            box, points[at.POINT] = np.array([[x - half, y - half], [x + half, y + half]]), (x, y)
            if piece >= 0:
                points[at.OWNER] = example.points[piece, 0]
        if holder >= 0:
            for keypoint, point in _holder_keypoints(example.kinds[holder]).items():
                points[keypoint] = example.points[holder, point]
        box, points = np.clip(box / size, 0, 1), points / size
        # Ultralytics drops a whole photo for one keypoint outside it.
        inside = ((points >= 0) & (points <= 1)).all(axis=1, keepdims=True)
        numbers = [
            label,
            *box.mean(axis=0),
            *(box[1] - box[0]),
            *np.where(inside, np.c_[points, flags], ABSENT).ravel(),
        ]
        if shows and (box[1] > box[0]).all():
            lines.append(" ".join(f"{number:.5g}" for number in numbers) + "\n")
    return "".join(lines)


def _holder_keypoints(kind: int) -> dict[int, int]:
    """The keypoints that name a holder of this kind, and which of its three points each is."""
    if kind == at.TWIG:
        return {at.HOLDER_TWIG: 0, at.HOLDER_JOINT: 1}
    return {at.HOLDER_TRUNK: 2} if kind == at.TRUNK else {at.HOLDER_DECORATION: 0}


def example_of(path: Path, size: tuple[int, int], labels: Array, boxes: Array, keypoints: Array) -> Example:
    """From (n,) classes, (n, 4) boxes as centre and size, and (n, 9, 3) keypoints, in fractions."""
    points = np.where(keypoints[..., 2:] > ABSENT, keypoints[..., :2] * size, np.nan)
    corners = (boxes[:, None, :2] + boxes[:, None, 2:] * [[-0.5], [0.5]]) * size
    pieces = np.flatnonzero(labels <= at.TRUNK)
    own, kinds = points[pieces, :3], labels[pieces]
    own[:, 0] = np.where(np.isnan(own[:, 0]), corners[pieces].mean(axis=1), own[:, 0])

    def holder_named_by(row: int) -> int:
        for piece, kind in enumerate(kinds):
            keypoint, point = next(iter(_holder_keypoints(kind).items()))
            if np.abs(points[row, keypoint] - own[piece, point]).max() < SAME_POINT:
                return piece
        return -1

    holders = np.full((len(pieces), 2), -1)
    for piece, kind in enumerate(kinds):
        if kind == at.NEST:
            holders[piece] = holder_named_by(pieces[piece])
        for end, label in enumerate(END_CLASSES[kind]):
            there = np.abs(points[:, at.POINT] - own[piece, 1 + end]).max(axis=1) < SAME_POINT
            for row in np.flatnonzero(there & (labels == label)).tolist():
                holders[piece, end] = holder_named_by(row)
    seen = (keypoints[pieces, :3, 2] == VISIBLE) | (True, False, False)
    notches = points[labels == at.FREE_NOTCH, at.POINT]
    # A photo that marks no free notch may come from a tool that has none, so it says nothing about them.
    marked = np.c_[notches, np.ones(len(notches))] if len(notches) else None
    return Example(path, str(path.parent), size, kinds, corners[pieces], own, seen, holders, marked)
