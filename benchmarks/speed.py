"""Kunugi's speed, each figure a ratio to a peer that is timed in the same run, as whole processes.

    python benchmarks/speed.py [start] [peer] [megapixels] [views] [batch] [roll]

Needs Linux or macOS, the `train` extra for `peer`, and a machine that is doing nothing else.
"""

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
KUNUGI = (sys.executable, "-m", "kunugi.cli")
CARDS = ("--cards", "lighting,green,singing,hallowed,colossus")

WARM = """
import sys, time
from kunugi.scoring import score
from kunugi.vision import Reader
reader = Reader()
for _ in range(2):
    began = time.perf_counter()
    reading = reader.read(sys.argv[1])
    score(reading.tree, "lighting,green,singing,hallowed,colossus", doubts=reading.doubts)
print(time.perf_counter() - began)
"""

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


Row = tuple[str, Cost, Cost]  # what, ours, the peer's


def run(command: Command, scratch: Path) -> Cost:
    with (scratch / "log").open("wb") as log:
        start = time.perf_counter()
        settings = os.environ | {"YOLO_CONFIG_DIR": str(scratch)}
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=scratch, env=settings)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{(scratch / 'log').read_text()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def side_by_side(ours: Command, peer: Command, scratch: Path, repeats: int) -> tuple[Cost, Cost]:
    """The medians of runs in turn, after one of each to warm the disk cache."""
    rounds = [(run(ours, scratch), run(peer, scratch)) for _ in range(repeats + 1)][1:]
    mine, theirs = (
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    )
    return mine, theirs


def jpegs(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.jpg"), key=lambda path: path.name.zfill(30))


def score(*inputs: Path) -> Command:
    return (*KUNUGI, "score", *inputs, *CARDS)


def start(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    tree = scratch / "tree.json"
    twigs = ",".join(f'{{"id": "t{n}", "kind": "twig", "on": ["trunk"]}}' for n in range(15))
    tree.write_text(f'{{"format": 1, "pieces": [{twigs}]}}')
    imports = (sys.executable, "-c", "import networkx, typer")
    for name, command in (("A tree file", score(tree)), ("`--help`", (*KUNUGI, "--help"))):
        costs = side_by_side(command, imports, scratch, 3 * options.repeats)
        yield f"{name}, against importing NetworkX and Typer", *costs


def peer(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    script = (sys.executable, HERE / "ultralytics_peer.py", options.weights or scratch / "untrained.pt")
    if options.weights is None:
        run(script, scratch)
    costs = side_by_side(score(options.photos), (*script, options.photos), scratch, options.repeats)
    weights = "" if options.weights else " (untrained, built from its YAML)"
    yield f"{len(jpegs(options.photos))} photos, against `yolo11n-pose`{weights} at 960 px", *costs
    warm = (sys.executable, "-c", WARM), (*script, "--warm")
    rounds = [
        [float(subprocess.check_output((*one, options.photos), cwd=scratch).split()[-1]) for one in warm]
        for _ in range(options.repeats)
    ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield (
        "The same without start-up, in a second round",
        replace(costs[0], seconds=ours),
        replace(costs[1], seconds=theirs),
    )


def megapixels(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    # In a process of its own, as a child's peak memory starts from its parent's.
    enlarge = (
        "import sys, pathlib; from PIL import Image, ImageChops, ImageOps\n"
        "for name in sys.argv[1:]:\n"
        "    photo = Image.open(name); large = ImageOps.contain(photo, (4032, 4032))\n"
        "    grain = Image.effect_noise(large.size, 3).convert('RGB')\n"
        "    large = ImageChops.add(large, grain, offset=-128)\n"
        "    large.save(pathlib.Path('large', pathlib.Path(name).name), quality=92, exif=photo.getexif())"
    )
    (scratch / "large").mkdir()
    run((sys.executable, "-c", enlarge, *jpegs(options.photos)), scratch)
    costs = side_by_side(score(scratch / "large"), score(options.photos), scratch, options.repeats)
    yield "The photos at 12 megapixels, against their own size", *costs


def views(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    if options.walk is None or len(walk := jpegs(options.walk)) != 24:
        sys.exit("`views` needs --walk, a folder of 24 JPEG photos of one tree, named in order around it.")
    yield "24 photos, against 6", *side_by_side(score(*walk), score(*walk[::4]), scratch, options.repeats)


def batch(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    costs = []
    for count in (10 * options.games, options.games):
        for game in range(count):
            shutil.copytree(options.photos, scratch / f"in-{count}" / f"{game}", copy_function=os.symlink)
        costs.append(run((*KUNUGI, "batch", f"in-{count}", "--out", f"out-{count}", *CARDS), scratch))
    yield f"`batch` on {10 * options.games} games, against {options.games}", costs[0], costs[1]


def roll(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    if options.trees is None or len(trees := sorted(options.trees.glob("*/"))) < 8:
        sys.exit("`roll` needs --trees, with eight or more sub-folders that each hold JPEG photos of a tree.")
    for name, some in (("roll", trees), ("quarter", trees[: len(trees) // 4])):
        (scratch / name).mkdir()
        for number, photo in enumerate(photo for tree in some for photo in jpegs(tree)):
            (scratch / name / f"IMG_{number:04}.jpg").symlink_to(photo)
    whole, quarter, folders = (
        run((*KUNUGI, "batch", source, "--out", f"out-{number}", *CARDS), scratch)
        for number, source in enumerate(("roll", "quarter", options.trees))
    )
    found = len(list((scratch / "out-0/games").iterdir()))
    work = f"A roll of {len(jpegs(scratch / 'roll'))} photos, in which it finds {found} games"
    yield f"{work}, against the {len(trees)} in sub-folders", whole, folders
    yield "That roll, against its first quarter", whole, quarter


BENCHMARKS: dict[str, Callable[[argparse.Namespace, Path], Iterator[Row]]] = {
    benchmark.__name__: benchmark for benchmark in (start, peer, megapixels, views, batch, roll)
}


def main() -> None:
    def absolute(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="default: all, but `views` needs --walk and `roll` --trees")
    parser.add_argument("--photos", type=absolute, default=HERE.parent / "datasets" / "demo", help="one tree")
    parser.add_argument("--walk", type=absolute, help="24 photos of one tree")
    parser.add_argument("--trees", type=absolute, help="a sub-folder of photos for each of many trees")
    parser.add_argument("--weights", type=absolute, help="yolo11n-pose.pt, if you have it")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--games", type=int, default=20, help="in the smaller batch")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark {min(unknown)!r}: choose from {', '.join(BENCHMARKS)}")

    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}\n")
    print("| Work | Kunugi | Peer | Ratio |\n|---|---|---|---|", flush=True)
    needs = {"views": options.walk, "roll": options.trees}
    for name in options.names or [name for name in BENCHMARKS if needs.get(name, True)]:
        with tempfile.TemporaryDirectory() as scratch:
            for work, ours, theirs in BENCHMARKS[name](options, Path(scratch)):
                print(f"| {work} | {ours} | {theirs} | {ours.seconds / theirs.seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
