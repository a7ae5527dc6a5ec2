"""Other ways to put twigs and shimenawas together, for the graph network to choose among.

A photo shows well where an end is, but badly whose it is when two pieces lie side by side. So ends and
centres are also placed in 3D on their own, and only then paired.
"""

import numpy as np

from ..association.observations import observations_of
from ..association.tracks import Track, track_of, tracks_of
from ..association.triangulation import Triangulator, times_before
from ..cameras.pinhole import lengths
from ..detection import layout as at
from ..detection.prediction import Array, usual_pixel
from ..reconstruction.incremental import FINAL_TOLERANCE, Reconstruction

MOST_PAIRS = {at.TWIG: 36, at.SHIMENAWA: 44}
SAME_TRACK = 0.07  # spans; an alternative whose points all lie so near another's adds nothing
SHORTEST = 0.25  # spans between a shimenawa's ends
WORST_PAIR = 2.2  # spans by which two parts may disagree on their piece
RANKS_A_TURN = 8  # how many turns a part's best partner waits, if that pair is the worst of all
ROPE_AXES = (
    1,
    1,
    0.3,
)  # a shimenawa's centre hangs below the middle of its ends, so height counts for little
ROPE_CENTRING = (0.7, 0.7, 0)  # how far its centre moves to that middle
SAME_TRACK_WEIGHTS = {at.TWIG: (0.7, 1, 0.3), at.SHIMENAWA: (0.5, 1, 1)}  # of the centre and each end


class Hypotheses:
    def __init__(self, scene: Reconstruction, kind: int) -> None:
        self._scene, self._kind, self._tolerance = (
            scene,
            kind,
            FINAL_TOLERANCE * usual_pixel(scene.predictions),
        )
        # Each is (n, 3, 3) points with their (n,) weights, from detections of centres, or of ends, alone.
        self.centres, self.ends = self._parts(0), self._parts(1)

    def _parts(self, slot: int) -> tuple[Array, Array]:
        scene = self._scene
        observations = observations_of(self._kind, scene.predictions, slots=(slot,))
        tracks = (
            tracks_of(self._kind, observations, scene.cameras, self._tolerance)
            if len(scene.cameras) > 1
            else []
        )
        tracks = [track for track in tracks if track.photos > 1]
        weights = np.array([track.evidence for track in tracks]) / len(scene.cameras)
        return np.reshape([track.points for track in tracks], (-1, 3, 3)), weights

    def _best_pairs(self, misfits: Array, weights: Array) -> tuple[Array, Array]:
        """Every part gets its best partner before any gets a second."""
        one, other = np.nonzero(misfits < WORST_PAIR)
        order = np.argsort(misfits[one, other] * 2 - np.log(weights[one, other]) / 2, kind="stable")
        one, other = one[order], other[order]
        turns = np.minimum(times_before(one), times_before(other)) + np.linspace(0, RANKS_A_TURN, len(one))
        kept = np.argsort(turns, kind="stable")[: MOST_PAIRS[self._kind]]
        return one[kept], other[kept]

    def _twigs(self) -> Array:
        (bodies, body_weights), (joints, joint_weights) = self.centres, self.ends
        misfits = lengths(bodies[:, None, :2] - joints[:, :2]).sum(axis=2) / self._scene.span
        body, joint = self._best_pairs(misfits * 2, np.outer(body_weights, joint_weights))
        paired = np.stack([bodies[body, 0], joints[joint, 1], bodies[body, 2]], axis=1)
        straight_on = np.stack([joints[:, 0], joints[:, 1], 2 * joints[:, 0] - joints[:, 1]], axis=1)
        return np.vstack([paired, bodies, straight_on])

    def _shimenawas(self) -> Array:
        (bodies, _), (points, weights), span = self.centres, self.ends, self._scene.span
        owners, ends = points[:, 0], points[:, 1]
        middles = (ends[:, None] + ends) / 2
        misfits = lengths((owners[:, None] - middles) * ROPE_AXES) / span
        misfits = misfits + misfits.T + lengths(owners[:, None] - owners) / span / 2
        misfits[np.tril(np.ones(misfits.shape, bool)) | (lengths(ends[:, None] - ends) < SHORTEST * span)] = (
            np.inf
        )
        one, other = self._best_pairs(misfits, np.outer(weights, weights))
        centres = (owners[one] + owners[other]) / 2
        centres += (middles[one, other] - centres) * ROPE_CENTRING
        opposite = ends + (owners - ends) * (2, 2, 0)
        paired, mirrored = [centres, ends[one], ends[other]], [owners, ends, opposite]
        return np.vstack([np.stack(paired, axis=1), bodies, np.stack(mirrored, axis=1)])

    def tracks(self) -> list[Track]:
        """Those that differ from the scene's own. They may share detections with any other."""
        scene, kind = self._scene, self._kind
        guesses = self._twigs() if kind == at.TWIG else self._shimenawas()
        if not len(guesses):
            return []
        triangulator = Triangulator(observations_of(kind, scene.predictions), scene.cameras, self._tolerance)
        settled = triangulator.refine(guesses, np.ones(len(triangulator.observations.scores), bool), 0)
        found = [track_of(triangulator.observations, kind, *parts) for parts in zip(*settled, strict=True)]
        known, new = [track.points for track in scene.tracks if track.kind == kind], []
        for track in sorted(found, key=lambda track: -track.evidence):
            others = np.reshape(known, (-1, 3, 3))
            if kind == at.SHIMENAWA:
                others = np.vstack([others, others[:, [0, 2, 1]]])
            gaps = lengths(others - track.points) * SAME_TRACK_WEIGHTS[kind]
            if track.photos > 1 and gaps.max(axis=1).min(initial=np.inf) > SAME_TRACK * scene.span:
                known.append(track.points)
                new.append(track)
        return new
