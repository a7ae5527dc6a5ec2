"""Detect that one cut-out is really several pieces lying against each other."""

import numpy as np
from scipy import ndimage

from .joints import hooks
from .masks import Mask, centre_of, depth_in, filled, parts, shrunk
from .notches import Slot

NECK = 2.0  # mm; wood this narrow between two large parts would snap
TRUNK_NECK = 6.0  # mm; the same for a trunk, which bears the whole tree
WAISTS = (0.3, 0.5, 0.7, 0.85)  # shares of a piece's greatest breadth at which to look for a waist
LARGE_PART = 0.15  # of the whole
GAP = 2.5  # mm of radius; a piece that slots in has no hole this wide, but two side by side enclose one
CLEAR_FLAW = 0.45  # of a slot that is surely one
MOST_SLOTS = 8  # of a twig
TALLEST_ROPE = 0.8  # with its charms, against its span
SKEW = 0.03  # of its span, by which the two halves of one rope's upper edge differ


def may_be_several(kind: str, mask: Mask, slots: list[Slot], up: complex, scale: float) -> bool:
    """Whether a cut-out's shape is implausible for one piece. `scale` is in pixels a millimetre."""
    match kind:
        case "trunk":
            return _splits_when_eroded(mask, TRUNK_NECK / 2 * scale)
        case "twig":
            return len(slots) > MOST_SLOTS or _has_waist(mask) or _has_neck_or_hole(mask, scale)
        case "leaf":
            stems = sum(slot.flaw < CLEAR_FLAW for slot in slots)
            return stems > 1 or _has_two_bodies(mask, WAISTS[:1]) or _has_neck_or_hole(mask, scale)
        case "lantern":
            return _has_two_bodies(mask, WAISTS[:3]) or _has_two_hooks(mask, scale)
        case "nest":
            return _has_two_bodies(mask, WAISTS)
    return _is_lopsided(mask, up)


def _has_neck_or_hole(mask: Mask, scale: float) -> bool:
    """Whether a piece has a neck or a hole that no twig or leaf would be cut with."""
    return _splits_when_eroded(mask, NECK / 2 * scale) or bool(
        shrunk(filled(mask) & ~mask, GAP * scale).any()
    )


def _has_two_bodies(mask: Mask, waists: tuple[float, ...]) -> bool:
    return any(_splits_when_eroded(mask, share * depth_in(mask).max()) for share in waists)


def _splits_when_eroded(mask: Mask, radius: float) -> bool:
    _, areas = parts(shrunk(mask, radius))
    return bool((areas > LARGE_PART * areas.sum()).sum() > 1)


def _has_waist(mask: Mask) -> bool:
    """Whether a twig is anywhere much narrower than its limbs, with a large part on either side."""
    return _splits_when_eroded(mask, 0.5 * float(np.percentile(depth_in(mask)[mask], 90)))


def _is_lopsided(mask: Mask, up: complex) -> bool:
    """Whether a shimenawa is no single rope, which is wider than tall and sags alike on both sides."""
    rows, columns = np.nonzero(mask)
    wood = (columns + 1j * rows) / up
    span = np.ptp(wood.imag)
    tops = ndimage.maximum(
        wood.real, ((wood.imag - wood.imag.min()) / (span + 1) * 20).astype(int), range(20)
    )
    return bool(np.ptp(wood.real) > TALLEST_ROPE * span or np.abs(tops - tops[::-1]).mean() > SKEW * span)


def _has_two_hooks(mask: Mask, scale: float) -> bool:
    reach = hooks(mask, scale) - centre_of(mask)
    far = reach[np.abs(reach) > 0.7 * np.abs(reach).max(initial=0)]
    return bool((np.abs(far - far[:1]) > 15 * scale).any())
