"""Train on examples in memory for a given time, in a run that can be stopped and taken up again."""

import logging
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader
from ultralytics.utils import LOGGER

from ...datasets.examples import Example
from ...system.cpu import cores
from ...vision.detection.layout import CLASSES, KEYPOINTS
from .checkpoint import Checkpoint, save_checkpoint
from .trainer import USUAL_LR0, Crops, Trainer

CPU_BATCH, GPU_BATCH = 8, 48
SAVE_SECONDS = 120

Mix = Sequence[tuple[Sequence[Example], float]]  # groups of examples, each with its share of the crops
Report = Callable[[Checkpoint, float], None]  # is given the run as it stands, and its latest loss


class TimedTrainer(Trainer):
    """Trains until the checkpoint has had `seconds` in all, and keeps the file `saved` up to date.

    It has no data set on disk, so Ultralytics never touches a user's photos, and it calls no logging service.
    """

    def __init__(
        self, start: Checkpoint, mix: Mix, saved: Path, seconds: float, report: Report, **settings: Any
    ) -> None:
        self._start, self._mix, self._saved, self._seconds, self._report = start, mix, saved, seconds, report
        self._saved_at = start.seconds
        super().__init__({"model": "", "time": (seconds - start.seconds) / 3600, "epochs": 10**6} | settings)
        self.model = start.network

    def get_dataset(self) -> dict[str, Any]:
        names = dict(enumerate(CLASSES))
        return {
            "train": "",
            "val": "",
            "names": names,
            "nc": len(names),
            "kpt_shape": [KEYPOINTS, 3],
            "channels": 3,
        }

    def examples(self, path: str) -> Sequence[Example]:
        """Each group, repeated or cut to its share of an epoch."""
        rng, shares = np.random.default_rng(self.args.seed), np.array([share for _, share in self._mix])
        epoch = max(
            len(group) / share for (group, _), share in zip(self._mix, shares / shares.sum(), strict=True)
        )
        return [
            group[number]
            for (group, _), share in zip(self._mix, shares / shares.sum(), strict=True)
            for number in np.resize(
                rng.permutation(len(group)), round(max(epoch, 100 * self.batch_size) * share)
            )
        ]

    def get_dataloader(
        self, dataset_path: str, batch_size: int = 16, rank: int = 0, mode: str = "train"
    ) -> Any:
        return (
            super().get_dataloader(dataset_path, batch_size, rank)
            if mode == "train"
            else DataLoader(Crops([]))
        )

    def checkpoint(self) -> Checkpoint:
        crops, seconds = (
            self._start.crops + self.steps * self.batch_size,
            self._start.seconds + time.time() - self.train_time_start,
        )
        return replace(self._start, network=self.ema.ema, crops=crops, seconds=seconds)

    def share_done(self) -> float:
        return self.checkpoint().seconds / self._seconds

    def run_callbacks(self, event: str) -> None:
        if event == "on_train_batch_end":
            self._report(now := self.checkpoint(), self.loss.item())
            if now.seconds > self._saved_at + SAVE_SECONDS:
                self.save_model()

    def save_model(self) -> bool:
        save_checkpoint(now := self.checkpoint(), self._saved)
        self._saved_at = now.seconds
        return True

    def validate(self) -> tuple[dict[str, float], float]:
        """The caller measures whole readings instead."""
        return {}, float(self.steps)


def train(
    start: Checkpoint, mix: Mix, saved: Path, seconds: float, report: Report, rate: float = 1, seed: int = 0
) -> None:
    """`rate` scales the learning rate. Ctrl-C saves the run before it stops."""
    LOGGER.setLevel(logging.ERROR)
    cv2.setNumThreads(1)
    on_gpu = torch.cuda.is_available()
    with tempfile.TemporaryDirectory() as scratch:
        trainer = TimedTrainer(
            start,
            mix,
            saved,
            seconds,
            report,
            save_dir=scratch,
            device=0 if on_gpu else "cpu",
            batch=GPU_BATCH if on_gpu else CPU_BATCH,
            workers=cores() - 1,
            lr0=USUAL_LR0 * rate,
            seed=(seed + start.crops) % 2**31,
        )
        try:
            trainer.train()
        finally:
            if trainer.steps:
                trainer.save_model()
