"""Corrections to a game's tree: from several screens, through Undo, and across new readings."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import DOUBTS, PLACES, TREE, ScriptedReader, look, read
from serving import Table, client_of, table_server

from kunugi.games import history
from kunugi.games.corrections import correct
from kunugi.games.edits import Answer, Confirm, Put, Remove
from kunugi.games.game import PlayedGame, Step
from kunugi.games.refused import Refused
from kunugi.games.setup import Setup
from kunugi.scoring import Piece, TreeError
from kunugi.scoring.doubts import Doubt, Option
from kunugi.scoring.pieces import KINDS

SWAPS = {"twig2": "twig3", "twig3": "twig2", "leaf2": "leaf6", "leaf6": "leaf2"}


def read_anew(predictions):
    """From four photos on, pieces swap their names, leaf5 is not found, and a second nest is."""
    reading = read(predictions)
    if len(predictions) < 4:
        return reading

    def swap(*names):
        return tuple(SWAPS.get(name, name) for name in names)

    def renamed(found):
        return {swap(name)[0]: one for name, one in found.items() if name != "leaf5"}

    pieces = [replace(one, id=swap(one.id)[0], on=swap(*one.on)) for one in TREE.pieces if one.id != "leaf5"]
    tree = replace(TREE, pieces=(*pieces, Piece("nest2", "nest", "twig1")))
    views = tuple(replace(view, marks=renamed(view.marks)) for view in reading.views)
    return replace(reading, tree=tree, views=views, places=renamed(PLACES), doubts=DOUBTS[:1])


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        table_server(tmp_path_factory.mktemp("data"), ScriptedReader(look, read_anew)) as server,
        client_of(server.address) as client,
    ):
        yield client


@pytest.fixture
def table(client):
    table = Table(client)
    table.photograph([0, 60])
    return table


def pieces(game):
    return {piece["id"]: piece for piece in game["result"]["tree"]["pieces"]}


def test_more_photos_are_read_and_what_the_players_said_is_kept(table):
    table.edit("remove", id="leaf2")
    table.edit("put", kind="nest", on=["twig1"])
    table.edit("put", id="leaf3", kind="lantern", on=["twig2"])
    table.edit("answer", question="support:lantern1", text="twig3", pieces=["twig3"])
    table.edit("notches", number=2)
    table.edit("confirm", verdicts={"singing.2": True})
    for bearings in ([120, 180], [240, 300]):
        game = table.photograph(bearings)
        tree = pieces(game)
        assert {"leaf2", "leaf6", "leaf3"} & set(tree) == {"leaf2"}
        assert [name for name in tree if "nest" in name] == ["nest1", "nest2"]
        assert (tree["lantern1"]["on"], tree["lantern2"]["on"]) == (["twig2"], ["twig3"])
        assert game["result"]["tree"]["free_trunk_notches"] == 2
        assert game["result"]["cards"][2]["conditions"][1]["confirmed"] is True
    assert (game["coverage"]["enough"], game["outdated"], game["result"]["warnings"]) == (True, False, [])


def test_a_count_is_kept_for_more_photos(table):
    table.edit("answer", question="count:leaf", index=8)
    assert sum(one["kind"] == "leaf" for one in table.photograph([120, 180])["pieces"]) == 8


def test_a_correction_that_no_longer_fits_is_reported_and_undo_brings_it_back(table):
    corrected = table.edit("put", kind="lantern", on=["leaf5"])
    assert "could not be kept" in table.photograph([120, 180, 240, 300])["result"]["warnings"][0]
    undone = table.edit("undo")
    assert undone["result"] == corrected["result"]
    assert (undone["outdated"], undone["unread"], undone["coverage"]["enough"]) == (True, False, True)


def test_a_tree_made_by_hand_is_replaced_only_on_request(table):
    table.edit("clear")
    own = table.edit("put", kind="leaf", on=["trunk"])
    waiting = table.photograph([120])
    assert (waiting["result"], waiting["outdated"], sum(waiting["coverage"]["sides"])) == (
        own["result"],
        True,
        3,
    )
    assert table.read(replace=True)["result"]["total"] == 7
    assert table.photograph([180])["outdated"] is False
    assert table.edit("undo")["result"] == own["result"]


def test_a_correction_made_during_a_reading_is_kept(tmp_path):
    started, finish = Event(), Event()

    def slow_read(predictions):
        if len(predictions) > 1:
            started.set()
            finish.wait(20)
        return read(predictions)

    with (
        table_server(tmp_path, ScriptedReader(look, slow_read)) as server,
        client_of(server.address) as client,
    ):
        table = Table(client)
        [first] = table.photograph([0])["photos"]
        with ThreadPoolExecutor() as pool:
            reading = pool.submit(table.photograph, [120])
            assert started.wait(20)
            table.edit("remove", id="leaf7")
            client.delete(f"{table.path}/photos/{first['id']}").raise_for_status()
            finish.set()
        assert "leaf7" not in pieces(reading.result())
        assert "leaf7" not in pieces(table.read())


def test_a_change_to_a_piece_of_an_earlier_reading_is_refused(table):
    seen = table.game["reading"]
    table.photograph([120, 180])
    late = table.client.post(
        f"{table.path}/edits", json={"reading": seen, "edit": {"op": "remove", "id": "leaf2"}}
    )
    assert (late.status_code, "leaf2" in pieces(table.game)) == (409, True)


def test_each_screen_takes_back_its_own_changes(table):
    table.edit("put", screen="phone", kind="leaf", on=["trunk"])
    table.edit("put", screen="laptop", kind="leaf", on=["twig1"])
    assert table.try_edit("undo", screen="third").status_code == 409
    assert {"leaf8", "leaf9"} & set(pieces(table.edit("undo", screen="phone"))) == {"leaf9"}
    assert {"leaf8", "leaf9"} <= set(pieces(table.edit("redo", screen="phone")))
    before = table.edit("put", screen="laptop", kind="nest", on=["leaf8"])
    assert "another screen has built on it" in table.try_edit("undo", screen="phone").json()["detail"]
    assert table.game == before


def test_a_piece_that_changes_kind_keeps_its_place_and_its_load(table):
    before = table.game["photos"][0]["marks"]["leaf1"]
    table.edit("put", id="leaf1", kind="twig", on=["trunk"])
    game = table.edit("put", id="twig4", kind="lantern", on=["trunk"])
    assert game["photos"][0]["marks"]["lantern2"] == before | {"kind": "lantern"}
    assert pieces(game)["nest1"]["on"] == ["lantern2"]


def test_a_new_piece_does_not_take_the_marks_of_a_removed_one(table):
    table.edit("remove", id="leaf2")
    assert table.edit("put", kind="leaf", on=["twig1"])["last"] == "added leaf8"


def test_a_shimenawa_keeps_its_bearings_while_one_end_stays(table):
    rope = pieces(table.edit("put", id="shimenawa1", kind="shimenawa", on=["twig3", "twig1"]))["shimenawa1"]
    assert (rope["on"], rope["bearings"]) == (["twig1", "twig3"], [20, 140])
    rope = pieces(table.edit("put", id="shimenawa1", kind="shimenawa", on=["trunk", "twig2"]))["shimenawa1"]
    assert "bearings" not in rope


def test_an_illegal_move_is_explained(table):
    assert "cycle" in table.try_edit("put", id="twig1", kind="twig", on=["twig2"]).json()["detail"]
    assert "nothing to undo" in table.try_edit("undo").json()["detail"]
    assert "Unknown card" in table.try_edit("confirm", verdicts={"moth.1": True}).json()["detail"]


ids = st.sampled_from(
    ["trunk", "twig1", "twig2", "twig4", "leaf1", "leaf7", "nest1", "nest2", "shimenawa1", "lantern1"]
)
edits = st.one_of(
    st.builds(Put, id=st.none() | ids, kind=st.sampled_from(KINDS), on=st.lists(ids, min_size=1, max_size=2)),
    st.builds(Remove, id=ids),
    st.builds(Answer, question=st.sampled_from(["present:leaf7", "count:leaf"]), index=st.integers(5, 8)),
    st.builds(Confirm, verdicts=st.fixed_dictionaries({"green.2": st.none() | st.booleans()})),
)


@given(st.lists(edits, min_size=4, max_size=10))
def test_any_edits_survive_storage_and_can_be_undone(attempts):
    game = PlayedGame(setup=Setup(cards=("green",)))
    game.advance(Step(change="", tree=TREE, doubts=DOUBTS))
    earlier = []
    for edit in attempts:
        before = game.step
        try:
            correct(game, edit)
            earlier.append(before)
        except (Refused, TreeError):
            assert game.step == before
        assert PlayedGame.model_validate_json(game.model_dump_json()).steps == game.steps
    for before in reversed(earlier):
        history.undo(game)
        assert game.step == before


@given(
    st.permutations(["twig1", "twig3", "trunk"]), st.permutations([0.2, 0.2, 0.25, 0.35]), st.integers(0, 3)
)
def test_the_support_that_an_answer_names_is_the_one_that_the_piece_gets(others, chances, chosen):
    supports = ["twig2", *others]
    options = tuple(Option(chance, on=(name,)) for chance, name in zip(chances, supports, strict=True))
    game = PlayedGame(setup=Setup(cards=("green",)))
    game.advance(Step(change="", tree=TREE, doubts=(Doubt("support", options, "leaf2", "leaf"),)))
    correct(game, Answer(question="support:leaf2", pieces=[supports[chosen]]))
    assert Piece("leaf2", "leaf", supports[chosen]) in game.score().tree.pieces
