"""The best use of some acorns, against exhaustive search."""

import random
from itertools import combinations, product

import pytest
from trees import grow, many

from kunugi.scoring import GameError, Piece, Tree, score
from kunugi.scoring.advice import advise
from kunugi.scoring.cards import CARDS, CONDITIONS
from kunugi.scoring.measures import HOUSE_RULES, Survey
from kunugi.scoring.pieces import DECORATIONS, may_rest_on


def places(pieces, kind):
    kinds = {"trunk": "trunk"} | {piece.id: piece.kind for piece in pieces}
    supports = [name for name in kinds if may_rest_on(kind, kinds[name])]
    sizes = {"shimenawa": [2], "nest": [1, 2]}.get(kind, [1])
    return [on for size in sizes for on in combinations(supports, size)]


def small_game(seed):
    rng, pieces = random.Random(seed), []
    liked = rng.choices(DECORATIONS, k=3)
    for number, kind in enumerate(["twig"] * rng.randint(0, 4) + rng.choices(liked, k=rng.randint(0, 6))):
        options = places([one for one in pieces if one.kind == "twig" or rng.random() < 0.3], kind)
        if options:
            pieces.append(Piece(f"p{number}", kind, rng.choice(options)))
    game = {
        "cards": rng.sample(list(CARDS), rng.choice([5, 5, 11])),
        "acorns": [rng.randint(0, 11) for _ in range(rng.randint(2, 3))],
        "house_rules": [rule for rule in HOUSE_RULES if rng.random() < 0.25],
    }
    return Tree(pieces, rng.randint(0, 2)), game


def points(tree, added, cards, acorns, house_rules):
    """With the best choice of payers. None if the pieces cannot be paid for, or the trunk has no room."""
    free = tree.free_trunk_notches - sum(one.kind == "leaf" and one.on == ("trunk",) for one in added)
    purses = [
        [held - 2 * payers.count(player) for player, held in enumerate(acorns)]
        for payers in product(range(len(acorns)), repeat=len(added))
    ]
    purses = [purse for purse in purses if min(purse) >= 0] if "harvester" in cards else [acorns]
    if free < 0 or not purses:
        return None
    survey = Survey([*tree.pieces, *added], free, None, None, house_rules)

    def worth(cards):
        return sum(one.worth for key, one in CONDITIONS.items() if key[0] in cards and one.test(survey).met)

    rest, harvest = worth(cards), []
    for survey.acorns in purses:
        harvest.append(worth({"harvester"} & {*cards}))
    return rest + max(harvest)


def exhaustive(tree, game, most, added=()):
    """The most points, and with how few pieces, as a negative number."""
    if (here := points(tree, added, **game)) is None:
        return -1, 0
    further = (
        exhaustive(tree, game, most, (*added, Piece(f"x{len(added)}", kind, on)))
        for kind in (DECORATIONS if len(added) < most else ())
        for on in places([*tree.pieces, *added], kind)
    )
    return max([(here, -len(added)), *further])


def check(seed, most):
    tree, game = small_game(seed)
    advice = advise(score(tree, **game), 2 * most + seed % 2)
    added = [addition.piece for addition in advice.additions]
    Tree([*tree.pieces, *added])
    assert points(tree, added, **game) == points(tree, [], **game) + advice.gain
    assert (points(tree, added, **game), -len(added)) == exhaustive(tree, game, most)
    assert advice.exact


@pytest.mark.parametrize("seed", range(8))
def test_two_decorations_gain_as_much_as_exhaustive_search_finds(seed):
    check(seed, 2)


def test_three_decorations_gain_as_much_as_exhaustive_search_finds():
    check(next(seed for seed in range(60) if len(small_game(seed)[0].pieces) == 2), 3)


SIX_LANTERNS = "t1:T t2:t1" + many("l", 3, "t1") + many("l", 3, "t2", 4)


def test_one_piece_serves_two_conditions():
    [addition] = advise(score(grow(SIX_LANTERNS), "lighting"), 3).additions
    assert (addition.piece.kind, addition.piece.on, addition.gain) == ("lantern", ("t2",), 3)
    assert addition.helps == (("lighting", 1), ("lighting", 2))


def test_pieces_are_spread_over_the_twigs_that_serve_alike():
    advice = advise(score(grow("t1:T t2:T t3:T t4:T", free_trunk_notches=0), "green"), 8)
    assert sorted(one.piece.on for one in advice.additions) == [("t1",), ("t2",), ("t3",), ("t4",)]


def test_only_what_is_in_the_box_is_advised():
    assert advise(score(grow(SIX_LANTERNS), "lighting"), 10, reserve={"lantern": 0}).gain == 0
    assert advise(score(grow("t1:T t2:t1" + many("l", 12, "t1")), "lighting"), 10).gain == 0


def test_the_player_pays_whom_harvester_misses_least():
    def advice(acorns):
        return advise(score(grow(SIX_LANTERNS), "lighting,harvester", acorns), 2)

    assert (advice([9, 5]).paid, advice([9, 5]).gain) == ((0, 2), 3)
    assert (advice([9, 1]).harvester_loses, advice([9, 1]).gain) == (2, 1)
    assert advice([1, 1]).additions == ()


def test_a_verdict_that_overrules_the_tree_stays():
    assert advise(score(grow(SIX_LANTERNS), "lighting", confirmed="lighting.2=yes"), 2).gain == 1


def test_a_shimenawa_closes_a_loop_only_within_its_reach():
    tree = grow("t1:T t2:T t3:T s1:t1,t2@0,120 s2:t2,t3@120,240")
    tips = {"t1": (1, 0, 1), "t2": (-0.5, 0.87, 1), "t3": (-0.5, -0.87, 1)}

    def loops(span):
        ends = {name: (tip, tip) for name, tip in tips.items()} | {"s1": ((0, 0, 0), (span, 0, 0))}
        additions = advise(score(tree, "sanctuary"), 2, ends).additions
        return [set(one.piece.on) for one in additions if ("sanctuary", 0) in one.helps]

    assert (loops(2), loops(1)) == ([{"t1", "t3"}], [])


def test_a_search_that_is_cut_short_says_so():
    advice = advise(score(grow(SIX_LANTERNS)), 50, work=2000)
    assert advice.gain > 0 and not advice.exact


@pytest.mark.parametrize("spend", [-1, 51])
def test_more_acorns_than_the_box_holds_are_refused(spend):
    with pytest.raises(GameError, match="from 0 to 50"):
        advise(score(Tree()), spend)
