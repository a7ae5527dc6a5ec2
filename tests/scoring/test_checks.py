"""The questions that a score asks, and what the players' answers and verdicts do."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trees import condition, doubted_trees, grow, many, maybe_absent, maybe_hidden, maybe_on, trees

from kunugi.evaluation.player import game_tallies, play
from kunugi.scoring import GameError, Piece, score
from kunugi.scoring.answers import answer, recounted
from kunugi.scoring.doubts import Doubt, Option
from kunugi.scoring.edits import carry_edits, put_piece, remove_piece, set_loop
from kunugi.scoring.setup import parse_game

HAND = "lighting,green,singing,hallowed,colossus"
YES, NO = 0, 1
RING = "t1:T t2:T t3:T s1:t1,t2@0,120 s2:t2,t3@120,240 s3:t3,t1@240,0"


def lanterns(count, more=""):
    return grow("t1:T t2:t1" + many("l", count, "t1") + more, free_trunk_notches=2)


def scored(state, cards=HAND):
    tree, doubts, confirmed = state
    return score(tree, cards, doubts=doubts, confirmed=confirmed)


def ids(tree, letter):
    return {piece.id for piece in tree.pieces if piece.id[0] == letter}


def test_one_count_settles_many_doubts_and_several_cards():
    tree = lanterns(7, many("f", 12, "t1") + "n1:t1")
    doubts = [maybe_absent(f"l{number}", 0.1) for number in range(1, 8)]
    [question] = score(tree, "lighting,museum", doubts=doubts).questions
    assert (question.text, question.read) == ("How many lanterns hang on the tree?", 7)
    assert question.settles == (("lighting", 1), ("museum", 1))
    for number in (5, 7, 9):
        after = scored(answer(tree, doubts, {}, question.id, number), "museum")
        assert len(ids(after.tree, "l")) == number
        assert after.cards[0].conditions[1].sure


def test_a_count_moves_the_likeliest_pieces():
    doubts = [
        maybe_absent("l1", 0.1),
        maybe_absent("l2", 0.4),
        maybe_hidden("l4", 0.1),
        maybe_hidden("l5", 0.3),
    ]
    fewer, more = (answer(lanterns(3), doubts, {}, "count:lantern", number)[0] for number in (2, 4))
    assert (ids(fewer, "l"), ids(more, "l")) == ({"l1", "l3"}, {"l1", "l2", "l3", "l5"})


def test_a_count_that_agrees_is_not_asked_again():
    doubts = [maybe_hidden("l8", 0.49), maybe_on("l8", "t1", "t2", 0.5)]
    assert [question.id for question in score(lanterns(6), HAND, doubts=doubts).questions] == [
        "count:lantern"
    ]
    assert scored(answer(lanterns(6), doubts, {}, "count:lantern", 6)).questions == ()


@pytest.mark.parametrize("doubts", [(), (maybe_hidden("l9", 0.3, on=("t2",)),)])
def test_a_piece_that_a_count_adds_has_no_sure_place(doubts):
    after = scored(answer(lanterns(3, many("l", 3, "t2", start=4)), doubts, {}, "count:lantern", 7))
    _, seven, on_last_twigs = after.cards[0].conditions
    assert (seven.met, seven.sure, on_last_twigs.sure) == (True, True, False)
    assert [question.id for question in after.questions] == ["condition:lighting.3"]


def test_it_stays_in_doubt_which_piece_a_count_took_away():
    tree = lanterns(1, many("l", 4, "t2", start=2))
    state = answer(tree, [maybe_absent("l1", 0.3), maybe_absent("l2", 0.2)], {}, "count:lantern", 4)
    assert ids(state[0], "l") == {"l2", "l3", "l4", "l5"}
    assert 0.3 < scored(state, "lighting").cards[0].conditions[2].chance_wrong < 0.5


def test_what_hung_on_a_piece_that_is_gone_has_no_sure_place():
    tree = grow("t1:T t2:t1 s1:t1,t2 l9:s1" + many("l", 3, "t2"))
    state = answer(tree, [maybe_absent("s1", 0.4)], {}, "count:shimenawa", 0)
    assert not scored(state).cards[0].conditions[2].sure


def test_counts_are_repeated_on_a_new_reading():
    _, earlier, _ = answer(lanterns(6), (), {}, "count:lantern", 7)
    tree, doubts = recounted(lanterns(8), [maybe_absent("l3", 0.2)], earlier)
    assert "l3" not in ids(tree, "l")
    assert condition(tree, "lighting", 1, doubts=doubts).chance_wrong == 0


def test_a_condition_is_asked_where_no_count_settles_it():
    tree = grow("t1:T t2:T t3:T t4:T t5:T s1:t1,t2 s2:t2,t3 s3:t4,t5 s4:t5,T")
    doubts = [maybe_on("s3", "t4 t5", "t3 t5", 0.2), maybe_on("s4", "t5 trunk", "t5 t1", 0.2)]
    [question] = score(tree, "sanctuary", doubts=doubts).questions
    assert question.text.startswith("Are there two separate sequences")
    after = scored(answer(tree, doubts, {}, question.id, NO), "sanctuary")
    verdict = after.cards[0].conditions[2]
    assert (verdict.read, verdict.confirmed, verdict.met, verdict.sure) == (True, False, False, True)
    assert verdict.why == "confirmed by the players as not met; read as 2 sequences of shimenawas, 2 needed"
    assert not condition(after.tree, "sanctuary", 2).met
    assert len(set(after.tree.pieces) - set(tree.pieces)) == 1


def test_a_piece_is_asked_about_where_that_is_quicker():
    tree = grow("t1:T t2:T t3:T f1:t1 f2:t2 n1:t1")
    doubts = [maybe_on("n1", "t1", "t3", 0.3)]
    [question] = score(tree, "museum", doubts=doubts).questions
    assert (question.text, question.piece) == ("What does n1 rest on?", "n1")
    assert [one.pieces for one in question.answers] == [("t1",), ("t3",)]
    assert scored(answer(tree, doubts, {}, question.id, 1), "museum").cards[0].points == 1


def test_questions_concern_the_chosen_cards_most_valuable_first():
    notches = Doubt("notches", (Option(0.6, number=2), Option(0.4, number=0)))
    doubts = [notches, maybe_on("f1", "t1", "trunk", 0.3), maybe_absent("l1", 0.4)]
    asked = [one.id for one in score(lanterns(7, "f1:t1"), HAND, doubts=doubts).questions]
    assert asked == ["count:lantern", "condition:colossus.1", "condition:green.1"]
    assert len(score(lanterns(7, "f1:t1"), "green", doubts=doubts).questions) == 1


def test_a_verdict_settles_what_depends_on_it():
    tree, doubts = lanterns(3, many("l", 4, "t2", start=4)), [maybe_absent("l7", 0.3)]
    for said, points in ((True, 3), (False, 0)):
        result = score(tree, "lighting", doubts=doubts, confirmed={"lighting.2": said})
        assert (result.cards[0].points, result.settled) == (points, True)


@pytest.mark.parametrize(
    "confirmed", [{"green.2": True}, [("green.2", True)], "Green Tree.2 = YES", ["green.2=y,museum.1=yes"]]
)
def test_the_players_overrule_even_a_sure_condition(confirmed):
    result = score(lanterns(7), HAND, doubts=[maybe_absent("l1", 0.4)], confirmed=confirmed)
    assert (result.total, result.total_range, result.tree) == (4, (2, 4), lanterns(7))


@pytest.mark.parametrize(
    "confirmed", ["green.4=no", "green=no", "oak.1=no", "green.1=", "green.1=y,green.1=n"]
)
def test_a_faulty_verdict_is_refused(confirmed):
    with pytest.raises(GameError):
        score(lanterns(1), confirmed=confirmed)


def test_with_no_tree_the_sheet_is_a_score_pad():
    blank = score(None, HAND)
    assert (blank.total, blank.total_range, len(blank.questions)) == (0, (0, 20), 15)
    state = None, (), {}
    for number, question in enumerate(blank.questions):
        state = answer(*state, question.id, YES if number < 6 else NO)
    assert (scored(state).total, scored(state).settled) == (8, True)
    assert score(None, "harvester", acorns=[9, 3]).cards[0].points == 4


def test_a_missing_fact_can_be_answered():
    tree = grow("t1:T")
    [question] = score(tree, "colossus").questions
    assert answer(tree, (), {}, question.id, 0)[0].free_trunk_notches == 0


@pytest.mark.parametrize(
    ("question", "index"),
    [
        ("notches:trunk", 99),
        ("count:leaf", 13),
        ("count:oak", 0),
        ("condition:green.1", -1),
        ("present:l1", 0),
    ],
)
def test_no_such_question_or_answer(question, index):
    with pytest.raises(LookupError):
        answer(lanterns(1), (), {}, question, index)


def test_resting_on_a_doubted_piece_confirms_it():
    ghost = Doubt("present", (Option(0.6, False), Option(0.4, True, ("t1", "t2"))), "s1", "shimenawa")
    tree, doubts, _ = answer(lanterns(1), [ghost, maybe_on("l1", "t1", "s1", 0.3)], {}, "support:l1", 1)
    assert condition(tree, "lighting", 0).met
    assert doubts == ()


@pytest.mark.parametrize(
    ("before", "piece", "holder", "after"),
    [
        ("t1:T t2:t1", "t1", "t2", "t1:t2 t2:T"),
        ("t1:T t2:t1 t3:t2 t4:t3 f1:t2", "t2", "t4", "t1:T t2:t4 t3:t1 t4:t3 f1:t2"),
        ("t1:T t2:T l1:t1 s1:l1,t2", "l1", "s1", "t1:T t2:T l1:s1 s1:t1,t2"),
    ],
)
def test_an_answer_can_put_a_piece_on_what_it_seemed_to_hold(before, piece, holder, after):
    tree = grow(before)
    [standing] = next(one.on for one in tree.pieces if one.id == piece)
    assert answer(tree, [maybe_on(piece, standing, holder, 0.3)], {}, f"support:{piece}", 1)[0] == grow(after)


@pytest.mark.parametrize(("question", "index"), [("present:s1", 1), ("count:shimenawa", 2)])
def test_a_confirmed_loop_is_asked_again_once_its_chain_is_broken(question, index):
    doubts = [maybe_absent("s1", 0.4)]
    for state in ((*set_loop(grow(RING), doubts, True), {}), (grow(RING), doubts, {"sanctuary.1": True})):
        after = scored(answer(*state, question, index), "sanctuary")
        assert (after.cards[0].conditions[0].met, after.questions[0].id) == (False, "condition:sanctuary.1")


def test_the_word_on_the_loop_outlasts_changes_that_do_not_touch_it():
    extra = Piece("s4", "shimenawa", ("t1", "trunk"))
    assert put_piece(grow("t1:T t2:T s1:t1,t2", loop_around_trunk=True), (), extra)[0].loop_around_trunk
    assert remove_piece(grow(f"{RING} s4:t1,T", loop_around_trunk=True), (), "s4")[0].loop_around_trunk
    broken, _ = remove_piece(grow(RING, loop_around_trunk=False), (), "s1")
    assert broken.loop_around_trunk is False
    assert put_piece(broken, (), Piece("s1", "shimenawa", ("t1", "t2")))[0].loop_around_trunk is None


def test_an_edit_settles_only_what_it_touches():
    doubts = (maybe_absent("l1", 0.4), maybe_on("f1", "t1", "trunk", 0.3))
    before, after = lanterns(7, "f1:t1"), lanterns(7, "f1:t2")
    tree, left = carry_edits(before, doubts, before, after)
    assert (tree, [doubt.id for doubt in left]) == (after, ["present:l1"])
    counted, doubts, _ = answer(before, doubts, {}, "count:lantern", 6)
    assert carry_edits(counted, doubts, before, after)[0] == remove_piece(after, (), "l1")[0]


@settings(max_examples=8)
@given(doubted_trees(), st.randoms(use_true_random=False))
def test_any_answers_lead_through_valid_trees_to_a_settled_score(case, random):
    state, cards, asked = (*case, {}), "lighting,sylvan,sanctuary", Counter()
    while (result := scored(state, cards)).questions:
        question = random.choice(result.questions)
        state = answer(*state, question.id, random.randrange(min(5, len(question.answers))))
        asked[question.id] += 1
        assert asked[question.id] == 1 or question.settles == (("sanctuary", 0),)
    assert result.settled


@settings(max_examples=8)
@given(doubted_trees(), trees(max_pieces=14))
def test_a_truthful_player_is_never_contradicted(case, truth):
    *_, result = play(truth, *case, parse_game("lighting,green,colossus"))
    for card, true in zip(result.cards, score(truth, "lighting,green,colossus").cards, strict=True):
        for one, wanted in zip(card.conditions, true.conditions, strict=True):
            assert one.confirmed is None or one.met == wanted.met


def test_the_simulated_player_mends_what_is_doubted_and_nothing_else():
    names = "games right", "points over", "right after checks", "right after answers", "answers", "in range"
    for tree, doubts, wanted in (
        (lanterns(7), [maybe_absent("l7", 0.1)], [0, 2, 1, 1, 1, 1]),
        (lanterns(7), [], [0, 2, 0, 0, 0, 0]),
        (lanterns(6), [], [1, 0, 1, 1, 0, 1]),
        (None, [], [0, 0, 0, 0, 0, 0]),
    ):
        tallies = game_tallies(lanterns(6), tree, doubts, parse_game(HAND))
        assert [tallies[name] for name in names] == wanted


def test_a_check_on_a_total_says_that_stacked_pieces_do_not_count():
    twelve, twenty, bare = (question.text for question in score(None, "museum").questions)
    assert "not counting" in twelve and "not counting" in twenty and "not counting" not in bare
    assert "not counting" not in score(None, "museum", house_rules="stacked-count").questions[0].text
