"""Games on the server: uploads, readings, corrections, and what is stored."""

import io
import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from scripted import (
    DOUBTS,
    PLACES,
    TREE,
    ScriptedReader,
    jpeg,
    look,
    photo,
    photo_of_no_tree,
    picture,
    read,
)
from serving import Table, client_of, table_server
from trees import trees

from kunugi.reports.html import sheet_html
from kunugi.scoring import Piece, Tree, TreeError, score
from kunugi.scoring.pieces import KINDS
from kunugi.web.refused import Refused
from kunugi.web.table import corrections
from kunugi.web.table.coverage import coverage
from kunugi.web.table.game import Step, StoredGame, StoredReading
from kunugi.web.table.layout import places_for


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def client(data):
    with table_server(data) as server, client_of(server.address) as client:
        yield client


@pytest.fixture
def table(client):
    return Table(client)


def pieces(game):
    return {piece["id"]: piece for piece in game["result"]["tree"]["pieces"]}


def test_each_photo_is_looked_at_once_even_across_a_restart(tmp_path):
    looked = []
    reader = ScriptedReader(lambda photo: looked.append((photo.name, photo.focal)) or look(photo), read)
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 26
    with table_server(tmp_path, reader) as server, client_of(server.address) as client:
        table = Table(client)
        table.upload("first.jpg", photo(0, exif=exif))
        assert looked == [("first.jpg", pytest.approx(0.751, abs=0.001))]
        table.photograph([120])
        assert len(looked) == 2
    with table_server(tmp_path, reader) as server, client_of(server.address) as table.client:
        assert sum(table.photograph([240])["coverage"]["sides"]) == 3
    assert [name for name, _ in looked] == ["first.jpg", "120.jpg", "240.jpg"]


def test_a_turned_photo_is_stored_upright_and_without_its_position(table, data):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET PLACE"
    content = jpeg(picture(60).rotate(90, expand=True), exif=exif)
    assert b"SECRET PLACE" in content
    [stored] = table.upload("../../a.jpg", content).json()["photos"]
    assert (stored["name"], stored["width"], stored["height"]) == ("../../a.jpg", 640, 480)
    table.read()
    table.client.post(f"{table.path}/data-set").raise_for_status()
    assert not any(b"SECRET PLACE" in file.read_bytes() for file in data.rglob("*") if file.is_file())


def clip(bearings):
    with av.open(file := io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", rate=5, width=640, height=480, bit_rate=4_000_000)
        for bearing in bearings:
            container.mux(stream.encode(av.VideoFrame.from_image(picture(bearing))))
        container.mux(stream.encode())
    return file.getvalue()


def test_a_video_covers_every_side(table):
    table.upload("walk.MP4", clip(range(0, 360, 20))).raise_for_status()
    game = table.read()
    assert (game["coverage"]["enough"], game["result"]["total"]) == (True, 7)


def test_a_repeated_photo_and_a_live_photos_clip_add_nothing(table):
    for name, content in (("IMG_1.JPG", photo(0)), ("copy.jpg", photo(0)), ("IMG_1.MOV", clip([0, 90]))):
        table.upload(name, content).raise_for_status()
    assert [one["name"] for one in table.game["photos"]] == ["IMG_1.JPG"]


def test_a_tree_file_is_opened_or_all_its_problems_are_listed(table):
    faulty = {
        "pieces": [{"id": "a", "kind": "moth", "on": ["trunk"]}, {"id": "b", "kind": "leaf", "on": ["c"]}]
    }
    assert len(table.upload("tree.json", json.dumps(faulty)).json()["detail"].splitlines()) == 2
    assert (
        table.upload("tree.JSON", json.dumps(TREE.to_json()).encode("utf-8-sig")).json()["result"]["total"]
        == 7
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"cards": {"green": False, "grin": True}}, "Unknown card"),
        ({"cards": {"museum": True}}, "5 cards"),
        ({"seats": {0: {"acorns": 40}, 3: {"acorns": 40}}}, "box holds 50"),
        ({"seats": {0: {"acorns": 1.5}}}, "integer"),
        ({"seats": {4: {"name": "Fifth"}}}, "less than 4"),
        ({"house_rules": {"mine": True}}, "Unknown house rule"),
        ({"name": "  "}, "name"),
    ],
)
def test_impossible_settings_are_refused_and_change_nothing(table, settings, words):
    before = table.game
    assert words in table.settle(**settings).json()["detail"]
    assert table.game == before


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
        table.photograph([0])
        with ThreadPoolExecutor() as pool:
            reading = pool.submit(table.photograph, [120])
            assert started.wait(20)
            table.edit("remove", id="leaf7")
            finish.set()
        assert "leaf7" not in pieces(reading.result())


def test_a_score_does_not_outlive_its_photos(table, data):
    [only] = table.photograph([0])["photos"]
    table.client.delete(f"{table.path}/photos/{only['id']}")
    table.upload("room.jpg", photo_of_no_tree())
    game = table.read()
    assert (game["result"], game["problem"]) == (None, "No Kunugi was found in these photos.")
    assert sorted(file.name.split("-")[0] for file in (data / "games" / table.id).iterdir()) == [
        "game.json",
        "photo",
        "prediction",
        "small",
    ]


def test_marks_stay_with_their_photo_when_an_earlier_one_is_removed(table):
    first, *others = table.photograph()["photos"]
    game = table.client.delete(f"{table.path}/photos/{first['id']}").json()
    assert game["photos"] == others


def test_a_change_to_a_tree_that_another_phone_has_changed_is_refused(table):
    seen = table.photograph()["tree_revision"]
    table.edit("remove", id="leaf7")
    late = table.client.post(f"{table.path}/edits", json={"tree_revision": seen, "edit": {"op": "undo"}})
    assert late.status_code == 409
    assert "leaf7" not in pieces(table.game)


def test_a_piece_that_changes_kind_keeps_its_place_and_its_load(table):
    before = table.photograph()["photos"][0]["marks"]["leaf1"]
    table.edit("put", id="leaf1", kind="twig", on=["trunk"])
    game = table.edit("put", id="twig4", kind="lantern", on=["trunk"])
    assert game["photos"][0]["marks"]["lantern2"] == before | {"kind": "lantern"}
    assert pieces(game)["nest1"]["on"] == ["lantern2"]


def test_a_new_piece_does_not_take_the_marks_of_a_removed_one(table):
    table.photograph()
    table.edit("remove", id="leaf2")
    assert table.edit("put", kind="leaf", on=["twig1"])["undo"] == "added leaf8"


def test_a_shimenawa_keeps_its_bearings_while_one_end_stays(table):
    table.photograph()
    rope = pieces(table.edit("put", id="shimenawa1", kind="shimenawa", on=["twig3", "twig1"]))["shimenawa1"]
    assert (rope["on"], rope["bearings"]) == (["twig1", "twig3"], [20, 140])
    assert (
        "bearings"
        not in pieces(table.edit("put", id="shimenawa1", kind="shimenawa", on=["trunk", "twig2"]))[
            "shimenawa1"
        ]
    )


def test_an_illegal_move_is_explained(table):
    table.photograph()
    assert "cycle" in table.try_edit("put", id="twig1", kind="twig", on=["twig2"]).json()["detail"]
    assert "nothing to undo" in table.try_edit("undo").json()["detail"]


def test_four_tables_at_once_each_get_their_own_result(client):
    def play(notches):
        table = Table(client)
        table.upload(f"{notches} notches.jpg", photo(0))
        return table.photograph([60, 120, 180, 240, 300])["result"]["tree"]["free_trunk_notches"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, range(4))) == [0, 1, 2, 3]


def test_a_damaged_game_is_listed_and_can_be_deleted(client, table, data):
    (data / "games" / table.id / "game.json").write_text('{"format": 2}')
    [listed] = [game for game in client.get("games").json() if game["id"] == table.id]
    assert "saved by a newer Kunugi" in listed["problem"]
    assert client.delete(table.path).is_success
    assert client.get(table.path).status_code == 404


def test_a_game_stored_in_format_1_opens(client, data):
    shutil.copytree(Path(__file__).parents[1] / "files" / "game-format-1", data / "games" / "0123456789ab")
    game = client.get("games/0123456789ab").json()
    assert (game["name"], game["result"]["total"], game["redo"]) == ("Stored", 5, "removed nest1")
    assert game["photos"][0]["marks"]["lantern2"]["kind"] == "lantern"
    assert [question["id"] for question in game["result"]["questions"]] == ["support:lantern1"]


def test_names_stay_text_in_the_sheet_and_in_its_header(table):
    name = '"><script>alert(1)</script>'
    html = sheet_html(score(Tree((Piece(name, "leaf", "trunk"),))).to_json(), None, (), name)
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 3
    table.settle(name='木 "a"\r\nSet-Cookie: b')
    table.edit("clear")
    disposition = table.client.get(f"{table.path}/tree").headers["content-disposition"]
    assert disposition == "attachment; filename*=UTF-8''%E6%9C%A8-a-Set-Cookie-b.json"


@pytest.mark.parametrize(
    ("bearings", "sides", "words"),
    [
        ([200], "x.....", "one step to the right"),
        ([350, 55, 110], "x...xx", "one step to the right"),
        ([110, 55, 350], "xxx...", "one step to the left"),
        (
            [60, 120, 240, 300, 0],
            "xxx.xx",
            "One side is still missing. From your last photo, go to the opposite",
        ),
        ([5, 50, 130, 170, 250, 310], "xxxxxx", "Every side"),
    ],
)
def test_coverage_is_told_from_where_the_player_stands(bearings, sides, words):
    found = coverage(bearings, len(bearings))
    assert "".join(".x"[seen] for seen in found["sides"]) == sides
    assert words in found["advice"]


@given(trees())
def test_every_piece_gets_a_place_and_a_new_one_moves_no_other(tree):
    places = places_for(tree, {})
    assert set(places) == {"trunk", *(piece.id for piece in tree.pieces)}
    assert all(math.isfinite(value) for place in places.values() for value in place.centre)
    grown = places_for(Tree((*tree.pieces, Piece("new", "twig", "trunk"))), {})
    assert places.items() < grown.items()


ids = st.sampled_from(
    ["trunk", "twig1", "twig2", "twig4", "leaf1", "leaf7", "nest1", "nest2", "shimenawa1", "lantern1"]
)
edits = st.one_of(
    st.builds(
        corrections.Put,
        id=st.none() | ids,
        kind=st.sampled_from(KINDS),
        on=st.lists(ids, min_size=1, max_size=2),
    ),
    st.builds(corrections.Remove, id=ids),
    st.builds(
        corrections.Answer,
        question=st.sampled_from(["present:leaf7", "support:lantern1"]),
        answer=st.integers(0, 1),
    ),
)


@given(st.lists(edits, min_size=4, max_size=12))
def test_any_edits_survive_storage_and_can_be_undone(attempts):
    game = StoredGame(
        id="a", name="a", created="2026-01-01T00:00:00Z", steps=[Step(change="", tree=TREE, doubts=DOUBTS)]
    )
    stored, history = StoredReading(places=PLACES), []
    for edit in attempts:
        before = game.step
        try:
            corrections.apply(game, stored, edit)
            history.append(before)
        except (Refused, TreeError):
            assert game.step == before
        assert StoredGame.model_validate_json(game.model_dump_json()) == game
    for before in reversed(history):
        corrections.apply(game, stored, corrections.Plain(op="undo"))
        assert game.step == before
