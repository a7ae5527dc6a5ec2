"""Merge another tool's labels with a photo's earlier ones, which supply what the tool cannot hold."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from ...scoring.pieces import SHIMENAWA, TRUNK, TWIG
from ...vision.detection.prediction import Array
from .formats import DataSet, listed
from .matching import UNORDERED, matches, similarities
from .sidecar import Label, PhotoLabels

UNMOVED = 0.0015  # of a photo: what a tool's rounding to pixels may change
UNEDITED = 0.0002  # the same, for its rounding to decimals
CLEAR_MATCH, CLEAR_LEAD = 0.6, 0.15  # a match is doubtful under this similarity, or this lead on the next
# Around its centre, a piece reaches at least this share of its length. The labelling page draws alike.
BULK, SLIM_BULK, LEAST_BULK = 0.3, 0.15, 0.012


def merge(earlier: PhotoLabels, new: PhotoLabels, data_set: DataSet) -> tuple[PhotoLabels, list[str]]:
    """Return the merged labels and any warnings. New pieces still have no id. Raises `ValueError`."""
    labels, warnings, named = list(new.labels), [], {label.id for label in new.labels}
    candidates = [label for label in earlier.labels if label.id not in named]
    unnamed = [label for label in labels if not label.id]
    if not data_set.names_classes:
        _refuse_other_kinds(candidates, unnamed)
    pairs = matches(similarity := similarities(candidates, unnamed))
    for column, at in enumerate(at for at, label in enumerate(new.labels) if not label.id):
        if (row := pairs.get(column)) is not None:
            rivals = np.r_[0, np.delete(similarity[row], column), np.delete(similarity[:, column], row)]
            warnings.append(_warning(candidates[row], labels[at], similarity[row, column], rivals.max()))
            labels[at] = _merged(candidates[row], labels[at], data_set.marks_hidden)
        elif _is_hull(labels[at]):
            warnings.append("estimated the boxes of new pieces that came as points alone")
            labels[at] = labels[at].replace(box=_estimated_box(labels[at]))
    ids = {label.id for label in labels}
    gone = [label.id for label in earlier.labels if label.id not in ids]
    if lost_work := bool(gone) and earlier.touched:
        warnings.append(f"no longer labels {listed(gone)}")
    unfinished = (
        not all(any(label.points) for label in labels)  # boxes teach nothing of where pieces attach
        or ("" in ids and not data_set.names_classes)
        or (lost_work and not labels)
    )
    merged = earlier.replace(
        confirmed=new.confirmed and not unfinished,
        labels=labels,
        rejected=sorted({*earlier.rejected, *gone}),
        game=earlier.game or new.game,
    )
    return merged, list(filter(None, dict.fromkeys(warnings)))


def _refuse_other_kinds(earlier: Sequence[Label], labels: Sequence[Label]) -> None:
    """Where classes are only numbers, another kind in a piece's place shows another order of classes."""
    alike = [[label.replace(kind=TWIG) for label in some] for some in (earlier, labels)]
    for column, row in matches(similarities(*alike)).items():
        if (old := earlier[row]).kind != (kind := labels[column].kind):
            raise ValueError(f"{old.id} would become a {kind}. Name the classes in a classes.txt")


def _warning(old: Label, new: Label, similarity: float, rival: float) -> str:
    """Say what is odd about a match, if anything. Raises `ValueError` if the centre has become an end."""
    orders = [one for one in permutations(range(3)) if np.allclose(old.xy, new.xy[[*one]], 0, UNMOVED)]
    if orders and all(order[0] != 0 for order in orders):
        raise ValueError(f"{old.id} has its points in another order. Name them with 'kpt_names' in data.yaml")
    if old.kind != new.kind:
        return f"{old.id} is now a {new.kind}"
    if old.kind not in UNORDERED and orders == [(0, 2, 1)]:
        return f"the ends of {old.id} have changed places"
    if similarity < CLEAR_MATCH or (similarity < 0.97 and similarity - rival < CLEAR_LEAD):
        return f"a {new.kind} that has moved is taken to be {old.id}, and keeps its supports"
    return ""


def _merged(old: Label, new: Label, marks_hidden: bool) -> Label:
    box, points = new.box, new.points if any(new.points) else old.points
    if _is_hull(new):  # the earlier box keeps its distance from the points
        box = _clipped(_hull(new) + old.box - _hull(old)) if any(old.points) else old.box
        box = box if box[0] < box[2] and box[1] < box[3] else _estimated_box(new)
        box = old.box if np.allclose(box, old.box, rtol=0, atol=UNMOVED) else box
    label = new.replace(id=old.id, on=old.on, box=box, points=points)
    if not marks_hidden:
        pairs = zip(points, old.points, strict=True)
        label = label.replace(points=tuple((*now[:2], was[2]) if now and was else now for now, was in pairs))
    before, after = (
        np.concatenate([one.box, *(at or (0, 0, 0) for at in one.points)]) for one in (old, label)
    )
    return old if old.kind == new.kind and np.allclose(before, after, rtol=0, atol=UNEDITED) else label


def _hull(label: Label) -> Array:
    return np.r_[np.nanmin(label.xy, axis=0), np.nanmax(label.xy, axis=0)]


def _is_hull(label: Label) -> bool:
    """Whether the box is the smallest that holds the points, as CVAT writes it for a skeleton."""
    return any(label.points) and np.allclose(label.box, _hull(label), rtol=0, atol=UNMOVED)


def _estimated_box(label: Label) -> tuple[float, float, float, float]:
    box = np.reshape(label.box, (2, 2))
    share = SLIM_BULK if label.kind in (TWIG, TRUNK, SHIMENAWA) else BULK
    middle, reach = box.mean(axis=0), max(share * float(np.linalg.norm(box[1] - box[0])), LEAST_BULK)
    return _clipped(np.r_[np.minimum(box[0], middle - reach), np.maximum(box[1], middle + reach)])


def _clipped(edges: Array) -> tuple[float, float, float, float]:
    return tuple(edges.clip(0, 1).round(7).tolist())
