"""The rules of play."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kunugi.scoring import GameError
from kunugi.scoring.pieces import DECORATIONS
from kunugi.scoring.play import TWIG_TOKENS, Decorated, Play, acorns_for, deal


def in_summer(players, planters=(0, 0, 0)):
    play = Play(players)
    play.winter(random.Random(0))
    for player in planters:
        play.place_twig(player, play.twig_pile[0])
    return play


@pytest.mark.parametrize(("players", "team", "personal"), [(1, 5, 0), (2, 1, 2), (3, 2, 1), (4, 1, 1)])
def test_every_deal_has_five_different_cards(players, team, personal):
    deals = [deal(players, random.Random(seed)) for seed in range(30)]
    for one in deals:
        assert (len(one.team), {*map(len, one.personal)}, len({*one.cards})) == (team, {personal}, 5)
    assert any("harvester" in one.cards for one in deals) == (players > 1)


def test_a_player_sees_the_teams_cards_and_their_own_and_solo_one_more_each_year():
    pair, solo = deal(2, random.Random(0)), deal(1, random.Random(0))
    assert set(pair.cards) - set(pair.seen_by(0, 1)) == set(pair.personal[1])
    assert [len(solo.seen_by(0, year)) for year in range(1, 6)] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("twigs", "acorns"),
    [
        ([], 0),
        ([(2, True)], 1),
        ([(2, False)], 0),
        ([(3, True)], 2),
        ([(3, False)], 1),
        ([(1, True), (4, True)], 2),
    ],
)
def test_a_decoration_drops_acorns_by_its_most_generous_twig(twigs, acorns):
    assert acorns_for(Decorated(*twig) for twig in twigs) == acorns


@pytest.mark.parametrize(
    ("players", "planters", "acorns"),
    [(1, (0, 0, 0), (1,)), (3, (0, 0, 2), (0, 1, 0)), (2, (0, 1, 0), (0, 0))],
)
def test_springs_acorns_go_to_those_who_placed_no_twig_and_wait_for_autumn(players, planters, acorns):
    play = in_summer(players, planters)
    while play.season == "summer":
        assert not any(play.acorns)
        play.decorate(play.may_decorate()[0], play.decoration_pile[0])
    assert play.acorns == acorns


def test_everyone_must_place_a_decoration():
    play = in_summer(3)
    for _ in range(2):
        play.decorate(0, play.decoration_pile[0])
    with pytest.raises(GameError, match="Every player"):
        play.decorate(0, play.decoration_pile[0])


def test_acorns_buy_decorations_and_put_fallen_ones_back():
    play = Play(2, harvested=Counter({0: 3, 1: 1}))
    with pytest.raises(GameError, match="costs 2 acorns"):
        play.buy(1, "nest")
    play.buy(0, "nest")
    play.fall("nest")
    assert play.left["nest"] == 12
    play.put_back(1)
    assert (play.acorns, play.left["nest"]) == ((1, 0), 11)
    with pytest.raises(GameError, match="just fallen"):
        play.put_back(0)


def test_a_kind_that_has_run_out_is_neither_drawn_nor_sold():
    for seed in range(10):
        play = Play(2, on_tree=Counter(leaf=12), harvested=Counter({0: 2}))
        play.winter(random.Random(seed))
        assert len(play.decoration_pile) == 5 and "leaf" not in play.decoration_pile
    with pytest.raises(GameError, match="no leaves"):
        play.buy(0, "leaf")


@given(st.integers(1, 4), st.randoms(use_true_random=False))
def test_five_years_place_all_the_twigs_and_twenty_decorations(players, rng):
    play, twigs = Play(players), []
    for year in range(1, 6):
        play.winter(rng)
        assert (len(play.twig_pile), len(play.decoration_pile)) == (3 if year == 5 else 4, 5)
        while play.season == "spring":
            twigs.append(rng.choice(play.twig_pile))
            play.place_twig(rng.randrange(players), twigs[-1])
        while play.season == "summer":
            play.decorate(
                rng.choice(play.may_decorate()), rng.choice(play.decoration_pile), [Decorated(3, True)]
            )
        if year < 5:
            play.next_year()
    assert sorted(twigs) == sorted(TWIG_TOKENS)
    assert sum(play.on_tree[kind] for kind in DECORATIONS) == 20
    assert 40 <= sum(play.acorns) <= 50
    with pytest.raises(GameError, match="ends after year 5"):
        play.next_year()
