"""The site's main flows in WebKit, Firefox and Chromium, with one browser each. WebKit imitates an iPhone."""

import base64
import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from engines import ENGINES, started
from hosting import hosted
from PIL import Image
from tab import HAND, Tab

import kunugi
from kunugi.datasets.simulator.synth import Recipe, synthesise
from kunugi.evaluation.ground_truth import GroundTruth
from kunugi.games.saved_game import parse_saved_game
from kunugi.models import ONNX
from kunugi.vision import read
from kunugi.web.site import build

PHOTOS = sorted((Path(kunugi.__file__).parent / "datasets/demo").glob("*.jpg"))[:3]
WATCHED = (Path(__file__).parents[1] / "support/watched.js").read_text()
# As iOS 16 and 17 do, at the lowest limit that is reported of them. And the site must not look for a GPU.
LITTLE_SHARED_MEMORY = """
WebAssembly.Memory = new Proxy(WebAssembly.Memory, { construct(Memory, [limits]) {
  if (limits.shared && limits.maximum > 4096) throw new RangeError("Out of memory");
  return new Memory(limits);
} });
Object.defineProperty(navigator, "gpu", { get() { throw new Error("WebGPU was asked for.") } });
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engines")
    static = shutil.copytree(build.STATIC, folder / "static")
    for name, prelude in {"boot.js": WATCHED, "network-worker.js": LITTLE_SHARED_MEMORY}.items():
        (static / "site" / name).write_text(prelude + (static / "site" / name).read_text())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "STATIC", static)
        build.build_site(folder / "host/kunugi", ONNX)
    return folder / "host/kunugi"


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """A tree from so many sides that, as on a real walk, no stretch of the round lacks a frame."""
    (folder,) = synthesise(tmp_path_factory.mktemp("filmed"), Recipe(30, 640), range(700_000, 700_001))
    return folder


@pytest.fixture(scope="module", params=ENGINES)
def tab(request, site, tmp_path_factory):
    """After a first visit, which it notes in `greeting`. The host is down from then on."""
    folder = tmp_path_factory.mktemp(request.param)
    with hosted(site) as host, started(request.param, folder) as driver:
        tab = Tab(driver, host.address)
        tab.is_iphone, tab.downloads = request.param == "webkit", folder / "downloads"
        driver.get(host.address)
        tab.see("Kunugi now works offline")
        tab.greeting, host.is_down = tab.text(), True
        yield tab


@pytest.fixture(autouse=True)
def _no_faults(tab):
    yield
    assert tab.run("const { faults } = localStorage; delete localStorage.faults; return faults") is None


@pytest.fixture(scope="module")
def game(tab):
    """The address of a game whose tab was killed in its first photo. `tab.at_once` is the list after that."""
    tab.press("Score a finished tree", "All games")  # which leaves no game
    tab.new_game()
    tab.until("!Object.keys(localStorage).some((key) => key.startsWith('kunugi-outbox'))")  # the cards are in
    tab.run("window.createImageBitmap = () => new Promise(() => (window.isStuck = true))")
    tab.choose("#gallery", *PHOTOS)
    tab.until("window.isStuck")
    place = tab.run("return location.hash.split('/')[0]")
    tab.replace(f"{tab.address}?stalled")  # no reader ever starts there
    tab.find(".games li")
    tab.at_once = tab.run("return [...document.querySelectorAll('.games li')].map((row) => row.innerText)")
    tab.driver.get(f"{tab.address}{place}/photos")
    tab.settle(len(PHOTOS))
    return place


def saved(tab, control, folder):
    """The file that a control saves: through the share sheet on the iPhone, and else as a download."""
    tab.press(control)
    if not tab.is_iphone:

        def finished():
            files = list(tab.downloads.iterdir())
            is_whole = len(files) == 1 and files[0].suffix in (".kunugi", ".zip") and files[0].stat().st_size
            return is_whole and files[0]

        return Path(shutil.move(tab.wait(finished, "the download"), folder))
    if tab.wait(lambda: tab.text("dialog") or tab.run("return sheet.files.length"), "the sheet") != 1:
        tab.press("Save or send")
    tab.until("sheet.files.length")
    name, address = tab.driver.execute_async_script("""
        const [file, reader] = [sheet.files.pop(), new FileReader()];
        reader.onload = () => arguments[0]([file.name, reader.result]);
        reader.readAsDataURL(file);""")
    (folder / name).write_bytes(base64.b64decode(address.partition(",")[2]))
    return folder / name


def saved_game(tab, folder):
    tab.step("Keep")
    return parse_saved_game(saved(tab, "Save the whole game", folder).read_bytes())[0]


def test_a_first_visit_guides_only_an_iphone_to_the_home_screen(tab):
    advice = ("Add to Home Screen", "seven days", "while online", "not yet from the Home Screen")
    assert [words in tab.greeting for words in advice] == [tab.is_iphone] * len(advice)


def test_stored_games_are_listed_before_the_reader_starts_and_an_empty_one_is_not(tab, game):
    (row,) = tab.at_once
    assert "Tree of" in row and "Not scored yet" in row


def test_photos_outlast_a_killed_tab_and_are_scored_offline(tab, game, tmp_path):
    tab.go(f"{game}/keep")
    ours, laptops = saved_game(tab, tmp_path), read(PHOTOS)
    assert [photo.name for photo in ours.photos] == [photo.name for photo in PHOTOS]
    assert len(ours.setup.cards) == len(HAND)
    assert len(ours.step.tree.pieces) == pytest.approx(len(laptops.tree.pieces), rel=0.2)
    assert tab.text(".tally") == f"{ours.score().total} / 20"


def test_a_check_is_answered_and_the_saved_game_opens_again(tab, game, tmp_path):
    tab.go(f"{game}/leftovers")
    tab.press("Skip")
    tab.find(".question .answers button")
    tab.run("document.querySelector('.question .answers button').click()")
    tab.find("[data-key=undo]:enabled")
    tab.press("Not met: ")
    tab.find(".word.no[aria-pressed=true]")
    before = saved_game(tab, tmp_path)
    (file,) = tmp_path.iterdir()
    tab.home()
    tab.choose("#saved-game", file)
    tab.find(".word.no[aria-pressed=true]")
    assert not tab.run("return location.hash").startswith(game)
    file.unlink()
    after = saved_game(tab, tmp_path)
    assert (after.result(), after.step.doubts) == (before.result(), before.step.doubts)
    assert [photo.jpeg() for photo in after.photos] == [photo.jpeg() for photo in before.photos]
    tab.press("Delete", "Delete")
    tab.find("main.home")


def test_it_says_how_long_games_last_and_asks_for_a_file_until_there_is_one(tab, game, tmp_path):
    tab.go(f"{game}/cards")
    tab.run("document.querySelector('[name=house_rules]').click()")  # a change since any file
    tab.until("document.querySelector('[name=house_rules]').checked")
    tab.step("Keep")
    tab.see("seven days" if tab.is_iphone else "runs short of space", ".reminder")
    assert "until you delete it" not in tab.text()
    if tab.is_iphone:
        tab.run("Object.assign(sheet, { isStale: true, cancels: true })")
        tab.press("Save it to finish", "Save or send")
        tab.until("!sheet.cancels && !document.querySelector('dialog')")
        assert tab.count(".reminder")
    assert parse_saved_game(saved(tab, "Save it to finish", tmp_path).read_bytes())[0].setup.house_rules
    tab.until("!document.querySelector('.reminder')")


def frame_of(jpeg, frames):
    """The file of the film's frame that a photo shows."""

    def thumbnail(source):
        return np.asarray(Image.open(source).resize((32, 24)), float)

    photo = thumbnail(io.BytesIO(jpeg))
    return min(frames, key=lambda frame: np.abs(thumbnail(frame) - photo).sum())


def test_the_guided_walk_takes_a_round_by_itself_and_leaves_no_canvas(tab, game, filmed, tmp_path):
    frames = sorted(filmed.glob("*.jpg"))
    tab.new_game()
    tab.film(frames[::2] + frames[1::2], Image.open(frames[0]).size)
    tab.press("Start the walk")
    tab.find("main.leftovers")
    tab.step("Photos")
    tab.settle(6)
    tab.until("[...canvases].every((canvas) => !canvas.width)")
    walked = saved_game(tab, tmp_path)
    taken = [frame_of(photo.jpeg(), frames) for photo in walked.photos]
    bearings = np.sort(GroundTruth(filmed).cameras(taken).bearings)
    assert len(bearings) >= 6
    assert np.diff([*bearings, bearings[0] + 360]).max() < 100
    # Timing decides which frames are taken, and the reading cannot place every frame among any others.
    assert len(walked.reading().views) >= len(taken) - 1
    true_pieces = len(json.loads((filmed / "truth.json").read_text())["pieces"])
    assert len(walked.step.tree.pieces) == pytest.approx(true_pieces, rel=0.25)


def test_all_games_go_into_one_file_and_on_an_iphone_into_the_app(tab, game, site, tmp_path):
    tab.home()
    tab.find(".games li")
    count, file = tab.count(".games li"), saved(tab, "Save all games", tmp_path)
    with zipfile.ZipFile(file) as archive:
        games = {name: parse_saved_game(archive.read(name))[0] for name in archive.namelist()}
    assert len(games) == count
    assert [len(one.photos) for name, one in games.items() if game[1:] in name] == [len(PHOTOS)]
    tab.until("!document.body.innerText.includes('in no file yet')")
    if not tab.is_iphone:
        tab.choose("#saved-game", file)
        return tab.see(f"Opened 0 games. Here already: {count}.")

    tab.see("the app starts without those that are here")
    assert tab.run("return localStorage.faults") is None
    with hosted(site) as app:
        tab.driver.get(f"{app.address}?app")
        tab.see("Kunugi now works offline.")
    assert tab.count(".games li, .install") == 0
    tab.choose("#saved-game", file)
    tab.until(f"document.querySelectorAll('.games li').length === {count}")
    tab.go(f"{game}/keep")
    tab.see("until you delete it")
    assert saved_game(tab, tmp_path).result() == next(games[n] for n in games if game[1:] in n).result()
    tab.press("Share")
    tab.see("Send", "dialog")
    assert tab.count("dialog [download]") == 0
    tab.press("Close", "Photos")
    tab.film(PHOTOS[:1], (640, 480))
    tab.press("Start the walk")
    tab.see("Touch the screen now and then")  # the wake lock does nothing here
    tab.press("Stop the camera")
