import pytest
from trees import condition, grow, many

TWIGS = "t1:T t2:T t3:T t4:T "
RING = TWIGS + "s1:t1,t2@0,120 s2:t2,t3@125,240 "


@pytest.mark.parametrize(
    ("card", "index", "pieces"),
    [
        ("lighting", 1, "f1:t1 l7:f1" + many("l", 6, "t1")),
        ("singing", 1, "f1:t1 n7:f1" + many("n", 6, "t1")),
        ("hallowed", 1, "s7:s1,s2" + many("s", 6, "t1,t2")),
        (
            "sylvan",
            1,
            "l4:f1" + many("l", 3, "T") + many("f", 4, "T") + many("n", 4, "T") + many("s", 4, "T,t1"),
        ),
        ("revered", 1, "l5:s1" + many("l", 4, "T") + many("s", 5, "T,t1")),
        ("natural", 1, "n5:f1" + many("n", 4, "T") + many("f", 5, "T")),
        ("museum", 0, "f1:t1 l12:f1" + many("l", 11, "t1")),
        ("museum", 1, "n1:f1" + many("l", 9, "t1") + many("f", 10, "T")),
    ],
)
def test_stacked_decorations_count_in_totals_only_by_house_rule(card, index, pieces):
    strict = condition(TWIGS + pieces, card, index)
    assert strict.met is False
    assert "1 stacked" in strict.why
    assert condition(TWIGS + pieces, card, index, house_rules=["stacked-count"]).met is True


def test_a_stacked_decoration_is_on_no_twig_even_by_house_rule():
    assert not condition("t1:T f1:t1" + many("l", 4, "f1"), "lighting", 2, house_rules=["stacked-count"]).met


def test_a_decoration_with_one_wooden_support_is_not_stacked():
    assert condition("t1:T f1:t1 n1:f1,t1", "singing", 1).pieces == ("n1",)


def test_a_fork_is_one_branch():
    forks = " ".join(f"t{n}0:t1 t{n}1:t{n}0" for n in range(2, 6))
    assert condition("t1:T " + forks, "colossus", 1).why.startswith("1 branch of")


def test_a_twig_with_only_leaves_is_last_and_a_decoration_on_two_counts_once():
    assert condition(TWIGS + "f1:t1 f2:t2 s1:t1,t2", "hallowed", 2).why.startswith("1 shimenawa on")


def test_no_twigs_is_not_every_twig_decorated():
    assert condition("f1:T", "museum", 2).met is False


@pytest.mark.parametrize(
    ("pieces", "longest"),
    [
        ("s1:t1,t2", 0),
        ("s1:t1,t2 s2:t2,t3", 2),
        ("s1:T,t1 s2:T,t2", 2),
        ("f1:t4 s1:f1,t1 s2:f1,t2", 2),
        ("s1:t1,t2 s2:s1,t3", 2),
        ("s1:t1,t2 s2:t3,t4 s3:s1,s2", 3),
        ("s1:t1,t2 l1:s1 s2:l1,t3", 0),
        ("f1:t1 s1:t1,t2 s2:f1,t3", 0),
    ],
)
def test_what_links_shimenawas(pieces, longest):
    assert len(condition(TWIGS + pieces, "sanctuary", 1).pieces) == longest


def test_twigs_of_one_branch_link_only_by_house_rule():
    tree = TWIGS + "t5:t1 s1:t1,t2 s2:t5,t3"
    assert condition(tree, "sanctuary", 1).pieces == ()
    assert condition(tree, "sanctuary", 1, house_rules=["branch-links"]).pieces == ("s1", "s2")


@pytest.mark.parametrize(
    ("tree", "met"),
    [
        (RING + "s3:t3,t1@245,355", True),
        (RING + "s3:t1,t3@-5,605", True),
        (RING + "s3:t3,s1@245,30", True),
        (RING + "f1:t1 s3:t3,f1@245,355", False),
        (TWIGS + "s1:t1,t2@350,40 s2:t2,t3@45,80 s3:t3,t1@75,355", False),
        (TWIGS + "s1:T,t2@0,120 s2:t2,t3@120,240 s3:t3,T@240,0", False),
        (TWIGS + "s1:T,t2 s2:t2,t3 s3:t3,T", False),
        (TWIGS + "s1:t1,t2 s2:t2,t3", False),
        (RING + "s3:t3,t1", None),
        (RING + "s3:t3,t1@245,355 s4:t1,t2", True),
        (TWIGS + "s1:t1,t2@0,40 s2:t1,t2@5,45 s3:t2,t4", False),
    ],
)
def test_loop_around_the_trunk(tree, met):
    assert condition(tree, "sanctuary", 0).met is met


def test_a_loop_closed_through_a_branch_needs_the_house_rule():
    tree = RING + "t5:t1 s3:t3,t5@245,340"
    assert condition(tree, "sanctuary", 0).met is False
    assert condition(tree, "sanctuary", 0, house_rules=["branch-links"]).met is True
    assert condition("t1:T t2:t1 s1:t1,t2", "sanctuary", 0, house_rules=["branch-links"]).met is False


def test_a_stated_loop_wins_over_bearings():
    assert condition(grow(RING + "s3:t3,t1@245,355", loop_around_trunk=False), "sanctuary", 0).met is False
    assert condition(grow(RING + "s3:t3,t1", loop_around_trunk=True), "sanctuary", 0).met is True
