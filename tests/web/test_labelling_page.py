"""The labelling page, in a real browser."""

import itertools
from urllib.parse import urlsplit

import pytest
from labelled import by_id, contents
from playwright.sync_api import expect
from scripted import READER, SIZE, marks, photo, project
from serving import LAPTOP, box_of, visit

from kunugi.datasets.labels.sidecar import label_file, read_labels
from kunugi.web.labelling.album import Album
from kunugi.web.labelling.routes import labelling_app
from kunugi.web.server.listener import Server

expect.set_options(timeout=20_000)


@pytest.fixture
def photos(tmp_path):
    """In the order in which the page lists them."""
    paths = [tmp_path / f"{bearing:03}.jpg" for bearing in (260, 0, 120)]
    for path in paths:
        path.write_bytes(photo(int(path.stem)))
    return paths


def server_of(folder, port=0):
    album = Album(folder)
    list(album.propose(READER))
    return Server(labelling_app(album), "127.0.0.1", port).running()


@pytest.fixture
def labelling(browser, photos, tmp_path):
    with server_of(tmp_path) as server, visit(browser, server.address, **LAPTOP) as page:
        expect(page.locator(".label")).to_have_count(14)
        yield page


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def choose(page, piece):
    page.locator(f"[data-key='label {piece}']").click()


def expect_photo(page, name):
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def turn(page, key, name):
    page.keyboard.press(key)
    expect_photo(page, name)


def on_disk(page, folder):
    expect(page.locator("#saved")).to_have_text("Saved")
    return contents(folder)


def drag(page, start, end):
    """Between two places in fractions of the photo."""
    to_screen = "(stage, [x, y]) => new DOMPoint(x, y).matrixTransform(stage.getScreenCTM()).toJSON()"
    for (x, y), act in ((start, page.mouse.down), (end, page.mouse.up)):
        spot = page.locator(".stage").evaluate(to_screen, [x * SIZE[0], y * SIZE[1]])
        page.mouse.move(spot["x"], spot["y"], steps=2)
        act()


def stored(page, path):
    expect(page.locator("#saved")).to_have_text("Saved")
    return by_id(path)


def test_labels_are_corrected_undone_and_confirmed(labelling, tmp_path):
    page, path, truth = labelling, tmp_path / "260.jpg", marks(260)
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["260.jpg", "000.jpg", "120.jpg"])
    lantern = truth["lantern1"]
    drag(page, lantern.centre, lantern.centre)
    expect(page.get_by_role("heading", name="Lantern 1")).to_be_visible()
    drag(page, lantern.ends[0], (0.45, 0.25))
    stored(page, path)  # the answer can move the photo, which must not happen in mid-drag
    drag(page, lantern.box[2:], (0.7, 0.7))
    page.keyboard.press("s")
    page.get_by_role("button", name="twig 3").click()
    label = stored(page, path)["lantern1"]
    assert label.points[1][:2] == pytest.approx((0.45, 0.25), abs=0.003)
    assert label.box == pytest.approx((*lantern.box[:2], 0.7, 0.7), abs=0.003)
    assert (label.on, label.source) == (("twig3",), "user")

    drag(page, (0.65, 0.65), (0.6, 0.65))
    page.keyboard.press("Shift+Digit4")
    label = stored(page, path)["lantern1"]
    assert (label.kind, label.points[1][0]) == ("nest", pytest.approx(0.4, abs=0.004))
    page.keyboard.press("Delete")
    assert "lantern1" not in stored(page, path)
    page.keyboard.press("Control+z")
    assert stored(page, path)["lantern1"] == label

    def width():
        return float(page.locator(".stage").get_attribute("viewBox").split()[2])

    before = width()
    page.keyboard.press("+")
    assert width() == pytest.approx(before / 1.4)

    press(page, "Delete 13 unchecked labels")
    assert list(stored(page, path)) == ["lantern1"]
    press(page, "Undo")
    assert stored(page, path)["leaf1"].source == "model"
    assert not read_labels(path).confirmed
    page.keyboard.press("c")
    expect_photo(page, "000.jpg")
    assert (stored(page, path)["lantern1"].on, read_labels(path).confirmed) == (("twig3",), True)
    assert path.read_bytes() == photo(260)


def test_a_piece_drawn_in_two_photos_is_proposed_in_the_third(labelling, tmp_path):
    page, ends = labelling, [(0.3, 0.2, 0.5), (0.3, 0.2, 0.3)]
    page.keyboard.press("f")
    page.keyboard.press("3")
    drag(page, *project(260, ends))
    turn(page, "n", "000.jpg")
    page.get_by_role("button", name="Place lantern 2").click()
    page.keyboard.press("f")
    drag(page, *project(0, ends))
    expect(page.get_by_text("Proposed in 1 other photo")).to_be_visible()
    page.keyboard.press("n")
    expect(page.get_by_role("button", name="lantern 2 placed from 3D")).to_be_visible()
    proposed = stored(page, tmp_path / "120.jpg")["lantern2"]
    assert proposed.source == "model"
    assert [*proposed.points[1][:2], *proposed.points[2][:2]] == pytest.approx(
        project(120, ends).ravel(), abs=0.005
    )
    assert not read_labels(tmp_path / "120.jpg").confirmed


def test_undo_takes_back_what_an_edit_spread_and_reaches_into_other_photos(labelling, photos, tmp_path):
    page, start = labelling, contents(tmp_path)
    turn(page, "c", "000.jpg")
    confirmed = on_disk(page, tmp_path)
    choose(page, "leaf3")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    nudged = on_disk(page, tmp_path)
    assert nudged["120.jpg.kunugi.json"] != confirmed["120.jpg.kunugi.json"]
    turn(page, "n", "120.jpg")
    for _ in range(3):
        turn(page, "Control+z", "000.jpg")
    assert on_disk(page, tmp_path) == confirmed
    turn(page, "Control+z", "260.jpg")
    assert on_disk(page, tmp_path) == start
    for _ in range(4):
        page.keyboard.press("Control+Shift+z")
    assert on_disk(page, tmp_path) == nudged


@pytest.mark.parametrize("next_photo_shows", [False, True])
def test_a_double_click_confirms_one_photo_and_taking_it_back_checks_nothing(
    labelling, photos, tmp_path, next_photo_shows
):
    page, start = labelling, contents(tmp_path)
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    spot = box_of(page.get_by_role("button", name="Confirm photo"))
    page.mouse.click(spot["x"] + 60, spot["y"] + 10)
    if next_photo_shows:
        expect_photo(page, "000.jpg")
        page.clock.run_for(400)
    page.mouse.click(spot["x"] + 60, spot["y"] + 10)
    expect_photo(page, "000.jpg")
    page.clock.resume()
    turn(page, "p", "260.jpg")
    assert [read_labels(path).confirmed for path in photos] == [True, False, False]
    press(page, "Take back the confirmation")
    assert on_disk(page, tmp_path) == start


def test_keys_still_work_after_a_menu(labelling, photos, tmp_path):
    page, start = labelling, contents(tmp_path)
    choose(page, "lantern1")
    page.get_by_label("Hook").focus()
    page.keyboard.press("ArrowDown")
    assert stored(page, photos[0])["lantern1"].points[1][2] == 1
    expect(page.locator(".stage .handle.hidden")).to_have_attribute("data-point", "1")
    page.keyboard.press("Control+z")
    page.get_by_label("Kind").focus()
    page.keyboard.press("t")
    turn(page, "n", "000.jpg")
    assert on_disk(page, tmp_path) == start


def test_a_new_support_holds_everywhere_and_is_a_few_tabs_away(labelling, photos):
    page = labelling
    choose(page, "leaf2")
    for _ in range(4):
        page.keyboard.press("Tab")
    expect(page.get_by_label("Rests on")).to_be_focused()
    page.get_by_label("Rests on").select_option("twig3")
    expect(
        page.get_by_text("not moved in the other photos, because it is checked in this photo only")
    ).to_be_visible()
    turn(page, "n", "000.jpg")
    choose(page, "leaf2")
    page.keyboard.press("ArrowLeft")
    assert [stored(page, path)["leaf2"].on for path in photos] == [("twig3",)] * 3
    page.keyboard.press("s")
    page.keyboard.press("Enter")  # on the nearest
    assert [stored(page, path)["leaf2"].on for path in photos] == [("twig2",)] * 3


def test_deleting_the_unchecked_labels_does_only_that(labelling, photos):
    page = labelling
    choose(page, "leaf2")
    page.keyboard.press("a")
    press(page, "Delete 13 unchecked labels")
    assert {name: label.on for name, label in stored(page, photos[0]).items()} == {"leaf2": ("twig2",)}
    for name in ("000.jpg", "120.jpg"):
        turn(page, "n", name)
        choose(page, "twig1")
        press(page, "This label is right")
    assert list(stored(page, photos[0])) == ["leaf2", "twig1"]


def test_a_leaf_that_holds_a_twig_is_not_confirmed(labelling, photos):
    page = labelling
    choose(page, "twig1")
    page.get_by_label("Kind").select_option("leaf")
    press(page, "Confirm photo")
    expect(page.locator("#notice")).to_contain_text(
        "cannot be confirmed yet: twig 2, a twig, cannot rest on twig 1, a leaf"
    )
    expect(page.get_by_role("heading", name="Twig 2")).to_be_visible()
    assert not read_labels(photos[0]).confirmed


def test_no_handle_of_a_nest_covers_another(labelling):
    choose(labelling, "nest1")
    boxes = [box_of(handle) for handle in labelling.locator(".handle").all()]
    middles = [complex(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]
    assert len(middles) == 7
    assert min(abs(one - other) for one, other in itertools.combinations(middles, 2)) >= 14


def test_edits_made_while_the_server_is_down_are_saved_after_its_restart(browser, photos, tmp_path):
    with browser.new_context(**LAPTOP) as context:
        page = context.new_page()
        with server_of(tmp_path) as server:
            page.goto(server.address)
            choose(page, "leaf2")
        page.get_by_label("Rests on").select_option("twig3")
        choose(page, "leaf3")
        page.keyboard.press("Delete")
        expect(page.get_by_role("alert")).to_contain_text("Your last edits are not saved")
        with server_of(tmp_path, urlsplit(server.address).port) as server:
            page.close()
            page = context.new_page()
            page.goto(server.address)
            expect(page.locator("#notice")).to_contain_text("are saved now")
    assert [(by_id(path)["leaf2"].on, "leaf3" in by_id(path)) for path in photos[:2]] == [
        (("twig3",), False),
        (("twig3",), True),
    ]


DAMAGE = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:900]),
    "is missing": lambda path: path.unlink(),
    "is gone": lambda path: label_file(path).unlink(),
    "no such key": lambda path: label_file(path).write_text('{"confirmed": true, "Labels": []}'),
}


def test_a_damaged_photo_or_label_file_is_reported_alone(browser, photos, tmp_path):
    paths = {words: tmp_path / f"{number}0.jpg" for number, words in enumerate(DAMAGE, 1)}
    for path in paths.values():
        path.write_bytes(photo(int(path.stem)))
    with server_of(tmp_path) as server:
        for words, path in paths.items():
            DAMAGE[words](path)
        with visit(browser, server.address, **LAPTOP) as page:
            for words, path in paths.items():
                page.get_by_role("link", name=path.name).filter(has_not_text="120").click()
                expect(page.get_by_role("alert")).to_contain_text(words)
                expect(page.get_by_role("button", name="Confirm photo")).to_have_count(0)
            page.get_by_role("link", name="260.jpg").click()
            press(page, "Confirm photo")
            expect_photo(page, "000.jpg")
            expect(page.get_by_role("navigation")).to_contain_text("1 of 7 confirmed")
    assert read_labels(photos[0]).confirmed
