"""The graph network's input: tracks as nodes, with edges to their rivals and their possible supports."""

from dataclasses import dataclass

import numpy as np

from ..detection.prediction import Array
from .rivals import rivals_of
from .support_features import SupportFeatures
from .track_features import TrackFeatures

LEAST_PRIOR = 0.025  # a track that is less likely than this by its own features is dropped
MOST_TRACKS = 160
ALIKE = 0.15  # spans between the centres of two tracks that are probably one piece


@dataclass(frozen=True, eq=False)
class Features:
    """Tracks are numbered by their positions in `kept`. In training, arrays are tensors."""

    kept: Array  # (tracks,) numbers in the evidence
    kinds: Array  # (tracks,)
    tracks: Array  # (tracks, features)
    tracks_by_photo: Array  # (photos, tracks, features)
    rivals: Array  # (tracks, rivals)
    rivalries: Array  # (tracks, rivals, features)
    owners: Array  # (ends,) the track that each belongs to
    slots: Array  # (ends,) which of its points it is
    candidates: Array  # (ends, candidates) tracks that may hold each end, or THE_TRUNK
    legal: Array  # (ends, candidates)
    supports: Array  # (ends, candidates, features)
    supports_by_photo: Array  # (photos, ends, candidates, features)

    @classmethod
    def of(cls, evidence: TrackFeatures, priors: Array) -> "Features":
        """`priors` are each track's probability of lying on a real piece, by its own evidence."""
        count = np.clip((priors > LEAST_PRIOR).sum(), 1, MOST_TRACKS)
        kept = np.argsort(-priors, kind="stable")[:count]
        # A track's look-alikes count for less, so that they do not crowd other pieces out of the lists.
        points, kinds = evidence.points[kept] / evidence.scene.span, evidence.kinds[kept]
        alike = np.exp(-np.square(points[:, None, 0] - points[:, 0]).sum(axis=2) / ALIKE**2)
        probabilities = priors[kept] / (1 + np.tril(alike * (kinds[:, None] == kinds), -1) @ priors[kept])
        supports = SupportFeatures(evidence, kept, probabilities)
        return cls(
            kept,
            kinds,
            evidence.alone[kept],
            evidence.by_photo[:, kept],
            *rivals_of(evidence, kept, probabilities),
            supports.tracks,
            supports.slots,
            supports.candidates,
            supports.legal,
            supports.evidence(),
            supports.by_photo,
        )
