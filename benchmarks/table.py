"""How long a player waits for the score after the last photo, against `kunugi score` on the same photos.

    python benchmarks/table.py [--photos DIR] [--repeats N]

Needs the `dev` extra, and a machine that is doing nothing else. The server listens on loopback only.
"""

import argparse
import json
import os
import platform
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx

KUNUGI = (sys.executable, "-m", "kunugi.cli")
CARDS = ["lighting", "green", "singing", "hallowed", "colossus"]

Timed = tuple[float, dict[str, Any]]  # seconds, and the result


def from_the_command(photos: list[Path]) -> Timed:
    start = time.perf_counter()
    output = subprocess.check_output((*KUNUGI, "score", *photos, "--cards", ",".join(CARDS), "--json"))
    return time.perf_counter() - start, json.loads(output)


def at_the_table(client: httpx.Client, photos: list[Path]) -> Timed:
    """The page's own requests, timed from the start of the last photo's upload."""
    game = f"games/{secrets.token_hex(6)}"
    client.put(game).raise_for_status()
    client.patch(game, json={"cards": dict.fromkeys(CARDS, True)}).raise_for_status()
    for photo in photos:
        content, start = photo.read_bytes(), time.perf_counter()
        client.get(f"{game}/room", params={"name": photo.name, "size": len(content)}).raise_for_status()
        headers = {"Content-Type": "application/octet-stream"}
        client.put(
            f"{game}/files", params={"name": photo.name}, content=content, headers=headers
        ).raise_for_status()
    result = client.post(f"{game}/reading", json={}).raise_for_status().json()["result"]
    return time.perf_counter() - start, result


def print_row(work: str, ours: float, peer: float) -> None:
    print(f"| {work} | {ours:.2f} s | {peer:.2f} s | {ours / peer:.2f} |")


def measure(client: httpx.Client, photos: list[Path], repeats: int) -> None:
    # The first round warms the disk cache and the server.
    rounds = [(at_the_table(client, photos), from_the_command(photos)) for _ in range(repeats + 1)][1:]
    if any(page[1]["cards"] != command[1]["cards"] for page, command in rounds):
        sys.exit("The page and the command gave different scores.")
    ours, peer = (statistics.median(seconds for seconds, _ in runs) for runs in zip(*rounds, strict=True))
    print("| Work | The page | `kunugi score` | Ratio |\n|---|---|---|---|")
    print_row(f"From the last of {len(photos)} photos to the score", ours, peer)

    # Each table leaves out another photo, so that a mix-up between tables would show.
    sets = [photos, *(photos[:skip] + photos[skip + 1 :] for skip in range(3))]
    alone = [at_the_table(client, own)[1] for own in sets]
    with ThreadPoolExecutor(len(sets)) as pool:
        together = list(pool.map(lambda own: at_the_table(client, own), sets))
    if [result for _, result in together] != alone:
        sys.exit("A table got another result beside three others than it got alone.")
    slowest = max(seconds for seconds, _ in together)
    print_row("The slowest of four tables at once", slowest, peer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--photos", type=Path, default=Path(__file__).resolve().parents[1] / "datasets" / "demo"
    )
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if len(photos := sorted(options.photos.glob("*.jpg"))) < 4:
        parser.error("--photos needs a folder with four or more JPEG photos of one tree")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    with tempfile.TemporaryDirectory() as data:
        command = (*KUNUGI, "serve", "--host", "127.0.0.1", "--port", "0", "--data", data)
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                if not server.stdout or not (address := re.search(r"http://\S+", server.stdout.readline())):
                    sys.exit("The server did not start.")
                with httpx.Client(base_url=f"{address[0]}api/", trust_env=False, timeout=300) as client:
                    measure(client, photos, options.repeats)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
