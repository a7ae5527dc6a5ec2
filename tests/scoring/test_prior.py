"""What the cards, the leftovers and pieces that no photo shows do to a score."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trees import condition, doubted_trees, grow, many, maybe_absent, maybe_hidden, maybe_on

from kunugi.scoring import GameError, score
from kunugi.scoring.answers import answer
from kunugi.scoring.doubts import Doubt, Option
from kunugi.scoring.pieces import IN_THE_BOX
from kunugi.scoring.setup import parse_left

HAND = "lighting,green,singing,hallowed,natural"
WOOD = "t1:T t2:T t3:T t4:t1 t5:t2 t6:t3 t7:t4 t8:t5 t9:t6" + many("t", 6, "t7", start=10)
ROPES = many("s", 6, "t8,t9") + " s7:t10,t11 s8:t12,f1 "
# Each has a rope that is a little likelier to rest on a twig and a leaf than on two leaves.
STRONG = grow(
    WOOD
    + " f1:T f2:t8 f3:t8 f4:t9 f5:t10 f6:t11 f7:t12 n1:t8 n2:t8 n3:t9 n4:t10 n5:t1 n6:t2 n7:t3 n8:f5"
    + ROPES
    + many("l", 4, "t13")
    + many("l", 3, "t1", start=5)
    + "l8:s1",
    free_trunk_notches=0,
)
WEAK = grow(WOOD + "f1:t1 f2:t1 n1:t2 n2:t3 s1:t1,t2 s8:t1,f1" + many("l", 3, "t1"), free_trunk_notches=0)


def stacked_rope(tree, chance, cards=HAND):
    [standing] = (" ".join(piece.on) for piece in tree.pieces if piece.id == "s8")
    result = score(tree, cards, doubts=[maybe_on("s8", standing, "f2 f1", chance)])
    return result, next(card for card in result.cards if card.id == "hallowed").conditions[0]


def lanterns(count):
    return grow("t1:T t2:t1" + many("l", count, "t1"), free_trunk_notches=2)


def counts(tree):
    return Counter(piece.kind for piece in tree.pieces)


def test_a_strong_team_is_given_the_benefit_of_a_doubt_and_is_asked():
    result, verdict = stacked_rope(STRONG, 0.35)
    assert (verdict.met, verdict.sure, verdict.pieces) == (True, False, ("s8",))
    assert [piece.on for piece in set(result.tree.pieces) - set(STRONG.pieces)] == [("f2", "f1")]
    assert [question.settles for question in result.questions] == [(("hallowed", 0),)]


def test_a_weak_team_is_not_flattered():
    result, verdict = stacked_rope(WEAK, 0.35)
    assert (verdict.met, result.tree) == (False, WEAK)


def test_the_prior_does_not_overrule_clear_photos_nor_act_without_a_whole_game():
    assert not stacked_rope(STRONG, 0.04)[1].met
    assert stacked_rope(STRONG, 0.35, "hallowed")[1].chance_wrong == 0.35


def test_a_condition_that_one_unseen_piece_would_turn_waits_for_the_count():
    tree, doubts = grow("t1:T t2:t1 l9:t1" + many("l", 3, "t2")), [maybe_hidden("l4", 0.01)]
    result = score(tree, "lighting", doubts=doubts)
    assert [one.sure for one in result.cards[0].conditions] == [True, True, False]
    assert [question.id for question in result.questions] == ["count:lantern"]
    assert score(tree, "lighting", doubts=doubts, left={"lantern": 8}).settled


def test_leftovers_bring_in_the_faint_piece_and_what_hangs_from_it():
    faint = Doubt("present", (Option(0.9, False), Option(0.1, True, ("t1", "t2"))), "s1", "shimenawa")
    doubts = [faint, maybe_hidden("s2", 0.02, ("t1", "t2")), maybe_on("l1", "t1", "s1", 0.98)]
    assert not condition(lanterns(1), "lighting", 0, doubts=doubts).met
    result = score(lanterns(1), "lighting", doubts=doubts, left="shimenawas=11")
    assert {(piece.id, piece.on) for piece in result.tree.pieces[2:]} == {
        ("l1", ("s1",)),
        ("s1", ("t1", "t2")),
    }
    assert (result.to_json()["left"], result.warnings) == ({"shimenawa": 11}, ())


def test_leftovers_drop_the_weakest_piece():
    doubts = [maybe_absent("l1", 0.1), maybe_absent("l2", 0.4)]
    result = score(lanterns(7), "lighting", doubts=doubts, left={"lantern": 6})
    assert "l2" not in {piece.id for piece in result.tree.pieces}
    assert (result.cards[0].points, result.settled) == (0, True)


@pytest.mark.parametrize("doubts", [(), (maybe_hidden("l9", 0.05),)])
def test_leftovers_that_the_tree_plainly_contradicts_are_questioned(doubts):
    result = score(lanterns(5), "lighting", doubts=doubts, left={"lantern": 4})
    assert (result.tree, result.settled, result.questions[0].id) == (lanterns(5), False, "count:lantern")
    assert "should have 8, but it shows 5" in result.warnings[0]
    for number in (5, 8):
        tree, answered, _ = answer(lanterns(5), doubts, {}, "count:lantern", number)
        after = score(tree, "lighting", doubts=answered, left={"lantern": 4})
        assert (counts(after.tree)["lantern"], after.warnings, after.cards[0].conditions[1].sure) == (
            number,
            (),
            True,
        )


@pytest.mark.parametrize(
    "typed",
    [
        {"lantern": 3, "leaf": 0},
        "Lanterns = 3; leaves=0",
        ["leaf=0", "lantern:3,"],
        [("leaf", 0), ("lantern", 3)],
    ],
)
def test_leftovers_as_people_type_them(typed):
    assert parse_left(typed) == {"lantern": 3, "leaf": 0}


@pytest.mark.parametrize(
    "typed",
    [
        "lantern=13",
        "twig=16",
        "lantern=-1",
        "lantern=2.5",
        "oak=1",
        "3",
        "=3",
        "nest=1,nests=2",
        {"nest": True},
    ],
)
def test_impossible_leftovers_are_refused(typed):
    with pytest.raises(GameError):
        score(lanterns(1), left=typed)


@settings(max_examples=10)
@given(doubted_trees(), st.dictionaries(st.sampled_from(list(IN_THE_BOX)), st.integers(7, 12)))
def test_the_verdicts_are_those_of_the_results_own_tree(case, left):
    result = score(case[0], HAND, doubts=case[1], left=left)
    for card, plain in zip(result.cards, score(result.tree, HAND).cards, strict=True):
        assert [(one.met, one.why, one.pieces) for one in card.conditions] == [
            (one.met, one.why, one.pieces) for one in plain.conditions
        ]
    recounts = {question.kind for question in result.questions if question.topic == "count"}
    assert all(counts(result.tree)[kind] == IN_THE_BOX[kind] - left[kind] for kind in left.keys() - recounts)


def test_a_piece_that_one_verdict_needs_comes_with_what_another_needs():
    tree = grow("t1:T t2:t1 t3:t2 t4:t3 f1:t1 f2:t2 f3:t3 f4:t4 l1:t4", free_trunk_notches=0)
    faint = Doubt("present", (Option(0.3, False), Option(0.7, True, ("t4",))), "t5", "twig")
    result = score(tree, "colossus,museum", doubts=[faint, maybe_on("l1", "t4", "t5", 0.99)])
    assert [card.conditions[2].met for card in result.cards] == [True, True]


def test_a_tree_that_the_leftovers_changed_keeps_its_places():
    tree = replace(lanterns(7), centres={"l1": (0, 1, 2)})
    result = score(tree, "lighting", doubts=[maybe_absent("l2", 0.4)], left={"lantern": 6})
    assert (len(result.tree.pieces), result.tree.to_networkx().nodes["l1"]["z"]) == (8, 2)
