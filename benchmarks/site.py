"""The static site in Chromium, beside `kunugi score` on the same photos.

    python benchmarks/site.py [download] [start] [wait] [agreement] [--photos DIR] [--sets DIR]

Needs Linux, Chromium, the `dev` extra, and a machine that is doing nothing else. The site is served on
loopback for the first visit, and is offline from then on.
"""

import argparse
import gzip
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from kunugi.evaluation.metrics import score_tallies
from kunugi.evaluation.trials import find_sets
from kunugi.scoring import Tree, load_tree

KUNUGI = (sys.executable, "-m", "kunugi.cli")
CARDS = ("Lighting Tree", "Green Tree", "Singing Tree", "Hallowed Tree", "Colossus Tree")
PATIENCE = 900_000  # ms
HEADINGS = "| Work | The site | `kunugi score` | Ratio |\n|---|---|---|---|"


class QuietHost(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@dataclass(frozen=True)
class Bench:
    scratch: Path
    address: str
    photos: list[Path]
    repeats: int
    sets: Path | None

    @contextmanager
    def phone(self) -> Iterator[Page]:
        """A newly started browser, with what earlier ones have stored."""
        with (
            sync_playwright() as playwright,
            playwright.chromium.launch_persistent_context(
                self.scratch / "profile",
                executable_path=shutil.which("chromium"),
                args=["--no-proxy-server"],
                viewport={"width": 360, "height": 740},
                is_mobile=True,
                has_touch=True,
                reduced_motion="reduce",  # without a GPU, a spinner takes the reader's processor
            ) as context,
        ):
            context.set_default_timeout(PATIENCE)
            yield context.pages[0]

    def new_game(self, page: Page, cards: Sequence[str] = CARDS) -> None:
        page.goto(f"{self.address}#")
        page.get_by_role("button", name="Score a finished tree").press("Enter")
        for card in cards:
            page.get_by_role("checkbox", name=card).press("Space")
        step(page, "Photos")


def step(page: Page, name: str) -> None:
    page.get_by_role("navigation").get_by_role("link", name=name).press("Enter")


def until(page: Page, condition: str) -> None:
    page.wait_for_function(f"() => {condition}", polling=20)


def wait_for_photos(page: Page, count: int) -> None:
    until(page, f"document.querySelectorAll('.tile img').length >= {count}")


def read_photos(page: Page, photos: Sequence[Path], earlier: int = 0) -> None:
    page.set_input_files("#gallery", photos)
    wait_for_photos(page, earlier + len(photos))
    until(page, "document.querySelector('.tally:not([hidden])') && !document.querySelector('.working')")


def from_the_command(photos: Sequence[Path]) -> tuple[float, Tree]:
    began = time.perf_counter()
    output = subprocess.check_output((*KUNUGI, "score", *photos, "--cards", ",".join(CARDS), "--json"))
    return time.perf_counter() - began, Tree.from_json(json.loads(output)["tree"])


def beside_the_command(bench: Bench, timed: Callable[[Page], dict[str, float]]) -> Iterator[str]:
    """The medians of runs in turn."""
    ours, theirs = [], []
    for _ in range(bench.repeats):
        with bench.phone() as page:
            ours.append(timed(page))
        theirs.append(from_the_command(bench.photos)[0])
    peer = statistics.median(theirs)
    for work in ours[0]:
        seconds = statistics.median(run[work] for run in ours)
        yield f"| {work} | {seconds:.2f} s | {peer:.2f} s | {seconds / peer:.2f} |"


def download(bench: Bench) -> Iterator[str]:
    files = [file.read_bytes() for file in (bench.scratch / "host").rglob("*") if file.is_file()]
    on_disk = sum(map(len, files)) / 1e6
    compressed = sum(min(len(content), len(gzip.compress(content))) for content in files) / 1e6
    yield f"| The first download | {on_disk:.1f} MB on disk, {compressed:.1f} MB compressed | | |"


def start(bench: Bench) -> Iterator[str]:
    def timed(page: Page) -> dict[str, float]:
        began = time.perf_counter()
        bench.new_game(page, cards=())
        page.set_input_files("#gallery", bench.photos[0])
        until(page, "document.querySelector('.tile')")
        accepted = time.perf_counter()
        wait_for_photos(page, 1)
        return {
            "A later start, until the first photo is accepted": accepted - began,
            "The same, until the detector has looked at it": time.perf_counter() - began,
        }

    return beside_the_command(bench, timed)


def wait(bench: Bench) -> Iterator[str]:
    def timed(page: Page) -> dict[str, float]:
        bench.new_game(page)
        read_photos(page, bench.photos[:-1])
        began = time.perf_counter()
        read_photos(page, bench.photos[-1:], earlier=len(bench.photos) - 1)
        return {f"From the last of {len(bench.photos)} photos to the score": time.perf_counter() - began}

    return beside_the_command(bench, timed)


def agreement(bench: Bench) -> Iterator[str]:
    if not bench.sets:
        sys.exit("`agreement` needs --sets, a folder of photo sets that each have a truth.json.")
    ours, theirs = Counter[str](), Counter[str]()
    with bench.phone() as page:
        for folder in find_sets(bench.sets):
            photos, truth = sorted(folder.glob("*.jpg")), load_tree(folder / "truth.json")
            bench.new_game(page)
            read_photos(page, photos)
            step(page, "Keep")
            with page.expect_download() as saved:
                page.get_by_role("link", name="Save the tree file").press("Enter")
            ours.update(score_tallies(truth, load_tree(saved.value.path())))
            theirs.update(score_tallies(truth, from_the_command(photos)[1]))
            print(f"{folder.name}: {ours['wrong']} and {theirs['wrong']} wrong so far", file=sys.stderr)
    site, command = (tallies["conditions right"] / tallies["conditions"] for tallies in (ours, theirs))
    yield f"| Conditions right, on {ours['sets']} sets | {site:.1%} | {command:.1%} | {site / command:.3f} |"


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (download, start, wait, agreement)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="default: all, but `agreement` only with --sets")
    parser.add_argument("--photos", type=Path, default=Path(__file__).resolve().parents[1] / "datasets/demo")
    parser.add_argument("--sets", type=Path, help="photo sets, as `kunugi evaluate` takes them")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark {min(unknown)!r}: choose from {', '.join(BENCHMARKS)}")
    if len(photos := sorted(options.photos.glob("*.jpg"))) < 2:
        parser.error("--photos needs a folder with JPEG photos of one tree")

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "host")
        subprocess.run((*KUNUGI, "site", "--out", root / "kunugi"), stdout=subprocess.DEVNULL, check=True)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHost, directory=str(root))) as host:
            threading.Thread(target=host.serve_forever, daemon=True).start()
            address = f"http://127.0.0.1:{host.server_port}/kunugi/"
            bench = Bench(Path(folder), address, photos, options.repeats, options.sets)
            with bench.phone() as page:
                page.goto(address)
                page.get_by_text("Kunugi now works offline").wait_for()
                browser = page.context.new_cdp_session(page).send("Browser.getVersion")["product"]
            host.shutdown()
        print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {browser}\n\n{HEADINGS}")
        for name in options.names or [name for name in BENCHMARKS if name != "agreement" or options.sets]:
            for row in BENCHMARKS[name](bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
