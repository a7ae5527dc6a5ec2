"""Winograd's 3 x 3 convolution, which PyTorch lacks on a CPU. It saves most of the multiplications.

A picture is cut into overlapping tiles. Tiles and kernels are read as polynomials and evaluated at a
few points, where convolving is a plain product; interpolation then gives each tile's output.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

# For each size of a tile's output, the points that lose the fewest digits. Infinity is one more.
_POINTS = {3: (0, 1, -1, 2), 4: (0, 0.625, -0.625, 1.5, -1.5), 6: (0, 1, -1, 2, -2, 0.5, -0.5)}
_STEPS = {torch.float32: (6, 3), torch.bfloat16: (4,)}  # in 16 bits, larger tiles err by too much
_NARROWEST_IN_16_BITS = 128  # channels; with fewer, the transforms cost more than they save


@cache
def _transforms(step: int, precision: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """Return the transforms of a flat tile, kernel and output, where a tile gives `step` x `step` outputs."""

    def evaluation(terms: int) -> Any:
        return np.vstack([np.vander(_POINTS[step], terms, increasing=True), np.eye(terms)[-1]])

    lines = np.linalg.inv(evaluation(step + 2)).T, evaluation(3), evaluation(step).T
    tile, kernel, output = (torch.tensor(np.kron(line, line), dtype=precision) for line in lines)
    return tile, kernel, output


def _tiles(pixels: Tensor, side: int, step: int) -> Tensor:
    """Return a (side, side, batch, rows, columns, channels) view of (batch, height, width, channels)."""
    return pixels.unfold(1, side, step).unfold(2, side, step).permute(4, 5, 0, 1, 2, 3)


def _transformed(matrix: Tensor, values: Tensor, width: int) -> Tensor:
    return (matrix @ values.reshape(matrix.shape[1], -1)).view(len(matrix), -1, width)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pixels: Tensor, weight: Tensor, step: int) -> Tensor:
        for_tile, for_kernel, for_output = _transforms(step, pixels.dtype)
        (batch, inputs, height, width), outputs = pixels.shape, len(weight)
        padded = nn.functional.pad(pixels.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
        tiles = _transformed(for_tile, _tiles(padded, step + 2, step), inputs)
        kernels = _transformed(for_kernel, weight.permute(2, 3, 0, 1), inputs)
        context.save_for_backward(tiles, kernels)
        context.step = step
        result = pixels.new_empty(batch, height, width, outputs)
        blocks = _tiles(result, step, step)
        blocks.copy_(_transformed(for_output, tiles @ kernels.mT, outputs).view(blocks.shape))
        return result.permute(0, 3, 1, 2)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (tiles, kernels), step = context.saved_tensors, context.step
        for_tile, for_kernel, for_output = _transforms(step, gradient.dtype)
        (batch, outputs, height, width), inputs = gradient.shape, tiles.shape[2]
        products = _transformed(for_output.T, _tiles(gradient.permute(0, 2, 3, 1), step, step), outputs)
        by_weight = _transformed(for_kernel.T, products.mT @ tiles, inputs).view(3, 3, outputs, inputs)
        padded = gradient.new_zeros(batch, height + 2, width + 2, inputs)
        overlapping = _tiles(padded, step + 2, step)
        by_tile = _transformed(for_tile.T, products @ kernels, inputs).view(overlapping.shape)
        # Within each of these four parts, no two tiles overlap.
        for rows in (slice(step), slice(step, None)):
            for columns in (slice(step), slice(step, None)):
                overlapping[rows, columns] += by_tile[rows, columns]
        return padded[:, 1:-1, 1:-1].permute(0, 3, 1, 2), by_weight.permute(2, 3, 0, 1), None


class _WinogradConv2d(nn.Conv2d):
    def forward(self, pixels: Tensor) -> Tensor:
        steps = [step for step in _STEPS[pixels.dtype] if not any(side % step for side in pixels.shape[2:])]
        narrow = min(self.in_channels, self.out_channels) < _NARROWEST_IN_16_BITS
        if not steps or (narrow and pixels.dtype == torch.bfloat16):
            return super().forward(pixels)
        return _Convolution.apply(pixels, self.weight.to(pixels.dtype), steps[0])


def use_winograd(network: nn.Module) -> None:
    """Speed up the 3 x 3 convolutions that train on a CPU. In 16 bits, results differ by about 1.5%."""
    for module in network.modules():
        if type(module) is nn.Conv2d and module.weight.requires_grad and module.bias is None:
            layout = module.kernel_size, module.stride, module.padding, module.dilation, module.groups
            if layout == ((3, 3), (1, 1), (1, 1), (1, 1), 1):
                module.__class__ = _WinogradConv2d
