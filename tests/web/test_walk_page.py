"""The guided walk's screen, with Chromium's own fake camera and scripted guidance."""

import pytest
from playwright.sync_api import expect
from serving import Table, box_of, client_of, press, step, table_server, visit

# The laptop's page, dressed as the site on a first visit. Each glance waits until a test answers it.
AS_THE_SITE = """async () => {
  const load = (name) => import(`${location.pathname}static/${name}.js`);
  const [{ guidedWalk }, { status, tell }, { transport }] =
    await Promise.all(["site/walk", "site/status", "common/transport"].map(load));
  const style = Object.assign(document.createElement("link"), { rel: "stylesheet" });
  style.href = "static/site/site.css";
  await new Promise((onload) => document.head.append(Object.assign(style, { onload })));
  document.querySelector(".bars").append(status);
  tell("offline", "Kunugi now works offline.", { dismissible: true });
  transport.camera = (table, onchange) => guidedWalk(table, onchange, (frame, isFirst, isTaken) =>
    new Promise((answer) => (window.glance = { answer, isTaken })));

  window.canvases = new Set();
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (...args) {
    canvases.add(this);
    return getContext.apply(this, args);
  };
  window.locks = 0;
  navigator.wakeLock.request = async () => (locks += 1, { release: () => (locks = 0) });
}"""
LONGEST = "Every side is covered, and one more photo makes it surer: step to your right."


@pytest.fixture
def page(browser, tmp_path):
    with table_server(tmp_path) as server, client_of(server.address) as client:
        address = f"{server.address}#{Table(client).id}/cards"
        with visit(browser, address, is_mobile=True, has_touch=True) as page:
            page.evaluate(AS_THE_SITE)
            step(page, "Photos")
            yield page


def answer(page, **guidance):
    """Returns whether the glance was at a photo taken by hand."""
    page.wait_for_function("() => window.glance")
    return page.evaluate(
        "(guidance) => { const was = glance; glance = null; was.answer(guidance); return was.isTaken }",
        {"advice": "Scripted", "sides": [True] * 3 + [False] * 3, **guidance},
    )


def edges(locator):
    box = box_of(locator)
    return box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]


def overlap(one, other):
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


@pytest.mark.parametrize(("width", "height"), [(390, 664), (720, 340), (320, 480)])
def test_the_ring_and_the_advice_lie_on_the_picture_and_under_nothing(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    press(page, "Start the walk")
    answer(page, advice=LONGEST, take=True)
    page.get_by_role("link", name="See the score").wait_for()
    picture = edges(page.locator(".walk video"))
    shown = [edges(page.locator(".walk .ring")), edges(page.get_by_text(LONGEST))]
    others = list(map(edges, page.locator(":is(.actions > *, nav, .top, .bars):visible").all()))
    assert len(others) == 4
    for left, top, right, bottom in (picture, *shown, *others):
        assert 0 <= left < right <= width and 0 <= top < bottom <= height
    assert all(overlap(one, picture) for one in shown)
    assert not any(overlap(one, other) for one in shown for other in others)
    page.get_by_role("button", name="Stop the camera").tap()
    expect(page.get_by_role("navigation")).to_be_visible()


def test_it_ends_once_it_has_taken_a_photo_and_the_round_is_complete(page):
    press(page, "Start the walk")
    answer(page, take=True)
    answer(page, complete=True)
    expect(page.locator("main.photos")).to_have_count(0)


def test_a_round_that_was_complete_leaves_the_camera_on_for_photos_by_hand(page):
    press(page, "Start the walk")
    assert not answer(page, complete=True)
    page.wait_for_function("() => window.glance")
    press(page, "Take a photo")
    assert [answer(page, complete=True), answer(page, complete=True, take=True)] == [False, True]
    assert not answer(page, complete=True)
    press(page, "Stop the camera")
    expect(page.locator(".tile img")).to_have_count(1)


def test_two_canvases_serve_every_glance_and_are_freed(page):
    press(page, "Start the walk")
    for _ in range(5):
        answer(page)
    page.wait_for_function("() => window.glance")
    press(page, "Stop the camera")
    answer(page)
    page.wait_for_function("() => [...canvases].every((canvas) => !canvas.width)")
    assert page.evaluate("canvases.size") == 2


def test_it_goes_on_after_the_screen_was_locked(page):
    press(page, "Start the walk")
    page.wait_for_function("() => window.glance")
    page.evaluate("document.querySelector('video').pause()")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    answer(page)
    page.wait_for_function("() => window.glance")
    assert page.evaluate("[locks, document.querySelector('video').paused]") == [2, False]
    expect(page.get_by_text("Touch the screen")).to_be_hidden()


def test_an_old_refusal_goes_when_the_camera_starts(page):
    page.evaluate("""() => void (navigator.mediaDevices.getUserMedia = async () => {
      delete navigator.mediaDevices.getUserMedia;
      throw new DOMException("No", "NotAllowedError");
    })""")
    press(page, "Start the walk")
    expect(page.locator("#notice")).to_contain_text("The camera was refused")
    press(page, "Start the walk")
    page.wait_for_function("() => window.glance")
    assert page.locator("#notice").inner_text() == ""


def test_a_photo_that_is_refused_stops_the_walk_so_that_its_message_shows(page):
    page.route("**/files?*", lambda route: route.fulfill(status=507, json={"detail": "The storage is full."}))
    press(page, "Start the walk")
    answer(page, take=True)
    page.get_by_text("The storage is full.").wait_for(state="attached")
    page.evaluate("window.glance?.answer({ advice: '', sides: [] })")
    expect(page.get_by_text("The storage is full.")).to_be_visible()
