"""How long `kunugi advise --spend 10` takes, against `kunugi score` on the same tree file.

    python benchmarks/advice.py [FOLDER] [--games N]

FOLDER holds games from `kunugi synth`, each with a truth.json and a game.toml. The default is the demo.
Needs a machine that is doing nothing else.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

KUNUGI = (sys.executable, "-m", "kunugi.cli")
REPEATS = 3


def timed(*arguments: str) -> tuple[float, dict[str, Any]]:
    """The quickest of a few runs in seconds, and the JSON."""
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        output = subprocess.check_output((*KUNUGI, *arguments, "--json"))
        seconds.append(time.perf_counter() - start)
    return min(seconds), json.loads(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(__file__).parents[1] / "datasets" / "demo"
    )
    parser.add_argument("--games", type=int, default=20)
    options = parser.parse_args()
    if not (files := sorted(options.folder.rglob("game.toml"))[: options.games]):
        parser.error("the folder holds no game.toml")
    rows, exact = [], 0
    for file in files:
        game = tomllib.loads(file.read_text(encoding="utf-8"))
        given = [str(file.with_name("truth.json")), "--cards", ",".join(game["cards"])]
        if "acorns" in game:
            given += ["--acorns", ",".join(map(str, game["acorns"]))]
        ours, advice = timed("advise", *given, "--spend", "10")
        rows.append((ours / (peer := timed("score", *given)[0]), ours, peer))
        exact += advice["exact"]
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print(f"| Of {len(rows)} games | `advise --spend 10` | `score` | Ratio |\n|---|---|---|---|")
    for name, (ratio, ours, peer) in (("Median", statistics.median_high(rows)), ("Slowest", max(rows))):
        print(f"| {name} | {ours:.2f} s | {peer:.2f} s | {ratio:.2f} |")
    print(f"\nThe search ran to its end in {exact} of {len(rows)}.")


if __name__ == "__main__":
    main()
