"""Fit the fusion network. Its steps are too small for threads, so processes take them side by side."""

import multiprocessing
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...system.cpu import cores
from ...system.progress import watched
from ...vision.detection.prediction import Array
from ...vision.fusion.layers import Layers
from ...vision.fusion.network import forward
from ..detector.optimizer import orthogonalised
from .cases import Case
from .loss import losses

CASES_A_STEP = 4
MOST_WORKERS, FEWEST_STEPS = 8, 50  # another process is worth starting for so many steps
RATE, DECAY = 0.004, 0.6
# So that trees are not learnt by heart, the layers that take evidence get noise, and those on states dropout.
NOISE, NOISY = 0.15, ("sight", "first.query", "shapes", "rivalries", "pairs.geometry")
DROPOUT, DROPPED = 0.12, ("update.1", "update.2", "holder", "held", "support.2", "pairs.joined", "pairs.end")
WARM_UP = 0.01  # the share of the run in which the rate rises. It then falls to nothing


@dataclass(frozen=True)
class Trainer(Layers):
    """A fusion network under training."""

    weights: dict[str, Tensor] = field(default_factory=dict)
    xp: Any = torch

    @classmethod
    def sharing(cls, file: Path) -> "Trainer":
        """One whose weights lie in a file from `share`, where other processes change them too."""
        shared = np.load(file, mmap_mode="r+")
        return cls({name: torch.from_numpy(shared[name]).requires_grad_() for name in shared.dtype.names})

    def linear(self, name: str, inputs: Tensor, width: int) -> Tensor:
        """A layer is made when it is first used."""
        if f"{name}.matrix" not in self.weights:
            is_output = width < 20 or name.endswith(".2")
            matrix = (
                torch.randn(inputs.shape[-1], width) * inputs.shape[-1] ** -0.5 * (0.1 if is_output else 0.8)
            )
            self.weights[f"{name}.matrix"] = matrix.requires_grad_()
            self.weights[f"{name}.bias"] = torch.zeros(width, requires_grad=True)
        if torch.is_grad_enabled() and self.weights[f"{name}.bias"].requires_grad:
            if name.endswith(NOISY):
                inputs = inputs + torch.empty_like(inputs).uniform_(-NOISE * 3**0.5, NOISE * 3**0.5)
            elif name.endswith(DROPPED):
                inputs = torch.dropout(inputs, DROPOUT, train=True)
        flat = torch.addmm(
            self.weights[f"{name}.bias"], inputs.flatten(0, -2), self.weights[f"{name}.matrix"]
        )
        return flat.view(*inputs.shape[:-1], width)

    def relu(self, values: Tensor) -> Tensor:
        return values.relu()

    def rms_norm(self, state: Tensor) -> Tensor:
        return torch.rms_norm(state, state.shape[-1:], eps=1e-4)

    def detached(self, values: Tensor) -> Array:
        return values.detach().numpy()

    def losses(self, case: Case) -> dict[str, Tensor]:
        return losses(case, *forward(self, case.views, case.queries, case.strengths))

    def finished(self) -> Layers:
        return Layers({name: self.detached(weight).copy() for name, weight in self.weights.items()})


def share(network: Layers, file: Path) -> None:
    layout = [(name, "f4", weight.shape) for name, weight in network.weights.items()]
    np.save(file, np.array(tuple(network.weights.values()), layout))


def descend(
    trainer: Trainer, cases: Sequence[Case], schedule: Iterable[float], rate_scale: float = 1, seed: int = 0
) -> Iterator[dict[str, float]]:
    """Muon for the hidden matrices and Adam for the rest. `schedule` gives the share that is done."""
    rng, weights = np.random.default_rng(seed), list(trainer.weights.values())
    momenta = {one: torch.zeros_like(one) for one in weights if one.ndim == 2 and min(one.shape) >= 20}
    adam = torch.optim.Adam([one for one in weights if one not in momenta], betas=(0.9, 0.98), fused=True)
    for done in schedule:
        rate = rate_scale * RATE * min(done / WARM_UP, 1 - done)
        for number in rng.integers(len(cases), size=CASES_A_STEP):
            parts = trainer.losses(cases[number].varied(rng))
            torch.stack(list(parts.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        adam.zero_grad()
        for matrix, momentum in momenta.items():
            if matrix.grad is not None:
                ahead = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.1), 0.9)
                change = orthogonalised(ahead.T, torch.float32).T
                matrix.data.mul_(1 - rate * DECAY).sub_(change, alpha=rate * 2)
                matrix.grad = None
        yield {name: part.item() for name, part in parts.items()}


def _schedule(steps: int) -> list[float]:
    return np.linspace(0, 1, steps + 2)[1:-1].tolist()


def _join_in(file: Path, cases: Sequence[Case], steps: int, rate_scale: float, seed: int) -> None:
    torch.set_num_threads(1)
    list(descend(Trainer.sharing(file), cases, _schedule(steps), rate_scale, seed))


def fit(start: Layers | None, cases: Sequence[Case], steps: int, rate_scale: float, scratch: Path) -> Layers:
    """`rate_scale` is a share of the full learning rate. Processes share weights unlocked (Hogwild)."""
    if start is None:
        torch.manual_seed(0)
        (blank := Trainer()).losses(cases[0].varied(np.random.default_rng(0)))  # which makes its layers
        start = blank.finished()
    share(start, file := scratch / "weights.npy")
    workers = min(cores(), MOST_WORKERS, 1 + steps // FEWEST_STEPS)
    steps, rate_scale, trainer = steps // workers, rate_scale / workers**0.5, Trainer.sharing(file)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        others = [pool.submit(_join_in, file, cases, steps, rate_scale, seed) for seed in range(1, workers)]
        torch.set_num_threads(1)
        list(watched(descend(trainer, cases, _schedule(steps), rate_scale), steps, "Fitting"))
        for other in others:
            other.result()
    return trainer.finished()
