"""One kind's detections in all the photos, in the form that triangulation takes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..detection import layout as at
from ..detection.prediction import Array, Prediction

PLAIN_OBSERVATION = 0.13  # the least score that counts


@dataclass(frozen=True, eq=False)
class Observations:
    """Detections of one kind, each an observation of a piece's centre and ends.

    A detection whose ends have no order makes two observations, one each way round.
    """

    photos: Array
    detections: Array  # its number in its photo
    slots: Array  # which of the three points was itself detected
    scores: Array
    points: Array  # (n, 3, 2)
    errors: Array  # (n, 3) in photo units; infinite for a point that the observation says nothing about


def observations_of(kind: int, predictions: Sequence[Prediction]) -> Observations:
    # Each source: the class, the slot that it fills, and the keypoint that stands for each point.
    sources: list[tuple[int, int, tuple[int, int, int]]] = [(at.FREE_NOTCH, 0, (at.POINT, -1, -1))]
    if kind != at.NOTCH:
        sources = [(kind, 0, (at.CENTRE, at.FIRST_END, at.SECOND_END))]
        if kind in (at.NEST, at.SHIMENAWA):
            sources.append((kind, 0, (at.CENTRE, at.SECOND_END, at.FIRST_END)))
        layouts = (at.OWNER, at.POINT, -1), (at.OWNER, -1, at.POINT)
        sources += [
            (label, end, layouts[end - 1])
            for end, label in enumerate(at.END_CLASSES[kind], 1)
            if label is not None
        ]
    parts = []
    for photo, prediction in enumerate(predictions):
        found = prediction.detections
        for label, slot, layout in sources:
            which = np.flatnonzero((found.labels == label) & (found.scores > PLAIN_OBSERVATION))
            errors = np.where(
                np.array(layout) < 0, np.inf, found.errors[which][:, layout] * prediction.maps.pixel
            )
            parts.append(
                (
                    np.full(len(which), photo),
                    which,
                    np.full(len(which), slot),
                    found.scores[which],
                    found.keypoints[which][:, layout],
                    errors,
                )
            )
    observations = Observations(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.lexsort((observations.slots, observations.photos))
    return Observations(*(getattr(observations, part.name)[order] for part in fields(observations)))
