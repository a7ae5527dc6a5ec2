from dataclasses import replace

import pytest
from hypothesis import given, settings
from trees import condition, doubted_trees, grow, many, maybe_absent, maybe_hidden

from kunugi.reports.result import result_json
from kunugi.scoring import Piece, TreeError, score
from kunugi.scoring.doubts import Doubt
from kunugi.scoring.edits import new_id, put_piece, remove_piece
from kunugi.scoring.result import Question
from kunugi.vision.reading import Mark, Reading, View

HAND = "lighting,green,singing,hallowed,colossus"


def lanterns(count):
    return grow("t1:T t2:t1" + many("l", count, "t1"), free_trunk_notches=2)


def test_a_doubt_matters_only_at_a_threshold():
    doubts = [maybe_absent("l1", 0.4)]
    at, above = (condition(lanterns(count), "lighting", 1, doubts=doubts) for count in (7, 8))
    assert (at.met, at.sure, at.chance_wrong) == (True, False, 0.4)
    assert (above.met, above.sure, above.chance_wrong) == (True, True, 0)


def test_a_slight_doubt_leaves_a_condition_sure():
    assert condition(lanterns(7), "lighting", 1, doubts=[maybe_absent("l1", 0.01)]).sure


def chance_wrong(tree, card, index, doubts):
    return condition(tree, card, index, doubts=doubts).chance_wrong


def test_two_missing_leaves_matter_together():
    doubts = [maybe_hidden("f8", 0.49), maybe_hidden("f9", 0.49)]
    assert (
        0.24 < chance_wrong(grow("t1:T" + many("f", 5, "t1")), "green", 1, doubts) < 0.36
    )  # 0.24 if they were independent


def test_doubts_with_one_cause_come_together():
    doubts = [replace(maybe_hidden(f"f{number}", 0.2), cause="shadow") for number in (7, 8, 9)]
    assert chance_wrong(grow("t1:T" + many("f", 4, "t1")), "green", 1, doubts) == 0.2


def test_many_slight_doubts_add_up():
    doubts = [maybe_absent(f"l{number}", 0.04) for number in range(1, 8)]
    assert 0.15 < chance_wrong(lanterns(7), "lighting", 1, doubts) < 0.27


def test_a_hidden_piece_may_be_anywhere():
    tree = grow("t1:T t2:t1" + many("l", 3, "t2"))
    assert 0.1 < chance_wrong(tree, "lighting", 2, [maybe_hidden("l4", 0.49, on=("t1",))]) < 0.2


@pytest.mark.parametrize(("cards", "tree"), [("harvester", lanterns(0)), ("colossus", grow("t1:T"))])
def test_the_range_includes_what_is_unknown(cards, tree):
    result = score(tree, f"lighting,green,singing,hallowed,{cards}")
    unknown = 4 if cards == "harvester" else 1
    assert (result.total, result.total_range, result.settled) == (0, (0, unknown), False)
    assert result.to_json()["unsettled"] == (3 if cards == "harvester" else 1)


@pytest.mark.parametrize(
    ("before", "gone", "after"),
    [
        ("t1:T t2:t1 t3:t2 f1:t2", "t2", "t1:T t3:t1 f1:t1"),
        ("t1:T t2:T n1:t1,t2", "t1", "t2:T n1:t2"),
        ("t1:T t2:t1 s1:t2,t1", "t2", "t1:T s1:T,t1"),
        ("t1:T n1:t1 l1:n1 n2:l1", "l1", "t1:T n1:t1 n2:t1"),
        ("t1:T s1:t1,T l1:s1", "t1", "l1:T"),
    ],
)
def test_what_a_removed_piece_held_moves_down(before, gone, after):
    assert remove_piece(grow(before), (), gone)[0] == grow(after)


def test_changing_a_kind_reseats_what_it_cannot_hold():
    tree, doubts = put_piece(
        grow("t1:T t2:t1 f1:t2 l1:t2"), [maybe_absent("t2", 0.2)], Piece("t2", "nest", ["t1"])
    )
    assert [(piece.kind, piece.on) for piece in tree.pieces[1:]] == [
        ("nest", ("t1",)),
        ("leaf", ("t1",)),
        ("lantern", ("t2",)),
    ]
    assert doubts == ()


def test_an_illegal_edit_is_refused_with_its_reason():
    with pytest.raises(TreeError, match="cycle"):
        put_piece(grow("t1:T t2:t1"), (), Piece("t1", "twig", ["t2"]))


def test_a_new_id_avoids_doubted_pieces():
    assert new_id(grow(""), [Doubt("hidden", (), "leaf1", "leaf")], "leaf") == "leaf2"


@settings(max_examples=6)
@given(doubted_trees())
def test_every_unsure_condition_has_a_question_whatever_the_order_of_doubts(case):
    tree, doubts = case
    result = score(tree, doubts=doubts)
    unsure = {(card.id, n) for card in result.cards for n in range(3) if not card.conditions[n].sure}
    assert unsure <= {key for question in result.questions for key in question.settles}
    assert score(tree, doubts=doubts[::-1]) == result


def test_a_question_points_at_the_clearest_photo():
    def mark(x, confidence):
        return Mark("lantern", (x, 0.4, x + 0.1, 0.6), (x + 0.05, 0.5), ((x, 0.4), (x, 0.6)), confidence)

    views = (
        View(0, "hidden.jpg", 0, {"l1": mark(0.1, 0)}),
        View(1, "crowded.jpg", 90, {"l1": mark(0.2, 0.8), "l2": mark(0.21, 0.9)}),
        View(3, "clear.jpg", 180, {"l1": mark(0.3, 0.7)}),
    )
    hung = grow("t1:T t2:t1 s1:t1,t2 l1:s1")
    reading = Reading(hung, views, warnings=("Blurred.",))
    asked = Question("present:l1", "present", "Is l1 there?", "l1", (), ())
    result = result_json(replace(score(hung, "lighting"), questions=(asked,)), reading)
    [question] = result["questions"]
    assert (question["photo"], question["photo_index"], question["spot"]) == ("clear.jpg", 3, [0.35, 0.5])
    assert result["warnings"] == ["Blurred."]
