"""A guard on what players get from the shipped weights, on the first validation games of strong teams."""

import json

from typer.testing import CliRunner

from kunugi.cli import app


def test_played_trees_of_unseen_boxes_are_scored_about_as_well_as_the_manual_says():
    options = ["--simulated", "5", "--split", "validation", "--team", "expert", "--json"]
    measured = json.loads(CliRunner().invoke(app, ["evaluate", *options]).stdout)["groups"]["all"]
    assert measured["score"]["sets_scored"] == 1
    assert measured["cameras"]["within_3_degrees"] >= 0.9
    assert measured["score"]["miscounted"] <= 0.12
    assert measured["supports"]["right"] >= 0.75
    assert measured["doubt"]["range_holds_the_total"] >= 0.8
    for game in (measured["score"], measured["with_leftovers"]):
        assert game["conditions_right"] >= max(0.84, measured["always_met"]["conditions_right"] + 0.05)
        assert abs(game["signed_error"]) <= 2  # five games tell it to within a point
    assert measured["with_leftovers"]["checks_a_game"] < measured["doubt"]["checks_a_game"]
    assert sum(one["wrong"] for one in measured["worst_conditions"]) == sum(
        one["wrong"] for one in measured["worst_sets"]
    )
