"""Match detections across photos, into pieces that each have a centre and two ends in 3D."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..cameras.pinhole import Cameras
from ..detection import layout as at
from ..detection.prediction import Array, Prediction, usual_pixel

NOTCH = 6  # a free notch of the trunk is matched like a piece that is all centre
MOST_SEEDS = 260  # for one kind
SEED_OBSERVATIONS = 190  # the strongest observations of a kind, whose pairs are tried as seeds
SEED_PHOTOS = 7  # with more, seeds come from one part of the photos after another
PLAIN_OBSERVATION = 0.13  # the least score that counts while the cameras are still being found
FAINTEST, FAINTEST_PLAIN = 0.1, 0.3  # the evidence that a track needs from six photos
LONE_SCORE = 0.3  # that a detection needs to be a track by itself
LEAST_AGREEMENT = 0.12
MOST_OF_A_KIND = 30
# A faint pull towards this point gives a depth to a piece that only one photo shows.
CROWN = np.array([0, 0, 0.9])
CROWN_PULL = 1.0


@dataclass(frozen=True, eq=False)
class Observations:
    """Detections of one kind, each as a observation about a piece's centre and ends.

    A detection whose ends have no order makes two observations, one each way round.
    """

    photos: Array
    detections: Array  # its number in its photo
    slots: Array  # which of the three points was itself detected
    scores: Array
    points: Array  # (n, 3, 2)
    errors: Array  # (n, 3) in photo units; infinite for a point that the observation says nothing about


@dataclass(frozen=True, eq=False)
class Track:
    """A piece that may exist, and the evidence for it."""

    kind: int
    points: Array  # (3, 3): the centre and two ends
    detections: Array  # (photos, 3): the number of the detection of each point, or -1
    agreement: Array  # (photos, 3): how well that detection fits, from 0 to 1
    scores: Array  # (photos, 3)
    taken: float  # the evidence that it lost to stronger tracks

    @property
    def photos(self) -> int:
        return int((self.detections >= 0).any(axis=1).sum())

    @property
    def evidence(self) -> float:
        return float((self.agreement * self.scores).sum())


def observations_of(
    kind: int, predictions: Sequence[Prediction], least_score: float = 0, slots: Sequence[int] = (0, 1, 2)
) -> Observations:
    # Each source: the class, the slot that it fills, and the keypoint that stands for each point.
    sources: list[tuple[int, int, tuple[int, int, int]]] = [(at.FREE_NOTCH, 0, (at.POINT, -1, -1))]
    if kind != NOTCH:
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
            which = np.flatnonzero((found.labels == label) & (found.scores > least_score) & (slot in slots))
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


class Matcher:
    def __init__(self, observations: Observations, cameras: Cameras, slack: float) -> None:
        self.observations, self.cameras = observations, cameras
        self.variances = (observations.errors**2 * 0.8 + slack**2).astype("f4")
        own = cameras[observations.photos]
        self.eyes, self.rays = own.eyes, own[:, None].rays(observations.points)
        # Each ray's share of the normal equations for the point nearest to several.
        scale = np.square(own.focals / np.linalg.norm(self.eyes - CROWN, axis=1))
        self.precisions = scale[:, None] / self.variances
        normals = (np.eye(3) - self.rays[..., :, None] * self.rays[..., None, :]) * self.precisions[
            ..., None, None
        ]
        self.equations = np.concatenate([normals, normals @ self.eyes[:, None, :, None]], axis=-1)
        self.is_main = np.arange(3) == observations.slots[:, None]
        # Observations by photo and slot, padded with -1: a track takes at most one from each row.
        rows = observations.photos * 3 + observations.slots
        place = np.arange(len(rows)) - np.searchsorted(rows, rows)
        self.rows = np.full((len(cameras) * 3, place.max() + 1), -1)
        self.rows[rows, place] = np.arange(len(rows))

    def triangulate(self, chosen: Array, trust: Array) -> Array:
        """(tracks, 3, 3) points, from (tracks, n) observations and their points' (tracks, n, 3) weights."""
        system = np.einsum("tnp,tnpij->tpij", trust, self.equations[chosen])
        # The centre is drawn to the crown, and the ends to the centre.
        centre = np.linalg.solve(
            system[:, 0, :, :3] + CROWN_PULL * np.eye(3), system[:, 0, :, 3:] + CROWN_PULL * CROWN[:, None]
        )
        ends = np.linalg.solve(
            system[:, 1:, :, :3] + 12 * np.eye(3), system[:, 1:, :, 3:] + 12 * centre[:, None]
        )
        return np.concatenate([centre[:, None], ends], axis=1)[..., 0]

    def squares(self, points: Array) -> Array:
        """(tracks, observations, 3) squared residuals, in units of each observation's own error."""
        seen = self.cameras.project(points.reshape(-1, 3)).astype("f4").reshape(len(self.cameras), -1, 3, 2)
        across, down = (
            np.swapaxes(seen[..., axis], 0, 1)[:, self.observations.photos]
            - self.observations.points[..., axis]
            for axis in (0, 1)
        )
        return (across * across + down * down) / self.variances

    def agreement(self, squares: Array) -> Array:
        fit = 1 / np.square(1 + squares / 5)
        floor = np.where(self.is_main, 0, (0.25, 0.35, 0.55)).astype("f4")
        fit = floor + (1 - floor) * fit
        return np.cbrt(fit[..., 0] * fit[..., 1] * fit[..., 2]) ** 2

    def seeds(self, among: Array) -> Array:
        """Points from pairs of these observations whose rays nearly meet."""
        observations = self.observations
        strong = np.flatnonzero(among)[
            np.argsort(-observations.scores[among], kind="stable")[:SEED_OBSERVATIONS]
        ]
        one, other = np.nonzero(
            (observations.photos[strong, None] < observations.photos[strong])
            & (observations.slots[strong, None] == observations.slots[strong])
        )
        one, other = strong[one], strong[other]
        across = np.cross(self.rays[one], self.rays[other])
        sine = np.linalg.norm(across, axis=-1) + 1e-9
        gaps = (across * (self.eyes[one] - self.eyes[other])[:, None]).sum(axis=-1) / sine
        squares = gaps**2 / (1 / (self.precisions[one] + 1e-9) + 1 / (self.precisions[other] + 1e-9))
        misfit = np.where(self.is_main[one], squares, np.minimum(squares, 5) * 0.6).sum(axis=1)
        worth = np.exp(-misfit / 4) * np.sqrt(
            observations.scores[one] * observations.scores[other] * np.minimum(sine[:, 0] * 2, 1)
        )
        # Each gets its best partner before any gets a second, so that faint pieces are tried too.
        order = np.flatnonzero(misfit < 9)
        order = order[np.argsort(-worth[order], kind="stable")]
        turn = np.minimum(times_before(one[order]), times_before(other[order]))
        pairs = np.c_[one, other][order[np.argsort(turn, kind="stable")[:MOST_SEEDS]]]
        return self.triangulate(pairs, np.ones((len(pairs), 2, 3)))

    def choose(self, points: Array, free: Array) -> tuple[Array, Array, Array]:
        """For each track and row: the best free observation or -1, its agreement, its squared residuals."""
        squares = self.squares(points)
        agreement = self.agreement(squares)
        worth = np.c_[
            np.where(agreement > LEAST_AGREEMENT, agreement * np.sqrt(self.observations.scores) * free, 0),
            np.zeros(len(points)),
        ][:, self.rows]
        chosen = np.where(
            worth.max(axis=2) > 0, self.rows[np.arange(len(self.rows)), worth.argmax(axis=2)], -1
        )
        tracks = np.arange(len(points))[:, None]
        return chosen, agreement[tracks, chosen] * (chosen >= 0), squares[tracks, chosen]

    def settle(self, points: Array, free: Array, rounds: int) -> tuple[Array, Array, Array]:
        """Move tracks onto the observations that they choose."""
        for _ in range(rounds):
            chosen, agreement, squares = self.choose(points, free)
            points = self.triangulate(
                chosen, (np.sqrt(agreement) * self.observations.scores[chosen])[..., None] / (1 + squares / 5)
            )
        return points, *self.choose(points, free)[:2]

    def track(self, kind: int, points: Array, chosen: Array, agreement: Array, at_first: float = 0) -> Track:
        """`at_first` is its evidence before stronger tracks took theirs."""
        scores = self.observations.scores[chosen] * (chosen >= 0)
        detections = np.where(chosen >= 0, self.observations.detections[chosen], -1)
        taken = max(0.0, at_first - float(agreement @ scores))
        detections, agreement, scores = (part.reshape(-1, 3) for part in (detections, agreement, scores))
        return Track(kind, points, detections, agreement, scores, taken)


def times_before(values: Array) -> Array:
    order = np.argsort(values, kind="stable")
    times = np.empty(len(values), int)
    times[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return times


class _Tracker:
    """Takes the best-supported track of a kind, gives it its detections, and repeats."""

    def __init__(self, kind: int, matcher: Matcher) -> None:
        self._kind, self._matcher, self._observations = kind, matcher, matcher.observations
        self._free = np.ones(len(self._observations.scores), bool)
        self._detections = self._observations.photos * 10_000 + self._observations.detections
        self.tracks: list[Track] = []

    def _has_room(self) -> bool:
        return len(self.tracks) < (1 if self._kind == at.TRUNK else MOST_OF_A_KIND)

    def _accept(self, points: Array, chosen: Array, agreement: Array, at_first: float = 0) -> None:
        if not agreement.any():
            return
        self.tracks.append(self._matcher.track(self._kind, points, chosen, agreement, at_first))
        self._free[np.isin(self._detections, self._detections[chosen[chosen >= 0]])] = False

    def grow_from(self, photos: Array, thorough: bool) -> None:
        """Add the tracks that pairs of these photos suggest."""
        matcher, free = self._matcher, self._free
        points = matcher.seeds(free & np.isin(self._observations.photos, photos))
        if not len(points):
            return
        points, chosen, agreement = matcher.settle(points, free, 2 if thorough else 1)
        gains = agreement * self._observations.scores[chosen]
        at_first = gains.sum(axis=1)
        while self._has_room():
            left = (gains * free[chosen]).reshape(len(gains), -1, 3).sum(axis=2)
            worth = np.where((left > 0).sum(axis=1) > 1, left.sum(axis=1) - 0.5 * left.max(axis=1), 0)
            best = worth.argmax()
            if worth[best] < (FAINTEST if thorough else FAINTEST_PLAIN) * max(1, len(matcher.cameras) / 6):
                break
            if thorough:
                moved, taken, fit = matcher.settle(points[[best]], free, 2)
                self._accept(moved[0], taken[0], fit[0], at_first[best])
            else:
                still_free = free[chosen[best]]
                self._accept(
                    points[best], np.where(still_free, chosen[best], -1), agreement[best] * still_free
                )
            gains[best] = 0

    def add_lone(self) -> None:
        """What is left may still be a piece that only one photo shows."""
        matcher, observations = self._matcher, self._observations
        least = LONE_SCORE / 2 if len(matcher.cameras) < 3 else LONE_SCORE
        for observation in np.argsort(-observations.scores, kind="stable"):
            if self._free[observation] and observations.scores[observation] > least and self._has_room():
                points = matcher.triangulate(np.array([[observation]]), np.ones((1, 1, 3)))
                moved, taken, fit = matcher.settle(
                    points, self._free & (observations.photos == observations.photos[observation]), 1
                )
                self._accept(moved[0], taken[0], fit[0])


def tracks_of(
    kind: int, observations: Observations, cameras: Cameras, slack: float, thorough: bool = True
) -> list[Track]:
    """Tracks that share no detection. `slack` is in photo units."""
    if not len(observations.scores):
        return []
    round_the_tree, parts = np.argsort(cameras.bearings), math.ceil(len(cameras) / SEED_PHOTOS)
    tracker = _Tracker(kind, Matcher(observations, cameras, slack))
    for part in range(parts):
        tracker.grow_from(round_the_tree[part::parts], thorough)
    if thorough:
        tracker.add_lone()
    return tracker.tracks


def match(
    predictions: Sequence[Prediction], cameras: Cameras, slack: float, thorough: bool = True
) -> list[Track]:
    """`slack` is how many pixels the cameras may be out. Unless `thorough`, only plain tracks are found."""
    slack, least = slack * usual_pixel(predictions), 0 if thorough else PLAIN_OBSERVATION
    return [
        track
        for kind in range(NOTCH + 1)
        for track in tracks_of(kind, observations_of(kind, predictions, least), cameras, slack, thorough)
    ]
