"""The peak memory of the browser's largest process, on a later visit to the site.

    python benchmarks/site_memory.py [photos] [stored] [walk] [--engine NAME]... [--site DIR]

Needs Linux, the `train` and `dev` extras, and the browsers that `.ci/run` installs. Resident memory is the
kernel's own high-water mark. Private memory leaves out the browser's program files, and is sampled.
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from PIL import Image, ImageChops, ImageOps

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/support"))

from engines import ENGINES, processes_of, started  # noqa: E402
from hosting import hosted  # noqa: E402
from tab import Tab  # noqa: E402

KUNUGI = (sys.executable, "-m", "kunugi.cli")
DEMO = ROOT / "datasets/demo"
STORED_GAMES = 20
CAMERA = (1600, 1200)
SETTLE = 2  # seconds, for the process of a closed tab to end


class Inputs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def photos(self) -> list[Path]:
        """The demo's six at 12 megapixels, each twice with other grain."""
        paths = [self._folder / f"{number:02}.jpg" for number in range(12)]
        for photo, path in zip(sorted(DEMO.glob("*.jpg")) * 2, paths, strict=True):
            image = ImageOps.contain(Image.open(photo), (4032, 4032))
            grain = Image.effect_noise(image.size, 3).convert("RGB")
            ImageChops.add(image, grain, offset=-128).save(path, quality=92)
        return paths

    @cached_property
    def saved_game(self) -> Path:
        subprocess.run(
            (*KUNUGI, "score", DEMO, "--out", self._folder / "out"), capture_output=True, check=True
        )
        return self._folder / "out/tree.kunugi"

    @cached_property
    def film(self) -> list[Path]:
        from kunugi.datasets.simulator.synth import Recipe, synthesise

        (folder,) = synthesise(self._folder / "film", Recipe(30, 640), range(700_000, 700_001))
        return sorted(folder.glob("*.jpg"))


@contextmanager
def measured(tab: Tab, work: str) -> Iterator[None]:
    """Prints the peaks within the block as a table's row."""
    peaks, done = [0, 0], threading.Event()

    def sample() -> None:
        for process in processes_of(tab.driver):
            with suppress(OSError, KeyError):  # it has ended
                lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
                size = {line.split(":")[0]: int(line.split()[1]) for line in lines if line.endswith(" kB")}
                peaks[:] = max(peaks[0], size["VmHWM"]), max(peaks[1], size["RssAnon"] + size["RssShmem"])

    def watch() -> None:
        while not done.wait(0.1):
            sample()

    time.sleep(SETTLE)
    for process in processes_of(tab.driver):
        with suppress(OSError):
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # resets the high-water mark
    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()
    sample()
    resident, private = (peak * 1024 / 1e6 for peak in peaks)
    browser = "{browserName} {browserVersion}".format_map(tab.driver.capabilities)
    print(f"| {browser} | {work} | {resident:.0f} MB | {private:.0f} MB |", flush=True)


def photos(tab: Tab, inputs: Inputs) -> None:
    files = inputs.photos
    tab.replace(tab.address)
    with measured(tab, "Started, on the cards"):
        tab.press("Score a finished tree")
        tab.see("Tree of")
    with measured(tab, "The first six of twelve photos"):
        tab.new_game()
        tab.choose("#gallery", *files)
        tab.wait(lambda: tab.count(".tile img") >= 6, "six photos")
    with measured(tab, "The other six, and the score"):
        tab.settle(len(files))


def stored(tab: Tab, inputs: Inputs) -> None:
    files, game = inputs.photos, inputs.saved_game
    tab.replace(tab.address)
    with measured(tab, f"Opening {STORED_GAMES} saved games"):
        for _ in range(STORED_GAMES):
            tab.home()
            tab.choose("#saved-game", game)
            tab.find("main.score")
    tab.replace(tab.address)
    with measured(tab, "Their list on a later visit, then twelve photos"):
        tab.wait(lambda: tab.count(".cover img[src]") >= STORED_GAMES, "the games' pictures")
        tab.new_game()
        tab.choose("#gallery", *files)
        tab.settle(len(files))


def walk(tab: Tab, inputs: Inputs) -> None:
    frames = inputs.film
    tab.replace(tab.address)
    with measured(tab, "The walk, and the score"):
        tab.new_game()
        tab.film(frames, CAMERA)
        tab.press("Start the walk")
        tab.find("main.leftovers")
        tab.step("Photos")
        tab.settle(6)


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (photos, stored, walk)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--engine", action="append", choices=ENGINES, help="default: all")
    parser.add_argument("--site", type=Path, help="a folder from `kunugi site`; default: a new build")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark {min(unknown)!r}: choose from {', '.join(BENCHMARKS)}")

    with tempfile.TemporaryDirectory() as scratch:
        inputs, site = Inputs(Path(scratch)), (options.site or Path(scratch, "host/kunugi")).resolve()
        if not options.site:
            subprocess.run((*KUNUGI, "site", "--out", site), stdout=subprocess.DEVNULL, check=True)
        print("| Browser | Work | Resident | Private |\n|---|---|---|---|")
        for engine in options.engine or ENGINES:
            with hosted(site) as host, started(engine, Path(scratch, engine)) as driver:
                tab = Tab(driver, host.address)
                driver.get(host.address)
                tab.see("Kunugi now works offline")
                for name in options.names or BENCHMARKS:
                    BENCHMARKS[name](tab, inputs)


if __name__ == "__main__":
    main()
