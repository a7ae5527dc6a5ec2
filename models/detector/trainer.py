"""Ultralytics' trainer with this detector's crops, loss and optimizer, for a CPU or a GPU."""

import copy
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset
from ultralytics.data import build_dataloader
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.models.yolo.pose import PoseTrainer
from ultralytics.utils.torch_utils import unwrap_model

from ...datasets.examples import Example
from ...datasets.model_layout import example_of
from ...datasets.targets import targets
from ...system.cpu import cores
from ...vision.detection.layout import CLASSES
from ...vision.inputs.images import load_photo
from .augmentation import random_crop
from .loss import criterion
from .network import FROZEN, untrained, with_peak_layer, without_peak_layer
from .optimizer import MuonAdam
from .winograd import use_winograd

WARM_UP_STEPS = 40
COOLING_SHARE = 0.8  # the last part of a run, in which the learning rate falls to nothing
AVERAGE_STEPS = 150  # the result is a running average of the weights over about this many steps
USUAL_LR0 = 0.01  # Ultralytics' default `lr0`, which stands for the optimizer's own rates


class Crops(Dataset[dict[str, Any]]):
    """A data set that gives a fresh augmented crop of each example, with its targets."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> dict[str, Any]:
        example, rng = self.examples[index], np.random.default_rng(int(torch.randint(2**62, ())))
        crop, labels = random_crop(rng, example, load_photo(example.path).pixels)
        return {"img": crop, **targets(labels)}


class Trainer(PoseTrainer):
    """Trains on a set in the model's layout. It ignores Ultralytics' augmentation and optimizer settings."""

    winograd = not torch.cpu._is_amx_tile_supported()  # matrix units are quicker without it
    cpu_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    model: Any
    ema: Any
    optimizer: Any
    validator: Any
    loss: Any

    def __init__(self, overrides: dict[str, Any], _callbacks: Any = None) -> None:
        # Plots would fetch a font, and the check of 16-bit floats a model.
        fixed = {"plots": False, "amp": False, "warmup_epochs": 0, "close_mosaic": 0, "deterministic": False}
        super().__init__(overrides=overrides | fixed, _callbacks=_callbacks)
        on_gpu = self.device.type == "cuda"
        quick = torch.cuda.is_bf16_supported() if on_gpu else self.cpu_bfloat16
        self.precision = torch.bfloat16 if quick else torch.float32
        self.args.freeze, self.args.nbs, self.steps = list(FROZEN), self.batch_size, 0
        torch.set_num_threads(cores())  # Ultralytics leaves one idle

    def get_dataset(self) -> dict[str, Any]:
        data = super().get_dataset()
        if tuple(data["names"].values()) != CLASSES:
            raise ValueError("This data set is not in the model's layout. Write it with `--layout model`.")
        return data

    def get_model(self, cfg: Any = None, weights: Any = None, verbose: bool = True) -> Any:
        return untrained() if weights is None else without_peak_layer(weights)

    def examples(self, path: str) -> Sequence[Example]:
        found = []
        for label in self.build_dataset(path, "val", 1).labels:
            height, width = load_photo(photo := Path(label["im_file"])).pixels.shape[:2]
            found.append(
                example_of(
                    photo,
                    (width, height),
                    label["cls"][:, 0].astype(int),
                    label["bboxes"],
                    label["keypoints"],
                )
            )
        return found

    def get_dataloader(
        self, dataset_path: str, batch_size: int = 16, rank: int = 0, mode: str = "train"
    ) -> DataLoader[Any]:
        if mode != "train":
            return super().get_dataloader(dataset_path, batch_size, rank, mode)
        crops = Crops(self.examples(dataset_path))
        return build_dataloader(crops, batch_size, self.args.workers, rank=rank, device=self.device)

    def preprocess_batch(self, batch: dict[str, Any]) -> dict[str, Any]:
        batch = {name: value.to(self.device, non_blocking=True) for name, value in batch.items()}
        return batch | {"img": batch["img"].permute(0, 3, 1, 2) / 255}

    def build_optimizer(self, model: Any, *_: Any, **__: Any) -> MuonAdam:
        return MuonAdam(model, self.precision)

    def _build_train_pipeline(self) -> None:
        super(DetectionTrainer, self)._build_train_pipeline()  # without a count of labels that `Crops` lacks

    def _setup_train(self) -> None:
        super()._setup_train()
        # The running average is a copy, which is saved, and so keeps to Ultralytics' own modules.
        self.ema.decay = lambda steps: 1 - max(1 / AVERAGE_STEPS, min(1, 6 / steps))
        network: Any = unwrap_model(self.model).to(memory_format=torch.channels_last)
        network.criterion = criterion
        if self.precision == torch.bfloat16:  # which Ultralytics' own `amp` refuses on a CPU
            network.predict = torch.autocast(self.device.type, torch.bfloat16)(network.predict)
        if self.winograd and self.device.type == "cpu":
            use_winograd(network)

    def share_done(self) -> float:
        if self.args.time:
            return (time.time() - self.train_time_start) / (self.args.time * 3600)
        return (self.start_epoch + self.steps / len(self.train_loader)) / self.epochs

    def optimizer_step(self) -> None:
        cooling = float(np.clip((1 - self.share_done()) / COOLING_SHARE, 0.01, 1))
        self.steps += 1
        for group in self.optimizer.param_groups:
            group["lr"] = (
                group["initial_lr"] * self.args.lr0 / USUAL_LR0 * min(1, self.steps / WARM_UP_STEPS) * cooling
            )
        super().optimizer_step()

    def save_model(self) -> bool:
        with_peak_layer(self.ema.ema)
        try:
            return super().save_model()
        finally:
            without_peak_layer(self.ema.ema)

    def validate(self) -> tuple[dict[str, float], float]:
        """Validate as `val` does, but without a loss, since ours is defined on crops."""
        metrics = self.validator(model=with_peak_layer(copy.deepcopy(self.ema.ema)))
        torch.set_num_threads(cores())
        fitness = metrics.pop("fitness")
        self.best_fitness = max(self.best_fitness or fitness, fitness)
        return metrics, fitness
