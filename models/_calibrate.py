"""Refit the shipped judges to the shipped detector: `python -m kunugi.models._calibrate FOLDER...`.

Each folder comes from `kunugi synth`, with seeds that the detector was not trained on.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np
import typer

from ..commands._learning import watched
from ..commands._workers import cores, run_all
from ..datasets._answers import Answers
from ..datasets._evaluation import Trial, find_sets, sightings_of
from ..vision._evidence import Evidence
from ..vision._judges import SHIPPED_JUDGES
from ..vision._matching import match
from ..vision._reader import rig_of
from ..vision._reading import NoTreeError
from ..vision._rig import FINAL_SLACK, Rig, recover
from ._cases import Case

TRUE_DETECTIONS_EVERY = 3  # trees; so that the judges also suit a detector better than today's


def _rigs(folder: Path, answers: Answers) -> list[Rig]:
    """The tree read from all its photos, and from a few smaller sets of them."""
    seed, rigs = int(folder.name.rpartition("-")[2]), []
    rng = np.random.default_rng(seed)
    if seed % TRUE_DETECTIONS_EVERY == 0:
        rigs.append(recover(sightings_of(Trial(folder, true_detections=True), answers)))
    with suppress(NoTreeError):
        whole = rig_of(sightings_of(Trial(folder), answers))
        rigs.append(whole)
        photos = len(whole.sightings)
        for count in {
            max(1, photos - 1),
            min(photos, int(rng.integers(3, 5))),
            min(photos, int(rng.integers(1, 3))),
        } - {photos}:
            some = rng.permutation(photos)[:count]
            sightings, cameras = [whole.sightings[photo] for photo in some], whole.cameras[some]
            rigs.append(
                Rig(sightings, cameras, match(sightings, cameras, FINAL_SLACK))
                if count > 1
                else recover(sightings)
            )
    return rigs


def cases_of(folder: Path) -> list[Case]:
    answers = Answers(folder)
    return [
        Case(Evidence(rig), answers, answers.identify(rig)) for rig in _rigs(folder, answers) if rig.tracks
    ]


def main(folders: list[Path]) -> None:
    from ._calibration import calibrate

    sets = [one for folder in folders for one in find_sets(folder)]
    done = dict(watched(run_all(cases_of, sets, cores()), len(sets), "Reading"))
    calibrate([case for one in sets for case in done[one] or ()]).save(SHIPPED_JUDGES)


if __name__ == "__main__":
    typer.run(main)
