"""A network, a pool of the latest photos, and a training step that never leaves the device."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...vision._sighting import Array
from .._loss import losses
from .._optimiser import Optimiser
from ._crops import cut, rephotographed
from ._parcels import FRAMINGS
from ._targets import batch_targets


class Pool:
    """As many packed photos as fit in `size` bytes. New ones replace the oldest."""

    def __init__(self, first: Array, size: int, device: torch.device) -> None:
        self.slots, self.photos = max(1, size // first.nbytes) * len(first), 0
        self.parts = {
            name: part.new_empty((self.slots, *part.shape[1:]), device=device)
            for name, part in self._tensors(first).items()
        }
        self.filled = torch.zeros((), device=device)
        self.add(first)

    @staticmethod
    def _tensors(parcel: Array) -> dict[str, Tensor]:
        return {name: torch.from_numpy(np.array(parcel[name])) for name in parcel.dtype.names or ()}

    def add(self, parcel: Array) -> None:
        start = self.photos % self.slots
        for name, part in self._tensors(parcel).items():
            source = part.pin_memory() if self.filled.is_cuda else part
            self.parts[name][start : start + len(parcel)].copy_(source, non_blocking=True)
        self.photos += len(parcel)
        self.filled.fill_(min(self.photos, self.slots))

    def draw(self, count: int) -> tuple[Tensor, dict[str, Tensor]]:
        """Some slots by lot, and their labels with one framing each."""
        slots = (torch.rand(count, device=self.filled.device) * (self.filled - 0.01)).long()
        framings = torch.randint_like(slots, FRAMINGS)
        return slots, {
            name: part[slots, framings] if name in ("frames", "lookups") else part[slots]
            for name, part in self.parts.items()
            if name != "pixels"
        }


def _crops(pixels: Tensor, slots: Tensor, lookups: Tensor, side: int) -> Tensor:
    return rephotographed(cut(pixels, slots, lookups, side)).permute(0, 3, 1, 2)


class Learner:
    """On a GPU the step is compiled, which takes a minute or two, and then replayed as a CUDA graph."""

    def __init__(self, network: Any, pool: Pool, batch: int, side: int) -> None:
        self._pool, self._batch, self._side = pool, batch, side
        self._on_gpu, device = pool.filled.is_cuda, pool.filled.device
        network.to(device, memory_format=torch.channels_last).train()
        self._optimiser = Optimiser(network, torch.bfloat16 if self._on_gpu else torch.float32)
        self._stages: list[Callable[..., Any]] = [_crops, batch_targets, network, losses]
        self._pace, self.loss = torch.zeros((), device=device), torch.zeros((), device=device)
        self._run: Callable[[], None] = self._learn
        if self._on_gpu:
            torch.backends.cudnn.benchmark = True
            self._stages = [torch.compile(stage, dynamic=False) for stage in self._stages]
            self._run = self._recorded()

    def _recorded(self) -> Callable[[], None]:
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(3):
                self._learn()
        with torch.cuda.graph(graph, stream=stream):
            self._learn()
        return graph.replay

    def _learn(self) -> None:
        crops_of, targets_of, network, losses_of = self._stages
        slots, photos = self._pool.draw(self._batch)
        crops = crops_of(self._pool.parts["pixels"], slots, photos["lookups"], self._side)
        with torch.autocast("cuda", torch.bfloat16, enabled=self._on_gpu, cache_enabled=False):
            output = network(crops)
        output = {name: output[name] for name in ("scores", "boxes", "kpts")}
        loss = torch.stack(list(losses_of(output, targets_of(photos, self._side)).values())).sum()
        self._optimiser.step(torch.autograd.grad(loss, self._optimiser.parameters), self._pace)
        self.loss.lerp_(loss.detach(), 0.01)

    def step(self, pace: float) -> None:
        """Wait for the last step, start another, and return while it runs."""
        if self._on_gpu:
            torch.cuda.synchronize()
        self._pace.fill_(pace)
        self._run()
