"""A tab of the site in any engine, driven as a player drives it."""

import base64
import time
from contextlib import suppress

from selenium.common.exceptions import (
    ElementNotInteractableException,
    JavascriptException,
    StaleElementReferenceException,
)
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

HAND = ["Lighting Tree", "Green Tree", "Singing Tree", "Hallowed Tree", "Colossus Tree"]
PATIENCE = 300  # seconds; a busy machine is many times slower
REDRAWN = (StaleElementReferenceException, ElementNotInteractableException, JavascriptException)

_CONTROL = """
const within = document.querySelector("dialog[open]") ?? document;
const nameOf = (control) => (control.getAttribute("aria-label") ?? control.textContent).trim();
return [...within.querySelectorAll("a, button:enabled, input")]
  .find((control) => control.getClientRects().length && nameOf(control).startsWith(arguments[0]));
"""
# A film of these JPEGs in place of the camera, which only Chromium can fake from a file. It moves on by one
# picture at each look, so a slow machine sees no less of it.
_CAMERA = """
const [frames, [width, height]] = arguments;
const jpegs = frames.map((text) => new Blob([Uint8Array.from(atob(text), (sign) => sign.charCodeAt(0))]));
const canvas = Object.assign(document.createElement("canvas"), { width, height });
const [context, { drawImage }] = [canvas.getContext("2d"), CanvasRenderingContext2D.prototype];
let frame = 0;
async function advance() {
  const bitmap = await createImageBitmap(jpegs[frame++ % jpegs.length]);
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
}
CanvasRenderingContext2D.prototype.drawImage = function (source, ...place) {
  drawImage.call(this, source, ...place);
  if (source instanceof HTMLVideoElement) advance();
};
MediaDevices.prototype.getUserMedia = async () => {
  await advance();
  const stream = canvas.captureStream(5);
  // A canvas sends a frame only when it is drawn on.
  const timer = setInterval(() => (stream.active ? context.fillRect(0, 0, 1, 1) : clearInterval(timer)), 200);
  return stream;
};
window.canvases?.delete(canvas);
"""


class Tab:
    def __init__(self, driver, address):
        self.driver, self.address, self.run = driver, address, driver.execute_script

    def wait(self, ask, what):
        """The first true answer."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(*REDRAWN):
                if answer := ask():
                    return answer
            time.sleep(0.15)
        raise AssertionError(f"Waited in vain for {what}. The page says:\n{self.text()}")

    def until(self, expression, *arguments):
        return self.wait(lambda: self.run(f"return {expression}", *arguments), f"{expression} {arguments}")

    def text(self, selector="body"):
        return self.run("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def count(self, selector):
        return self.run("return document.querySelectorAll(arguments[0]).length", selector)

    def see(self, text, selector="body"):
        self.wait(lambda: text in self.text(selector), repr(text))

    def find(self, selector):
        self.wait(lambda: self.count(selector), selector)

    def press(self, *names, key=Keys.ENTER):
        """The first control whose name starts so. By keyboard, since two quick taps count as one."""

        def pressed(name):
            if control := self.run(_CONTROL, name):
                control.send_keys(key)
            return control

        for name in names:
            self.wait(lambda name=name: pressed(name), f"a control named {name!r}")

    def step(self, name):
        self.press(name)
        self.find(f"main.{name.lower()}")

    def go(self, place):
        """`place` is a game's id and a step, as in the address."""
        self.home()
        self.run("location.hash = arguments[0]", place)
        self.find(f"main.{place.rpartition('/')[2]}")

    def home(self):
        self.run("location.hash = ''")
        self.find("main.home")

    def new_game(self):
        self.home()
        self.press("Score a finished tree")
        self.press(*HAND, key=Keys.SPACE)
        self.step("Photos")

    def choose(self, picker, *paths):
        self.find(picker)
        self.driver.find_element(By.CSS_SELECTOR, picker).send_keys("\n".join(map(str, paths)))

    def settle(self, photos):
        """Wait until so many photos are read."""
        self.wait(lambda: self.count(".tile img") >= photos and not self.count(".working"), "the reading")

    def reload(self):
        """Selenium's own `refresh` bypasses Firefox's service worker."""
        self.run("window.isOld = true; setTimeout(() => location.reload())")
        self.until("!window.isOld && Boolean(document.querySelector('main'))")

    def replace(self, address):
        """Close this tab in the middle of its work, and open another."""
        old = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        new = self.driver.current_window_handle
        self.driver.switch_to.window(old)
        self.driver.close()
        self.driver.switch_to.window(new)
        self.driver.get(address)

    def film(self, paths, size):
        self.run(_CAMERA, [base64.b64encode(path.read_bytes()).decode() for path in paths], size)
