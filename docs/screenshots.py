"""Retakes the pages' pictures in docs/images, with the default model.

    python docs/screenshots.py [PHOTOS]

PHOTOS is a folder of one tree's JPEG photos and its game.toml, by default the demo.
Needs the `dev` extra and Chromium.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from kunugi.games.game_file import load_game_file
from kunugi.games.setup import Setup
from kunugi.scoring.cards import CARDS
from kunugi.vision import Reader
from kunugi.web.labelling.album import Album
from kunugi.web.labelling.routes import labelling_app
from kunugi.web.server.listener import LOOPBACK, Server
from kunugi.web.table.routes import table_app

HERE = Path(__file__).resolve().parent
PHONE = {
    "viewport": {"width": 360, "height": 740},
    "is_mobile": True,
    "has_touch": True,
    "device_scale_factor": 1.5,
}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
GAP = 24


def screenshot(page):
    page.wait_for_timeout(500)  # for the photos to be decoded and drawn
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def save(name, *shots):
    width, height = shots[0].size
    strip = Image.new("RGB", (len(shots) * (width + GAP) - GAP, height), "white")
    for position, one in enumerate(shots):
        strip.paste(one, (position * (width + GAP), 0))
    (HERE / "images").mkdir(exist_ok=True)
    strip.save(HERE / "images" / name, quality=85)
    print(f"Wrote docs/images/{name}")


def light_up_the_most(page):
    """Taps the condition that counts the most pieces, short of the whole tree."""
    conditions, counts = page.locator(".condition").all()[:9], []
    for condition in conditions:
        condition.press("Enter")
        counts.append(page.locator(".split > .viewer .photo-view .lit").count())
        condition.press("Enter")
    conditions[counts.index(max(counts))].click()


def table(browser, address, photos):
    setup = Setup(**load_game_file(photos[0].with_name("game.toml")))
    page = browser.new_page(**PHONE)
    page.goto(address)
    page.get_by_role("button", name="Score a finished tree").press("Enter")
    for card in setup.cards:
        page.get_by_role("checkbox", name=CARDS[card].name).press("Space")
    for seat, acorns in enumerate(setup.acorns if "harvester" in setup.cards else (), 1):
        if seat > 2:
            page.get_by_role("button", name="Add a player").press("Enter")
        page.get_by_label(f"Player {seat}").fill(str(acorns))
    page.get_by_role("link", name="Take the photos").press("Enter")
    page.set_input_files("#gallery", photos[:4])
    page.locator(".tally").wait_for(timeout=120_000)
    page.locator(".working").wait_for(state="detached", timeout=120_000)
    shots = [screenshot(page)]
    page.set_input_files("#gallery", photos[4:])
    page.get_by_role("link", name="See the score").click()
    page.locator("main.leftovers, .verdict").first.wait_for()
    if page.locator("main.leftovers").count():
        page.get_by_role("button", name="Skip").press("Enter")
    page.locator(".verdict").wait_for()
    page.locator(".working").wait_for(state="detached", timeout=120_000)
    shots.append(screenshot(page))
    light_up_the_most(page)
    page.locator(".condition[aria-pressed=true]").evaluate("row => row.scrollIntoView()")
    page.mouse.wheel(0, -40)
    shots.append(screenshot(page))

    laptop = browser.new_page(**LAPTOP)
    laptop.goto(page.url)
    laptop.locator(".verdict").wait_for()
    save("table-laptop.jpg", screenshot(laptop))

    page.get_by_role("navigation").get_by_role("link", name="Fix").click()
    page.locator(".chip:has(.shimenawa), .chip:has(.lantern)").last.press("Enter")
    page.evaluate("document.activeElement.blur()")
    save("table.jpg", *shots, screenshot(page))


def labelling(browser, address):
    page = browser.new_page(**LAPTOP)
    page.goto(address)
    page.locator("aside .entry:has(.twig)").first.click()
    save("labelling.jpg", screenshot(page))


def main():
    photos = sorted(Path(sys.argv[1] if sys.argv[1:] else HERE.parent / "datasets" / "demo").glob("*.jpg"))
    reader = Reader()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with Server(
            table_app(Path(scratch, "games"), Path(scratch), reader), LOOPBACK, 0
        ).running() as server:
            table(browser, server.address, photos)
        (tree := Path(scratch, "photos", "tree-1")).mkdir(parents=True)
        for photo in photos:
            shutil.copy(photo, tree)
        album = Album(tree.parent)
        list(album.propose(reader))
        with Server(labelling_app(album), LOOPBACK, 0).running() as server:
            labelling(browser, server.address)


if __name__ == "__main__":
    main()
