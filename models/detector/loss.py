"""The training loss: heat maps for the classes, and keypoint distances scaled by their predicted error."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ...vision.detection import layout as at
from ...vision.detection.layout import ERROR_UNIT, HOLDERS, KEYPOINTS, STRIDE

# For each keypoint: its weight, and the error in pixels beyond which a worse miss matters less and less.
_WEIGHTS = [1.4, 1.8, 1.2, 1.4, 1.8, 1.8, 1.6, 1.2, 0.2]
_SOFTENING = [8, 22, 25, 4, 22, 25, 25, 25, 30]
_HAS_ERROR = [int(keypoint not in HOLDERS) for keypoint in range(KEYPOINTS)]
# Shimenawas and the trunk's free notches are the hardest to see, and many conditions turn on them.
_CLASS_WEIGHTS = [
    1.6 if label in (at.SHIMENAWA, at.ROPE_END, at.FREE_NOTCH) else 1 for label in range(len(at.CLASSES))
]
_TYPICAL_CELLS = 120  # in a crop's peaks; brings each part of the loss near 1


def losses(output: dict[str, Tensor], target: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the parts of the loss, from a pose head's raw output and a batch of `targets`."""
    scores = output["scores"].float()
    scale = len(scores) * _TYPICAL_CELLS
    miss = (scores.sigmoid() - target["heat"]).abs()
    focal = binary_cross_entropy_with_logits(scores, target["heat"], reduction="none") * (miss * miss + 0.03)

    # Few cells are asked for keypoints. A CPU takes those alone; a GPU is quicker with a fixed shape.
    asked = slice(None) if scores.is_cuda else target["weights"].sum(1) > 0

    def by_cell(values: Tensor, axis: int = 2) -> Tensor:
        return values.movedim(axis, 1)[asked].flatten(0, int(scores.is_cuda))

    raw = by_cell(output["kpts"]).float().view(-1, KEYPOINTS, 3)
    found = (raw[..., :2] * 2 - 0.5) * STRIDE  # as Ultralytics decodes it, from the cell's centre
    wanted, weights = by_cell(target["keypoints"]), by_cell(target["weights"])

    def distances(points: Tensor) -> Tensor:
        return ((found - points).square().sum(2) + 0.25).sqrt()

    order = [at.CENTRE, at.SECOND_END, at.FIRST_END, *range(at.POINT, KEYPOINTS)]
    straight, swapped = distances(wanted), distances(wanted[:, order])
    swap = (by_cell(target["unordered"], 1) & (swapped.sum(1) < straight.sum(1)))[:, None]
    error, weights = torch.where(swap, swapped, straight), torch.where(swap, weights[:, order], weights)
    softening, importance, has_error = scores.new_tensor([_SOFTENING, _WEIGHTS, _HAS_ERROR])
    log_ratio = (error.detach() / ERROR_UNIT).log() + raw[..., 2]

    sides = by_cell(target["sides"], 1)
    side_error = (by_cell(output["boxes"]).float() * STRIDE - sides).abs().sum(1) / (sides.sum(1).abs() + 40)
    sorts = by_cell(target["holder_sorts"])
    sort_error = binary_cross_entropy_with_logits(
        raw[:, list(HOLDERS), 2], (sorts > 0).float(), reduction="none"
    )
    return {
        "classes": (focal * target["heat_weight"]).sum((0, 2))
        @ scores.new_tensor(_CLASS_WEIGHTS)
        / scale
        * 5,
        "keypoints": (torch.log1p(error / softening) * weights * importance).sum() / scale,
        "errors": (
            torch.nn.functional.smooth_l1_loss(log_ratio, torch.zeros_like(log_ratio), reduction="none")
            * weights
            * has_error
        ).sum()
        / scale
        * 0.1,
        "boxes": (
            side_error
            * torch.where(weights[:, at.CENTRE] > 0, weights[:, at.CENTRE], weights[:, at.POINT] * 0.2)
        ).sum()
        / scale
        * 0.6,
        "holders": (sort_error.sum(1) * sorts.sum(1)).sum() / scale * 0.4,
    }


def criterion(output: dict[str, Tensor], target: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
    """Return the parts to be summed, and the same for the log, as Ultralytics' trainer takes them."""
    with torch.autocast(target["heat"].device.type, enabled=False):
        parts = losses(output, target)
    return torch.stack(list(parts.values())), {name: part.detach() for name, part in parts.items()}
