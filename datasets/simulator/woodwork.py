"""Invented trunks and twigs."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from .box import Array
from .drawing import Drawing, blob, heading, oval, stroke, wander


@dataclass(frozen=True)
class Woodwork:
    """What the trunk and twigs of one box have in common. Lengths are in millimetres."""

    slot_depth: float
    tip_width: float
    root_width: float
    bend: float
    limb_share: float  # a limb's length against its twig's; near 0, notches are cut in the side
    limb_angle: float
    knob: float  # how much the wood swells round a notch; 0 is a square cut
    thorns: float
    angled_root: bool
    roughness: float  # of the bark's outline, as a share of a limb's width
    belly: float  # how much wider a twig is at its middle
    side_share: float  # of a twig's notches are cut in its side or on a stub, whatever its limbs

    @classmethod
    def invent(cls, rng: Generator) -> "Woodwork":
        tip_width = rng.uniform(6, 12)
        return cls(
            slot_depth=rng.uniform(3.5, 9),
            tip_width=tip_width,
            root_width=tip_width * rng.uniform(1, 1.6),
            bend=rng.uniform(0.05, 0.85),
            limb_share=rng.choice([0.02, 0.12, 0.22, 0.3, 0.4], p=[0.12, 0.15, 0.25, 0.28, 0.2]),
            limb_angle=rng.uniform(0.55, 1.2),
            knob=rng.choice([0, 1, rng.uniform(1, 1.5)]),
            thorns=rng.choice([0, 0, 1, 3]),
            angled_root=rng.random() < 0.12,
            roughness=rng.choice([0, 0, 0.08, 0.16]),
            belly=rng.choice([0, 0, rng.uniform(0, 0.8)]),
            side_share=rng.choice([0, 0.4, 1], p=[0.55, 0.3, 0.15]),
        )


def _limb(drawing: Drawing, rng: Generator, style: Woodwork, path: Array, widths: Array) -> None:
    bark = (
        rng.normal(0, style.roughness, (2 * len(path), 2))
        * min(widths.mean(), 14)
        * np.tile(np.r_[0, [1] * 11, 0], 2)[:, None]
    )
    drawing.parts.append((stroke(path, widths) + bark, "bark"))
    for _ in range(int(widths[0] / 4) + 1):
        first = rng.integers(0, 7)
        drawing.lines.append(
            stroke(path, widths * rng.uniform(-0.8, 0.8))[first : rng.integers(first + 3, 14)]
        )
    if rng.random() < 0.5:
        drawing.patches.append((blob(rng, rng.uniform(2, 7), 0.4, sides=12) + rng.choice(path), "moss"))


def _notch(drawing: Drawing, style: Woodwork, tip: Array, angle: float, width: float) -> None:
    bottom = tip - heading(angle) * style.slot_depth
    if style.knob:
        drawing.parts.append(
            (
                oval(tip - heading(angle) * width * 0.3, width * style.knob, width * style.knob, sides=12),
                "bark",
            )
        )
    drawing.notches.append((bottom[0], bottom[1], angle))


def _fork(
    drawing: Drawing, rng: Generator, style: Woodwork, start: Array, angle: float, reach: float, width: float
) -> None:
    path, angles = wander(rng, start, angle, reach, style.bend * min(1, reach / 40))
    _limb(drawing, rng, style, path, np.linspace(width, style.tip_width, 13))
    _notch(drawing, style, path[-1], angles[-1], style.tip_width)


def twig(rng: Generator, style: Woodwork, length: float, notches: int) -> Drawing:
    """A twig with its own slot and `notches` more."""
    drawing = Drawing()
    path, angles = wander(rng, np.zeros(2), np.pi / 2, length, style.bend)
    widths = np.linspace(style.root_width, style.tip_width, 13) * (
        1 + style.belly * np.sin(np.linspace(0, np.pi, 13))
    )
    _limb(drawing, rng, style, path, widths)
    if style.angled_root:
        root_angle = -np.pi / 2 + rng.choice([-1, 1]) * rng.uniform(0.6, 1.5)
        drawing.parts.append((oval(path[0], style.root_width * 1.3, style.root_width * 1.3), "bark"))
        _notch(drawing, style, heading(root_angle) * style.root_width * 0.65, root_angle, style.tip_width)
    else:
        _notch(drawing, style, path[0], -np.pi / 2, style.root_width)
    if rng.random() < 0.9:
        _notch(drawing, style, path[-1], angles[-1], style.tip_width)
        notches -= 1
    else:
        drawing.parts.append(
            (
                stroke(
                    np.array([path[-1], path[-1] + heading(angles[-1]) * 12]), np.array([style.tip_width, 1])
                ),
                "bark",
            )
        )
    side = rng.choice([-1, 1])
    for number in range(notches):
        at = int(3 + 7 * (number + rng.uniform(0.2, 0.8)) / notches)
        share = rng.uniform(-0.04, 0.06) if rng.random() < style.side_share else style.limb_share
        angle = max(style.limb_angle + rng.normal(0, 0.17), 0.45) if share > 0.1 else rng.uniform(0.8, 1.6)
        reach = max(length * share * rng.uniform(0.7, 1.3), -3) + widths[at] / 2 + style.slot_depth * 0.8
        _fork(
            drawing,
            rng,
            style,
            path[at],
            angles[at] + side * angle,
            reach,
            min(widths[at], style.root_width) * 0.95,
        )
        side = -side if rng.random() < 0.85 else side
    for at in rng.integers(2, 11, rng.poisson(style.thorns)):
        thorn, _ = wander(rng, path[at], angles[at] + rng.choice([-1, 1]), rng.uniform(9, 20), style.bend)
        drawing.parts.append((stroke(thorn, np.linspace(6, 1.5, 13)), rng.choice(["bark", "bark", "moss"])))
    return drawing


def trunk(rng: Generator, style: Woodwork, height: float, width: float, notches: int, crown: bool) -> Drawing:
    """One sheet of a trunk. With `crown`, one of its notches is at the very top."""
    drawing = Drawing()
    along = np.linspace(0, 1, 13)
    sway = style.bend * rng.normal(0, 9) * np.sin(along * np.pi * rng.choice([1, 2]))
    path = np.stack([sway, along * height], axis=1)
    top_width = rng.uniform(style.tip_width, max(width * 0.75, style.tip_width + 1))
    widths = np.linspace(width, top_width, 13) + width * rng.uniform(0.1, 1.5) * np.exp(
        -along * rng.uniform(6, 14)
    )
    _limb(drawing, rng, style, path, widths)
    body = drawing.parts[0][0]
    body[[0, -1], 1] = 0
    if crown:
        _notch(drawing, style, path[-1], np.pi / 2 + rng.normal(0, 0.1), style.tip_width * 1.1)
        notches -= 1
    lowest, spread = rng.uniform(4, 8.5), rng.choice([4, 15, 30, 50]) * rng.uniform(0.7, 1.2)
    side = rng.choice([-1, 1])
    for number in range(notches):
        at = int(np.clip(lowest + (12.5 - lowest) * (number + rng.uniform(0.2, 0.9)) / notches, 0, 11))
        angle = rng.uniform(0.55, 1.4)
        reach = spread * rng.uniform(0.7, 1.3) + widths[at] / 2 / np.sin(angle) + style.slot_depth
        limb_width = style.root_width * rng.uniform(1, 1.5)
        _fork(drawing, rng, style, path[at], np.pi / 2 + side * angle, reach, limb_width)
        side = -side
    if rng.random() < 0.4:
        hollow = oval(path[rng.integers(2, 7)], width * 0.3, width * 0.45)
        drawing.patches.append((hollow, rng.choice(["dark", "paper"])))
    return drawing
