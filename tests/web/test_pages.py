"""The table page, in a real browser."""

import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect
from scripted import photo, photo_of_no_tree
from serving import LAPTOP, PHONE, Table, chromium, client_of, table_server, visit

from kunugi.scoring import load_tree, score

HAND = ["Lighting Tree", "Green Tree", "Singing Tree", "Hallowed Tree", "Colossus Tree"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def server(tmp_path):
    with table_server(tmp_path) as server:
        yield server


@pytest.fixture
def table(server):
    with client_of(server.address) as client:
        yield Table(client)


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).first.press("Enter")


def step(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def expect_total(page, total):
    expect(page.locator(".tally")).to_have_text(f"{total} / 20")


def file_of(name, content):
    return {"name": name, "mimeType": "image/jpeg", "buffer": content}


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("link", name=label).click()
    return started.value


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_a_game_from_the_cards_to_the_saved_sheet(browser, server, tmp_path):
    with visit(browser, server.address, **PHONE) as page:
        press(page, "Score a new game")
        for card in HAND:
            page.get_by_role("checkbox", name=card).check()
        page.get_by_role("checkbox", name="Museum Tree").click()
        expect(page.get_by_role("checkbox", name="Museum Tree")).not_to_be_checked()
        page.get_by_role("link", name="Take the photos").click()

        with page.expect_file_chooser() as camera:
            press(page, "Take a photo")
        assert camera.value.element.get_attribute("capture") == "environment"
        camera.value.set_files(file_of("image.jpg", photo(0)))
        expect(page.get_by_text("5 sides are still missing")).to_be_visible()
        page.set_input_files("#gallery", [file_of(f"{turn}.jpg", photo(turn)) for turn in range(60, 360, 60)])
        expect(page.get_by_role("img", name="6 of 6 sides photographed")).to_be_visible()
        assert fits_the_screen(page)

        page.get_by_role("link", name="See the score").click()
        expect(page.get_by_role("heading", name="Young sapling")).to_be_visible()
        expect(page.get_by_text("Could be 4 to 7")).to_be_visible()
        expect(page.locator(".condition")).to_have_count(15)
        expect(page.locator(".condition", has_text="unsure")).to_have_count(2)
        page.get_by_role("button", name="4 leaves on last twigs").click()
        for pane in (".photo-view", ".tree-view"):
            lit = page.locator(f".viewer {pane} .lit")
            expect(lit).to_have_count(4)
            assert {one.get_attribute("data-piece") for one in lit.all()} == {
                "leaf2",
                "leaf3",
                "leaf4",
                "leaf5",
            }
            press(page, "3D")
        leaf = page.locator(".tree-view [data-piece=leaf2]")
        before = leaf.inner_html()
        page.locator(".tree-view").press("ArrowRight")
        assert leaf.inner_html() != before
        assert fits_the_screen(page)

        expect(page.get_by_role("heading", name="Is leaf 7 really a leaf")).to_be_visible()
        expect(page.locator(".question .photo-view .lit")).to_have_attribute("data-piece", "leaf7")
        press(page, "No")
        expect_total(page, 5)
        press(page, "Shimenawa 1")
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
        sheet = download(page, "Save the score sheet")
        assert sheet.suggested_filename == "b-Zoë-s-b-tree.html"
        sheet.save_as(tmp_path / "sheet.html")

        page.get_by_role("link", name="All games").click()
        expect(page.get_by_role("listitem")).to_contain_text("<b>Zoë's</b> treeYoung sapling")
        press(page, "Delete <b>Zoë's</b> tree", "Delete")
        expect(page.get_by_role("listitem")).to_have_count(0)
    assert list((tmp_path / "games").iterdir()) == []

    with visit(browser, (tmp_path / "sheet.html").as_uri(), **PHONE) as page:
        expect(page.get_by_role("heading", level=1)).to_have_text("<b>Zoë's</b> tree")
        expect(page.locator(".total")).to_have_text("7of 20")
        expect(page.locator(".halo:visible")).to_have_count(0)
        page.get_by_text("4 leaves on last twigs").first.click()
        expect(page.locator("figure").first.locator(".halo:visible")).to_have_count(4)
        assert fits_the_screen(page)


def test_a_tree_entered_by_hand(browser, server, table):
    table.settle(cards={"green": False})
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
        spot = page.locator(".photo-view [data-piece=lantern1]").bounding_box()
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
        expect(page.locator(".shot")).to_have_text(["1not used", "2"])


def test_a_photo_taken_while_the_wifi_is_gone_is_sent_later(browser, server, table):
    with visit(browser, f"{server.address}#{table.id}/photos", **PHONE) as page:
        expect(page.get_by_role("button", name="Take a photo")).to_be_visible()
        page.context.set_offline(True)
        page.set_input_files("#camera", file_of("image.jpg", photo(0)))
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        page.context.set_offline(False)
        expect_total(page, 7)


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


def test_the_laptop_follows_what_a_phone_changes(browser, server, table):
    table.photograph()
    with visit(browser, f"{server.address}#{table.id}/score", **LAPTOP) as page:
        expect_total(page, 7)
        table.edit("remove", id="leaf7")
        expect_total(page, 5)


def test_the_page_does_not_open_without_its_token(browser, server):
    with visit(browser, server.address.replace(server.token + "/", ""), **PHONE) as page:
        expect(page.locator("body")).to_contain_text("Open the address that Kunugi printed")
