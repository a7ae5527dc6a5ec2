"""A game scores the same by every way in and out, and its results hold nothing but the games."""

import base64
import io
import json
import re
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from batches import HAND, batch, columns, photograph_games, run_batch, table
from devices import Device, device_on, killed_at
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import CountingReader, picture
from PIL import ExifTags, Image
from scripted import CARDS, jpeg, look, photo, played, read

from kunugi.games.folder import write_folder
from kunugi.games.game import PlayedGame
from kunugi.games.migration import open_results
from kunugi.games.opening import game_of, open_game
from kunugi.games.photo import game_photo, new_id
from kunugi.games.saved_game import dump_game, parse_saved_game
from kunugi.games.setup import Setup
from kunugi.vision.inputs.images import load_photo
from kunugi.vision.inputs.metadata import without_metadata
from kunugi.web.table.service import Service

FILES = Path(__file__).parents[1] / "files"


def device_with(folder, game):
    service = Service(folder / "games", read)
    service.store.add(game)
    return Device(service, game.id)


def opened_in_the_page(device, content):
    game_id = new_id()
    assert device.service.handle("PUT", f"games/{game_id}", {"name": "a.kunugi"}, content).status == 200
    return Device(device.service, game_id)


def upload(device, bearing):
    decoded = load_photo(photo(bearing), f"{bearing}.jpg")
    device.send("PUT", "/files", b"", [game_photo(decoded).with_prediction(look(decoded))], name=decoded.name)
    device.send("POST", "/reading", {})
    return device.look()


def points(result):
    return result["total"], [one["met"] for card in result["cards"] for one in card["conditions"]]


seats = st.fixed_dictionaries({"name": st.sampled_from(["", "Bo"]), "acorns": st.none() | st.integers(0, 12)})
setups = st.fixed_dictionaries(
    {
        "cards": st.just({"hallowed": False, "harvester": True}),
        "seats": st.dictionaries(st.integers(0, 3), seats),
        "house_rules": st.fixed_dictionaries({"stacked-count": st.booleans()}),
        "left": st.dictionaries(st.sampled_from(["leaf", "nest"]), st.sampled_from([5, 6, 11])),
    }
)
edits = st.sampled_from(
    [
        {"op": "confirm", "verdicts": {"singing.2": True}},
        {"op": "confirm", "verdicts": {"green.3": False, "lighting.1": False}},
        {"op": "answer", "question": "count:leaf", "index": 6},
        {"op": "answer", "question": "support:lantern1", "pieces": ["twig3"]},
        {"op": "put", "id": "leaf3", "kind": "lantern", "on": ["twig2"]},
        {"op": "remove", "id": "nest1"},
        {"op": "vouch"},
        {"op": "undo"},
    ]
)


@settings(max_examples=12)
@given(setups, st.lists(edits, max_size=4))
def test_a_game_scores_the_same_by_every_way_in_and_out(setup, attempts):
    with TemporaryDirectory() as scratch, killed_at(None):
        root = Path(scratch)
        device = device_with(root, played([0]))
        assert not device.set_up(**setup)
        for edit in attempts:
            device.edit(**edit)
        shown, saved = device.game, device.send("GET", "/file").content

        again = opened_in_the_page(device, saved).game
        for key in ("name", "seats", "left", "result", "pieces", "vouched"):
            assert again[key] == shown[key]

        (root / "in").mkdir()
        (root / "in" / "a.kunugi").write_bytes(saved)
        write_folder(root / "scored", open_game(root / "in" / "a.kunugi"))
        run_batch(root, HAND)
        for folder in (root / "scored", root / "out" / "games" / "a"):
            assert (
                open_game(folder).result()
                == json.loads((folder / "result.json").read_bytes())
                == shown["result"]
            )
        assert table(root)["a"]["total"] == str(shown["result"]["total"])

        link = re.search(rb"application/json;base64,([^\"]*)", device.send("GET", "/sheet").content)[1]
        for content in (device.send("GET", "/tree").content, base64.b64decode(link)):
            (root / "mine.json").write_bytes(content)
            assert points(open_game(root / "mine.json").result()) == points(shown["result"])


@pytest.mark.parametrize("acorns", [(9, 2, 1), (9, None, 1)])
def test_acorns_stay_with_their_seats(acorns):
    setup = Setup(players=("", "Bob", "Cy"), acorns=acorns)
    opened, _ = parse_saved_game(dump_game(PlayedGame(setup=setup)))
    assert (opened.setup.players, opened.setup.acorns) == (setup.players, acorns)


@pytest.mark.parametrize("names", [("a/x.kunugi", "b/y.kunugi"), ("a.kunugi", "b.kunugi")])
def test_a_batch_of_saved_games_keeps_their_cards_acorns_and_dates(tmp_path, names):
    game = played([0])
    cards = (*CARDS[:4], "harvester")
    game.setup = Setup(name="Oak", cards=cards, acorns=(9, 3), date=datetime(2031, 1, 31, 19, 30))
    for name in names:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(dump_game(game))
    batch(tmp_path)
    row = ("Oak", "4", "", "2031-01-31 19:30")
    assert columns(tmp_path, "name", "harvester", "colossus", "date") == {"a": row, "b": row}


def test_a_game_that_was_named_in_the_page_takes_the_photos_that_are_added_to_the_roll(tmp_path, monkeypatch):
    monkeypatch.setattr("kunugi.games.grouping.Splitter.split", lambda self: [range(len(self._summaries))])
    monkeypatch.setattr("kunugi.games.cache.PhotoCache.assemble", CountingReader.assemble)
    photograph_games(tmp_path, **{"": range(5)})
    batch(tmp_path)
    service = Service(open_results(tmp_path / "out").store.root)
    device_on(service, "game-1").set_up(seats={0: {"name": "Ann"}})
    photograph_games(tmp_path, **{"": range(7)})
    assert run_batch(tmp_path)[0] == []
    assert columns(tmp_path, "players", "lighting") == {"game-1": ("Ann", "3")}


def test_a_moved_photo_is_read_at_once_under_its_own_name_or_else_the_table_is_unsettled(tmp_path):
    photograph_games(tmp_path, a=range(3), b=range(10, 11))
    batch(tmp_path)
    batch(tmp_path)
    results = open_results(tmp_path / "out")
    service = Service(results.store.root, CountingReader().assemble)
    one, other = device_on(service, "a"), device_on(service, "b")
    second, third = (f"/photos/{photo['id']}/move/{other.game['id']}" for photo in one.game["photos"][1:])
    one.send("POST", third)
    results.catch_up()
    assert columns(tmp_path, "photos") == {"a": ("1.jpg, 2.jpg",), "b": ("1.jpg, 3.jpg",)}

    def die(predictions):
        raise MemoryError

    one.service = Service(results.store.root, die)
    with pytest.raises(MemoryError):
        one.send("POST", second)
    results.catch_up()
    assert columns(tmp_path, "settled") == {"a": ("no",), "b": ("no",)}
    batch(tmp_path)
    assert columns(tmp_path, "photos") == {"a": ("1.jpg",), "b": ("1.jpg, 3.jpg, 2.jpg",)}


def test_photos_replace_the_pads_blanks_but_not_its_ticks(tmp_path):
    device = device_with(tmp_path, PlayedGame(setup=Setup(cards=tuple(CARDS))))
    device.confirm("singing.2", True)
    device.edit("rest")
    device = opened_in_the_page(device, device.send("GET", "/file").content)
    assert (device.game["tally"]["total"], len(device.verdicts)) == (2, 15)
    assert (upload(device, 0)["tally"]["total"], device.verdicts) == (9, {"singing.2": True})


def test_an_edit_applies_to_the_tree_that_the_leftovers_have_revised(tmp_path):
    device = device_with(tmp_path, played([0]))
    device.set_up(left={"leaf": 6})
    assert "no longer has leaf7" in device.edit("put", id="leaf7", kind="leaf", on=["trunk"])
    assert not device.edit("put", id="leaf6", kind="leaf", on=["trunk"])
    assert ("leaf7" in device.pieces, device.pieces["leaf6"]["on"]) == (False, ["trunk"])
    device.set_up(left={"leaf": 5})
    assert "leaf7" in device.pieces


def traces_of_the_family(out):
    """The files that name the family photo, or hold its pixels."""
    family = np.asarray(picture(99, (16, 12)), int)

    def shows_it(file):
        with Image.open(file) as image:
            return np.abs(np.asarray(image.resize((16, 12)), int) - family).mean() < 8

    files = [file for file in out.rglob("*") if file.is_file()]
    return [
        file
        for file in files
        if b"family.jpg" in file.read_bytes() or (file.suffix == ".jpg" and shows_it(file))
    ]


@pytest.mark.parametrize("place", ["family.jpg", "a/family.jpg"])
def test_results_keep_no_pixels_or_name_of_a_photo_without_a_tree(tmp_path, place):
    photograph_games(tmp_path, a=range(2), b=range(10, 12))
    picture(99).save(tmp_path / "in" / place)
    for looks in (5, 0):
        left_out, jobs = run_batch(tmp_path)
        assert (left_out, jobs["Looking at the photos"]) == ([f"{Path(place)} shows no Kunugi."], looks)
        assert traces_of_the_family(tmp_path / "out") == []
    assert "No Kunugi was found in 1 file" in (tmp_path / "out" / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("write", [None, *range(0, 50, 10)])
def test_the_second_releases_results_open_whole_and_lose_the_family_photo(tmp_path, write):
    shutil.copytree(FILES / "batch-format-2", tmp_path, dirs_exist_ok=True)
    before = table(tmp_path)
    assert traces_of_the_family(tmp_path / "out")
    with killed_at(write):
        open_results(tmp_path / "out")
    with killed_at(None):
        (results := open_results(tmp_path / "out")).catch_up()
        assert table(tmp_path) == {name: row | {"left": ""} for name, row in before.items()}
        assert traces_of_the_family(tmp_path / "out") == []
        assert sorted(file.name for file in (tmp_path / "out").glob("[!.]*")) == [
            "evening-2026-01-31.png",
            "evening-undated.png",
            "games",
            "games.toml",
            "index.html",
            "scores.csv",
        ]
        batch(tmp_path)
        assert table(tmp_path) == {name: row | {"left": ""} for name, row in before.items()}
    device = device_on(Service(results.store.root), "Ours")
    assert (device.verdicts, device.edit("undo"), device.verdicts) == ({"green.2": True}, None, {})


def test_changes_that_the_second_release_cut_off_from_its_results_become_a_saved_game(tmp_path):
    shutil.copytree(FILES / "batch-format-2", tmp_path, dirs_exist_ok=True)
    [copy] = (file for file in tmp_path.glob("out/.page/games/*/game.json") if "Ours" in file.read_text())
    copy.parent.rename(tmp_path / "out" / ".page" / "earlier-0123456789ab")
    open_results(tmp_path / "out")
    [saved] = tmp_path.glob("out/*.kunugi")
    assert open_game(saved).step.confirmed == {"green.2": True}


@pytest.mark.parametrize("progressive", [False, True])
def test_a_saved_games_pictures_lose_their_metadata_and_no_pixel(tmp_path, progressive):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET"
    plain = jpeg(picture(), progressive=progressive)
    tagged = jpeg(picture(), progressive=progressive, exif=exif, comment="SECRET", xmp=b"SECRET") + b"SECRET"
    assert (tagged.count(b"SECRET"), without_metadata(tagged)) == (4, plain)
    file = json.loads(dump_game(played([0])))
    file["pictures"][0]["jpeg"] = base64.b64encode(tagged).decode()
    device = opened_in_the_page(device_with(tmp_path, PlayedGame()), json.dumps(file).encode())
    assert not any(b"SECRET" in one.read_bytes() for one in tmp_path.rglob("*.jpg"))
    Image.open(io.BytesIO(device.send("GET", f"/photos/{device.game['photo']}").content)).load()


def game_with_the_family():
    """As `score` reads it: without predictions, and with warnings that name the photo."""
    files = {"family.jpg": jpeg(picture(99)), "0.jpg": photo(0), "120.jpg": photo(120)}
    photos = tuple(load_photo(content, name) for name, content in files.items())
    reading = read(list(map(look, photos[1:])))
    warnings = (
        "copy of family.jpg is the same photo as family.jpg, and is used once.",
        "Left out, as no Kunugi was found there: family.jpg.",
        "The tree is blurred in 0.jpg.",
    )
    views = tuple(replace(view, photo=view.photo + 1) for view in reading.views)
    return game_of(replace(reading, photos=photos, views=views, warnings=warnings))


def test_a_folder_of_results_holds_no_photo_that_the_reading_did_not_use(tmp_path):
    write_folder(tmp_path, game := game_with_the_family())
    opened = open_game(tmp_path)
    assert ([photo.name for photo in opened.photos], traces_of_the_family(tmp_path)) == (
        ["0.jpg", "120.jpg"],
        [],
    )
    assert [view.photo for view in opened.reading().views] == [0, 1]
    assert opened.result()["warnings"] == [
        "Left out, for not showing this tree: 1 photo.",
        "The tree is blurred in 0.jpg.",
    ]
    assert "family.jpg" in game.result()["warnings"][0]


def test_a_photo_without_a_tree_reaches_a_batch_neither_in_a_saved_game_nor_from_the_page(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.kunugi").write_bytes(saved := dump_game(game_with_the_family()))
    assert batch(tmp_path)[0]["a"]["photos"] == "0.jpg, 120.jpg"
    results = open_results(tmp_path / "out")
    device = opened_in_the_page(device_on(Service(results.store.root, batch="out"), "New game"), saved)
    family = load_photo(jpeg(picture(99)), "family.jpg")
    seen = [game_photo(family).with_prediction(CountingReader().predict(family))]
    assert b"shows no Kunugi" in device.send("PUT", "/files", b"", seen, name=family.name).content
    results.catch_up()
    assert (len(table(tmp_path)), traces_of_the_family(tmp_path / "out")) == (2, [])


def test_a_killed_batch_leaves_no_photo_of_a_zip_in_the_results_and_the_next_clears_up(tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    photograph_games(tmp_path, a=range(2), b=range(10, 12))
    picture(99).save(tmp_path / "in" / "family.jpg")
    shutil.make_archive(tmp_path / "roll", "zip", tmp_path / "in")
    with killed_at(5):
        run_batch(tmp_path, source="roll.zip")
    assert traces_of_the_family(temporary) and not traces_of_the_family(tmp_path / "out")
    run_batch(tmp_path, source="roll.zip")
    assert (list(table(tmp_path)), list(temporary.iterdir())) == (["a", "b"], [])


def test_photos_without_a_tree_go_from_all_that_the_second_release_left_beside_its_table(tmp_path):
    shutil.copytree(FILES / "batch-format-2", tmp_path, dirs_exist_ok=True)
    folders = [tmp_path / "out" / name for name in ("games/gone", "games/plain/earlier-1", ".scratch")]
    for folder in folders:
        folder.mkdir()
        (folder / "tree.kunugi").write_bytes(dump_game(game_with_the_family()))
    open_results(tmp_path / "out").catch_up()
    assert traces_of_the_family(tmp_path / "out") == []
    assert [open_game(folder).result()["photos"] for folder in folders[:2]] == 2 * [["0.jpg", "120.jpg"]]


@pytest.mark.parametrize("place", ["game.toml", "a/game.toml"])
def test_a_key_that_is_taken_out_of_a_game_file_no_longer_counts(tmp_path, place):
    photograph_games(tmp_path, a=range(2), b=range(10, 12))
    file = tmp_path / "in" / place
    file.write_text('players = "Ann"\ncards = "green"\nhouse_rules = "branch-links"\nleft = { nest = 12 }')
    batch(tmp_path, {})
    file.write_text('players = "Ann"')
    batch(tmp_path, {})
    setup = open_game(tmp_path / "out/games/a").setup
    assert (setup.players, setup.cards, setup.house_rules, setup.left) == (("Ann",), ("green",), (), {})


def test_a_game_of_the_second_release_takes_acorns_from_a_later_batch(tmp_path):
    shutil.copytree(FILES / "batch-format-2", tmp_path, dirs_exist_ok=True)
    batch(tmp_path, {"cards": ("harvester",), "acorns": (9, 3)})
    assert columns(tmp_path, "name", "harvester")["page"] == ("Ours", "4")


def test_a_roll_without_any_tree_is_an_error_row(tmp_path):
    (tmp_path / "in").mkdir()
    picture(99).save(tmp_path / "in" / "family.jpg")
    [row] = batch(tmp_path)[0].values()
    assert (row["status"], "No Kunugi was found" in row["message"]) == ("error", True)


def test_a_half_typed_tree_file_of_the_second_release_is_left_and_its_games_answers_stay(tmp_path):
    shutil.copytree(FILES / "batch-format-2", tmp_path, dirs_exist_ok=True)
    (tree_file := tmp_path / "out/games/page/tree.json").write_text("{half typed")
    (results := open_results(tmp_path / "out")).catch_up()
    assert ("Not valid JSON" in results.problem, tree_file.read_text()) == (True, "{half typed")
    assert device_on(Service(results.store.root), "Ours").verdicts == {"green.2": True}


def test_a_game_without_photos_that_is_scored_in_the_page_is_no_longer_an_error(tmp_path):
    photograph_games(tmp_path, a=range(2), empty=())
    assert batch(tmp_path)[0]["empty"]["status"] == "error"
    results = open_results(tmp_path / "out")
    upload(device := device_on(Service(results.store.root, read), "empty"), 0)
    results.catch_up()
    assert columns(tmp_path, "status", "total")["empty"] == ("ok", str(device.game["tally"]["total"]))
