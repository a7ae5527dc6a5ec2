"""A reading of a simulated tree beside its answers, for the judges to learn from."""

from dataclasses import dataclass

import numpy as np

from ..datasets._answers import Answers
from ..vision import _landmarks as at
from ..vision._evidence import Evidence
from ..vision._matching import NOTCH
from ..vision._sighting import Array
from ..vision._supports import THE_TRUNK, Supports


@dataclass(frozen=True, eq=False)
class Case:
    """One reading's evidence, and what each of its tracks really is."""

    evidence: Evidence
    answers: Answers
    identities: Array

    @property
    def real(self) -> Array:
        return self.identities[:, 0] >= 0

    def missing(self) -> Array:
        """By kind: how many true pieces have no track."""
        example = next(iter(self.answers.examples.values()))
        true = np.r_[np.bincount(example.kinds, minlength=NOTCH), self.answers.tree.free_trunk_notches]
        return true - np.bincount(self.evidence.kinds[self.real], minlength=NOTCH + 1)

    def holders(self, supports: Supports) -> Array:
        """(ends, candidates): which really hold each end. All false for a false track."""
        example = next(iter(self.answers.examples.values()))
        pieces = np.r_[np.where(self.evidence.kinds < at.TRUNK, self.identities[:, 0], -1), 0]
        pieces[THE_TRUNK] = self.answers.names.index("trunk")
        own, swapped = self.identities[supports.tracks].T
        ends = np.where(supports.slots[:, None] == 0, (0, 1), ((supports.slots - 1) ^ swapped)[:, None])
        true = example.holders[own[:, None], ends]
        return (
            (pieces[supports.candidates][..., None] == true[:, None]).any(axis=2)
            & supports.legal
            & (own >= 0)[:, None]
        )
