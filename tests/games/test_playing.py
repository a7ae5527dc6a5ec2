"""Whole games, played as the page plays them."""

import json
from collections import Counter

import pytest
from devices import Device
from hypothesis import given, settings
from hypothesis import strategies as st

from kunugi.games.game import PlayedGame
from kunugi.games.photo import new_id
from kunugi.games.play_log import PlayLog, Start, Turn
from kunugi.games.saved_game import dump_game, parse_saved_game
from kunugi.scoring import GameError
from kunugi.scoring.cards import CARDS
from kunugi.scoring.pieces import IN_THE_BOX, KINDS
from kunugi.scoring.play import TWIG_TOKENS
from kunugi.vision.inputs.paths import InputError
from kunugi.web.table.play import PlayChange, play_view
from kunugi.web.table.service import Service


def next_move(now, pick=lambda options: options[0]):
    players = range(len(now["players"]))
    if now["season"] == "spring":
        return {"op": "twig", "player": pick(players), "size": pick(now["twigs"] or [""])}
    if now["season"] == "summer":
        player = pick([one for one in players if now["players"][one]["may_decorate"]])
        kind = pick(now["decorations"] or [kind for kind, count in now["reserve"].items() if count])
        return {"op": "decorate", "player": player, "kind": kind, "position": pick([3, 1, 0]), "bare": True}
    return {"op": "draw" if now["season"] == "winter" else "reveal" if now["is_last_autumn"] else "next-year"}


@settings(max_examples=15)
@given(st.integers(1, 4), st.booleans(), st.booleans(), st.randoms(use_true_random=True))
def test_a_whole_game_holds_the_rulebooks_totals(players, first_game, own_tokens, rng):
    game, twigs, decorations, on_tree = PlayedGame(play=PlayLog(seed=rng.getrandbits(48))), [], 0, Counter()

    def make(**move):
        PlayChange(move=move).apply(game)
        return play_view(game)["now"]

    now = make(op="start", players=players, first_game=first_game, own_tokens=own_tokens)
    while not now["revealed"]:
        assert game.setup.cards == ()
        before, now = now, make(**(move := next_move(now, rng.choice)))
        if move["op"] == "draw":
            twigs += now["twigs"][len(before["twigs"]) :]
            decorations += len(now["decorations"]) - len(before["decorations"])
        elif "player" in move:
            on_tree[move.get("kind", "twig")] += 1
        if rng.random() < 0.2:
            assert (make(op="undo"), make(op="redo")) == (before, now)
        for op in ("fall", "put-back", "buy"):
            kind, player = (
                now["just_fallen"] if op == "put-back" else rng.choice(KINDS),
                rng.randrange(players),
            )
            try:
                if rng.random() < (0.5 if op == "put-back" else 0.1):
                    before, now = now, make(op=op, player=player, kind=kind or "")
                    on_tree[kind] += -1 if op == "fall" else 1
                    paid = before["players"][player]["acorns"] - now["players"][player]["acorns"]
                    assert paid == {"fall": 0, "put-back": 1, "buy": 2}[op]
            except GameError:
                assert play_view(game)["now"] == now
        assert min(one["acorns"] for one in now["players"]) >= 0 <= min(now["reserve"].values())
    assert (sorted(twigs), decorations) == (([], 0) if own_tokens else (sorted(TWIG_TOKENS), 21))
    assert game.setup.left == {kind: IN_THE_BOX[kind] - on_tree[kind] for kind in KINDS}
    assert game.setup.acorns == tuple(one["acorns"] for one in now["players"])
    assert len(set(game.setup.cards)) == 5 and (players > 1 or "harvester" not in game.setup.cards)
    assert play_view(parse_saved_game(dump_game(game))[0]) == play_view(game)


def test_a_stored_seed_gives_the_same_deal_and_draw():
    position = PlayLog(seed=7, moves=(Start(players=2), Turn(op="draw"))).position()
    assert (position.deal.cards, position.play.twig_pile, position.play.decoration_pile) == (
        ("revered", "museum", "lighting", "natural", "singing"),
        ["small", "medium", "medium", "small"],
        ["shimenawa", "shimenawa", "nest", "leaf", "lantern"],
    )


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_first_game_has_easy_personal_cards_and_medium_team_cards(players):
    deal = PlayLog(moves=(Start(players=players, first_game=True),)).position().deal
    assert {CARDS[card].level for card in deal.team} == {"medium"}
    assert {CARDS[card].level for own in deal.personal for card in own} == {"easy"}


class Phone(Device):
    @classmethod
    def dealt(cls, folder, players):
        (service := Service(folder)).store.add(PlayedGame(id=(game := new_id()), play=PlayLog(seed=7)))
        (phone := cls(service, game)).move(op="start", players=players)
        return phone

    @property
    def now(self):
        return self.game["play"]["now"]

    def move(self, piece=None, **move):
        return self.change("POST", "/play", move=move, piece=piece, reading=self.game["reading"])

    def play_until(self, is_done):
        while not is_done(self.now):
            assert self.move(**next_move(self.now)) is None

    def get(self, path, **query):
        return json.loads(self.send("GET", path, **query).content)


def test_personal_cards_are_sent_only_to_who_asks(tmp_path):
    phone = Phone.dealt(tmp_path, 2)
    secret = [card for player in "01" for card in phone.get("/hand", player=player)]
    assert len(secret) == 4 and not any(card in json.dumps(phone.game) for card in secret)
    assert "no cards" in phone.get("/hand", player="2")["detail"]
    assert "autumn of year 5" in phone.move(op="reveal")


def test_solo_turns_up_a_card_after_each_draw_and_earns_an_acorn_each_spring(tmp_path):
    phone = Phone.dealt(tmp_path, 1)
    for year in (1, 2):
        phone.play_until(lambda now: now["season"] == "winter")
        assert len(phone.now["cards"]) == year - 1
        phone.play_until(lambda now: now["season"] == "summer")
        assert (len(phone.now["cards"]), phone.now["players"][0]["dropped"]) == (year, 1)


def test_a_restart_and_undo_draw_nothing_afresh(tmp_path):
    phone = Phone.dealt(tmp_path, 3)
    phone.move(op="draw")
    again = Phone(Service(tmp_path), phone.game["id"])
    assert again.now == phone.now
    assert (again.move(op="undo"), again.now["twigs"], again.move(op="draw")) == (None, [], None)
    assert again.now == phone.now


def test_two_screens_cannot_record_one_twig_twice(tmp_path):
    phone = Phone.dealt(tmp_path, 2)
    phone.move(op="draw")
    other = Phone(phone.service, phone.game["id"])
    assert phone.move(**next_move(phone.now)) is None
    assert "Another screen" in other.move(**next_move(other.now))
    assert "costs 2 acorns" in phone.move(op="buy", player=0, kind="nest")
    assert "no player 3" in phone.move(op="buy", player=2, kind="nest")


def test_an_advised_piece_is_paid_for_placed_and_undone_in_one_move(tmp_path):
    phone = Phone.dealt(tmp_path, 2)
    phone.play_until(lambda now: now["revealed"])
    phone.edit("clear")
    phone.edit("put", kind="twig", on=["trunk"])
    phone.edit("notches", number=1)
    before, piece = phone.game, {"kind": "leaf", "on": ["trunk"]}
    assert 0 < phone.get("/advice", spend="50")["cost"] <= phone.now["to_spend"]
    assert phone.move(op="buy", player=0, kind="leaf", piece=piece) is None
    assert phone.game["result"]["tree"]["free_trunk_notches"] == 0
    after = phone.game
    assert after["acorns"][0] == before["acorns"][0] - 2 and len(after["pieces"]) == 3
    assert after["left"][piece["kind"]] == before["left"][piece["kind"]] - 1
    for op, expected in (("undo", before), ("redo", after)):
        phone.move(op=op)
        assert all(phone.game[key] == expected[key] for key in ("acorns", "left", "pieces", "result"))


def test_a_saved_game_with_an_impossible_move_is_refused():
    saved = json.loads(dump_game(PlayedGame(play=PlayLog(moves=(Start(players=2),)))))
    saved["play"]["moves"].append({"op": "buy", "player": 0, "kind": "nest"})
    with pytest.raises(InputError, match="damaged"):
        parse_saved_game(json.dumps(saved).encode())
