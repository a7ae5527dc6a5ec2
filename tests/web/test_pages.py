"""The table page, in a real browser."""

import io
import re
from dataclasses import replace
from datetime import date
from itertools import product
from threading import Event

import pytest
from PIL import Image
from playwright.sync_api import expect
from scripted import TREE, ScriptedReader, look, photo, photo_of_no_tree, read
from serving import (
    LAPTOP,
    PHONE,
    Table,
    box_of,
    client_of,
    download,
    expect_total,
    file_of,
    press,
    shared,
    step,
    table_server,
    visit,
)

from kunugi.scoring import load_tree, score
from kunugi.scoring.doubts import Doubt, Option

HAND = ["Lighting Tree", "Green Tree", "Singing Tree", "Hallowed Tree", "Colossus Tree"]


@pytest.fixture
def table(server):
    with client_of(server.address) as client:
        yield Table(client)


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_a_game_from_the_cards_to_the_saved_sheet(browser, server, tmp_path):
    with visit(browser, server.address, **PHONE) as page:
        press(page, "Score a finished tree")
        for card in HAND:
            page.get_by_role("checkbox", name=card).check()
        page.get_by_role("checkbox", name="Museum Tree").click()
        expect(page.get_by_role("checkbox", name="Museum Tree")).not_to_be_checked()
        page.get_by_role("link", name="Take the photos").press("Enter")

        with page.expect_file_chooser() as camera:
            press(page, "Take a photo")
        assert camera.value.element.get_attribute("capture") == "environment"
        camera.value.set_files(file_of("image.jpg", photo(0)))
        expect(page.get_by_text("5 sides are still missing")).to_be_visible()
        page.set_input_files("#gallery", [file_of(f"{turn}.jpg", photo(turn)) for turn in range(60, 360, 60)])
        expect(page.get_by_role("img", name="6 of 6 sides photographed")).to_be_visible()
        assert fits_the_screen(page)

        page.get_by_role("link", name="See the score").press("Enter")
        press(page, "Skip")
        expect(page.get_by_role("heading", name="Young sapling")).to_be_visible()
        expect(page.get_by_text("Could be 4 to 7")).to_be_visible()
        expect(page.locator(".condition")).to_have_count(15)
        expect(page.locator(".condition", has_text="unsure")).to_have_count(2)
        page.locator(".condition", has_text="4 leaves on last twigs").click()
        viewer = page.locator(".split > .viewer")
        for pane in (".photo-view", ".tree-view"):
            lit = viewer.locator(f"{pane} .lit")
            expect(lit).to_have_count(4)
            assert {one.get_attribute("data-piece") for one in lit.all()} == {
                "leaf2",
                "leaf3",
                "leaf4",
                "leaf5",
            }
            viewer.get_by_role("button", name="3D", pressed=pane == ".tree-view").press("Enter")
        viewer.get_by_role("button", name="3D").press("Enter")
        leaf = viewer.locator(".tree-view [data-piece=leaf2]")
        before = leaf.inner_html()
        viewer.locator(".tree-view").press("ArrowRight")
        assert leaf.inner_html() != before
        assert fits_the_screen(page)

        expect(page.get_by_role("heading", name="How many leaves are on the tree?")).to_be_visible()
        expect(page.locator(".question .photo-view .name-tag")).to_have_text(list("1234567"))
        press(page, "6")
        expect_total(page, 5)
        expect(page.get_by_role("heading", name="Does a lantern hang from a shimenawa?")).to_be_visible()
        press(page, "Yes")
        expect(page.locator(".question")).to_be_hidden()

        step(page, "Fix")
        press(page, "twig1", "Add a leaf")
        expect_total(page, 7)
        press(page, "leaf1", "Move", "twig1")
        expect_total(page, 6)
        assert fits_the_screen(page)
        page.reload()
        expect_total(page, 6)
        press(page, "Undo")
        expect_total(page, 7)

        step(page, "Keep")
        page.get_by_label("Name of this game").fill("<b>Zoë's</b> tree")
        expect(page.locator(".name")).to_have_text("<b>Zoë's</b> tree")
        tree = load_tree(download(page, "Save the tree file").path())
        assert score(tree, HAND).total == 7
        saved = download(page, "Save the whole game")
        saved.save_as(tmp_path / saved.suggested_filename)
        sheet = download(page, "Save the score sheet")
        assert sheet.suggested_filename == "b-Zoë-s-b-tree.html"
        sheet.save_as(tmp_path / "sheet.html")

        page.get_by_role("link", name="All games").click()
        expect(page.get_by_role("listitem")).to_contain_text("<b>Zoë's</b> treeYoung sapling")
        press(page, "Delete <b>Zoë's</b> tree", "Delete")
        expect(page.get_by_role("listitem")).to_have_count(0)
        assert list((tmp_path / "games").iterdir()) == []

        page.set_input_files("#saved-game", tmp_path / "b-Zoë-s-b-tree.kunugi")
        expect_total(page, 7)
        expect(page.locator("[data-condition='lighting.1'] [aria-pressed=true]")).to_have_class("word yes")

    with visit(browser, (tmp_path / "sheet.html").as_uri(), **PHONE) as page:
        expect(page.get_by_role("heading", level=1)).to_have_text("<b>Zoë's</b> tree")
        expect(page.locator(".total")).to_have_text("7of 20")
        expect(page.locator("main > header")).to_contain_text(str(date.today().year))
        expect(page.locator(".halo:visible")).to_have_count(0)
        page.get_by_text("4 leaves on last twigs").first.click()
        expect(page.locator("figure").first.locator(".halo:visible")).to_have_count(4)
        assert fits_the_screen(page)


def test_a_tree_entered_by_hand(browser, server, table):
    table.set_up(cards={"green": False})
    with visit(browser, f"{server.address}#{table.id}/cards", **PHONE) as page:
        page.get_by_role("checkbox", name="Harvester").check()
        page.get_by_label("Player 1").fill("9")
        page.get_by_label("Player 2").fill("3")
        page.get_by_role("switch", name="rest only on decorations").check()
        step(page, "Photos")
        press(page, "Enter it by hand")
        expect_total(page, 4)
        press(page, "Add a twig", "twig1", "Add a leaf", "Add a shimenawa")
        expect(page.get_by_role("status").filter(has_text="Tap what holds the other end")).to_be_visible()
        press(page, "trunk", "shimenawa1")
        expect(page.get_by_role("button", name="Add a twig")).to_be_disabled()
        press(page, "Add a nest")
        expect_total(page, 5)
        press(page, "nest1", "Kind", "Make it a lantern", "lantern1", "leaf1", "Remove")
        page.get_by_label("Empty notches").select_option("0")
        expect_total(page, 6)
    game = table.game
    assert (game["acorns"], game["house_rules"]) == ([9, 3], ["stacked-count"])
    assert game["result"]["tree"]["pieces"] == [
        {"id": "twig1", "kind": "twig", "on": ["trunk"]},
        {"id": "shimenawa1", "kind": "shimenawa", "on": ["twig1", "trunk"]},
        {"id": "lantern1", "kind": "lantern", "on": ["shimenawa1"]},
    ]


def test_pieces_are_picked_in_the_photo_and_by_keyboard(browser, server, table):
    table.photograph()
    with visit(browser, f"{server.address}#{table.id}/fix", **LAPTOP) as page:
        spot = box_of(page.locator(".photo-view [data-piece=lantern1]"))
        page.mouse.click(spot["x"] + spot["width"] / 2, spot["y"] + spot["height"] / 2)
        expect(page.get_by_role("button", name="lantern1")).to_have_attribute("aria-pressed", "true")
        page.get_by_role("button", name="Move", exact=True).press("Enter")
        page.get_by_role("button", name="twig3").press("Enter")
        expect_total(page, 6)
        expect(page.get_by_role("button", name="twig3")).to_be_focused()
        page.keyboard.press("Control+z")
        expect_total(page, 7)


def test_bad_files_are_named_and_lose_none_of_the_others(browser, server, table, tmp_path):
    huge = tmp_path / "huge.jpg"
    with huge.open("wb") as file:
        file.truncate(100_000_001)
    with visit(browser, f"{server.address}#{table.id}/photos", **PHONE) as page:
        page.set_input_files("#gallery", [file_of("room.jpg", photo_of_no_tree())])
        expect(page.get_by_role("alert")).to_have_text("No Kunugi was found in these photos.")
        page.set_input_files(
            "#gallery", [file_of("<i>cut.jpg", photo(0)[:2000]), file_of("good.jpg", photo(60))]
        )
        expect_total(page, 7)
        page.set_input_files("#gallery", huge)
        expect(page.get_by_role("alert")).to_contain_text(["<i>cut.jpg is cut short", "larger than 100 MB"])
        expect(page.locator(".tile")).to_have_text(["1not used", "2"])


def test_the_webcam_shows_detections_and_takes_photos(browser, server, table):
    with visit(browser, f"{server.address}#{table.id}/photos", **LAPTOP) as page:
        press(page, "Use the webcam")
        # The scripted reader takes the fake camera's green picture for the tree.
        expect(page.get_by_text("The trunk and 13 pieces in view")).to_be_visible()
        expect(page.locator(".webcam .mark.leaf")).to_have_count(7)
        press(page, "Take a photo")
        expect_total(page, 7)
        track = page.evaluate_handle("document.querySelector('video').srcObject.getTracks()[0]")
        step(page, "Score")
        expect(page.locator(".verdict")).to_be_visible()
        assert track.evaluate("track => track.readyState") == "ended"
    [taken] = table.game["photos"]
    assert re.fullmatch(r"webcam [\d.]+jpg", taken["name"])
    assert Image.open(io.BytesIO(table.client.get(f"{table.path}/photos/{taken['id']}").content)).width >= 640


def test_the_score_pad_takes_fifteen_ticks_and_no_photo(browser, server, table):
    with visit(browser, f"{server.address}#{table.id}/photos", **PHONE) as page:
        page.get_by_role("link", name="Use the score pad").click()
        expect(page.locator(".word.yes")).to_have_count(15)
        press(page, "Met: 7 leaves on the tree", "Met: 7 nests on the tree", "Met: 4 leaves on last twigs")
        expect(page.locator(".tally.unsure")).to_have_text("5 / 20")
        press(page, "Met: 7 nests on the tree")
        expect_total(page, 3)
        page.get_by_role("link", name="All games").click()
        expect(page.get_by_role("listitem")).to_contain_text("Not settled: 3 to 20")
        page.go_back()
        press(page, "The rest are not met")
        expect(page.locator(".tally:not(.unsure)")).to_have_text("3 / 20")
        step(page, "Keep")
        assert "confirmed by the players" in download(page, "Save the score sheet").path().read_text()


def test_one_tap_overrules_a_sure_condition_and_the_sheet_shows_both(browser, server, table):
    table.photograph()
    with visit(browser, f"{server.address}#{table.id}/score", **PHONE) as page:
        row = page.locator("[data-condition='green.3']")
        row.get_by_role("button", name="Not met: ").tap()
        expect_total(page, 6)
        expect(row).to_contain_text("confirmed by the players as not met; read as 4 leaves")
        press(page, "Undo")
        expect_total(page, 7)


def test_a_question_on_one_piece_shows_it_alone_with_its_candidates(browser, tmp_path):
    # Two conditions hang on this support in different ways, so it is quicker to ask about the piece.
    options = (Option(0.4, on=("twig2",)), Option(0.3, on=("trunk",)), Option(0.3, on=("twig1",)))
    tree = replace(TREE, pieces=tuple(piece for piece in TREE.pieces if piece.id != "leaf1" != piece.on[0]))
    doubts = (Doubt("support", options, "leaf2", "leaf"),)
    reader = ScriptedReader(look, lambda seen: replace(read(seen), tree=tree, doubts=doubts))
    with table_server(tmp_path, reader) as server, client_of(server.address) as client:
        table = Table(client)
        table.photograph()
        with visit(browser, f"{server.address}#{table.id}/score", **PHONE) as page:
            picture = page.locator(".question .photo-view")
            expect(picture.locator(".name-tag")).to_have_text(["leaf 2", "twig 2", "trunk", "twig 1"])
            expect(picture.locator("[data-piece]")).to_have_count(4)
            press(page, "The trunk")
            expect(page.locator(".question")).to_be_hidden()
        assert {"id": "leaf2", "kind": "leaf", "on": ["trunk"]} in table.game["result"]["tree"]["pieces"]


def test_a_game_and_its_evening_are_shared_and_its_players_stand_in_the_league(browser, server, table):
    table.photograph()
    with visit(browser, f"{server.address}#{table.id}/keep", **PHONE) as page:
        page.get_by_label("Name 1").fill("<b>Ann")
        poster = shared(page, "Share")
        assert poster.size == (1080, 1350)
        assert len(poster.crop((100, 250, 980, 780)).getcolors(10**6)) > 1  # the photo is in it
        page.get_by_role("link", name="All games").press("Enter")
        page.get_by_role("link", name="Standings").press("Enter")
        expect(page.get_by_role("row", name="<b>Ann")).to_contain_text("7.0")
        assert fits_the_screen(page)
        page.get_by_role("button", name="Share").press("Enter")
        assert shared(page).size == (1080, 610)
        page.get_by_role("link", name="Tree of").press("Enter")
        expect_total(page, 7)


def test_the_page_does_not_open_without_its_token(browser, server):
    with visit(browser, server.address.replace(server.token + "/", ""), **PHONE) as page:
        expect(page.locator("body")).to_contain_text("Open the address that Kunugi printed")


def test_the_leftovers_are_asked_first_while_the_photos_are_read_and_can_be_changed(browser, tmp_path):
    go_on = Event()
    reader = ScriptedReader(look, lambda seen: go_on.wait(60) and read(seen))
    with table_server(tmp_path, reader) as server, client_of(server.address) as client:
        table = Table(client, leftovers_asked=False)
        with visit(browser, f"{server.address}#{table.id}/photos", **PHONE) as page:
            page.set_input_files("#gallery", [file_of("image.jpg", photo(0))])
            page.get_by_role("link", name="See the score").press("Enter")
            expect(page.get_by_role("button", name="Skip")).to_be_visible()
            page.get_by_label("Leaves left").fill("13")
            expect(page.locator("#notice")).to_contain_text("The box holds 12 leaves")
            page.get_by_label("Leaves left").fill("6")
            expect(page.get_by_text("Reading the tree")).to_be_visible()
            assert fits_the_screen(page)
            go_on.set()
            press(page, "See the score")
            expect_total(page, 5)
            page.get_by_role("link", name="Left over: 6 leaves").press("Enter")
            page.get_by_label("Leaves left").fill("5")
            press(page, "See the score")
            expect_total(page, 7)
        assert table.game["left"] == {"leaf": 5}


def test_a_check_draws_its_terms_and_its_labels_cover_no_piece_in_question(browser, tmp_path):
    doubts = (Doubt("support", (Option(0.6, on=("twig2",)), Option(0.4, on=("twig1",))), "leaf2", "leaf"),)
    reader = ScriptedReader(look, lambda seen: replace(read(seen), doubts=doubts))
    with table_server(tmp_path, reader) as server, client_of(server.address) as client:
        table = Table(client)
        table.photograph()
        with visit(browser, f"{server.address}#{table.id}/score", **PHONE) as page:
            check = page.locator(".question")
            expect(check).to_contain_text("A last twig holds no other twig")
            expect(check.get_by_role("img", name="Drawing: last twig").locator("path")).to_have_count(3)
            tags, pieces = (
                [box_of(one) for one in check.locator(f".photo-view {part}").all()]
                for part in (".name-tag rect", ".halo")
            )
            assert len(tags) == len(pieces) > 2
            for tag, piece in product(tags, pieces):
                assert any(
                    one[start] + one[size] <= other[start] + 2
                    for one, other in ((tag, piece), (piece, tag))
                    for start, size in (("x", "width"), ("y", "height"))
                )


def test_a_screen_that_is_left_lets_go_of_its_photos(browser, server, table):
    table.photograph()
    with visit(browser, f"{server.address}#{table.id}/score", **PHONE) as page:
        image = page.wait_for_selector(".viewer image[href]:visible")
        step(page, "Keep")
        page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
        assert image.get_attribute("href") is None
