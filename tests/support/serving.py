"""Servers on loopback, and a browser to visit them with."""

import re
import shutil
from contextlib import contextmanager

import httpx
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from scripted import CARDS, READER, photo

from kunugi.games.photo import new_id
from kunugi.web.server.guard import UPLOAD
from kunugi.web.server.listener import Server
from kunugi.web.table.routes import table_app

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
LAPTOP = {"viewport": {"width": 1366, "height": 800}}

expect.set_options(timeout=20_000)


def table_server(folder, reader=READER):
    return Server(table_app(folder / "games", folder / "photos", reader), "127.0.0.1", 0).running()


def client_of(address):
    return httpx.Client(base_url=address + "api/", trust_env=False, verify=False, timeout=120)


class Table:
    """One game, driven as the page drives it."""

    def __init__(self, client, cards=CARDS, **settings):
        self.client, self.id = client, new_id()
        self.path = f"games/{self.id}"
        client.put(self.path).raise_for_status()
        self.set_up(
            cards=dict.fromkeys(cards, True), **{"leftovers_asked": True} | settings
        ).raise_for_status()

    @property
    def game(self):
        return self.client.get(self.path).json()

    def set_up(self, **settings):
        return self.client.patch(self.path, json=settings)

    def upload(self, name, content):
        headers = {"Content-Type": UPLOAD}
        return self.client.put(f"{self.path}/files", params={"name": name}, content=content, headers=headers)

    def read(self, replace=False):
        return self.client.post(f"{self.path}/reading", json={"replace": replace}).raise_for_status().json()

    def photograph(self, bearings=(0, 120, 240)):
        for bearing in bearings:
            self.upload(f"{bearing}.jpg", photo(bearing)).raise_for_status()
        return self.read()

    def try_edit(self, op, screen=None, **fields):
        request = {"edit": {"op": op, **fields}, "screen": screen, "reading": self.game["reading"]}
        return self.client.post(f"{self.path}/edits", json=request)

    def edit(self, op, **fields):
        return self.try_edit(op, **fields).raise_for_status().json()


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "The page's tests need Chromium: apt-get install chromium"
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream", "--no-proxy-server"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser


@contextmanager
def visit(browser, address, **device):
    """A page that must raise no error, break no security policy, and ask no other server for anything."""
    faults = []
    with browser.new_context(**device) as context:
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        home = address.partition("#")[0]
        page.on(
            "request", lambda sent: sent.url.startswith((home, "blob:", "data:")) or faults.append(sent.url)
        )
        page.goto(address)
        try:
            yield page
        finally:
            assert faults == []


def press(page, *names):
    """By keyboard, since the page takes two quick taps on one spot for one."""
    for name in names:
        page.get_by_role("button", name=name, exact=True).first.and_(page.locator(":enabled")).press("Enter")


def step(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).press("Enter")
    expect(page.locator(f"main.{name.lower()}")).to_be_visible()


def box_of(locator):
    """An element that is drawn anew while it is measured has no box, so this asks until two agree."""
    box = None
    for _ in range(100):
        before, box = box, locator.bounding_box()
        if box and box == before:
            return box
    raise AssertionError(f"{locator} does not come to rest")


def expect_total(page, total):
    expect(page.locator(".tally")).to_have_text(f"{total} / 20")


def file_of(name, content):
    return {"name": name, "mimeType": "image/jpeg", "buffer": content}


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("link", name=label).press("Enter")
    return started.value


def shared(page, *buttons):
    """The picture that a Share button offers."""
    press(page, *buttons)
    picture = Image.open(download(page, re.compile("^Save$")).path())
    press(page, "Close")
    return picture
