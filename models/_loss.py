"""The training loss: peaks for classes, and distances for keypoints, each with its own expected error."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ..vision import _landmarks as at
from ..vision._landmarks import ERROR_UNIT, HOLDERS, KEYPOINTS, STRIDE

# For each keypoint: its weight, and the error in pixels beyond which a worse miss matters less and less.
_WEIGHTS = torch.tensor([1.4, 1.8, 1.2, 1.4, 1.8, 1.8, 1.6, 1.2, 0.2])
_SOFTENING = torch.tensor([8.0, 22, 25, 4, 22, 25, 25, 25, 30])
_HAS_ERROR = torch.tensor([keypoint not in HOLDERS for keypoint in range(KEYPOINTS)])
# Shimenawas and the trunk's free notches are the hardest to see, and many conditions turn on them.
_CLASS_WEIGHTS = torch.tensor(
    [1.6 if label in (at.SHIMENAWA, at.ROPE_END, at.FREE_NOTCH) else 1 for label in range(len(at.CLASSES))]
)
_TYPICAL_CELLS = 120  # in a crop's peaks; brings each part of the loss near 1


def losses(output: dict[str, Tensor], target: dict[str, Tensor]) -> dict[str, Tensor]:
    """The parts of the loss, from a pose head's raw output and a batch of `targets`."""
    scores = output["scores"].float()
    scale = len(scores) * _TYPICAL_CELLS
    miss = (scores.sigmoid() - target["heat"]).abs()
    focal = binary_cross_entropy_with_logits(scores, target["heat"], reduction="none") * (miss * miss + 0.03)

    photo, cell = torch.nonzero(target["weights"].sum(1), as_tuple=True)
    raw = output["kpts"][photo, :, cell].float().view(-1, KEYPOINTS, 3)
    found = (raw[..., :2] * 2 - 0.5) * STRIDE  # as Ultralytics decodes it, from the cell's centre
    wanted, weights = target["keypoints"][photo, :, cell], target["weights"][photo, :, cell]

    def distances(points: Tensor) -> Tensor:
        return ((found - points).square().sum(2) + 0.25).sqrt()

    order = [at.CENTRE, at.SECOND_END, at.FIRST_END, *range(at.POINT, KEYPOINTS)]
    straight, swapped = distances(wanted), distances(wanted[:, order])
    swap = (target["unordered"][photo, cell] & (swapped.sum(1) < straight.sum(1)))[:, None]
    error, weights = torch.where(swap, swapped, straight), torch.where(swap, weights[:, order], weights)
    softening, importance, has_error = (
        table.to(scores.device) for table in (_SOFTENING, _WEIGHTS, _HAS_ERROR)
    )
    log_ratio = (error.detach() / ERROR_UNIT).log() + raw[..., 2]

    sides = target["sides"][photo, cell]
    side_error = (output["boxes"][photo, :, cell].float() * STRIDE - sides).abs().sum(1) / (
        sides.sum(1).abs() + 40
    )
    sorts = target["holder_sorts"][photo, :, cell]
    sort_error = binary_cross_entropy_with_logits(
        raw[:, list(HOLDERS), 2], (sorts > 0).float(), reduction="none"
    )
    return {
        "classes": (focal * target["heat_weight"]).sum((0, 2)) @ _CLASS_WEIGHTS.to(scores.device) / scale * 5,
        "keypoints": (torch.log1p(error / softening) * weights * importance).sum() / scale,
        "errors": (
            torch.nn.functional.smooth_l1_loss(log_ratio, torch.zeros_like(log_ratio), reduction="none")
            * weights
            * has_error
        ).sum()
        / scale
        * 0.1,
        "boxes": (side_error * weights[:, at.CENTRE]).sum() / scale * 0.6,
        "holders": (sort_error.sum(1) * sorts.sum(1)).sum() / scale * 0.4,
    }
