"""Training speed with the Winograd convolution, against PyTorch's own, in one run.

python benchmarks/training.py FOLDER_FROM_SYNTH
"""

import argparse
import tempfile
from pathlib import Path

from kunugi.datasets.examples import Example
from kunugi.datasets.labels.examples import find_examples
from kunugi.models import CHECKPOINT
from kunugi.models.detector import Trainer
from kunugi.models.detector.checkpoint import load_checkpoint
from kunugi.models.detector.timed import train

WARM_UP_STEPS = 2


def crops_a_second(examples: list[Example], seconds: float, winograd: bool) -> float:
    Trainer.winograd, start, steps = winograd, load_checkpoint(CHECKPOINT), []
    start.seconds = 0
    with tempfile.TemporaryDirectory() as folder:
        train(start, [(examples, 1)], Path(folder, "run.pt"), seconds, lambda now, _: steps.append(now))
    first, last = steps[WARM_UP_STEPS], steps[-1]
    return (last.crops - first.crops) / (last.seconds - first.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=40)
    options = parser.parse_args()
    examples = find_examples(options.folder)
    for bfloat16 in sorted({False, Trainer.cpu_bfloat16}):
        Trainer.cpu_bfloat16 = bfloat16
        ours, peer = (crops_a_second(examples, options.seconds, winograd) for winograd in (True, False))
        speeds = f"Winograd {ours:.1f} crops a second, PyTorch's convolution {peer:.1f}"
        print(f"In {16 if bfloat16 else 32} bits: {speeds}, a ratio of {ours / peer:.2f}")


if __name__ == "__main__":
    main()
