"""Find the slots in a cut-out's outline: recesses with a blunt bottom between parallel walls."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .cutouts import ZOOM, Cutout
from .masks import Mask, borders, sampled, traced

# A burnt edge or a tinted shadow can fill a slot, and dark art can deepen one. Slots are therefore sought
# in the outline at each of these strictnesses.
STRICTNESSES = (0.0, 0.3, 0.45, 0.6, 0.75)
EMPTY = 0.35  # the likeness to the face below which a slot's emptiest quarter lies; engraving has more
NARROWEST = 3.5 * ZOOM  # pixels; a narrower slot has no shape
# Lengths from here on are in slot widths.
WALL = 0.7  # of each wall that is matched; a slot is at least as deep
WORST_FIT = 0.1  # root mean square between the outline and a square U; a fork of 60 degrees has 0.13
WORST_TAPER = 0.3  # by which the walls part over one width; limbs fork at 0.45 or more
HEMMED_IN = 0.4  # the flaw of having wood beside the mouth, as the fork of two limbs has
DEEPEST = 6.0  # a longer slot joins the sheets of a trunk
PIECE_LENGTHS = (4.0, 130.0)  # from 12 mm to 40 cm
WIDTH_SPREAD = 1.45  # the factor by which tilt and visible edges change a slot's width within a photo


@dataclass(frozen=True)
class Slot:
    bottom: complex
    opening: complex  # of length 1
    width: float
    depth: float
    flaw: float  # 0 for a perfect slot, and about 1 for the worst that is still one
    strictness: float = 0.0  # of the outline in which it was seen


def find_slots(cutout: Cutout) -> list[Slot]:
    """Find everything in a cut-out that is shaped like a slot, whatever its width, the best first."""
    seen = [
        replace(slot, strictness=strictness)
        for strictness in STRICTNESSES
        for slot in _slots_in(cutout.face(strictness), cutout.length)
    ]
    seen.sort(key=lambda slot: slot.flaw)
    return [slot for slot in seen if slot.flaw < 1 and _is_empty(slot, cutout)]


def _is_empty(slot: Slot, cutout: Cutout) -> bool:
    """Whether the surface shows in a slot. It does not in a dark stripe that runs to the piece's edge."""
    along, across = np.linspace(0.2, min(slot.depth / slot.width, 1.5), 8), np.linspace(-0.35, 0.35, 5)
    inside = slot.bottom + slot.opening * slot.width * (along[:, None] + 1j * across)
    ahead = np.array([slot.bottom + slot.opening * (slot.depth + slot.width)])
    is_open = slot.depth > DEEPEST * slot.width or sampled(cutout.mask, ahead)[0] < 0.5
    return bool(is_open and np.percentile(sampled(cutout.likeness, inside), 25) < EMPTY)


def common_width(slots: list[list[Slot]]) -> float | None:
    """Estimate the width that the slots of one photo's pieces share."""
    every = [slot for found in slots for slot in found]
    if not every:
        return None
    widths = np.log([slot.width for slot in every])
    weights = np.array([(1 - slot.flaw) ** 2 for slot in every])
    near = np.abs(widths[:, None] - widths) < np.log(WIDTH_SPREAD) / 2
    commonest = widths[(near @ weights).argmax()]
    alike = np.abs(widths - commonest) < np.log(WIDTH_SPREAD)
    # Strict outlines eat into dark art. In the others, blur and visible edges tend to narrow a slot.
    mild = alike & (np.array([slot.strictness for slot in every]) < 0.5)
    return float(np.exp(np.percentile(widths[mild if mild.any() else alike], 65)))


def of_width(slots: list[Slot], width: float) -> list[Slot]:
    """Keep the slots of about this width, without duplicates. They must be sorted, the best first."""
    kept: list[Slot] = []
    for slot in slots:
        fits = 1 / WIDTH_SPREAD < slot.width / width < WIDTH_SPREAD
        if fits and not any(_is_same(slot, other) for other in kept):
            kept.append(slot)
    return [slot for slot in kept if slot.depth < DEEPEST * slot.width]


def _is_same(one: Slot, other: Slot) -> bool:
    offset = (one.bottom - other.bottom) / other.opening
    return (
        (one.opening / other.opening).real > 0.5
        and abs(offset.imag) < other.width
        and -max(one.depth, one.width) < offset.real < max(other.depth, other.width)
    )


def _slots_in(mask: Mask, length: float) -> list[Slot]:
    ring = traced(borders(mask, holes=False)[0])
    steps = np.linspace(-0.5 - WALL, 0.5 + WALL, 17)
    square_u = steps.clip(-0.5, 0.5) * -1j + (np.abs(steps) - 0.5).clip(0)  # opens along x
    centred = square_u - square_u.mean()
    narrowest, widest = max(NARROWEST, length / PIECE_LENGTHS[1]), length / PIECE_LENGTHS[0]
    matches = []
    for width in np.exp(np.arange(np.log(narrowest), np.log(widest), 0.1)):
        starts = np.arange(0, len(ring), max(1, int(width / 12)))
        stretches = ring[(starts[:, None] + (steps * width).round().astype(int)) % len(ring)]
        middles = stretches.mean(axis=1)
        poses = stretches @ centred.conj() / (np.abs(centred) ** 2).sum()
        misses = np.abs(stretches - middles[:, None] - poses[:, None] * centred)
        misfits = np.sqrt((misses**2).mean(axis=1)) / width
        best = (misfits < WORST_FIT) & (misfits == ndimage.minimum_filter1d(misfits, 13, mode="wrap"))
        matches += list(
            zip(misfits[best], (middles - poses * square_u.mean())[best], poses[best], strict=True)
        )
    slots: list[Slot] = []
    for misfit, bottom, pose in sorted(matches, key=lambda match: match[0]):
        if all(abs(bottom - slot.bottom) > min(slot.width, abs(pose)) for slot in slots):
            slot = _measured(mask, bottom, pose, misfit)
            slots += [slot] if slot else []
    return slots


def _measured(mask: Mask, bottom: complex, pose: complex, misfit: float) -> Slot | None:
    """Follow a recess's walls. `pose` is its width, in the direction in which it opens."""
    along, across = np.arange(0.25, DEEPEST + 2, 0.05), np.arange(0, 1.2, 0.04)
    wood = mask.view(np.uint8)

    def walls(pose: complex, side: complex) -> NDArray[np.float64]:
        """How far the wall on one side is from the middle, up to where it ends."""
        hits = sampled(wood, bottom + pose * (along[:, None] + side * across)) > 0.5
        distance = np.where(hits.any(axis=1), across[hits.argmax(axis=1)] - 0.02, np.inf)
        ends = np.flatnonzero((distance > 0.8) | (distance < 0.15))
        return distance[: ends[0] if len(ends) else None]

    for _ in range(2):
        left, right = walls(pose, 1j), walls(pose, -1j)
        reach = min(len(left), len(right))
        if reach < 4 or along[reach - 1] < WALL:
            return None
        straight = max(round(reach * 0.8), min(reach, 9))  # the mouth may be rounded
        left, right = left[:straight], right[:straight]
        lean, shift = np.polyfit(along[:straight], (left - right) / 2, 1)
        bottom, pose = bottom + pose * 1j * shift, pose * np.exp(1j * np.arctan(lean))
    taper = abs(np.polyfit(along[:straight], left + right, 1)[0])
    depth = along[reach - 1]
    blocked = sampled(wood, bottom + pose * np.arange(0.5, depth + 1, 0.1)).max() > 0.5
    if taper > WORST_TAPER or (blocked and depth < DEEPEST):
        return None
    flaw = np.hypot(misfit / WORST_FIT, taper / WORST_TAPER) / 1.15
    if sampled(wood, bottom + pose * (depth + 1 + 1j * np.linspace(-1.6, 1.6, 17))).max() > 0.5:
        flaw += HEMMED_IN
    size = abs(pose)
    width = np.median(left + right) * size
    return Slot(complex(bottom), complex(pose / size), float(width), float(depth * size), float(flaw))
