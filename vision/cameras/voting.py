"""Hough voting for where each photo was taken, by the epipolar constraint on like detections.

Thin pieces look too different from the next side for feature matching. But the trunk's foot and its
direction fix a camera except for its elevation, its bearing and its distance, and those can be searched.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from ...system.cpu import thread_map
from ..detection.prediction import Array
from ..filters import filter_matrix, gaussian_kernel
from .cues import Cues
from .pinhole import Cameras

ELEVATIONS = np.radians([5, 15, 25, 35, 45, 55])
BEARINGS = np.radians(np.arange(0, 360, 9))
DISTANCE_STEP, DISTANCE_STEPS = 0.025, 19  # in the log of a camera's distance, and how many either way
PEAK_WIDTH, BACKGROUND_WIDTH = 1.1, 4.0  # in those steps
STARTS, FINALISTS = 160, 12  # arrangements that are tried, and that are then given distances
TRIANGLES = 1500  # arrangements of three photos that are polished
CROWN_RADIUS = 0.6  # in reaches
NEAREST, WELL_APART = 18, 48  # degrees between cameras: their vote counts for nothing, and in full
LEAST_WORTH = 0.3  # of a pairing's weight; fainter ones cost time and add noise
# What an unusual pair of poses loses, in spreads of the vote.
UNLIKE_DISTANCE, UNLIKE_HEIGHT, SAME_SIDE = 0.3, 0.15, 0.5
USUAL_HEIGHT_CHANGE, SAME_SIDE_SHARPNESS = 14, 12  # degrees; and the concentration of a von Mises bump
RATIO_RANGE = (0.3, 3)  # of two cameras' distances
RATIO_ERROR, VAGUE_RATIO, VAGUE_SHARE = (
    0.02,
    0.12,
    0.6,
)  # in logs: the least error; one so large counts for less
UNCONFIRMED_SHARE = 0.25  # of its vote, for a pairing whose second points disagree
RIVALS_FLOOR = 3  # added to a class's count, by which its pairings' votes are shared
BACKGROUND_SHARE = 0.9  # of the smoothed vote that is taken off its peaks
START_NOISE = 0.5  # in spreads of the vote, so that the starts differ
ALIKE_STEPS = 2  # of bearing; arrangements that differ by no more are one
FURTHEST_STEPS = 14  # of distance, that one photo may lie from the others


def _within_crown(one: Array, other: Array) -> Array:
    """(bearings, pairings): how plausibly one point lies so far to the trunk's side in each photo."""
    cosine, spread = np.cos(BEARINGS)[:, None], np.square(np.sin(BEARINGS))[:, None] * CROWN_RADIUS**2 + 0.02
    squares = (np.square(other - one * cosine) + np.square(one - other * cosine)) / 2
    return (np.exp(-squares / spread / 2) / spread**0.25).astype("f4")


def _votes(first: Cues, second: Cues, here: Cameras, there: Cameras) -> Array:
    """(elevations, elevations, bearings, distances): agreement when the second camera stands so to the first.

    Two rays meet at just one ratio of the cameras' distances from the foot. Every pairing of like cues
    votes for its ratio, and at the right angles the true pairings vote alike.
    """
    one, other = np.nonzero(
        (first.labels[:, None] == second.labels) & (np.outer(first.weights, second.weights) > LEAST_WORTH)
    )
    here, there = here[:, None, None], there[None, :, None].swung(BEARINGS)
    shape = (len(ELEVATIONS), len(ELEVATIONS), len(BEARINGS))
    # centre . (ray1 x ray2) is linear in the products of the two points' coordinates.
    forms = []
    for camera_centres in (here.centres, there.centres):
        form = np.cross(camera_centres[..., None, :], here.rotations) @ np.swapaxes(there.rotations, -1, -2)
        forms.append(form.reshape(-1, 9).astype("f4"))
    rays = [
        cues.points[which] * (1, 1, focal)
        for cues, which, focal in ((first, one, here.focals.flat[0]), (second, other, there.focals.flat[0]))
    ]
    ratios = []
    for point in (0, 1):
        products = (rays[0][:, point, :, None] * rays[1][:, point, None]).reshape(len(one), 9).T.astype("f4")
        ratios.append(
            np.log(np.clip((forms[0] @ products) / (forms[1] @ products + np.float32(1e-9)), *RATIO_RANGE))
        )
    spread = (np.hypot(first.errors[one, 1], second.errors[other, 1]) / first.reach + RATIO_ERROR).astype(
        "f4"
    )
    rivals = (
        np.bincount(first.labels, first.weights)[first.labels[one]]
        + np.bincount(second.labels, second.weights)[second.labels[other]]
    )
    worth = (
        first.weights[one]
        * second.weights[other]
        / (rivals + RIVALS_FLOOR) ** 0.5
        * np.where(spread > VAGUE_RATIO, VAGUE_SHARE, 1)
    )
    weights = (
        UNCONFIRMED_SHARE + (1 - UNCONFIRMED_SHARE) / (1 + np.square((ratios[0] - ratios[1]) / spread))
    ) * worth.astype("f4")
    weights = (
        weights.reshape(len(ELEVATIONS) ** 2, len(BEARINGS), len(one))
        * _within_crown(first.sideways[one], second.sideways[other])
    ).reshape(weights.shape)
    width = 2 * DISTANCE_STEPS + 9  # with room at both ends for the votes that fall outside
    bins = np.clip(ratios[0] / DISTANCE_STEP + width / 2, 0, width - 1).astype(int)
    bins += np.arange(len(weights))[:, None] * width
    votes = (
        np.bincount(bins.ravel(), weights.ravel(), len(weights) * width)
        .reshape(-1, width)[:, 1:-1]
        .astype("f4")
    )
    peaks, background = (
        votes @ filter_matrix(gaussian_kernel(blur), width - 2)[:, 3:-3]
        for blur in (PEAK_WIDTH, BACKGROUND_WIDTH)
    )
    contrast = (
        (peaks - BACKGROUND_SHARE * background) / (background + background.mean() + 1e-6) ** 0.5
    ).reshape(*shape, -1)
    # From nearly one spot all rays meet at a ratio of 1, whatever they show.
    cosines = (
        (here.centres * there.centres).sum(axis=-1)
        / np.linalg.norm(here.centres, axis=-1)
        / np.linalg.norm(there.centres, axis=-1)
    )
    contrast *= np.clip(
        (np.degrees(np.arccos(cosines.clip(-1, 1))) - NEAREST) / (WELL_APART - NEAREST), 0, 1
    )[..., None]
    # What is usual: a like distance and a like height, from another side.
    unusual = UNLIKE_DISTANCE * np.linspace(-2, 2, contrast.shape[-1]) ** 2
    unusual = (
        unusual
        + UNLIKE_HEIGHT
        * np.square(np.degrees(ELEVATIONS[:, None] - ELEVATIONS) / USUAL_HEIGHT_CHANGE)[..., None, None]
    )
    unusual = unusual + SAME_SIDE * np.exp((np.cos(BEARINGS) - 1) * SAME_SIDE_SHARPNESS)[:, None]
    return (contrast - unusual * contrast.std()).astype("f4")


def _arrangements(tables: Array) -> Iterator[tuple[Array, Array]]:
    """Each photo's elevation and bearing, best first, from the votes of every pair of photos."""
    photos, steps, rng = len(tables), len(BEARINGS), np.random.default_rng(0)
    everyone, starts = np.arange(photos), np.arange(STARTS)
    turned = np.lib.stride_tricks.sliding_window_view(
        np.concatenate([tables, tables], axis=-1), steps, axis=-1
    )
    # Each start grows from a good pose of two photos: the rest join, and then all settle in turn.
    order = np.argsort(rng.random((STARTS, photos)), axis=1)
    noise = rng.standard_exponential((STARTS, tables[0, 0].size), "f4") * tables[0, 1].std() * START_NOISE
    seed = (tables[order[:, 0], order[:, 1]].reshape(STARTS, -1) + noise).argmax(axis=1)
    heights, bearings = np.zeros((2, STARTS, photos), int)
    heights[starts, order[:, 0]], heights[starts, order[:, 1]], bearings[starts, order[:, 1]] = (
        np.unravel_index(seed, tables.shape[2:])
    )
    placed = np.argsort(order, axis=1) < 2
    for turn in range(2, 3 * photos):
        photo = order[:, turn % photos]
        votes = turned[
            np.where(placed, everyone, photo[:, None]), photo[:, None], heights, :, steps - bearings
        ].sum(axis=1)
        heights[starts, photo], bearings[starts, photo] = np.divmod(
            votes.reshape(STARTS, -1).argmax(axis=1), steps
        )
        placed[starts, photo] = True
    apart = (bearings[:, None] - bearings[:, :, None]) % steps
    totals = tables[everyone[:, None], everyone, heights[:, :, None], heights[:, None], apart].sum(
        axis=(1, 2)
    )
    for start in _distinct(bearings, totals):
        yield heights[start], bearings[start]


def _distinct(bearings: Array, totals: Array) -> Iterator[int]:
    """The arrangements from best to worst, without those that nearly repeat a better one."""
    steps, left = len(BEARINGS), np.argsort(-totals, kind="stable")
    while len(left):
        yield left[0]
        change = bearings[left] - bearings[left[0]]
        left = left[
            np.abs((change - change[:, :1] + steps // 2) % steps - steps // 2).max(axis=1) > ALIKE_STEPS
        ]


def _with_distances(tables: Array, heights: Array, bearings: Array) -> tuple[Array, float]:
    """Settle an arrangement in place with one distance for each photo. Gives those, and the total vote."""
    photos, steps, middle = len(tables), len(BEARINGS), DISTANCE_STEPS
    everyone = np.arange(photos)

    def between() -> Array:
        return tables[
            everyone[:, None], everyone, heights[:, None], heights, (bearings - bearings[:, None]) % steps
        ]

    def total(distances: Array) -> float:
        return float(
            between()[
                everyone[:, None], everyone, (distances - distances[:, None]).clip(-middle, middle) + middle
            ].sum()
        )

    distances = max(
        between().argmax(axis=2) * (1 - np.eye(photos, dtype=int)) - middle * (1 - np.eye(photos, dtype=int)),
        key=total,
    )
    for photo in np.tile(everyone, 2):
        choices = np.arange(-FURTHEST_STEPS, FURTHEST_STEPS + 1) + round(distances.mean())
        votes = sum(
            np.roll(tables[other, photo, heights[other]], bearings[other], axis=1)[
                ..., (choices - distances[other]).clip(-middle, middle) + middle
            ]
            for other in everyone
            if other != photo
        )
        heights[photo], bearings[photo], choice = np.unravel_index(np.argmax(votes), np.shape(votes))
        distances[photo] = choices[choice]
    return distances, total(distances)


def _tables(cues: Sequence[Cues], upright: Cameras) -> tuple[Array, Array]:
    """The `_votes` of every photo with every other; and the same at whichever distance is best."""
    photos = len(cues)
    tables = np.zeros(
        (photos, photos, len(ELEVATIONS), len(ELEVATIONS), len(BEARINGS), 2 * DISTANCE_STEPS + 1), "f4"
    )
    anywhere = np.zeros(tables.shape[:-1], "f4")
    pairs = list(combinations(range(photos), 2))
    votes = thread_map(
        lambda pair: _votes(cues[pair[0]], cues[pair[1]], upright[pair[0]], upright[pair[1]]), pairs
    )
    for (one, other), table in zip(pairs, votes, strict=True):
        tables[one, other] = table
        anywhere[one, other] = tables[one, other].max(axis=-1)
        tables[other, one] = np.swapaxes(tables[one, other], 0, 1)[:, :, -np.arange(len(BEARINGS)), ::-1]
        anywhere[other, one] = np.swapaxes(anywhere[one, other], 0, 1)[:, :, -np.arange(len(BEARINGS))]
    return tables, anywhere


def _posed(upright: Cameras, heights: Array, bearings: Array, distances: Array) -> Cameras:
    cameras = upright[np.arange(len(upright)), heights].swung(BEARINGS[bearings])
    further = np.exp((distances - np.median(distances, axis=-1, keepdims=True)) * DISTANCE_STEP)
    return replace(cameras, translations=cameras.translations * further[..., None])


def likely_poses(cues: Sequence[Cues], upright: Cameras) -> Iterator[Cameras]:
    """Rough cameras, the likeliest first. `upright` holds each photo's camera at every elevation."""
    tables, anywhere = _tables(cues, upright)
    finalists = [
        (*poses, *_with_distances(tables, *poses)) for poses in islice(_arrangements(anywhere), FINALISTS)
    ]
    heights, bearings, distances, totals = map(np.array, zip(*finalists, strict=True))
    for best in _distinct(bearings, totals):
        yield _posed(upright, heights[best], bearings[best], distances[best])


def plausible_triangles(cues: Sequence[Cues], upright: Cameras) -> Cameras:
    """(arrangements, 3) rough cameras for three photos, which give too few votes to pick out a few."""
    tables, anywhere = _tables(cues, upright)
    steps, reach = len(BEARINGS), DISTANCE_STEPS

    def sides(votes: Array, poses: Array) -> list[Array]:
        *height, second, third = poses
        pairs = (0, 1, second), (0, 2, third), (1, 2, (third - second) % steps)
        return [votes[one, other, height[one], height[other], apart] for one, other, apart in pairs]

    poses = np.indices((len(ELEVATIONS),) * 3 + (steps,) * 2, np.int8).reshape(5, -1)
    poses = poses[:, np.argsort(-np.sum(sides(anywhere, poses), axis=0))[: 8 * TRIANGLES]]
    # Polishing mends a step's error, so the best pose stands for its neighbours.
    blocks = np.ravel_multi_index(tuple(poses // 2), (steps,) * 5)
    poses = poses[:, np.sort(np.unique(blocks, return_index=True)[1])[:TRIANGLES]]
    to_second, to_third, between = sides(tables, poses)
    ratios = np.arange(-reach, reach + 1)
    totals = between[:, (ratios - ratios[:, None]).clip(-reach, reach) + reach]
    totals += to_second[:, :, None] + to_third[:, None]
    second, third = np.divmod(totals.reshape(len(totals), -1).argmax(axis=1), len(ratios))
    first = np.zeros(len(totals), int)
    return _posed(
        upright, poses[:3].T, np.c_[first, poses[3:].T], np.c_[first, ratios[second], ratios[third]]
    )
