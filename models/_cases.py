"""Readings of a simulated tree beside its answers, for the judge to learn from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from ..datasets._answers import Answers, true_sighting
from ..datasets._evaluation import Trial, sightings_of
from ..vision import _landmarks as at
from ..vision._adjustment import adjust, upright
from ..vision._dossier import Dossier
from ..vision._evidence import Evidence
from ..vision._judge import Judge, chance
from ..vision._matching import NOTCH, match
from ..vision._rig import FINAL_SLACK, Rig, recover
from ..vision._sighting import Array, Sighting

NEAR = 1.3  # in `Answers.misses`: a track so near a piece is not wrong as a holder, though another is better
# Shares of the trees. True detections make the judge suit a detector better than today's.
TRUE_SHARE, SEARCHED_SHARE, FEWER_SHARE = 0.15, 0.3, 0.6


@dataclass(frozen=True, eq=False)
class Case:
    dossier: Dossier  # with features in 16 bits
    misses: Array  # (tracks, truths)
    counts: Array  # of true pieces, by kind
    holders: Array  # (ends, 2) the truths that hold each end of the piece nearest to its track
    trunk: int  # the trunk's number among the truths

    @classmethod
    def of(cls, evidence: Evidence, answers: Answers, judge: Judge) -> "Case":
        dossier = Dossier.of(evidence, chance(judge.glimpse(evidence.alone)))
        misses, swaps = (part[dossier.kept] for part in answers.misses(evidence.rig, evidence.tracks))
        pieces = misses[dossier.owners, : len(answers.holders)].argmin(axis=1)
        ends = (dossier.slots - 1) ^ swaps[dossier.owners, pieces]
        holders = answers.holders[
            pieces[:, None], np.where(dossier.slots[:, None] == 0, (0, 1), ends[:, None])
        ]
        parts = {part.name: getattr(dossier, part.name) for part in fields(dossier)}
        small = {name: part.astype("f2") for name, part in parts.items() if part.dtype == "f4"}
        counts = np.bincount(answers.kinds, minlength=NOTCH + 1)
        return cls(
            replace(dossier, **small), misses, counts, holders, int((answers.kinds == at.TRUNK).argmax())
        )

    def rightly_held(self, identities: Array) -> tuple[Array, Array]:
        """(ends, candidates): which hold each end, and which only repeat one that does."""
        candidates, holders = self.dossier.candidates, self.holders[:, None]
        right = (np.r_[identities, self.trunk][candidates][..., None] == holders).any(axis=2)
        misses = np.vstack([self.misses, np.full(self.misses.shape[1], np.inf)])
        near = (misses[candidates[..., None], holders] < NEAR).any(axis=2)
        return right & self.dossier.legal, near & (np.r_[identities, self.trunk][candidates] < 0)


def _guided(sightings: Sequence[Sighting], answers: Answers) -> Rig:
    """What `recover` gives when its search succeeds, at a fraction of the cost."""
    cameras = answers.cameras(sightings)
    tracks = match(sightings, cameras, 2.5, thorough=False)
    cameras = upright(adjust(sightings, cameras, tracks), tracks)
    return Rig(sightings, cameras, match(sightings, cameras, FINAL_SLACK))


def rigs_of(sightings: Sequence[Sighting], answers: Answers) -> Iterator[Rig]:
    """The tree read from all its photos and, by lot, from fewer of them and from true detections."""
    rng = np.random.default_rng([answers.seed, 1])
    yield recover(sightings) if rng.random() < SEARCHED_SHARE else _guided(sightings, answers)
    if rng.random() < FEWER_SHARE:
        count = rng.choice((1, 2, 3, 4, 5), p=(0.1, 0.1, 0.15, 0.25, 0.4))
        some = [sightings[photo] for photo in rng.permutation(len(sightings))[:count]]
        yield recover(some) if len(some) < 4 else _guided(some, answers)
    if rng.random() < TRUE_SHARE:
        yield _guided([true_sighting(example) for example in answers.examples.values()], answers)


def _evidence_in(folder: Path, answers: Answers) -> list[Evidence]:
    return [Evidence(rig) for rig in rigs_of(sightings_of(Trial(folder), answers), answers) if rig.tracks]


def glimpse_of(evidence: Evidence, answers: Answers) -> tuple[Array, Array]:
    return evidence.alone, answers.misses(evidence.rig, evidence.tracks)[0].min(axis=1) < 1


def glimpses_in(folder: Path) -> list[tuple[Array, Array]]:
    answers = Answers(folder)
    return [glimpse_of(evidence, answers) for evidence in _evidence_in(folder, answers)]


def cases_in(weights: Mapping[str, Array], folder: Path) -> list[Case]:
    answers = Answers(folder)
    return [Case.of(evidence, answers, Judge(weights)) for evidence in _evidence_in(folder, answers)]
