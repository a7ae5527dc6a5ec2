"""How long `kunugi standings` takes over 1,000 stored games, against 100.

    python benchmarks/standings.py

It prints processor seconds, the least of three runs, and fails if the ratio is above 10.
"""

import random
import resource
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from kunugi.games.game import PlayedGame, Step
from kunugi.games.setup import Setup
from kunugi.games.store import Store
from kunugi.scoring import Piece, Tree
from kunugi.scoring.cards import CARDS

GAMES_AN_EVENING, GAMES_A_PLAYER, MOST_RATIO = 4, 5, 10


def fill(store: Store, count: int) -> None:
    """The club grows with its games, so that comparing every pair of names would show."""
    rng = random.Random(0)
    names = ["".join(rng.choices("aeioubdklmnrst", k=6)).title() for _ in range(count // GAMES_A_PLAYER)]
    for number in range(count):
        twigs = [
            Piece(f"twig{one}", "twig", (f"twig{rng.randrange(one)}" if one else "trunk",))
            for one in range(12)
        ]
        kinds = rng.choices(("leaf", "lantern", "nest"), k=24)
        others = [Piece(f"{kind}{one}", kind, (rng.choice(twigs).id,)) for one, kind in enumerate(kinds)]
        setup = Setup(
            date=datetime(2026, 1, 1, 20, number % GAMES_AN_EVENING) + timedelta(number // GAMES_AN_EVENING),
            players=tuple(rng.sample(names, 3)),
            cards=tuple(rng.sample(list(CARDS), 5)),
        )
        store.add(
            PlayedGame(setup=setup, steps=[Step(change="entered the tree", tree=Tree((*twigs, *others)))])
        )


def seconds(folder: Path) -> float:
    command = [sys.executable, "-m", "kunugi.cli", "standings", str(folder / "games"), "--out", str(folder)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    times = []
    for count in (100, 1000):
        with TemporaryDirectory() as folder:
            fill(Store(Path(folder, "games")), count)
            times.append(min(seconds(Path(folder)) for _ in range(3)))
        print(f"{count:5} games: {times[-1]:.2f} s")
    print(f"Ratio: {times[1] / times[0]:.1f}")
    sys.exit(times[1] > MOST_RATIO * times[0])


if __name__ == "__main__":
    main()
