"""Find where a cut-out attaches to the tree (its slot, hook, ends or foot), and so which way is up."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.signal import find_peaks

from .masks import Mask, Points, borders, centre_of, depth_in, hull_of, outward, sampled, traced
from .notches import Slot

# Lengths are in millimetres.
LEAST_GRIP = 0.7  # that a hook must be lifted to come off its support; less is a bump in the outline
PLAIN_END = 6.0  # from the tip of a shimenawa without hooks to where it rests
END_SHARE = 0.25  # of a shimenawa's length, within which each hook lies
FLAT = 1.5  # by which a trunk's foot may stray from a straight line, and still stand on it
STEM = 5.0  # from the tip of a stem to the bottom of a slot that was not seen


@dataclass(frozen=True)
class Joints:
    """Where a piece attaches and holds others, in the cut-out's pixels."""

    up: complex  # of length 1
    notches: list[Slot] = field(default_factory=list)
    rests: list[complex] = field(default_factory=list)
    foot: complex | None = None
    doubt: str = ""


def find_joints(kind: str, mask: Mask, slots: list[Slot], scale: float) -> Joints:
    """Find a piece's joints. `scale` is in pixels a millimetre. A twig has at least one slot."""
    match kind:
        case "trunk":
            return _trunk(mask, slots, scale)
        case "twig":
            return _twig(mask, slots, scale)
        case "leaf":
            return _leaf(mask, slots) if slots else _without_slot(mask, scale)
        case "lantern":
            return _lantern(mask, scale)
        case "shimenawa":
            return _shimenawa(mask, scale)
    return Joints(up=-1j)


def _unit(vector: complex) -> complex:
    return complex(np.exp(1j * np.angle(vector)))


def _stem_tip(mask: Mask) -> complex:
    """Find the tip of the thin part that reaches furthest from the body."""
    row, column = np.unravel_index(depth_in(mask).argmax(), mask.shape)
    hull = hull_of(mask)
    return complex(hull[np.abs(hull - complex(column, row)).argmax()])


def _without_slot(mask: Mask, scale: float) -> Joints:
    tip = _stem_tip(mask)
    up = _unit(centre_of(mask) - tip)
    guess = Slot(tip + up * STEM * scale, -up, width=0, depth=0, flaw=1)
    return Joints(up, [guess], doubt="shows no slot, so its own slot is a guess")


def _twig(mask: Mask, slots: list[Slot], scale: float) -> Joints:
    """Pick a twig's own slot: far from the others, which open away from it, with thick wood behind it."""
    depth, centre = depth_in(mask), centre_of(mask)
    bottoms, openings = np.array([(slot.bottom, slot.opening) for slot in slots]).T
    behind = scale * (np.linspace(5, 14, 6)[:, None] + 1j * np.linspace(-3, 3, 7))
    girth = sampled(depth, bottoms[:, None, None] - openings[:, None, None] * behind).max(axis=2).min(axis=1)
    between = bottoms - bottoms[:, None]  # from each slot to each other
    # The weights are those that best found the own slots of invented twigs.
    away = (openings.conj() * between / (np.abs(between) + 1)).real + np.abs(between) / (
        np.abs(between).max() + 1
    )
    outlying = np.abs(bottoms - centre) / (np.abs(bottoms - centre).max() + 1)
    root = slots[
        np.argmax(away.sum(axis=1) / max(len(slots) - 1, 1) + outlying + girth / (girth.mean() + 1) / 4)
    ]
    limbs = sorted((slot for slot in slots if slot is not root), key=lambda s: abs(s.bottom - root.bottom))
    return Joints(_unit(centre - root.bottom), [root, *limbs], doubt="" if limbs else "shows only one slot")


def _leaf(mask: Mask, slots: list[Slot]) -> Joints:
    """Tell a leaf's slot from the gaps between its lobes: it is far out, and opens away from the blade."""
    centre = centre_of(mask)
    reach = np.abs(hull_of(mask) - centre).max()
    own = max(slots, key=lambda slot: ((slot.bottom - centre) / slot.opening).real / reach - slot.flaw)
    return Joints(-own.opening, [own])


def _hanging_points(
    ring: Points, height: NDArray[np.float64], upward: Points | complex, scale: float
) -> Points:
    """Find the tops of an outline's recesses that open downward, where it could hang, the firmest first."""
    laps = np.tile(height, 3)
    peaks, found = find_peaks(laps, prominence=LEAST_GRIP * scale)
    middle = (peaks >= len(ring)) & (peaks < 2 * len(ring))
    peaks = peaks[middle][np.argsort(-found["prominences"][middle])] - len(ring)
    return ring[peaks[(outward(ring) / upward).real[peaks] < 0]]


def hooks(mask: Mask, scale: float) -> Points:
    """Find where a piece could hang with its weight below, the furthest from its centre first."""
    centre = centre_of(mask)
    rings = [traced(border, 0.5 * scale) for border in borders(mask)]
    found = np.concatenate(
        [
            _hanging_points(ring, np.abs(ring - centre), np.exp(1j * np.angle(ring - centre)), scale)
            for ring in rings
        ]
    )
    return found[np.argsort(-np.abs(found - centre))]


def _lantern(mask: Mask, scale: float) -> Joints:
    centre, found = centre_of(mask), hooks(mask, scale)
    if len(found):
        return Joints(_unit(found[0] - centre), rests=[complex(found[0])])
    tip = _stem_tip(mask)
    up = _unit(tip - centre)
    return Joints(up, rests=[tip - up * 3 * scale], doubt="shows no hook, so where it hangs is a guess")


def _shimenawa(mask: Mask, scale: float) -> Joints:
    rows, columns = np.nonzero(mask)
    centre = centre_of(mask)
    wood = columns + 1j * rows - centre
    axis = _unit(np.sqrt((wood**2).sum()))  # along which the wood spreads most
    along = (wood / axis).real
    tip = 0.04 * np.ptp(along)
    first, second = wood[along < along.min() + tip].mean(), wood[along > along.max() - tip].mean()
    up = _unit(second - first) * 1j
    up *= 1 if (first / up).real > 0 else -1  # the weight hangs below the tips
    rings = [traced(border, 0.5 * scale) for border in borders(mask)]
    holds = np.concatenate([_hanging_points(ring, (ring / up).real, up, scale) for ring in rings])
    underside = rings[0][(outward(rings[0]) / up).real < -0.3]
    rests = []
    for side in (up * 1j, up * -1j):
        reach = (rings[0] / side).real
        inward = reach.max() - (underside / side).real
        plain = underside[np.abs(inward - PLAIN_END * scale).argmin()]
        # The corner between the rope and a charm would hold too, but lies lower than the rope's tip.
        near = holds[
            (reach.max() - (holds / side).real < END_SHARE * np.ptp(reach))
            & ((holds / up).real > (plain / up).real - LEAST_GRIP * scale)
        ]
        rests.append(complex(near[(near / up).real.argmax()] if len(near) else plain))
    level = _unit(rests[1] - rests[0]) * 1j
    return Joints(level if (level / up).real > 0 else -level, rests=rests)


def _trunk(mask: Mask, slots: list[Slot], scale: float) -> Joints:
    """Find a trunk's foot: the side of its convex hull with most wood along it, far below its notches."""
    ring, centre, hull = traced(borders(mask, holes=False)[0]), centre_of(mask), hull_of(mask, 0.5 * scale)
    stances = []
    for start, end in zip(hull, np.roll(hull, -1), strict=True):
        up = _unit(end - start) * 1j
        up *= 1 if ((centre - start) / up).real > 0 else -1
        place = (ring - start) / up  # its height, and how far along the ground it is
        sole = place.imag[(place.real < FLAT * scale) & ((outward(ring) / up).real < -0.9)]
        if len(sole) < 2:
            continue
        foot = start + up * 1j * (sole.min() + sole.max()) / 2
        height = place.real.max()
        balance = (_unit(centre - foot) / up).real
        lift = np.mean([((slot.bottom - foot) / up).real / height for slot in slots] or [1])
        stances.append((np.sqrt(len(sole)) * height * balance**2 * lift, up, complex(foot)))
    _, up, foot = max(stances, key=lambda stance: stance[0], default=(0, -1j, ring[ring.imag.argmax()]))
    # A slot in the sole takes the base or the other sheet.
    notches = [
        slot for slot in slots if ((slot.bottom + slot.opening * slot.depth - foot) / up).real > 5 * scale
    ]
    notches.sort(key=lambda slot: (slot.bottom / up).real)
    return Joints(up, notches, foot=foot, doubt="" if notches else "shows no notch")
