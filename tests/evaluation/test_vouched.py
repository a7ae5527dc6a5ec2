"""Measuring on a game, of which only the players' answers are known."""

import json
import shutil
from pathlib import Path

from labelled import run
from trees import grow

from kunugi.datasets.labels.sidecar import GameChecks, PhotoLabels, Vouched, write_labels
from kunugi.evaluation.metrics import vouched_tallies

DEMO = Path(__file__).parents[2] / "datasets" / "demo"
VOUCHED = Vouched(
    conditions={"colossus.2": True, "lighting.1": False, "harvester.1": True}, counts={"twig": 4}
)


def test_a_reading_is_compared_with_the_verdicts_and_counts():
    tallies = vouched_tallies(VOUCHED, grow("t1:T"))
    assert tallies == {"verdicts": 2, "verdicts right": 1, "counted": 4, "counted wrong": 3}
    assert vouched_tallies(VOUCHED, None)["verdicts right"] == 0


def test_a_game_is_measured_on_nothing_but_what_was_vouched_for(tmp_path):
    photo = Path(shutil.copy(min(DEMO.glob("*.jpg")), tmp_path))
    write_labels(photo, PhotoLabels(labels=[], game=GameChecks(vouched=VOUCHED)))
    group = json.loads(run("evaluate", tmp_path, "--json").stdout)["groups"]["all"]
    assert set(group["vouched"]) == {"verdicts_right", "miscounted"}
    assert (group["score"], group["detection"]) == ({}, {})
