"""Notice that one cut-out is really several pieces lying against each other."""

import numpy as np

from ._joints import hooks
from ._masks import Mask, centre_of, depth_in, filled, parts, shrunk
from ._notches import Slot

NECK = 2.0  # mm; wood this narrow between two large parts would snap
LARGE_PART = 0.15  # of the whole
GAP = 2.5  # mm of radius; a piece that slots in has no hole this wide, but two side by side enclose one
CLEAR_FLAW = 0.45  # of a slot that is surely one
MOST_SLOTS = 8  # of a twig


def may_be_several(kind: str, mask: Mask, slots: list[Slot], scale: float) -> bool:
    """`scale` is in pixels a millimetre."""
    if _falls_apart(mask, NECK / 2 * scale * (0.6 if kind in ("lantern", "shimenawa") else 1)):
        return True
    encloses = bool(shrunk(filled(mask) & ~mask, GAP * scale).any())
    match kind:
        case "nest":
            return _falls_apart(mask, 0.7 * depth_in(mask).max())
        case "lantern":
            return _falls_apart(mask, 0.7 * depth_in(mask).max()) or _hangs_two_ways(mask, scale)
        case "leaf":
            return encloses or sum(slot.flaw < CLEAR_FLAW for slot in slots) > 1
        case "twig":
            return encloses or len(slots) > MOST_SLOTS or _has_waist(mask)
        case "trunk":
            return encloses
    return bool(shrunk(filled(mask) & ~mask, 2.5 * GAP * scale).any())  # wider than a closed hook


def _falls_apart(mask: Mask, radius: float) -> bool:
    _, areas = parts(shrunk(mask, radius))
    return bool((areas > LARGE_PART * areas.sum()).sum() > 1)


def _has_waist(mask: Mask) -> bool:
    """Whether a twig is anywhere much narrower than its limbs, with a large part on either side."""
    return _falls_apart(mask, 0.5 * float(np.percentile(depth_in(mask)[mask], 90)))


def _hangs_two_ways(mask: Mask, scale: float) -> bool:
    reach = hooks(mask, scale) - centre_of(mask)
    far = reach[np.abs(reach) > 0.7 * np.abs(reach).max(initial=0)]
    return bool((np.abs(far - far[:1]) > 15 * scale).any())
