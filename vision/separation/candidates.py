"""Propose groups of photos that may show one tree, from their order, times and counts of pieces."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from ..detection.layout import CLASSES
from ..detection.prediction import Array, Prediction

USUAL_PHOTOS = 6  # of a game
# What a run of photos costs: by itself, for the spread of its counts, and for an unusual length.
RUN_COST, SPREAD_COST, LENGTH_COST = 2.5, 1.5, 7.0
# A pause longer than this many seconds speaks for a new tree, by this much for each factor of e.
USUAL_PAUSE, PAUSE_GAIN = 15, 4.0
NEARBY = 40  # photos either side, among which like ones are sought

Group = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class PhotoSummary:
    """What is known of a photo without loading it."""

    source: Any  # from which a `Verifier` loads its prediction
    counts: Sequence[float]
    taken: datetime | None = None
    name_rank: int = 0  # its place in the order of the names, which keeps each phone's photos together
    clock: str = ""  # the device that timed it, whose clock may be out by any amount


def counts_in(prediction: Prediction) -> list[float]:
    """The roots of the counts by class, which all vary about as much from one side of a tree to the next."""
    return [math.sqrt(prediction.strength(label) + 0.5) for label in range(len(CLASSES))]


def seconds_between(one: PhotoSummary, other: PhotoSummary) -> float | None:
    """None where it is unknown, as it is between two photos of which only the day is known."""
    return (abs((one.taken - other.taken).total_seconds()) or None) if one.taken and other.taken else None


def counts_of(summaries: Sequence[PhotoSummary], photos: Collection[int]) -> Array:
    return np.array([summaries[photo].counts for photo in photos])


def runs(summaries: Sequence[PhotoSummary], photos: Sequence[int], longest: int) -> list[Group]:
    """Cut photos into the runs that cost least, by dynamic programming (optimal partitioning)."""
    counts = counts_of(summaries, photos)
    pauses = (seconds_between(summaries[one], summaries[other]) for one, other in pairwise(photos))
    gains = [
        0.0,
        *(PAUSE_GAIN * max(-0.6, math.log((pause or USUAL_PAUSE) / USUAL_PAUSE)) for pause in pauses),
    ]

    def cost(start: int, end: int) -> float:
        spread = counts[start:end].var(axis=0).sum() * (end - start)
        length = abs(math.log((end - start) / USUAL_PHOTOS))
        return RUN_COST + SPREAD_COST * spread + LENGTH_COST * length - gains[start]

    best = [(0.0, 0)]  # for each end: the least cost, and where the last run starts
    for end in range(1, len(photos) + 1):
        starts = range(max(0, end - longest), end)
        best.append(min((best[start][0] + cost(start, end), start) for start in starts))
    found, end = [], len(photos)
    while end:
        found.append(tuple(sorted(photos[best[end][1] : end])))
        end = best[end][1]
    return found[::-1]


def look_alikes(
    summaries: Sequence[PhotoSummary], photos: Sequence[int], size: int, tried: Collection[Group]
) -> Iterator[Group]:
    """Untried groups with like counts, the most alike first, that share no photo. For photos in no order."""
    counts = counts_of(summaries, photos)
    spreads = {}
    for place, photo in enumerate(photos):
        near = np.arange(max(0, place - NEARBY), min(len(photos), place + NEARBY + 1))
        near = near[near != place]
        near = near[np.argsort(np.linalg.norm(counts[near] - counts[place], axis=1))]
        for others in combinations(near[:size], size - 1):
            group = tuple(sorted([photo, *(photos[other] for other in others)]))
            spreads[group] = counts[[place, *others]].var(axis=0).sum()
    taken: set[int] = set()
    for group in sorted(spreads, key=spreads.__getitem__):
        if group not in tried and taken.isdisjoint(group):
            taken.update(group)
            yield group
