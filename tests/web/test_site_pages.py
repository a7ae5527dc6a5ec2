"""The static site in Chromium, under a sub-path of a plain host. After its first visit it is offline.

These are its mishaps and its rarer uses. `test_site_engines.py` has the main flows.
"""

import io
import json
import shutil
import struct
from contextlib import contextmanager
from pathlib import Path

import av
import pillow_heif
import pytest
from hosting import hosted
from PIL import ExifTags, Image
from playwright.sync_api import sync_playwright
from serving import PHONE, client_of, download, press, shared, step, table_server

import kunugi
from kunugi.games.saved_game import parse_saved_game
from kunugi.models import ONNX
from kunugi.scoring import score
from kunugi.vision import Reader, read
from kunugi.vision.inputs.images import load_photo
from kunugi.web.server.guard import UPLOAD
from kunugi.web.site import build

DEMO = sorted((Path(kunugi.__file__).parent / "datasets/demo").glob("*.jpg"))
HAND = ["Lighting Tree", "Green Tree", "Singing Tree", "Hallowed Tree", "Colossus Tree"]
PATIENCE = 240_000  # ms; a busy machine is many times slower


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    build.build_site(site := tmp_path_factory.mktemp("host") / "kunugi", ONNX)
    with hosted(site) as server:
        yield server


def film(path, pictures, codec, rate=1):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=rate)
        stream.width, stream.height = pictures[0].size
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def phone(host, tmp_path_factory):
    """No page may fail, or ask another host."""
    folder = tmp_path_factory.mktemp("phone")
    faults = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(
            folder / "profile",
            executable_path=shutil.which("chromium"),
            args=["--no-proxy-server"],
            reduced_motion="reduce",
            **PHONE,
        ) as context,
    ):
        context.set_default_timeout(PATIENCE)
        own = (host.address, "blob:", "data:")
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield context
    assert faults == []


def see(page, text):
    page.get_by_text(text).filter(visible=True).first.wait_for()


def new_game(page):
    page.evaluate("location.hash = ''")
    press(page, "Score a finished tree")
    for card in HAND:
        page.get_by_role("checkbox", name=card).press("Space")
    step(page, "Photos")


def add(page, files):
    page.set_input_files(
        "#gallery", [{"name": name, "mimeType": "image/jpeg", "buffer": file} for name, file in files.items()]
    )


def settle(page, photos):
    page.locator(".tile img").nth(photos - 1).wait_for()
    page.locator(".working").wait_for(state="detached")


def saved(page, label):
    step(page, "Keep")
    return download(page, label).path().read_bytes()


def saved_game(page):
    return parse_saved_game(saved(page, "Save the whole game"))[0]


def verdicts(tree, doubts):
    return [one for card in score(tree, doubts=doubts).cards for one in card.conditions]


@contextmanager
def online(phone, host):
    host.is_down = False
    phone.set_offline(False)
    yield
    host.is_down = True
    phone.set_offline(True)


@pytest.fixture(scope="module")
def page(phone, host):
    """The site after a first visit whose download broke off, opened again with no network."""
    page = phone.pages[0]
    with online(phone, host):
        host.cut = "packs/libraries"
        page.goto(host.address)
        new_game(page)
        see(page, "The download broke off")
        host.cut = "nothing"
        press(page, "Try again")
        page.get_by_role("progressbar").wait_for()
        see(page, "Kunugi now works offline")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    return page


def test_cards_picked_during_a_broken_download_are_kept(page):
    see(page, "Tree of")  # the name that Python gives
    step(page, "Cards")
    page.get_by_role("link", name="Take the photos").wait_for()
    assert page.get_by_role("checkbox", checked=True).count() == len(HAND)


def test_it_can_be_installed_and_has_threads_on_a_plain_host(page, phone, host):
    assert page.evaluate("crossOriginIsolated")
    assert phone.new_cdp_session(page).send("Page.getInstallabilityErrors")["installabilityErrors"] == []


def turned_on_its_side(path):
    """As a phone held upright saves it."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 30
    Image.open(path).rotate(90, expand=True).save(file := io.BytesIO(), "JPEG", quality=95, exif=exif)
    return file.getvalue()


def test_a_game_from_files_outlasts_a_dead_worker_and_moves_to_the_laptop_and_back(page, tmp_path):
    files = {path.name: path.read_bytes() for path in DEMO} | {DEMO[0].name: turned_on_its_side(DEMO[0])}
    new_game(page)
    add(page, files)
    page.locator(".tile img").first.wait_for()
    for worker in page.workers:
        if worker.url.endswith("python-worker.js"):
            worker.evaluate("() => void setTimeout(close)")
    settle(page, 6)
    see(page, "Every side is covered")
    assert not [worker for worker in page.workers if worker.url.endswith("network-worker.js")]

    game = saved_game(page)
    upright = load_photo(files[DEMO[0].name])
    assert (game.photos[0].width, game.photos[0].focal) == (
        upright.pixels.shape[1],
        pytest.approx(upright.focal),
    )
    laptops = read(DEMO)
    pairs = zip(
        verdicts(game.step.tree, game.step.doubts), verdicts(laptops.tree, laptops.doubts), strict=True
    )
    differing = [one.sure and other.sure for one, other in pairs if one.met != other.met]
    assert len(differing) <= 2 and not any(differing)
    assert json.loads(saved(page, "Save the tree file"))["pieces"] == game.result()["tree"]["pieces"]
    assert saved(page, "Save the score sheet").count(b"data:image/jpeg") >= 6
    assert shared(page, "Share").size == (1080, 1350)
    here = page.url
    page.evaluate("location.hash = 'standings'")
    page.get_by_role("button", name="Share").first.press("Enter")
    assert shared(page).width == 1080
    page.goto(here)

    page.evaluate("location.hash = location.hash.replace('keep', 'leftovers')")
    press(page, "Skip")
    page.get_by_role("button", name="Not met: ").first.press("Enter")
    page.get_by_role("button", name="Not met: ", pressed=True).wait_for()
    with table_server(tmp_path, Reader()) as server, client_of(server.address) as laptop:
        path, file = "games/0123456789ab", saved(page, "Save the whole game")
        sent = laptop.put(path, params={"name": "a.kunugi"}, content=file, headers={"Content-Type": UPLOAD})
        assert sent.json()["result"]["cards"] == parse_saved_game(file)[0].result()["cards"]
        laptop.patch(path, json={"name": "From the laptop"}).raise_for_status()
        (tmp_path / "back.kunugi").write_bytes(laptop.get(f"{path}/file").content)
    page.evaluate("location.hash = ''")
    page.set_input_files("#saved-game", tmp_path / "back.kunugi")
    page.get_by_role("button", name="Not met: ", pressed=True).wait_for()
    assert saved_game(page).title == "From the laptop"


def test_a_played_game_outlasts_a_reload_and_a_tree_gets_advice(page):
    page.evaluate("location.hash = ''")
    press(page, "Play a game", "Deal the cards", "Draw the tokens")
    pile = page.get_by_label("The twig pile").inner_text()
    page.reload()
    assert page.get_by_label("The twig pile").inner_text() == pile
    new_game(page)
    press(page, "Enter it by hand")
    page.locator("main.fix").wait_for()
    page.evaluate("location.hash = location.hash.replace('fix', 'earn')")
    see(page, "A leaf on the trunk")


def as_an_iphones(heic, ftyp_bytes):
    """With more brands in its `ftyp` box, and with offsets in `iloc` that count from the file's start."""
    length = int.from_bytes(heic[:4])
    more = b"MiHB" * ((ftyp_bytes - length) // 4)
    moved = bytearray(ftyp_bytes.to_bytes(4) + heic[4:length] + more + heic[length:])
    box = moved.index(b"iloc")
    assert moved[box + 4] == 0 and moved[box + 8 : box + 10] == b"\x44\x40"  # so each item takes 18 bytes
    for item in range(int.from_bytes(moved[box + 10 : box + 12])):
        base, _, offset = struct.unpack_from(">IHI", moved, at := box + 16 + 18 * item)
        struct.pack_into(">IHI", moved, at, 0, 1, base + offset + len(more))
    return bytes(moved)


FILM_FOCAL = """async (bytes) => {
  const { filmFocal } = await import(new URL("focal.js", document.querySelector("script[type=module]").src));
  return filmFocal(new Blob([new Uint8Array(bytes)]));
}"""


def test_the_focal_length_is_read_from_a_heic_however_long_its_list_of_brands(page):
    """None of the engines here decodes HEIC, as Safari does, so only this part of the way is tried."""
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 24
    pillow_heif.from_pillow(Image.new("RGB", (64, 64))).save(file := io.BytesIO(), exif=exif.tobytes())
    older, recent = (as_an_iphones(file.getvalue(), length) for length in (40, 52))
    assert load_photo(recent).focal == load_photo(file.getvalue()).focal
    assert [page.evaluate(FILM_FOCAL, list(one)) for one in (older, recent, b"")] == [24, 24, None]


def test_a_video_gives_its_frames_and_bad_files_are_named(page, tmp_path):
    clip = film(tmp_path / "walk.mp4", [Image.open(path).reduce(2) for path in DEMO[:2]], "libx264")
    whole = DEMO[0].read_bytes()
    bad = {
        "empty.jpg": (b"", "is empty"),
        "words.jpg": (b"no picture", "is no photo that this browser can open"),
        "half.jpg": (whole[: len(whole) // 2], "is cut short or damaged"),
        "words.mp4": (b"no video", "is no video that this browser can play"),
    }
    new_game(page)
    add(page, {name: content for name, (content, _) in bad.items()} | {"walk.mp4": clip.read_bytes()})
    for name, (_, message) in bad.items():
        see(page, f"{name} {message}")
    settle(page, 2)
    assert [picture.name[:13] for picture in saved_game(page).photos] == ["walk.mp4 at 0", "walk.mp4 at 1"]


def test_a_photo_moves_whole_to_another_game(page):
    """Its files are not in Python's memory when the request starts."""
    new_game(page)
    step(page, "Keep")
    page.get_by_label("Name of this game").fill("The target")
    target = page.url
    new_game(page)
    Image.open(DEMO[0]).reduce(4).save(file := io.BytesIO(), "JPEG")
    add(page, {"moving.jpg": file.getvalue()})
    settle(page, 1)
    (before,) = saved_game(page).photos
    step(page, "Photos")
    press(page, "Enlarge photo 1", "Move to another game")
    page.get_by_role("button", name="The target").press("Enter")
    see(page, "Moved to")
    assert saved_game(page).photos == []
    page.goto(target)
    page.locator(".name", has_text="The target").wait_for()
    assert [photo.files for photo in saved_game(page).photos] == [before.files]


FILL_THE_STORAGE = """() => {
  const { put } = IDBObjectStore.prototype;
  self.makeRoom = () => void (IDBObjectStore.prototype.put = put);
  IDBObjectStore.prototype.put = () => { throw new DOMException("Full", "QuotaExceededError") };
}"""


def test_full_storage_loses_nothing(page):
    new_game(page)
    see(page, "Tree of")
    assert saved_game(page).setup.cards  # so no change is still on its way
    step(page, "Photos")
    *_, python = (worker for worker in page.workers if worker.url.endswith("python-worker.js"))
    python.evaluate(FILL_THE_STORAGE)
    add(page, {"first.jpg": DEMO[0].read_bytes()})
    see(page, "storage is full")
    assert page.locator(".tile img").count() == 0
    assert saved_game(page).setup.cards  # a file can still be saved
    step(page, "Photos")
    python.evaluate("() => makeRoom()")
    press(page, "Retry")
    settle(page, 1)


def test_a_photo_that_ends_the_tab_each_time_is_not_tried_for_ever(page, phone):
    new_game(page)
    # Decoding never ends, and the reload stands for the crash.
    hang = "window.createImageBitmap = () => new Promise(() => (window.isStuck = true))"
    devtools = phone.new_cdp_session(page)
    devtools.send("Page.enable")
    script = devtools.send("Page.addScriptToEvaluateOnNewDocument", {"source": hang})
    page.evaluate(f"() => {{ {hang} }}")
    add(page, {"huge.jpg": DEMO[0].read_bytes()})
    for crash in (1, 2):
        page.wait_for_function("() => window.isStuck")
        if crash == 2:
            devtools.send("Page.removeScriptToEvaluateOnNewDocument", script)
        page.reload()
    see(page, "huge.jpg: Kunugi's reader stopped")
    press(page, "Retry")
    settle(page, 1)


STORE_FILES = """(files) => new Promise((resolve) => {
  indexedDB.open("kunugi-games", 1).onsuccess = ({ target }) => {
    const transaction = target.result.transaction("files", "readwrite");
    const store = transaction.objectStore("files");
    for (const [game, name, bytes] of files) store.put(new Uint8Array(bytes), [game, name, 0.5]);
    transaction.oncomplete = () => resolve();
  };
})"""


def test_games_in_the_second_releases_browser_storage_open_whole(page):
    """That release kept each file of a stored game under its folder, its name and a version."""
    data = Path(__file__).parents[1] / "files" / "data-format-2"
    page.evaluate(
        STORE_FILES, [[one.parent.name, one.name, list(one.read_bytes())] for one in data.glob("games/*/*")]
    )
    games = json.loads((data / "shown.json").read_bytes())
    page.evaluate("location.hash = ''")
    for game_id, shown in games.items():
        page.locator(f"[data-key='{game_id}']", has_text=shown["name"]).wait_for()
    for game_id, shown in games.items():
        page.evaluate(f"location.hash = '{game_id}/score'")
        page.locator(".name", has_text=shown["name"]).wait_for()
        game = saved_game(page)
        assert (game.score().total, len(game.photos)) == (shown["total"], len(shown["marks"]))


def test_a_browser_that_is_too_old_is_told_so(page, phone, host):
    with phone.new_page() as old:
        old.add_init_script("delete window.DecompressionStream")
        old.goto(host.address)
        assert "too old" in old.get_by_role("alert").inner_text()


def test_games_outlast_an_update_of_the_site(page, phone, host, monkeypatch):
    new_game(page)
    step(page, "Keep")
    page.get_by_label("Name of this game").fill("Before the update")
    assert saved_game(page).title == "Before the update"
    monkeypatch.setattr(build, "LAPTOP_ONLY", (*build.LAPTOP_ONLY, "detector"))
    monkeypatch.setattr(build, "_HEAD", build._HEAD + '<meta name="second">')
    build.build_site(host.site, ONNX)
    with online(phone, host):
        page.evaluate("navigator.serviceWorker.ready.then((registration) => void registration.update())")
        see(page, "A new version of Kunugi is ready")
    press(page, "Update")
    page.locator("meta[name=second]").wait_for(state="attached")
    see(page, "Before the update")
