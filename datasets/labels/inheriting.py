"""What another tool cannot carry is kept from the label that lay there: id, supports, box or points."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from ...scoring.pieces import SHIMENAWA, TRUNK, TWIG
from .formats import DataSet
from .matching import UNORDERED, Array, matches, points_of, similarities
from .sidecar import Label, spare_id

UNMOVED = 0.0015  # of a photo: what a tool's rounding to pixels may change
UNEDITED = 0.0002  # the same, for its rounding to decimals
CLEAR_MATCH, CLEAR_LEAD = 0.6, 0.15  # a match is doubtful under this similarity, or this lead on the next
# Around its centre, a piece reaches at least this share of its length. The labelling page draws alike.
BULK, SLIM_BULK, LEAST_BULK = 0.3, 0.15, 0.012


class Inheritance:
    """The labels that a tool wrote for one photo, completed from the `earlier` ones. Raises `ValueError`."""

    def __init__(
        self, earlier: Sequence[Label], labels: Sequence[Label], data_set: DataSet, taken: set[str]
    ) -> None:
        similarity = similarities(earlier, labels)
        pairs = matches(similarity)
        if not data_set.names_classes:
            _refuse_other_kinds(earlier, labels)
        self.doubts: list[str] = []
        self.new = len(labels) - len(pairs)
        self.guessed_boxes = 0
        self.labels = []
        for column, new in enumerate(labels):
            if (row := pairs.get(column)) is None:
                self.guessed_boxes += _is_hull(new)
                update = {
                    "id": spare_id(new.kind, taken),
                    "box": _estimated_box(new) if _is_hull(new) else new.box,
                }
                self.labels.append(new.model_copy(update=update))
                continue
            old = earlier[row]
            if _in_another_order(old, new):
                raise ValueError(
                    f"{old.id} has its points in another order. Name them with 'kpt_names' in data.yaml"
                )
            self.doubts += _doubts(old, new, similarity, row, column)
            self.labels.append(_inherited(old, new, data_set.tells_hidden))


def _refuse_other_kinds(earlier: Sequence[Label], labels: Sequence[Label]) -> None:
    """Where classes are only numbers, another kind in a piece's place shows another order of classes."""
    alike = [[label.model_copy(update={"kind": TWIG}) for label in some] for some in (earlier, labels)]
    for column, row in matches(similarities(*alike)).items():
        if (old := earlier[row]).kind != (kind := labels[column].kind):
            raise ValueError(f"{old.id} would become a {kind}. Name the classes in a classes.txt")


def _doubts(old: Label, new: Label, similarity: Array, row: int, column: int) -> Iterator[str]:
    own = similarity[row, column]
    rival = np.r_[0, np.delete(similarity[row], column), np.delete(similarity[:, column], row)].max()
    if old.kind != new.kind:
        yield f"{old.id} is now a {new.kind}"
    elif old.kind not in UNORDERED and [0, 2, 1] in (orders := _same_points(old, new)) and len(orders) == 1:
        yield f"the ends of {old.id} have changed places"
    elif own < CLEAR_MATCH or (own < 0.97 and own - rival < CLEAR_LEAD):
        yield f"a {new.kind} that has moved is taken to be {old.id}, and keeps its supports"


def _inherited(old: Label, new: Label, tells_hidden: bool) -> Label:
    points = new.points if any(new.points) else old.points
    if not tells_hidden:
        points = tuple(
            (*point[:2], was[2]) if point and was else point  # type: ignore[assignment]
            for point, was in zip(points, old.points, strict=True)
        )
    box = new.box
    if _is_hull(new):  # the earlier box keeps its distance from the points
        box = _box(_hull(new) + old.box - _hull(old)) if any(old.points) else old.box
        box = box if box[0] < box[2] and box[1] < box[3] else _estimated_box(new)
        box = old.box if np.allclose(box, old.box, rtol=0, atol=UNMOVED) else box
    label = new.model_copy(update={"id": old.id, "on": old.on, "box": box, "points": points})
    before, after = (
        [*one.box, *(value for at in one.points for value in at or (0, 0, 0))] for one in (old, label)
    )
    return old if old.kind == new.kind and np.allclose(before, after, rtol=0, atol=UNEDITED) else label


def _in_another_order(old: Label, new: Label) -> bool:
    """Whether the points are the same but for which is the centre, which nobody does on purpose."""
    orders = _same_points(old, new)
    return bool(orders) and all(order[0] != 0 for order in orders)


def _same_points(old: Label, new: Label) -> list[list[int]]:
    """The orders in which the new label's points are the old one's."""
    before, after, orders = points_of(old), points_of(new), map(list, permutations(range(3)))
    return [order for order in orders if np.allclose(before, after[order], rtol=0, atol=UNMOVED)]


def _hull(label: Label) -> Array:
    points = points_of(label)
    return np.r_[np.nanmin(points, axis=0), np.nanmax(points, axis=0)]


def _is_hull(label: Label) -> bool:
    """CVAT's skeletons have no box, so it writes the smallest one that holds their points."""
    return any(label.points) and np.allclose(label.box, _hull(label), rtol=0, atol=UNMOVED)


def _estimated_box(label: Label) -> tuple[float, float, float, float]:
    box = np.reshape(label.box, (2, 2))
    share = SLIM_BULK if label.kind in (TWIG, TRUNK, SHIMENAWA) else BULK
    middle, reach = box.mean(axis=0), max(share * float(np.linalg.norm(box[1] - box[0])), LEAST_BULK)
    return _box(np.r_[np.minimum(box[0], middle - reach), np.maximum(box[1], middle + reach)])


def _box(edges: Array) -> tuple[float, float, float, float]:
    left, top, right, bottom = edges.clip(0, 1).round(7).tolist()
    return left, top, right, bottom
