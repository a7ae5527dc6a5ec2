"""The measures themselves, on readings whose faults are known."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
from trees import maybe_hidden
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.evaluation.figures import figures, intervals, worst_conditions
from kunugi.evaluation.metrics import score_tallies, summed
from kunugi.evaluation.pieces import piece_tallies, true_centres
from kunugi.scoring import Piece, Tree
from kunugi.scoring.setup import parse_game
from kunugi.vision import InputError, Mark, Reading, View

TWIG, LEAF = Piece("t", "twig", ("trunk",)), Piece("l", "leaf", ("trunk",))


def test_accuracy_is_counted_as_the_manual_defines_it():
    truth = Tree((TWIG, LEAF), free_trunk_notches=1)
    assert figures(score_tallies(truth, Tree((TWIG,), free_trunk_notches=1)))["score"] == {
        "sets_scored": 1,
        "miscounted": 0.5,
        "true_total": 0.5,
        "conditions_right": round(29 / 30, 4),
        "games_wholly_right": 0.5,  # the hand without Green Tree
        "mean_error": 0.5,
        "signed_error": -0.5,
    }
    assert score_tallies(truth, Tree((TWIG, LEAF)))["conditions right"] == 29
    assert list(figures(score_tallies(truth, None))["score"].values()) == [0, 1, 0.5, 0, 0, 0.5, -0.5]


def test_a_played_tree_is_scored_for_its_own_cards_beside_guessing():
    truth, game = Tree((TWIG, LEAF), 0), parse_game("green,harvester,colossus,museum,natural", [12, 1])
    doubts = [maybe_hidden("f1", 0.1, on=("trunk",))]
    tallies = summed([score_tallies(truth, Tree((TWIG,), 0), doubts, game, player=True)] * 2)
    measured = figures(tallies)
    assert (measured["score"]["true_total"], measured["score"]["signed_error"]) == (6, -1)
    assert (measured["doubt"]["games_right_after_answers"], worst_conditions(tallies)) == (
        1,
        [("green.1", 2, 2)],
    )
    assert measured["with_leftovers"]["wrong_ones_unsure"] == 1
    assert list(measured["always_met"].values()) == [round(5 / 15, 4), 0, 14, 14]
    assert list(measured["always_no"].values()) == [round(10 / 15, 4), 0, 6, -6]


def test_a_condition_that_the_truth_leaves_open_is_not_counted():
    tallies = score_tallies(Tree((TWIG,)), Tree((TWIG,), free_trunk_notches=0))
    assert (tallies["conditions right"], tallies["conditions"]) == (29, 29)


def test_pieces_are_matched_by_place_and_kind_and_supports_by_those_matches():
    truth = Tree((TWIG, Piece("a", "leaf", "t"), Piece("b", "leaf", "t"), Piece("n", "nest", "a")))
    centres = {"1.jpg": (np.array([100, 100]), {"t": (50, 50), "a": (10, 10), "b": (90, 90), "n": (10, 90)})}
    read = {
        Piece("b", "twig", "trunk"): (0.51, 0.5),
        Piece("x", "leaf", "b"): (0.1, 0.12),
        Piece("y", "leaf", "trunk"): (0.9, 0.9),
        Piece("twin", "leaf", "b"): (0.1, 0.14),
        Piece("z", "lantern", "x"): (0.1, 0.9),
    }
    marks = {piece.id: Mark(piece.kind, (0, 0, 1, 1), at, (at, at), 1) for piece, at in read.items()}
    measured = figures(
        piece_tallies(truth, centres, Reading(Tree(tuple(read)), (View(0, "1.jpg", 0, marks),)))
    )
    assert measured["leaf"] == {"found": 1, "real": 0.6667, "supports_right": 0.5}
    assert (measured["nest"], measured["lantern"]) == ({"found": 0}, {"real": 0})
    assert figures(piece_tallies(truth, centres, None))["twig"] == {"found": 0}


def test_a_geometry_file_gives_the_centres(rendered, tmp_path):
    (folder := tmp_path / "tree").mkdir(), (tmp_path / "geometry").mkdir()
    shutil.copy(rendered[0] / "photo-01.jpg", folder / "1.jpg")
    known = {
        "cameras": {"1.jpg": [[100, 0, 0, 0], [0, 100, 0, 0], [0, 0, 1, 1]]},
        "pieces": {"t": {"centre": [2, 4, 1]}},
    }
    (file := tmp_path / "geometry" / "tree.json").write_text(json.dumps(known))
    assert true_centres(folder)["1.jpg"][1]["t"].tolist() == [100, 200]
    file.write_text('{"cameras": 1}')
    with pytest.raises(InputError, match="cameras and pieces"):
        true_centres(folder)


def test_an_interval_is_as_wide_as_the_sets_differ():
    sets = [Counter({"conditions": 30, "conditions right": right}) for right in (24, 30) * 50]
    assert intervals(sets)["score"]["conditions_right"] == pytest.approx([0.88, 0.92], abs=0.003)
    assert intervals(sets[::2])["score"]["conditions_right"] == [0.8, 0.8]
    assert intervals(sets[:1]) == {}


def test_evaluate_reports_every_stage(rendered):
    result = CliRunner().invoke(
        app, ["evaluate", str(rendered[1]), "--photos", "1,6", "--true-detections", "--json"]
    )
    one, six = (json.loads(result.stdout)["groups"][f"all, {count} photos"] for count in (1, 6))
    assert six["cameras"]["within_3_degrees"] == 1 and six["detection"]["pieces_real"] > 0.95
    assert six["matching"]["pieces_read"] > one["matching"]["pieces_read"] > 0.3
    assert six["supports"]["right"] > 0.85
    assert min(six["twig"].values()) > 0.85 and six["doubt"]["games_right_after_answers"] > 0.8
