"""All that the judge is told about a rig."""

from dataclasses import dataclass

import numpy as np

from ._evidence import Evidence
from ._rivals import rivals_of
from ._sighting import Array
from ._supports import Supports

LEAST_GLIMPSE = 0.025  # a track that is less likely than this at a glimpse is dropped
MOST_TRACKS = 110


@dataclass(frozen=True, eq=False)
class Dossier:
    """Tracks are numbered by their positions in `kept`. While the judge is fitted, arrays are tensors."""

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
    def of(cls, evidence: Evidence, glimpsed: Array) -> "Dossier":
        """`glimpsed` is each track's chance of lying on a real piece, by its own evidence."""
        count = np.clip((glimpsed > LEAST_GLIMPSE).sum(), 1, MOST_TRACKS)
        kept = np.argsort(-glimpsed, kind="stable")[:count]
        # A track's look-alikes count for less, so that they do not crowd other pieces out of the lists.
        points, kinds = evidence.points[kept] / evidence.rig.span, evidence.kinds[kept]
        alike = np.exp(-np.square(points[:, None, 0] - points[:, 0]).sum(axis=2) / 0.15**2)
        chances = glimpsed[kept] / (1 + np.tril(alike * (kinds[:, None] == kinds), -1) @ glimpsed[kept])
        supports = Supports(evidence, kept, chances)
        return cls(
            kept,
            kinds,
            evidence.alone[kept],
            evidence.by_photo[:, kept],
            *rivals_of(evidence, kept, chances),
            supports.tracks,
            supports.slots,
            supports.candidates,
            supports.legal,
            supports.evidence(),
            supports.by_photo,
        )
