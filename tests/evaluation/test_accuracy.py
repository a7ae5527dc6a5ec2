"""A guard on the shipped models' accuracy, on the first few validation trees, as they come."""

import json

from typer.testing import CliRunner

from kunugi.cli import app


def test_unseen_boxes_are_read_about_as_well_as_the_manual_says():
    result = CliRunner().invoke(app, ["evaluate", "--simulated", "6", "--split", "validation", "--json"])
    measured = json.loads(result.stdout)["groups"]["all"]
    assert measured["score"]["sets_scored"] == 1
    assert measured["cameras"]["within_3_degrees"] >= 0.9
    assert measured["score"]["miscounted"] <= 0.1
    assert measured["score"]["conditions_right"] >= 0.88
    assert measured["supports"]["right"] >= 0.75
