"""Muon for the convolutions and Adam for the rest."""

from typing import Any

import torch
from torch import Tensor

CONVOLUTION_RATE = (
    0.002  # each step moves a convolution by this share of its size; five times as much diverges
)
BACKBONE_SHARE = 0.8  # of that, for layers that were pretrained
ADAM_RATE = 0.0015
MOMENTUM = 0.9


def orthogonalised(matrix: Tensor, precision: torch.dtype) -> Tensor:
    """Bring all of a matrix's singular values near 1, by the Newton-Schulz iteration."""
    result = (matrix / (matrix.norm() + 1e-9)).to(precision)
    for _ in range(4):
        gram = result @ result.T
        result = torch.addmm(
            result, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), result, beta=3.4445
        )
    return result.float()


class MuonAdam(torch.optim.Adam):
    """Muon with updates of a fixed share of each convolution's norm, which it keeps: no weight decay.

    PyTorch's own Muon takes no convolutions, and always uses bfloat16, which many CPUs lack.
    """

    def __init__(self, network: Any, precision: torch.dtype) -> None:
        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        backbone, head = set(network.model[0].parameters()), set(network.model[-1].parameters())
        kernels = {parameter for parameter in trained if parameter.ndim == 4} - head
        groups = (
            (kernels & backbone, CONVOLUTION_RATE * BACKBONE_SHARE, True),
            (kernels - backbone, CONVOLUTION_RATE, True),
            (set(trained) - kernels, ADAM_RATE, False),
        )
        super().__init__(
            [
                {"params": [one for one in trained if one in some], "lr": rate, "muon": muon}
                for some, rate, muon in groups
            ],
            betas=(0.9, 0.98),
        )
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for kernel in group["params"] if group["muon"] else ():
                # Adam expects a step in every state that it loads.
                state = self.state[kernel] = self.state[kernel] or {
                    "step": torch.zeros(()),
                    "momentum": torch.zeros_like(kernel),
                }
                ahead = kernel.grad.lerp(state["momentum"].lerp_(kernel.grad, 1 - MOMENTUM), MOMENTUM)
                change, size = (
                    orthogonalised(ahead.flatten(1), self._precision).view(kernel.shape),
                    kernel.norm(),
                )
                kernel.sub_(change * (group["lr"] * size / (change.norm() + 1e-9)))
                kernel.mul_(size / (kernel.norm() + 1e-9))
                kernel.grad = None  # so that Adam passes it over
        return super().step(closure)
