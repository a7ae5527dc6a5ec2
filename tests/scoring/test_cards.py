from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from trees import condition, grow, many, trees

from kunugi.scoring import GameError, score
from kunugi.scoring.cards import CARDS, rank

TWIGS = "t1:T t2:T t3:T t4:T "
FORK = "t1:T t2:t1 t3:t1 "


def chain(length, first=1):
    return f" t{first}:T " + " ".join(f"t{n + 1}:t{n}" for n in range(first, first + length - 1)) + " "


# A tree just short of each condition, and the one piece that completes it.
THRESHOLDS = [
    ("lighting", 0, TWIGS + "s1:t1,t2 f1:t1 l1:f1", "l2:s1"),
    ("lighting", 1, TWIGS + many("l", 6, "t1"), "l7:T"),
    ("lighting", 2, FORK + many("l", 3, "t2") + "l4:t1 l5:T", "l6:t3"),
    ("green", 0, TWIGS + "f1:t1", "f2:T"),
    ("green", 1, TWIGS + many("f", 6, "t1"), "f7:T"),
    ("green", 2, FORK + many("f", 3, "t2") + "f4:t1", "f5:t2"),
    ("singing", 0, TWIGS + "f1:t1 n1:f1,t1", "n2:f1"),
    ("singing", 1, TWIGS + many("n", 6, "t1,t2"), "n7:T"),
    ("singing", 2, FORK + many("n", 3, "t2,t3") + "n4:t1", "n5:t1,t2"),
    ("hallowed", 0, TWIGS + "f1:t1 f2:t2 s1:f1,t2", "s2:f1,f2"),
    ("hallowed", 1, TWIGS + many("s", 6, "t1,t2"), "s7:T,t1"),
    ("hallowed", 2, FORK + "s1:t2,t3 s2:T,t1", "s3:t1,t2"),
    ("sylvan", 0, TWIGS + "f1:T l1:T n1:T s1:t1,t2", "s2:T,t1"),
    (
        "sylvan",
        1,
        TWIGS + many("f", 4, "T") + many("l", 4, "T") + many("s", 4, "T,t1") + many("n", 3, "T"),
        "n4:T",
    ),
    ("sylvan", 2, TWIGS + "f1:t1 l1:t1 s1:t1,t2 n1:t2 n2:f1", "n3:t2,t1"),
    ("revered", 0, TWIGS + "s1:t1,t2 s2:t1,t3 l1:t1 l2:t2 l3:s1", "l4:t1"),
    ("revered", 1, TWIGS + many("s", 6, "t1,t2") + many("l", 4, "t3"), "l5:T"),
    ("revered", 2, TWIGS + "s1:t1,t2 s2:t3,T l1:t1 l2:t2 l3:T l4:t4", "l5:t3"),
    ("natural", 0, TWIGS + "f1:t1 f2:t1 f3:t1 n1:t1", "n2:t1,t2"),
    ("natural", 1, TWIGS + many("f", 5, "t1") + many("n", 4, "t2"), "n5:t3"),
    ("natural", 2, TWIGS + "f1:t1 f2:t2 f3:t3 n1:t1,t2 n2:t4", "n3:t3"),
    ("museum", 0, TWIGS + many("f", 11, "t1") + "l1:T", "f12:T"),
    ("museum", 1, TWIGS + many("f", 10, "t1") + many("l", 9, "t2"), "n1:T"),
    ("museum", 2, FORK + "s1:t2,t3 f1:T", "f2:t1"),
    ("sanctuary", 0, TWIGS + "s1:t1,t2@0,120 s2:t2,t3@120,240", "s3:t3,t1@240,0"),
    ("sanctuary", 1, TWIGS + many("s", 4, "t1,t2") + "s5:t3,t4", "s6:t2,T"),
    ("sanctuary", 2, TWIGS + many("s", 4, "t1,t2") + "s5:t3,t4", "s6:t4,T"),
    ("colossus", 1, chain(3) + chain(3, 11) + chain(3, 21) + chain(2, 31) + "t40:t31", "t33:t32"),
    ("colossus", 2, chain(4) + "t9:t3 f1:t4", "t5:t4"),
]


@pytest.mark.parametrize(
    ("card", "index", "short", "last"), THRESHOLDS, ids=[f"{c}-{i}" for c, i, *_ in THRESHOLDS]
)
def test_just_below_and_at_the_threshold(card, index, short, last):
    assert condition(short, card, index).met is False
    assert condition(f"{short} {last}", card, index).met is True


@pytest.mark.parametrize(
    ("index", "short", "enough"), [(0, [6, 5], [6, 6]), (1, [8, 8], [0, 9]), (2, [9, 0, 3], [1, 1, 1])]
)
def test_harvester(index, short, enough):
    verdicts = [condition("", "harvester", index, acorns=acorns).met for acorns in (None, short, enough)]
    assert verdicts == [None, False, True]


def test_full_trunk():
    verdicts = [condition(grow(TWIGS, free_trunk_notches=free), "colossus", 0).met for free in (None, 1, 0)]
    assert verdicts == [None, False, True]


def test_a_condition_gives_its_reason_and_its_pieces():
    found = condition(TWIGS + many("f", 6, "t1") + "l1:T", "green", 1)
    assert (found.why, found.pieces) == ("6 leaves, 7 needed", ("f1", "f2", "f3", "f4", "f5", "f6"))


def test_ranks():
    expected = ["Dead tree"] * 7 + ["Young sapling"] * 5 + ["Adult tree"] * 4
    expected += ["Majestic tree"] * 2 + ["Secular tree"] * 2 + ["Kami of the forest"]
    assert [rank(total) for total in range(21)] == expected


def test_only_five_cards_have_a_total():
    tree = grow("t1:T f0:T" + many("f", 6, "t1"))
    five = score(tree, "green,lighting,singing,museum,harvester", acorns="9,2,1")
    assert [card.points for card in five.cards] == [4, 0, 0, 1, 4]
    assert (five.total, five.rank, five.total_range) == (9, "Young sapling", (9, 9))
    for cards in (None, "green", list(CARDS)[:6]):
        assert (score(tree, cards).total, score(tree, cards).rank) == (None, None)


def test_missing_facts_are_asked_for():
    result = score(grow("t1:T t2:T s1:t1,t2 s2:t1,t2"))
    assert [question.topic for question in result.questions] == ["loop", "notches", "acorns"]


def test_cards_as_people_type_them():
    result = score(grow(""), " GREEN, Sylvan Exposition;colossus tree,")
    assert [card.id for card in result.cards] == ["green", "sylvan", "colossus"]


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ({"cards": "lightning"}, "Did you mean 'lighting'"),
        ({"cards": "green,Green Tree"}, "repeated"),
        ({"cards": ""}, "No cards"),
        ({"acorns": "3,-1"}, "whole numbers"),
        ({"acorns": "3,,1"}, "whole numbers"),
        ({"acorns": [1.5, 2]}, "whole numbers"),
        ({"acorns": [True, 2]}, "whole numbers"),
        ({"acorns": "26,25"}, "box holds 50"),
        ({"acorns": "1,1,1,1,1"}, "4 at most"),
        ({"house_rules": ["stacked"]}, "Unknown house rule"),
    ],
)
def test_impossible_games(game, cause):
    with pytest.raises(GameError, match=cause):
        score(grow(""), **game)


def test_more_pieces_than_the_box_holds_is_scored_with_a_warning():
    assert score(grow(many("l", 12, "T"))).warnings == ()
    assert "13 lanterns" in score(grow(many("l", 13, "T"))).warnings[0]


def verdicts(tree, **game):
    return [verdict.met for card in score(tree, **game).cards for verdict in card.conditions]


@given(trees(), st.randoms(use_true_random=False), st.integers(-720, 720))
def test_neither_the_order_of_pieces_nor_the_zero_bearing_matters(tree, random, turn):
    turned = [
        replace(piece, bearings=[end + turn for end in piece.bearings]) if piece.bearings else piece
        for piece in tree.pieces
    ]
    random.shuffle(turned)
    assert verdicts(replace(tree, pieces=turned)) == verdicts(tree)


@given(trees())
def test_counting_stacked_decorations_never_loses_a_condition(tree):
    pairs = zip(verdicts(tree), verdicts(tree, house_rules=["stacked-count"]), strict=True)
    assert all(generous for strict, generous in pairs if strict)
