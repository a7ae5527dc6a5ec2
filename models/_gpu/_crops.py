"""Cut a batch of crops from photos that lie on the GPU, each as another camera might have taken it."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate

REACH = 3  # pixels round a crop that its blur draws on
GREY = 114  # beyond the photo's edge, as the detector pads it


def cut(pixels: Tensor, slots: Tensor, lookups: Tensor, side: int) -> Tensor:
    """Crops from 0 to 1, with `REACH` to spare, from the photos in `slots` of `pixels`."""
    line = torch.arange(-REACH, side + REACH, device=pixels.device) + 0.5
    by = lookups[..., None, None]
    xs, ys = (by[:, :, 0] * line + by[:, :, 1] * line[:, None] + by[:, :, 2] - 0.5).unbind(1)
    height, width = pixels.shape[1:3]
    crops = xs.new_zeros(())
    for row in (ys.floor(), ys.floor() + 1):
        for column in (xs.floor(), xs.floor() + 1):
            share = (1 - (ys - row).abs()) * (1 - (xs - column).abs())
            inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
            at = slots[:, None, None], row.long().clamp(0, height - 1), column.long().clamp(0, width - 1)
            crops = crops + torch.where(inside[..., None], pixels[at], GREY) * share[..., None]
    return crops / 255


def rephotographed(crops: Tensor) -> Tensor:
    """The same crops, less their `REACH`, with other focus, colour, light and noise."""
    count, side, device = len(crops), crops.shape[1] - 2 * REACH, crops.device

    def uniform(low: float, high: float) -> Tensor:
        return torch.rand(count, 1, 1, 1, device=device) * (high - low) + low

    def normal(spread: float, shape: tuple[int, int, int] = (1, 1, 1)) -> Tensor:
        return torch.randn(count, *shape, device=device) * spread

    def chance(share: float) -> Tensor:
        return uniform(0, 1) < share

    # Blur differs between the axes, as shake does. A negative amount sharpens.
    blurred, steps = chance(0.12), torch.arange(-REACH, REACH + 1, device=device)
    amount = torch.where(blurred, 1, uniform(-0.9, 0.25).clamp(max=0))
    for axis in (1, 2):
        bell = (-0.5 * (steps / torch.where(blurred, uniform(0.3, 1.7), 1)) ** 2).exp()
        taps = bell / bell.sum(3, keepdim=True) * amount + (steps == 0) * (1 - amount)
        crops = sum(crops.narrow(axis, tap, side) * taps[..., tap, None] for tap in range(len(steps)))  # type: ignore[assignment]

    same = torch.eye(3, device=device)
    saturation = uniform(0.55, 1.35) * ~chance(0.04)
    order = torch.where(chance(0.08), same[torch.rand(count, 1, 3, device=device).argsort(2)], same)
    mixing = saturation * order + (1 - saturation) / 3 + normal(0.04, (1, 3, 3)) * (saturation > 0)
    crops = sum(crops[..., colour, None] * mixing[..., colour][:, None] for colour in range(3))  # type: ignore[assignment]

    # Patches of light, shade and colour, broad and fine: what bounced light and soft shadows do.
    for patches, strength in ((4, 0.3), (18, 0.16)):
        light = normal(strength, (1, patches, patches)) + normal(strength / 6, (3, patches, patches))
        light = interpolate(light * uniform(-0.5, 1).clamp(min=0), (side, side), mode="bilinear")
        crops = crops * light.permute(0, 2, 3, 1).exp()
    crops = crops.clamp(1e-4, 1) ** normal(0.24).exp()
    crops = crops + uniform(-0.5, 1) * chance(0.4) * crops * (1 - crops) * (2 * crops - 1)  # a tone curve
    crops = crops * uniform(0.75, 1.2) + uniform(-0.04, 0.08)
    return (crops + (torch.rand_like(crops) - 0.5) * uniform(0.01, 0.1) * chance(0.2)).clamp(0, 1)
