"""Muon for the convolutions and Adam for the rest."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

CONVOLUTION_RATE = 0.002  # each step moves a convolution by this share of its size
BACKBONE_SHARE = 0.8  # of that, for layers that were pretrained
ADAM_RATE = 0.0015
MOMENTUM = 0.9


def orthogonalised(matrices: Tensor, precision: torch.dtype) -> Tensor:
    """The same singular vectors, with all singular values near 1 (Newton and Schulz's iteration)."""
    result = (matrices / (_sizes(matrices) + 1e-9)).to(precision)
    multiply_add = torch.addmm if matrices.ndim == 2 else torch.baddbmm
    for _ in range(4):
        gram = result @ result.mT
        result = multiply_add(
            result, multiply_add(gram, gram, gram, beta=-4.775, alpha=2.0315), result, beta=3.4445
        )
    return result.float()


def _sizes(matrices: Tensor) -> Tensor:
    return torch.linalg.matrix_norm(matrices, keepdim=True)


def _stacked(kernels: Sequence[Tensor]) -> Tensor:
    """Convolutions of one shape, each as a matrix."""
    return torch.stack([kernel.permute(0, 2, 3, 1).flatten(1) for kernel in kernels])


class Optimiser:
    """Steps write through `.data`, so that another thread may be half way through its own batch.

    PyTorch's own Muon takes no convolutions, and always uses bfloat16, which many CPUs lack.
    """

    def __init__(self, network: Any, precision: torch.dtype) -> None:
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        backbone, head = set(network.model[0].parameters()), set(network.model[-1].parameters())
        self._precision = precision
        alike: dict[tuple[float, torch.Size], list[Tensor]] = {}
        self._others = {}
        for parameter in self.parameters:
            if parameter.ndim == 4 and parameter not in head:
                share = BACKBONE_SHARE if parameter in backbone else 1
                alike.setdefault((share, parameter.shape), []).append(parameter)
            else:
                self._others[parameter] = parameter.data
        self._convolutions = [
            (share, kernels, torch.zeros_like(_stacked(kernels))) for (share, _), kernels in alike.items()
        ]
        self._adam_rate = self.parameters[0].new_zeros(())
        self._adam = torch.optim.Adam(
            list(self._others.values()),
            self._adam_rate,
            betas=(0.9, 0.98),
            fused=True,
            capturable=self._adam_rate.is_cuda,
        )

    def step(self, gradients: Sequence[Tensor], pace: float | Tensor) -> None:
        """`pace` is the schedule's share of the full learning rate. A step never waits for a GPU."""
        gradient_of = dict(zip(self.parameters, gradients, strict=True))
        for share, kernels, momentum in self._convolutions:
            gradient = _stacked([gradient_of[kernel] for kernel in kernels])
            ahead = gradient.lerp_(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
            change = orthogonalised(ahead, self._precision)
            matrices = _stacked([kernel.data for kernel in kernels])
            sizes = _sizes(matrices)
            matrices.addcmul_(change, -CONVOLUTION_RATE * share * pace * sizes / (_sizes(change) + 1e-9))
            for kernel, matrix in zip(kernels, matrices.mul_(sizes / _sizes(matrices)), strict=True):
                rows = kernel.data.permute(0, 2, 3, 1)
                rows.copy_(matrix.view(rows.shape))
        for parameter, data in self._others.items():
            data.grad = torch.empty_like(data).copy_(gradient_of[parameter])  # fused Adam needs like strides
        self._adam_rate.fill_(1).mul_(ADAM_RATE * pace)
        self._adam.step()
