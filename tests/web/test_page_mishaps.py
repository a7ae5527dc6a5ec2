"""The table page loses nothing: to double taps, a second screen, a lost connection or a restart."""

import re
import shutil
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from scripted import READER, jpeg, photo, picture
from serving import (
    LAPTOP,
    PHONE,
    Table,
    box_of,
    client_of,
    expect_total,
    file_of,
    press,
    step,
    visit,
)

from kunugi.web.server.listener import Server
from kunugi.web.table.routes import table_app

WITH_HARVESTER = ["lighting", "green", "singing", "harvester", "colossus"]


@pytest.fixture
def table(server):
    with client_of(server.address) as client:
        yield Table(client, WITH_HARVESTER)


def tap_twice(page, control, between, gap=0.4):
    """The second tap comes once `between` holds, but is stamped `gap` seconds after the first."""
    control.scroll_into_view_if_needed()
    box, session, start = box_of(control), page.context.new_cdp_session(page), time.time()
    spot = {
        "x": box["x"] + box["width"] / 2,
        "y": box["y"] + box["height"] / 2,
        "button": "left",
        "clickCount": 1,
    }
    for when in (start, start + gap):
        for kind in ("mousePressed", "mouseReleased"):
            session.send("Input.dispatchMouseEvent", spot | {"type": kind, "timestamp": when})
        between()


def clicks(page):
    """Counts the clicks that get past the page's guard, whatever they land on."""
    page.evaluate("window.clicks = 0; document.addEventListener('click', () => window.clicks++, true)")
    return lambda: page.evaluate("window.clicks")


def test_a_double_tap_is_one_action_that_can_be_undone(browser, server, table):
    table.set_up(cards={"harvester": False, "hallowed": True})
    table.photograph()
    with visit(browser, f"{server.address}#{table.id}/score", **PHONE) as page:
        counted = clicks(page)
        tap_twice(page, page.get_by_role("button", name="6", exact=True), lambda: expect_total(page, 5))
        expect(page.locator(".question")).to_contain_text("Does a lantern hang")
        press(page, "Undo")
        expect_total(page, 7)

        step(page, "Fix")
        press(page, "leaf2")
        tap_twice(page, page.get_by_role("button", name="Remove"), lambda: expect_total(page, 4), 0.2)
        press(page, "Undo")
        expect_total(page, 7)

        step(page, "Photos")
        tiles = page.locator(".tile")
        tap_twice(
            page, page.get_by_role("button", name="Remove photo 1"), lambda: expect(tiles).to_have_count(2)
        )
        press(page, "Undo")
        expect(tiles).to_have_count(3)

        page.get_by_role("link", name="All games").press("Enter")
        cards = page.get_by_role("heading", name="Pick the five cards")
        tap_twice(
            page,
            page.get_by_role("button", name="Score a finished tree"),
            lambda: expect(cards).to_be_visible(),
        )
        assert counted() == 4 + 7  # the keyboard made seven
        box = page.get_by_role("checkbox", name="Green Tree")
        tap_twice(page, box, lambda: None, 0.7)
        assert (counted(), box.is_checked()) == (13, False)
    assert [one["name"] for one in table.game["photos"]] == ["0.jpg", "120.jpg", "240.jpg"]


def test_two_screens_follow_each_other_and_lose_no_change(browser, server, table):
    table.photograph()
    address = f"{server.address}#{table.id}/cards"
    with visit(browser, address, **PHONE) as phone, visit(browser, address, **LAPTOP) as laptop:
        expect(laptop.get_by_label("Player 2")).to_be_visible()
        laptop.route("**/revision", lambda route: route.fulfill(json=0))  # so that it acts on what is stale
        phone.get_by_label("Player 1").fill("9")
        phone.get_by_label("Name 1").fill("Ann")
        phone.get_by_role("switch").first.press("Space")
        expect(phone.get_by_role("spinbutton", name="Ann")).to_have_value("9")
        laptop.get_by_label("Player 2").fill("2")
        laptop.get_by_role("switch").last.press("Space")
        laptop.unroute("**/revision")
        for page in (phone, laptop):
            expect(page.get_by_role("spinbutton", name="Ann")).to_have_value("9")
            expect(page.get_by_label("Player 2")).to_have_value("2")
            expect(page.get_by_role("switch", checked=True)).to_have_count(2)
            step(page, "Fix")

        for page, kind, count in ((phone, "nest", 15), (laptop, "lantern", 16)):
            press(page, f"Add a {kind}")
            expect(phone.locator(".chip")).to_have_count(count)
        press(phone, "Undo")
        expect(phone.get_by_role("button", name="nest2")).to_be_hidden()
        expect(phone.get_by_role("button", name="lantern2")).to_be_visible()
        press(phone, "Undo")
        expect(phone.get_by_role("dialog")).to_contain_text("made on another screen: added lantern")
        press(phone, "Cancel")

        for page in (phone, laptop):
            step(page, "Keep")
        laptop.get_by_label("Name of this game").focus()
        phone.get_by_label("Name of this game").fill("Ours")
        expect(laptop.get_by_label("Name of this game")).to_have_value("Ours")
        laptop.get_by_role("link", name="All games").click()
        expect(laptop.get_by_role("listitem")).to_contain_text("Not settled")
        press(phone, "Delete")
        phone.get_by_role("dialog").get_by_role("button", name="Delete").press("Enter")
        expect(laptop.get_by_role("listitem")).to_have_count(0)


def test_acorns_stay_when_a_player_is_added_and_left_blank(browser, server, table):
    table.set_up(seats={seat: {"acorns": count} for seat, count in enumerate([9, 2, 1])})
    with visit(browser, f"{server.address}#{table.id}/cards", **PHONE) as page:
        press(page, "Add a player")
        page.get_by_label("Player 4").fill("99")
        expect(page.locator("#notice")).to_contain_text("the box holds 50")
        step(page, "Score")
        expect(page.locator("[data-condition='harvester.1'] .seal")).not_to_have_class(re.compile("unknown"))
    assert table.game["acorns"] == [9, 2, 1]


def test_what_could_not_be_sent_outlasts_a_reload_and_a_restart(browser, tmp_path):
    def serving(port):
        return Server(table_app(tmp_path / "games", tmp_path / "photos", READER), "127.0.0.1", port).running()

    with browser.new_context(**PHONE) as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        with serving(0) as server, client_of(server.address) as client:
            table = Table(client)
            page.goto(f"{server.address}#{table.id}/photos")
            page.route("**/files?*", lambda route: route.abort(), times=1)
            page.set_input_files("#gallery", [file_of("image.jpg", photo(turn)) for turn in (0, 60)])
            expect(page.locator(".tile img")).to_have_count(2)
            expect_total(page, 7)
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        page.set_input_files("#camera", file_of("image.jpg", photo(120)))
        step(page, "Keep")
        page.get_by_label("Name of this game").press_sequentially("Our ")
        expect(page.get_by_role("alert")).to_contain_text("Not saved yet: image.jpg and the name")
        page.get_by_role("link", name="Save the score sheet").click()
        expect(page.locator("#notice")).to_contain_text("The file was not saved")
        with serving(urlsplit(server.address).port) as server, client_of(server.address) as table.client:
            expect(page.get_by_role("alert")).to_contain_text(re.compile("was restarted.*Not saved yet"))
            page.goto(f"{server.address}#{table.id}/photos")
            expect(page.get_by_role("img", name="3 of 6 sides")).to_be_visible()
            assert "Our" in table.game["name"]


def test_a_photo_that_the_browser_could_not_keep_is_reported_as_lost(browser, server, table):
    with visit(browser, f"{server.address}#{table.id}/photos", **PHONE) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        page.evaluate("IDBObjectStore.prototype.put = () => { throw new Error('full') }; 0")
        page.route("**/files?*", lambda route: route.abort())
        page.set_input_files("#camera", file_of("image.jpg", photo(0)))
        expect(page.locator("#notice")).to_contain_text("could not keep a copy of image.jpg")
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("image.jpg was lost before it could be sent")


def test_after_more_photos_and_undo_a_button_reads_them_again(browser, server, table):
    table.photograph([0, 60])
    table.edit("answer", question="count:leaf", index=6)
    with visit(browser, f"{server.address}#{table.id}/photos", **PHONE) as page:
        page.set_input_files("#gallery", [file_of("image.jpg", photo(turn)) for turn in range(120, 360, 60)])
        full = page.get_by_role("img", name="6 of 6 sides")
        expect(full).to_be_visible()
        press(page, "Undo", "Read the photos again")
        expect(page.locator(".advice, .working")).to_have_count(0)
        expect(full).to_be_visible()
        expect_total(page, 5)


@pytest.mark.parametrize(
    ("screen", "label", "change"),
    [("keep", "Name of this game", {"name": "9"}), ("cards", "Player 1", {"seats": {0: {"acorns": 9}}})],
)
def test_a_key_is_not_added_to_a_value_that_arrives_just_before_it(
    browser, server, table, screen, label, change
):
    with visit(browser, f"{server.address}#{table.id}/{screen}", **PHONE) as page:
        field = page.get_by_label(label)
        field.select_text()
        table.set_up(**change).raise_for_status()
        expect(field).to_have_value("9")
        page.keyboard.type("3")
        expect(field).to_have_value("3")


def test_a_blurred_photo_says_so_and_can_be_enlarged_and_two_go_at_once(browser, server, table):
    for turn in range(0, 240, 60):
        table.upload("image.jpg", jpeg(picture(turn, blurred=turn == 60)))
    with visit(browser, f"{server.address}#{table.id}/photos", **PHONE) as page:
        expect(page.locator(".tile")).to_have_text(["1", "2blurred", "3", "4"])
        press(page, "Enlarge photo 2")
        expect(page.get_by_role("dialog")).to_contain_text("hold still")
        assert box_of(page.get_by_role("dialog").get_by_role("img"))["width"] > 300
        press(page, "Close")
        for number in (4, 2):
            page.get_by_role("button", name=f"Remove photo {number}").tap()
        expect(page.get_by_role("img", name="2 of 6 sides")).to_be_visible()
        expect(page.get_by_role("button", name="Put back")).to_have_count(2)
        expect_total(page, 7)


def test_fix_shows_a_piece_close_with_its_holders_and_leaves_room_for_the_list(browser, server, table):
    table.photograph()
    small = PHONE | {"viewport": {"width": 375, "height": 553}}
    with visit(browser, f"{server.address}#{table.id}/fix", **small) as page:
        picture = page.locator(".photo-view")
        expect(picture.locator("[data-piece]")).to_have_count(14)
        whole = float(picture.get_attribute("viewBox").split()[2])
        press(page, "lantern1")
        expect(picture.locator(".name-tag")).to_have_text(["lantern 1", "shimenawa 1"])
        expect(picture.locator("[data-piece]")).to_have_count(2)
        assert float(picture.get_attribute("viewBox").split()[2]) < whole * 0.8
        viewer, tools = (box_of(page.locator(part)) for part in (".viewer", ".tools"))
        assert tools["y"] - viewer["y"] - viewer["height"] > 4 * 44


def test_a_game_of_format_1_takes_another_photo(browser, server, tmp_path):
    folder = tmp_path / "games" / "0123456789ab"
    shutil.copytree(Path(__file__).parents[1] / "files" / "game-format-1", folder)
    (folder / "photo-608dbaffbcd2.jpg").write_bytes(photo(0))
    with visit(browser, f"{server.address}#{folder.name}/photos", **PHONE) as page:
        page.set_input_files("#camera", file_of("image.jpg", photo(120)))
        expect(page.get_by_role("img", name="2 of 6 sides")).to_be_visible()
        expect_total(page, 5)  # its corrections stand until the players say otherwise
        press(page, "Read the photos again")
        expect_total(page, 7)


def test_a_tick_counts_though_another_screens_change_arrives_while_it_is_pressed(browser, server, table):
    with visit(browser, f"{server.address}#{table.id}/score", **LAPTOP) as page:
        box = box_of(page.get_by_role("button", name="Met: 7 lanterns on the tree", exact=True))
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        with page.expect_response(f"**/{table.path}") as arrived:
            page.mouse.down()
            table.edit("confirm", verdicts={"green.1": True})
            page.evaluate("dispatchEvent(new Event('online'))")
        arrived.value.finished()
        page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
        page.mouse.up()
        expect_total(page, 3)


def test_a_screen_is_told_that_another_has_answered_otherwise(browser, server, table):
    with visit(browser, f"{server.address}#{table.id}/score", **PHONE) as page:
        expect(page.locator(".word.yes")).to_have_count(15)
        page.route("**/revision", lambda route: route.fulfill(json=0))  # so that it acts on what is stale
        table.edit("confirm", verdicts={"green.2": True})
        press(page, "Not met: 7 leaves on the tree")
        expect(page.locator("#notice")).to_contain_text("Another screen has just changed this")
    assert table.game["result"]["total"] == 2


def test_a_name_that_is_cleared_key_by_key_gives_way_to_the_date(browser, server, table):
    table.set_up(name="Oak")
    with visit(browser, f"{server.address}#{table.id}/keep", **PHONE) as page:
        for key in ("End", "Backspace", "Backspace", "Backspace"):
            page.get_by_label("Name of this game").press(key)
        expect(page.locator(".name")).to_contain_text("Tree of")
        expect(page.get_by_label("Name of this game")).to_have_value("")
