"""`models/_targets.py` for a whole batch at once, in fixed shapes. A test holds the two equal."""

import torch
from torch import Tensor

from ...vision import _landmarks as at
from ...vision._landmarks import CLASSES, STRIDE
from .. import _targets as rules

_PEAK_WIDTHS, _KEYPOINT_WEIGHTS = rules.PEAK_WIDTHS.tolist(), rules.KEYPOINT_WEIGHTS.tolist()


def _taken(rows: Tensor, numbers: Tensor) -> Tensor:
    """For each crop, the `rows` with those numbers. -1 gives the first."""
    return rows[torch.arange(len(rows), device=rows.device)[:, None], numbers.clamp(min=0)]


def _within(points: Tensor, side: int, margin: float) -> Tensor:
    return ((points > -margin) & (points < side + margin)).all(-1)


def _moved(points: Tensor, frames: Tensor) -> Tensor:
    flat = points.flatten(1, -2)[:, :, None]
    return ((flat * frames[:, None, :, :2]).sum(3) + frames[:, None, :, 2]).view(points.shape)


def _surface_holders(spots: Tensor, owners: Tensor, kinds: Tensor, points: Tensor, side: int) -> Tensor:
    """The piece whose surface shows in each cell, or -1."""
    kind = _taken(kinds, owners)
    near = (_taken(points, owners)[:, :, 1:] - spots[:, :, None]).norm(dim=3) < rules.OWN_END_REACH
    at_own_end = near[..., 0] | ((kind == at.SHIMENAWA) & near[..., 1])
    usable = _within(spots, side, 0) & ~at_own_end & (kind != at.NEST) & (kind != at.LANTERN)
    across = side // STRIDE
    column, row = (spots // STRIDE).long().clamp(0, across - 1).unbind(2)
    nobody = owners.new_full((len(owners), across * across), -1)
    return nobody.scatter_reduce(1, row * across + column, torch.where(usable, owners, -1), "amax")


def batch_targets(photos: dict[str, Tensor], side: int) -> dict[str, Tensor]:
    """`photos` are `packed` ones, with one of the `frames` chosen for each."""
    frames, objects, kinds = photos["frames"], photos["objects"], photos["kinds"].long()
    points, places = _moved(photos["points"], frames), _moved(objects[..., 1:3], frames)
    line = (torch.arange(side // STRIDE, device=frames.device) + 0.5) * STRIDE
    cells = torch.stack(torch.meshgrid(line, line, indexing="xy"), dim=2).flatten(0, 1)
    labels, _, _, seen, pieces, holders = objects.long().unbind(2)
    present = _within(places, side, 4)
    shown = present & (seen > 0)

    squares = ((line - places[..., None]) / frames.new_tensor(_PEAK_WIDTHS)[labels][..., None, None]) ** 2
    across, down = (-0.5 * (squares - squares.amin(3, keepdim=True))).exp().unbind(2)
    peaks = (down[..., None] * across[:, :, None]).flatten(2)
    of_class = labels[:, None] == torch.arange(len(CLASSES), device=frames.device)[:, None]
    heat = (peaks[:, None] * (of_class & shown[:, None])[..., None]).amax(2)
    hidden = (peaks[:, None] * (of_class & (present & ~shown)[:, None])[..., None]).amax(2)

    def nearest(among: Tensor) -> tuple[Tensor, Tensor]:
        warmth, which = (peaks * (among & shown)[..., None]).max(1)
        return which, warmth * (warmth > rules.LEAST_HEAT)

    which, warmth = nearest(labels <= at.TRUNK)
    piece = _taken(pieces, which)
    kind, boxes = _taken(kinds, piece), _taken(photos["boxes"], piece)
    warmth = warmth * frames.new_tensor(_KEYPOINT_WEIGHTS)[kind]
    asked = [(point, warmth) for point in _taken(points, piece).unbind(2)]
    middles = _moved(boxes.mean(2), frames) - cells
    halves = (boxes[:, :, 1] - boxes[:, :, 0]) * frames.diagonal(0, 1, 2).abs()[:, None] / 2
    sides = torch.cat([halves - middles, halves + middles], dim=2) * (warmth > 0)[..., None]
    unordered = ((kind == at.NEST) | (kind == at.SHIMENAWA)) & (warmth > 0)

    which, warmth = nearest(labels > at.TRUNK)
    piece = _taken(pieces, which)
    asked += [(_taken(places, which), warmth), (_taken(points, piece)[:, :, 0], warmth * (piece >= 0))]

    surface = photos["surface"]
    under = _surface_holders(_moved(surface[..., :2], frames), surface[..., 2].long(), kinds, points, side)
    under_weight = (under >= 0) * rules.SURFACE_WEIGHT * torch.where(_taken(kinds, under) == at.TWIG, 1, 0.4)
    which, warmth = nearest(holders >= 0)
    holder = torch.where(warmth > 0, _taken(holders, which), under)
    kind, (centre, joint, top) = _taken(kinds, holder), _taken(points, holder).unbind(2)
    sorts = torch.stack([kind == at.TWIG, (kind != at.TWIG) & (kind != at.TRUNK), kind == at.TRUNK], dim=1)
    sorts = sorts * torch.where(warmth > 0, warmth, under_weight)[:, None]
    asked += [(centre, sorts[:, 0]), (joint, sorts[:, 0]), (centre, sorts[:, 1]), (top, sorts[:, 2])]

    wanted = torch.stack([point for point, _ in asked], dim=1)
    weights = torch.stack([weight for _, weight in asked], dim=1)
    return {
        "heat": heat,
        "heat_weight": ((heat > 0.05) | (hidden <= 0.05)).float(),
        "keypoints": wanted - cells,
        "weights": weights * torch.where(_within(wanted, side, STRIDE), 1, 0.2),
        "sides": sides,
        "unordered": unordered,
        "holder_sorts": sorts,
    }
