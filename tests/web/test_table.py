"""Games on the server: uploads, readings, corrections, and what is stored."""

import io
import json
import math
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from PIL import ExifTags, Image
from scripted import (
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
from kunugi.reports.layout import places_for
from kunugi.scoring import Piece, Tree, score
from kunugi.vision.detection.layout import CLASSES, KEYPOINTS
from kunugi.vision.detection.prediction import OutputMaps, Prediction
from kunugi.vision.detection.prediction_file import dump_prediction, load_prediction
from kunugi.vision.next_view import NextView
from kunugi.web.table.coverage import coverage
from kunugi.web.table.messages import download
from kunugi.web.table.service import Service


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
        ({"name": "x" * 81}, "name"),
        ({"left": {"lantern": 13}}, "box holds 12"),
        ({"left": {"moth": 1}}, "Unknown kind"),
    ],
)
def test_impossible_settings_are_refused_and_change_nothing(table, settings, words):
    before = table.game
    assert words in table.set_up(**settings).json()["detail"]
    assert table.game == before


def test_a_score_does_not_outlive_its_photos(table, data):
    [only] = table.photograph([0])["photos"]
    table.client.delete(f"{table.path}/photos/{only['id']}")
    table.upload("room.jpg", photo_of_no_tree())
    game = table.read()
    assert (game["tally"], game["problem"]) == (None, "No Kunugi was found in these photos.")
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


def test_four_tables_at_once_each_get_their_own_result(client):
    def play(notches):
        table = Table(client)
        table.upload(f"{notches} notches.jpg", photo(0))
        return table.photograph([60, 120, 180, 240, 300])["result"]["tree"]["free_trunk_notches"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, range(4))) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "damage",
    [
        {"format": 4},
        {"undone": 999},
        {"undone": -1},
        {"setup": {"cards": ["moth"]}},
        {"latest_reading": "../x"},
    ],
)
def test_a_damaged_game_is_listed_among_the_others_and_can_be_deleted(client, table, data, damage):
    whole = Table(client)
    table.edit("clear")
    file = data / "games" / table.id / "game.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | damage))
    listed = {game["id"]: game for game in client.get("games").json()}
    assert "is damaged" in listed[table.id]["problem"]
    assert listed[whole.id]["step"] == "photos"
    assert client.delete(table.path).is_success
    assert client.get(table.path).status_code == 404


def test_a_change_that_arrives_twice_counts_once(table):
    table.edit("clear")
    for _ in range(2):
        edit = {"edit": {"op": "put", "kind": "leaf", "on": ["trunk"]}}
        game = table.client.post(f"{table.path}/edits?once=key", json=edit).json()
    assert list(pieces(game)) == ["leaf1"]


def test_acorns_are_scored_once_every_player_has_a_number(table):
    def acorns(seats):
        return table.set_up(seats=seats).json()["acorns"]

    assert acorns({0: {"acorns": 9}}) is None
    assert acorns({2: {"acorns": 1}}) == [9, 1]
    assert acorns({1: {"name": "Bo"}}) is None
    assert acorns({1: {"acorns": 0}}) == [9, 0, 1]


def test_a_photo_moves_to_another_game_with_what_was_seen_in_it(client, table):
    other = Table(client)
    moved = table.photograph([0, 120])["photos"][1]["id"]
    client.post(f"{table.path}/photos/{moved}/move/{other.id}").raise_for_status()
    assert [[one["name"] for one in game.read()["photos"]] for game in (table, other)] == [
        ["0.jpg"],
        ["120.jpg"],
    ]
    assert other.game["result"]["total"] == 7


def test_a_saved_game_opens_elsewhere_and_takes_more_photos_without_a_second_look(table, tmp_path):
    table.photograph([0, 120])
    table.set_up(name="Ours", seats={0: {"name": "Ann", "acorns": 3}, 1: {"name": "Bo", "acorns": 4}})
    before = table.edit("answer", question="count:leaf", index=6)
    content = table.client.get(f"{table.path}/file").content
    service, path = Service(tmp_path, read), "games/0123456789ab"
    assert "cut short" in service.handle("PUT", path, {"name": "a"}, content[:-99]).content.decode()
    opened = json.loads(service.handle("PUT", path, {"name": "a"}, content).content)
    for key in ("name", "created", "seats", "result", "pieces", "coverage"):
        assert opened[key] == before[key]
    again = json.loads(service.handle("POST", f"{path}/reading", {}, b'{"replace": true}').content)
    assert again["result"]["total"] == before["result"]["total"] == 5


def test_the_service_needs_nothing_that_a_browser_lacks():
    absent = ["PIL", "av", "cv2", "fastapi", "starlette", "scipy", "onnxruntime", "platformdirs", "jinja2"]
    program = f"import sys; sys.modules.update(dict.fromkeys({absent})); import {Service.__module__}"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_stored_prediction_is_the_same_to_the_last_bit():
    output = np.random.default_rng(1).random((4 + len(CLASSES) + 3 * KEYPOINTS, 12), "f4")
    maps = OutputMaps.from_yolo(output, 3, np.array([-0.4, 0.1]), np.float64(1 / 700))
    prediction = Prediction("木.jpg", "ab", np.array([1, 0.75]), None, maps, 0.3)
    content = dump_prediction(prediction)
    np.testing.assert_equal(asdict(load_prediction(content)), asdict(prediction))
    assert load_prediction(content).maps.scores.dtype == maps.scores.dtype
    for damaged in (content[:-200], b"", b"{}"):
        with pytest.raises(ValueError, match=r"damaged|smaller|Expecting"):
            load_prediction(damaged)


def test_a_game_stored_in_format_1_opens(client, data):
    shutil.copytree(Path(__file__).parents[1] / "files" / "game-format-1", data / "games" / "0123456789ab")
    game = client.get("games/0123456789ab").json()
    assert (game["name"], game["result"]["total"], game["redo"]) == ("Stored", 5, "removed nest1")
    assert game["photos"][0]["marks"]["lantern2"]["kind"] == "lantern"
    assert [question["id"] for question in game["result"]["questions"]] == ["condition:lighting.1"]
    assert game["acorns"] == [1, 2]


def test_names_stay_text_in_the_sheet_and_in_its_header(table):
    name = '"><script>alert(1)</script>'
    html = sheet_html(score(Tree((Piece(name, "leaf", "trunk"),))).to_json(), name, tree_file="")
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 3
    table.set_up(name='木 "a"\r\nSet-Cookie: b')
    table.edit("clear")
    disposition = table.client.get(f"{table.path}/tree").headers["content-disposition"]
    assert disposition == "attachment; filename*=UTF-8''%E6%9C%A8-a-Set-Cookie-b.json"


@pytest.mark.parametrize(
    ("name", "stem"), [("Zoe\u0308", "Zoë"), ("पेड़ की शाम", "पेड़-की-शाम"), ("ต้นไม้", "ต้นไม้")]
)
def test_a_download_keeps_the_combining_marks_of_its_name(name, stem):
    assert download(b"", "text/html", name, ".html").file_name == f"{stem}.html"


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


@pytest.mark.parametrize(
    ("turn", "rise", "words"),
    [
        (5, 20, "stay there, and hold the phone a little higher."),
        (-95, 3, "go a step and a half to the left."),
        (170, -15, "go to the opposite side, and hold the phone a little lower."),
    ],
)
def test_the_view_that_would_save_a_check_is_asked_for_once_every_side_is_covered(turn, rise, words):
    whole, half = (coverage(range(0, 60 * n, 60), n, wanted=NextView(turn, rise)) for n in (6, 3))
    assert whole["one_more"] and whole["advice"].endswith(f"from your last, {words}")
    assert not half["one_more"] and "missing" in half["advice"]


def test_where_no_kunugi_was_found_the_advice_is_not_to_go_on(table):
    table.upload("floor.jpg", photo_of_no_tree())
    game = table.read()
    assert game["problem"] and game["coverage"]["advice"].startswith("No side is covered")
    assert table.photograph([0])["coverage"]["advice"].startswith("5 sides are still missing")


@given(trees())
def test_every_piece_gets_a_place_and_a_new_one_moves_no_other(tree):
    places = places_for(tree, {})
    assert set(places) == {"trunk", *(piece.id for piece in tree.pieces)}
    assert all(math.isfinite(value) for place in places.values() for value in place.centre)
    grown = places_for(Tree((*tree.pieces, Piece("new", "twig", "trunk"))), {})
    assert places.items() < grown.items()
