"""What each cell of the network's output should say about a labelled crop."""

import numpy as np

from ..vision.detection import layout as at
from ..vision.detection.layout import CLASSES, END_CLASSES, KEYPOINTS, STRIDE
from ..vision.detection.prediction import Array
from .examples import Example

# The radius in pixels of each class's peak: wider where the centre is less plain to see.
PEAK_WIDTHS = np.array([10, 7, 6.5, 7, 9, 14, 5.5, 5.5, 5.5, 5.5, 8, 8, 5.5])
KEYPOINT_WEIGHTS = np.array([0.8, 0.9, 0.9, 0.9, 1.3, 0.5])  # for each cell of a piece's peak, by kind
LEAST_HEAT = 0.2  # cells cooler than this are not asked for keypoints
OWN_END_REACH = 11.0  # pixels round a piece's own end, within which its holder speaks and not the piece
SURFACE_WEIGHT = 0.6
POINT_BOX = 24.0  # pixels across the box round a point. Kunugi does not use it, but Ultralytics does.


def objects_in(example: Example) -> Array:
    """(n, 6) rows of class, x, y, whether it shows, its piece and its holder."""
    rows = []
    for piece, kind in enumerate(example.kinds):
        holders = example.holders[piece]
        nest_holder = -1
        if kind == at.NEST:
            nest_holder = holders[
                np.argmin(np.linalg.norm(example.points[piece, 1:] - example.points[piece, 0], axis=1))
            ]
        rows.append((kind, *example.points[piece, 0], example.seen[piece, 0], piece, nest_holder))
        for end, label in enumerate(END_CLASSES[kind]):
            if label is not None:
                rows.append(
                    (
                        label,
                        *example.points[piece, 1 + end],
                        example.seen[piece, 1 + end],
                        piece,
                        holders[end],
                    )
                )
    if example.notches is not None:
        rows += [(at.FREE_NOTCH, *notch, -1, -1) for notch in example.notches]
    objects = np.array(rows, float).reshape(-1, 6)
    return objects[((objects[:, 1:3] > -4) & (objects[:, 1:3] < np.array(example.size) + 4)).all(axis=1)]


def targets(example: Example) -> dict[str, Array]:
    """Arrays over the cells, row by row. Keypoints and box sides are pixels from the cell's centre."""
    columns, rows = np.array(example.size) // STRIDE
    xs, ys = (np.arange(columns) + 0.5) * STRIDE, (np.arange(rows) + 0.5) * STRIDE
    cells = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    heat, heat_weight = np.zeros((len(CLASSES), len(cells)), "f4"), np.ones((len(CLASSES), len(cells)), "f4")
    keypoints, weights = np.zeros((KEYPOINTS, len(cells), 2), "f4"), np.zeros((KEYPOINTS, len(cells)), "f4")
    sides, unordered = np.zeros((len(cells), 4), "f4"), np.zeros(len(cells), bool)
    holder, holder_weight = np.full(len(cells), -1), np.zeros(len(cells))

    def ask(keypoint: int, where: Array, points: Array, weight: Array) -> None:
        known = ~np.isnan(points[:, 0])
        inside = ((points > -STRIDE) & (points < np.array(example.size) + STRIDE)).all(axis=1)
        keypoints[keypoint, where] = np.nan_to_num(points - cells[where])
        weights[keypoint, where] = weight * known * np.where(inside, 1, 0.2)

    spots, owners = example.surface[:, :2], example.surface[:, 2].astype(int)
    kinds = example.kinds[owners]
    to_ends = np.linalg.norm(example.points[owners, 1:] - spots[:, None], axis=2)
    at_own_end = (to_ends[:, 0] < OWN_END_REACH) | ((kinds == at.SHIMENAWA) & (to_ends[:, 1] < OWN_END_REACH))
    usable = (
        ((spots >= 0) & (spots < example.size)).all(axis=1)
        & ~at_own_end
        & (kinds != at.NEST)
        & (kinds != at.LANTERN)
    )
    under = (spots[usable] // STRIDE @ (1, columns)).astype(int)
    holder[under], holder_weight[under] = (
        owners[usable],
        SURFACE_WEIGHT * np.where(kinds[usable] == at.TWIG, 1, 0.4),
    )

    objects = objects_in(example)
    labels, seen, pieces, holders = objects[:, [0, 3, 4, 5]].astype(int).T
    across, down = (
        np.exp(-0.5 * ((line - objects[:, [axis]]) / PEAK_WIDTHS[labels, None]) ** 2)
        for axis, line in ((1, xs), (2, ys))
    )
    peaks = (
        (down / down.max(axis=1, keepdims=True))[:, :, None]
        * (across / across.max(axis=1, keepdims=True))[:, None]
    ).reshape(-1, len(cells))
    for label, shows, peak in zip(labels, seen, peaks, strict=True):
        if shows:
            np.maximum(heat[label], peak, out=heat[label])
        else:  # a hidden thing may be found or not
            heat_weight[label, peak > 0.05] = 0
    for kind in example.unplaced:
        heat_weight[[kind, *filter(None, END_CLASSES[kind])]] = 0
    heat_weight[heat > 0.05] = 1
    if example.notches is None:
        heat_weight[at.FREE_NOTCH] = 0

    def nearest(among: Array) -> tuple[Array, Array, Array]:
        """The cells that belong to one of the chosen objects, that object, and the heat there."""
        chosen = np.flatnonzero(among & (seen > 0))
        if not len(chosen):
            return chosen, chosen, chosen
        where = np.flatnonzero(peaks[chosen].max(axis=0) > LEAST_HEAT)
        which = chosen[peaks[chosen][:, where].argmax(axis=0)]
        return where, which, peaks[which, where]

    where, which, warmth = nearest(labels <= at.TRUNK)
    warmth = warmth * KEYPOINT_WEIGHTS[labels[which]]
    for keypoint in (at.CENTRE, at.FIRST_END, at.SECOND_END):
        ask(keypoint, where, example.points[pieces[which], keypoint], warmth)
    sides[where] = ((example.boxes[pieces[which]] - cells[where, None]) * [[-1], [1]]).reshape(-1, 4)
    unordered[where] = np.isin(labels[which], (at.NEST, at.SHIMENAWA))
    where, which, warmth = nearest(labels > at.TRUNK)
    bare = where[weights[at.CENTRE, where] == 0]  # a cell has one box, which a piece takes before a point
    ask(at.POINT, where, objects[which, 1:3], warmth)
    ask(at.OWNER, where, example.points[pieces[which], 0], warmth * (pieces[which] >= 0))
    sides[bare] = np.c_[-keypoints[at.POINT, bare], keypoints[at.POINT, bare]] + POINT_BOX / 2
    where, which, warmth = nearest(holders >= 0)
    holder[where], holder_weight[where] = holders[which], warmth

    where = np.flatnonzero(holder >= 0)
    kinds, places, weight = example.kinds[holder[where]], example.points[holder[where]], holder_weight[where]
    sorts = np.stack([kinds == at.TWIG, (kinds != at.TWIG) & (kinds != at.TRUNK), kinds == at.TRUNK])
    ask(at.HOLDER_TWIG, where, places[:, 0], weight * sorts[0])
    ask(at.HOLDER_JOINT, where, places[:, 1], weight * sorts[0])
    ask(at.HOLDER_DECORATION, where, places[:, 0], weight * sorts[1])
    ask(at.HOLDER_TRUNK, where, places[:, 2], weight * sorts[2])
    holder_sorts = np.zeros((3, len(cells)), "f4")
    holder_sorts[:, where] = sorts * weight
    return {
        "heat": heat,
        "heat_weight": heat_weight,
        "keypoints": keypoints,
        "weights": weights,
        "sides": sides,
        "unordered": unordered,
        "holder_sorts": holder_sorts,
    }
