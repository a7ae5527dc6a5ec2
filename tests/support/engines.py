"""Chromium, Firefox and WebKit under Selenium. Playwright drives only its own builds of the last two."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from selenium import webdriver

ENGINES = ("webkit", "firefox", "chromium")


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"The site's tests need {names[0]}. See .ci/run for how to install it."
    return found


def _chromium(folder, _):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = ["--headless", "--no-proxy-server", "--force-prefers-reduced-motion"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={folder}/profile"]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(folder / "downloads")})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def _firefox(folder, _):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    preferences = {
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "ui.prefersReducedMotion": 1,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder / "downloads"),
        "browser.download.alwaysOpenPanel": False,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


@contextmanager
def _screen():
    """WebKitGTK has no headless mode."""
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1024x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def _webkit(folder, stack):
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(max(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser")))
    options.add_argument("--automation")
    settings = folder / "gtk-3.0/settings.ini"
    settings.parent.mkdir()
    settings.write_text("[Settings]\ngtk-enable-animations=0\n")
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(folder))
    environment |= {"DISPLAY": stack.enter_context(_screen()), "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    environment["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # without a GPU it is slow
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"), env=environment)
    return webdriver.WebKitGTK(options, service)


def processes_of(driver):
    return psutil.Process(driver.service.process.pid).children(recursive=True)


@contextmanager
def started(engine, folder):
    """A browser that has stored nothing yet. It saves files in `folder / "downloads"`."""
    (folder / "downloads").mkdir(parents=True)
    with ExitStack() as stack:
        driver = {"chromium": _chromium, "firefox": _firefox, "webkit": _webkit}[engine](folder, stack)
        try:
            driver.set_window_size(500, 860)
            yield driver
        finally:
            own = processes_of(driver)
            driver.quit()
            for process in own:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
