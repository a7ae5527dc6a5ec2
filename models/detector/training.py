"""Train the detector for a given time, in a run that can be stopped and taken up again."""

import copy
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset

from ...datasets.examples import Example
from ...datasets.targets import targets
from ...system.cpu import cores
from ...vision.inputs.images import load_photo
from .augmentation import random_crop
from .loss import losses
from .network import Checkpoint, load_checkpoint, read_stored, save_checkpoint
from .optimiser import Optimiser
from .winograd import use_winograd

CPU_BATCH, GPU_BATCH = 8, 48
WARM_UP_STEPS = 40
COOLING_SHARE = 0.8  # the last part of the time, in which the learning rate falls to nothing
AVERAGE_STEPS = 150  # the result is a running average of the weights over about this many steps
SAVE_SECONDS = 120

Mix = Sequence[tuple[Sequence[Example], float]]  # groups of examples, each with its share of the crops


@dataclass(frozen=True)
class Progress:
    seconds: float
    crops: int
    losses: dict[str, float]


class _Crops(IterableDataset[dict[str, Any]]):
    def __init__(self, mix: Mix, seed: Sequence[int]) -> None:
        self._mix, self._seed = mix, seed

    def __iter__(self) -> Iterator[dict[str, Any]]:
        worker = torch.utils.data.get_worker_info()
        rng = np.random.default_rng([*self._seed, worker.id if worker else 0])
        shares = np.array([share for _, share in self._mix])
        queues: list[list[int]] = [[] for _ in self._mix]
        while True:
            group = rng.choice(len(shares), p=shares / shares.sum())
            examples = self._mix[group][0]
            queues[group] = queues[group] or rng.permutation(len(examples)).tolist()
            example = examples[queues[group].pop()]
            crop, labels = random_crop(rng, example, load_photo(example.path).pixels)
            yield {"pixels": crop, **targets(labels)}


class _Run:
    """On a CPU two threads take turns to step one network: no core then waits for another, or for data."""

    def __init__(self, start: Checkpoint, seconds: float, done: float, pace: float) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.quick = (
            torch.cuda.is_bf16_supported()
            if self.device.type == "cuda"
            else torch.cpu._is_avx512_bf16_supported()
        )
        self.network = start.network.to(self.device, memory_format=torch.channels_last).train()
        self.average = Checkpoint(copy.deepcopy(self.network), start.crops)
        if self.device.type == "cpu":
            use_winograd(self.network)
        self.optimiser = Optimiser(self.network, torch.bfloat16 if self.quick else torch.float32)
        self.seconds, self.began, self.pace = seconds, time.monotonic() - done, pace
        self.steps, self.losses = 0, dict[str, float]()
        self.lock, self.stop = threading.Lock(), threading.Event()

    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def learn(self, batches: DataLoader[dict[str, Any]], threads: int) -> None:
        torch.set_num_threads(threads)
        for batch in batches:
            batch = {name: value.to(self.device) for name, value in batch.items()}
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.quick):
                output = self.network(batch["pixels"].permute(0, 3, 1, 2) / 255)
            parts = losses(output, batch)
            gradients = torch.autograd.grad(
                torch.stack(list(parts.values())).sum(), self.optimiser.parameters
            )
            with self.lock:
                self._step(gradients, parts)
                self.average.crops += len(batch["pixels"])
            if self.stop.is_set() or self.elapsed() >= self.seconds:
                return

    def _step(self, gradients: Sequence[torch.Tensor], parts: dict[str, torch.Tensor]) -> None:
        self.steps += 1
        cooling = (1 - self.elapsed() / self.seconds) / COOLING_SHARE
        self.optimiser.step(
            gradients, self.pace * min(1, self.steps / WARM_UP_STEPS) * float(np.clip(cooling, 0.01, 1))
        )
        share = max(1 / AVERAGE_STEPS, min(1, 6 / self.steps))
        for name, part in parts.items():
            self.losses[name] = self.losses.get(name, 0) * (1 - share) + part.item() * share
        if self.steps % 4 == 1:
            for mean, now in zip(
                self.average.network.state_dict().values(), self.network.state_dict().values(), strict=True
            ):
                if mean.is_floating_point():
                    mean.lerp_(now, min(1, 4 * share))


def train(
    start: Callable[[], Checkpoint],
    mix: Mix,
    saved: Path,
    seconds: float,
    pace: float = 1,
    seed: int = 0,
    spent: float = 0,
) -> Iterator[Progress]:
    """Train for `seconds` in all, going on from `saved` if it exists, and keep that file up to date.

    A new run counts the seconds already `spent` on its data.
    """
    done = read_stored(saved).get("seconds", 0) if saved.exists() else spent
    if done >= seconds:
        return
    run = _Run(load_checkpoint(saved) if saved.exists() else start(), seconds, done, pace)
    cv2.setNumThreads(1)
    on_gpu = run.device.type == "cuda"
    lanes = 1 if on_gpu else min(2, cores())

    def batches(lane: int) -> DataLoader[dict[str, Any]]:
        crops = _Crops(mix, (seed, run.average.crops, lane))
        return DataLoader(
            crops, GPU_BATCH if on_gpu else CPU_BATCH, num_workers=min(cores() - 1, 15) if on_gpu else 0
        )

    def save() -> None:
        with run.lock:
            save_checkpoint(run.average, saved, seconds=run.elapsed())

    with ThreadPoolExecutor(lanes) as pool:
        learners = [pool.submit(run.learn, batches(lane), cores() // lanes) for lane in range(lanes)]
        last_saved = run.elapsed()
        try:
            while not any(learner.done() for learner in learners):
                time.sleep(0.5)
                yield Progress(run.elapsed(), run.average.crops, dict(run.losses))
                if run.elapsed() > last_saved + SAVE_SECONDS:
                    save()
                    last_saved = run.elapsed()
        finally:
            run.stop.set()
            for learner in learners:
                learner.result()
            save()
