"""`python -m kunugi.models._gpu OUT.pt --seed N --minutes M --backgrounds FOLDER`."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from PIL import Image

from ..._system import cores
from ...datasets._box import Array
from ...datasets._synth import Recipe, one_thread
from ...vision._images import load_photo
from ._parcels import pack_tree, remixed

BATCH, SIDE = 96, 448
PHOTOS, LONG_SIDE = 5, 896
EMPTY_SHARE, ODD_SHARE = 0.05, 0.4
REMIXES = 4  # new backgrounds for each that is given
MOST_TREES = 100_000
POOL_SHARE = 0.65  # of the GPU's memory
PACE, WARM_UP_STEPS, COOLING_SHARE = 1.25, 300, 0.8
SAVE_SECONDS = 30


def _yielding_thread() -> None:
    one_thread()
    os.nice(10)


@contextmanager
def rendering(seed: int, backgrounds: list[Path]) -> Iterator[Any]:
    """The files of packed trees from `seed` on, as the other cores finish them."""
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), np.random.default_rng(seed)
        pictures = [load_photo(path).pixels for path in backgrounds]
        remixes = [folder / f"{number}.jpg" for number in range(REMIXES * len(pictures))]
        for path in remixes:
            Image.fromarray(remixed(rng, pictures)).save(path, quality=92)
        recipe = Recipe(
            PHOTOS, LONG_SIDE, None, EMPTY_SHARE, (*backgrounds, *backgrounds, *remixes), None, ODD_SHARE
        )
        with multiprocessing.get_context("spawn").Pool(max(1, cores() - 1), _yielding_thread) as workers:
            yield workers.imap_unordered(
                partial(pack_tree, folder, recipe, SIDE), range(seed, seed + MOST_TREES)
            )


def _unpacked(path: Path) -> Array:
    parcel = np.load(path)
    path.unlink()
    return parcel


def main(
    out: Path,
    seed: Annotated[int, typer.Option()],
    minutes: Annotated[float, typer.Option()],
    backgrounds: Annotated[Path, typer.Option()],
) -> None:
    """Train from OUT if it exists, or else from the shipped checkpoint. Writes OUT as it goes."""
    end = time.monotonic() + minutes * 60
    with rendering(seed, sorted(backgrounds.glob("*.jpg"))) as trees:
        import torch

        from .._network import SHIPPED_CHECKPOINT, load_checkpoint, save_checkpoint
        from ._learner import Learner, Pool

        torch.set_num_threads(1)
        checkpoint = load_checkpoint(out if out.exists() else SHIPPED_CHECKPOINT)
        pool = Pool(
            _unpacked(next(trees)), int(torch.cuda.mem_get_info()[0] * POOL_SHARE), torch.device("cuda")
        )
        learner = Learner(checkpoint.network, pool, BATCH, SIDE)
        began, saved, steps = time.monotonic(), 0.0, 0
        while (now := time.monotonic()) < end:
            steps, checkpoint.crops = steps + 1, checkpoint.crops + BATCH
            learner.step(PACE * min(1, steps / WARM_UP_STEPS, (end - now) / (end - began) / COOLING_SHARE))
            for _ in range(2):
                try:
                    pool.add(_unpacked(trees.next(timeout=0)))
                except (multiprocessing.TimeoutError, StopIteration):
                    break
            if now > saved + SAVE_SECONDS:
                saved = now
                save_checkpoint(checkpoint, out)
                print(f"{end - now:.0f} s left: {steps} steps, {pool.photos} photos, loss {learner.loss:.3f}")
        save_checkpoint(checkpoint, out)
        print(f"{checkpoint.crops} crops in all. Go on from seed {seed + pool.photos // PHOTOS + 100}.")


if __name__ == "__main__":
    typer.run(main)
