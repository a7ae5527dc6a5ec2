import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trees import condition, doubted_trees, grow, many, maybe_absent, maybe_hidden, maybe_on

from kunugi.reports.result import result_json
from kunugi.scoring import Piece, TreeError, score
from kunugi.scoring.doubts import Doubt, Option
from kunugi.scoring.edits import apply_answer, doubt_id, new_id, put_piece, remove_piece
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


def test_two_missing_lanterns_matter_together():
    doubts = [maybe_hidden("l8", 0.49), maybe_hidden("l9", 0.49), maybe_hidden("f1", 0.49)]
    result = score(lanterns(5), HAND, doubts=doubts)
    assert result.cards[0].conditions[1].chance_wrong == pytest.approx(0.24, abs=0.04)
    (first,) = result.questions  # one more at a time
    tree, left = apply_answer(result.tree, doubts, first.id, 1)
    (second,) = score(tree, HAND, doubts=left).questions
    assert {first.id, second.id} == {"hidden:l8", "hidden:l9"}
    assert (result.total, result.total_range) == (0, (0, 2))


def test_many_slight_doubts_add_up_and_get_a_question():
    doubts = [maybe_absent(f"l{number}", 0.06) for number in range(1, 8)] + [maybe_hidden("f1", 0.4)]
    result = score(lanterns(7), "lighting", doubts=doubts)
    assert result.cards[0].conditions[1].chance_wrong == pytest.approx(1 - 0.94**7, abs=0.04)
    assert {question.piece[0] for question in result.questions} == {"l"}


def test_questions_concern_the_chosen_cards_most_valuable_first():
    tree = grow("t1:T f1:t1" + many("l", 7, "t1"), free_trunk_notches=1)
    notches = Doubt("notches", (Option(0.6, number=1), Option(0.4, number=0)))
    doubts = [notches, maybe_on("f1", "t1", "trunk", 0.3), maybe_absent("l1", 0.4)]
    assert [one.id for one in score(tree, HAND, doubts=doubts).questions] == [
        "present:l1",
        "notches:trunk",
        "support:f1",
    ]
    [question] = score(tree, "green", doubts=doubts).questions
    assert (question.text, question.settles) == ("What does f1 slot into?", (("green", 0),))
    assert [answer.text for answer in question.answers] == ["t1", "the trunk"]

    tree, doubts = apply_answer(tree, doubts, question.id, 1)
    after = score(tree, "green", doubts=doubts)
    assert (after.cards[0].points, after.questions) == (1, ())


def test_a_missing_fact_can_be_answered():
    tree = grow("t1:T")
    [question] = score(tree, "colossus").questions
    assert apply_answer(tree, (), question.id, 0)[0].free_trunk_notches == 0
    with pytest.raises(LookupError):
        apply_answer(tree, (), question.id, 99)


def test_resting_on_a_doubted_piece_confirms_it():
    ghost = Doubt("present", (Option(0.6, False), Option(0.4, True, ("t1", "t2"))), "s1", "shimenawa")
    tree, doubts = apply_answer(lanterns(1), [ghost, maybe_on("l1", "t1", "s1", 0.3)], "support:l1", 1)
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
    assert apply_answer(tree, [maybe_on(piece, standing, holder, 0.3)], f"support:{piece}", 1)[0] == grow(
        after
    )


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


@settings(max_examples=15)
@given(doubted_trees())
def test_every_unsure_condition_has_a_question_whatever_the_order_of_doubts(case):
    tree, doubts = case
    result = score(tree, doubts=doubts)
    unsure = {(card.id, n) for card in result.cards for n in range(3) if not card.conditions[n].sure}
    assert unsure <= {key for question in result.questions for key in question.settles}
    assert score(tree, doubts=doubts[::-1]) == result


@given(doubted_trees(), st.randoms(use_true_random=False))
def test_any_answers_lead_through_valid_trees_to_no_doubt(case, random):
    tree, doubts = case
    while doubts:
        doubt = random.choice(doubts)
        tree, left = apply_answer(tree, doubts, doubt_id(doubt), random.randrange(len(doubt.options)))
        assert len(left) < len(doubts)
        doubts = left


def test_a_question_points_at_the_clearest_photo():
    def mark(x, confidence):
        return Mark("lantern", (x, 0.4, x + 0.1, 0.6), (x + 0.05, 0.5), ((x, 0.4), (x, 0.6)), confidence)

    views = (
        View(0, "hidden.jpg", 0, {"l1": mark(0.1, 0)}),
        View(1, "crowded.jpg", 90, {"l1": mark(0.2, 0.8), "l2": mark(0.21, 0.9)}),
        View(3, "clear.jpg", 180, {"l1": mark(0.3, 0.7)}),
    )
    reading = Reading(lanterns(7), views, doubts=(maybe_absent("l1", 0.4),), warnings=("Blurred.",))
    result = result_json(score(reading.tree, "lighting", doubts=reading.doubts), reading)
    [question] = result["questions"]
    assert (question["photo"], question["photo_index"], question["spot"]) == ("clear.jpg", 3, [0.35, 0.5])
    assert result["warnings"] == ["Blurred."]
