"""Muon for the convolutions and Adam for the rest."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

CONVOLUTION_RATE = 0.002  # each step moves a convolution by this share of its size
BACKBONE_SHARE = 0.8  # of that, for layers that were pretrained
ADAM_RATE = 0.0015
MOMENTUM = 0.9


def orthogonalised(matrix: Tensor, precision: torch.dtype) -> Tensor:
    """The same singular vectors, with all singular values near 1 (Newton and Schulz's iteration)."""
    result = (matrix / (matrix.norm() + 1e-9)).to(precision)
    for _ in range(4):
        gram = result @ result.T
        result = torch.addmm(
            result, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), result, beta=3.4445
        )
    return result.float()


class Optimiser:
    """Steps write through `.data`, so that another thread may be half way through its own batch.

    PyTorch's own Muon takes no convolutions, and always uses bfloat16, which many CPUs lack.
    """

    def __init__(self, network: Any, precision: torch.dtype) -> None:
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        backbone, head = set(network.model[0].parameters()), set(network.model[-1].parameters())
        self._precision = precision
        self._convolutions = {
            parameter: (BACKBONE_SHARE if parameter in backbone else 1, torch.zeros_like(parameter))
            for parameter in self.parameters
            if parameter.ndim == 4 and parameter not in head
        }
        self._others = {
            parameter: parameter.data for parameter in self.parameters if parameter not in self._convolutions
        }
        self._adam = torch.optim.Adam(list(self._others.values()), betas=(0.9, 0.98), foreach=True)

    def step(self, gradients: Sequence[Tensor], pace: float) -> None:
        """`pace` is the schedule's share of the full learning rate."""
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            if parameter in self._others:
                self._others[parameter].grad = gradient
                continue
            share, momentum = self._convolutions[parameter]
            ahead = gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM).permute(0, 2, 3, 1)
            change = orthogonalised(ahead.flatten(1), self._precision).view(ahead.shape).permute(0, 3, 1, 2)
            size = parameter.data.norm()
            parameter.data.sub_(
                change, alpha=float(CONVOLUTION_RATE * share * pace * size / (change.norm() + 1e-9))
            )
            parameter.data.mul_(size / parameter.data.norm())
        self._adam.param_groups[0]["lr"] = ADAM_RATE * pace
        self._adam.step()
