"""Invented leaves, lanterns, nests and shimenawas, and what stands beside the trunk.

A function draws its style from `rng`, so that equal generators give one family in several sizes.
"""

import numpy as np
from numpy.random import Generator

from .drawing import Drawing, arc, bar, blob, heading, mirrored, oval, stroke, turned


def leaf(rng: Generator, length: float, slot_depth: float) -> Drawing:
    drawing = Drawing(notches=[(0, slot_depth, -np.pi / 2)])
    stem = slot_depth + rng.uniform(-3, 9)
    stem_width = rng.uniform(6.5, 11)
    drawing.parts.append(
        (bar(-stem_width / 2, 0, stem_width / 2, stem + length * 0.3), rng.choice(["leaf", "leaf", "bark"]))
    )
    form = rng.choice(["single", "spray", "fan", "cloud"], p=[0.58, 0.2, 0.1, 0.12])
    if form == "cloud":
        centre = np.array([0, stem + length * 0.42])
        drawing.parts.append(
            (
                blob(rng, length * 0.45, 0.25, rng.uniform(0, 0.1)) * (rng.uniform(0.9, 1.3), 1) + centre,
                "leaf",
            )
        )
        for spot in rng.normal(centre, length * 0.22, (12, 2)):
            drawing.patches.append((turned(oval((0, 0), 9, 4, 1.4, 8), rng.uniform(0, 7)) + spot, "leaf2"))
        return drawing
    along = np.linspace(0, 1, 41)
    profile = np.sin(np.pi * along ** rng.uniform(0.6, 1.4)).clip(0) ** rng.uniform(0.55, 1.2)
    teeth = along * rng.integers(3, 11)
    edge = [np.zeros(41), teeth % 1 - 0.5, np.abs(np.sin(teeth * np.pi)) - 0.6][rng.integers(3)]
    profile = profile * (1 + edge * rng.uniform(0.1, 0.5)) * rng.uniform(0.16, 0.38) + 0.004
    blades = {"single": 1, "spray": int(rng.integers(2, 4)), "fan": 5}[form]
    curl = rng.normal(0, 0.1)
    for angle in (
        np.linspace(-1, 1, blades) * rng.uniform(0.45, 0.95) * (blades > 1) * (1.4 if blades > 3 else 1)
    ):
        size = length * (1 - 0.25 * abs(angle))
        rib = np.stack([curl * along**2, along], axis=1) * size
        width = profile * size * (2 if blades == 1 else 1.45)
        blade = turned(stroke(rib, width), angle) + np.array([0, stem])
        drawing.parts.append((blade, rng.choice(["leaf", "leaf", "leaf2"])))
        rib = turned(rib, angle) + np.array([0, stem])
        drawing.lines.append(rib[::5])
        if rng.random() < 0.3:
            drawing.patches.append((np.vstack([blade[:41], rib[::-1]]), "leaf2"))
        drawing.lines += [
            np.array([blade[at + 5], rib[at], blade[76 - at]]) for at in range(3, 34, rng.integers(4, 8))
        ]
    return drawing


def _hook(drawing: Drawing, rng: Generator, gap: float, band: float, colour: str) -> float:
    """Add a hook that rests on the origin, and return how far down its neck starts."""
    radius = gap / 2 + band / 2
    form = rng.choice(["question", "crook", "square"], p=[0.5, 0.3, 0.2])
    centre = (0, -gap / 2)
    if form == "question":
        path = arc(centre, radius, rng.uniform(2.7, 3.9), -np.pi / 2, 14)
    elif form == "crook":
        path = np.vstack([arc(centre, radius, rng.uniform(3, 3.6), 0), [[radius, -gap * 1.2], [0, -gap * 2]]])
    else:
        path = (
            np.array([[-1, -1.3], [-1, 0.2], [-0.7, 0.4], [0.7, 0.4], [1, 0.2], [1, -2.2], [0, -2.9]])
            * radius
        )
    drawing.parts.append((stroke(path, band), colour))
    return float(-path[-1, 1])


def lantern(rng: Generator, height: float) -> Drawing:
    drawing = Drawing(rests=[np.zeros(2)])
    band, frame = rng.uniform(2, 4), rng.choice(["dark", "dark", "frame", "lantern"])
    neck = _hook(drawing, rng, rng.uniform(4.5, 14), band, frame)
    top = -neck - rng.uniform(0, 10)
    drawing.parts.append((bar(-band / 2, top - 4, band / 2, -neck + band / 2), frame))
    width, middle = height * rng.uniform(0.55, 1.15), top - height / 2
    form = rng.choice(["paper", "sided", "roofed", "drop"], p=[0.55, 0.15, 0.2, 0.1])
    if form == "paper":
        body = oval((0, middle), width, height, rng.uniform(1.8, 4))
    elif form == "drop":
        along = np.linspace(0, 1, 12)
        body = mirrored(top - along * height, np.sin(np.pi * along**1.5) * width / 2 + 2)
    else:
        body = mirrored(
            top - np.array([0, 0.3, 0.7, 1]) * height, rng.uniform([0.2, 0.4, 0.4, 0.2], 0.52) * width
        )
    drawing.parts.append((body, "lantern"))
    if form == "roofed":
        eaves = width * rng.uniform(0.55, 0.8)
        drawing.parts.append(
            (
                mirrored(
                    top - np.array([-2, height * 0.15, height * 0.28]), np.array([2, eaves * 0.5, eaves])
                ),
                frame,
            )
        )
    cap = width * rng.uniform(0.18, 0.36)
    drawing.parts += [(bar(-cap, y - 1.8, cap, y + 1.8), frame) for y in (top - 1, top - height + 1)]
    if rng.random() < 0.45:
        tassel = top - height - np.array([0, 3, rng.uniform(6, 15)])
        drawing.parts.append(
            (
                mirrored(tassel, np.array([1.2, 1.5, rng.uniform(1.5, 4)])),
                rng.choice([frame, "lantern", "rope"]),
            )
        )
    if rng.random() < 0.55:
        drawing.patches.append(
            (
                oval((0, middle), width * 0.5, height * 0.5, rng.uniform(2, 6)),
                rng.choice(["glow", "glow", "paper"]),
            )
        )
    ribs = rng.integers(3, 9)
    if rng.random() < 0.75:
        drawing.lines += [
            np.array([[-width, y + 1], [0, y - 1], [width, y + 1]])
            for y in np.linspace(top, top - height, ribs)
        ]
    if rng.random() < 0.35:
        drawing.lines += [oval((0, middle), width * share, height) for share in (0.3, 0.7)]
    if rng.random() < 0.35:
        drawing.lines += list(rng.normal((0, middle), width * 0.14, (4, 3, 2)))
    return drawing


def nest(rng: Generator, width: float) -> Drawing:
    radius, squash = width / 2, (1, rng.uniform(0.7, 1))
    drawing = Drawing(
        parts=[(blob(rng, radius, rng.uniform(0, 0.12), rng.choice([0, 0.05, 0.1, 0.16])) * squash, "nest")]
    )
    for angle in rng.uniform(0, 7, rng.choice([0, 0, 4, 9])):
        straw = heading(angle) * radius * 0.8 * squash + np.outer(
            [0, radius * 0.7], heading(angle + rng.uniform(0.6, 1.3))
        )
        drawing.parts.append((stroke(straw, 2), "nest"))
    if rng.random() < 0.7:
        drawing.patches.append((oval((0, 0), width * 0.62, width * 0.62) * squash, "hollow"))
    for angle in rng.uniform(0, 7, rng.integers(6, 36)):
        drawing.lines.append(
            arc(rng.normal(0, 1, 2), radius * rng.uniform(0.62, 1), angle, angle + rng.uniform(0.5, 2), 6)
            * squash
        )
    eggs, size, first = rng.integers(1, 5), width * rng.uniform(0.17, 0.3), rng.uniform(0, 7)
    for angle in first + np.arange(eggs) * 2 * np.pi / eggs:
        egg = turned(oval((0, 0), size * 1.3, size, sides=12), rng.uniform(0, 7))
        drawing.patches.append((egg + heading(angle) * size * 0.7 * (eggs > 1), "egg"))
    return drawing


def shimenawa(rng: Generator, span: float) -> Drawing:
    drawing = Drawing(rests=[np.array([-span / 2, 0]), np.array([span / 2, 0])])
    along = np.linspace(-1, 1, 41)
    thin = rng.uniform(3, 7)
    widths = thin + rng.choice([0, 3, 7]) * rng.random() * (1 - along**2)
    sag, gap = span * rng.uniform(0.02, 0.26), rng.uniform(4, 14)
    ends = rng.choice(["hook", "plain", "knot"], p=[0.55, 0.25, 0.2])
    if ends == "hook":
        radius = (gap + thin * 0.8) / 2
        path = np.stack([along * (span / 2 - radius), -sag * (1 - along**2) - gap / 2 + 1], axis=1)
        hook = stroke(arc((span / 2, -gap / 2), radius, np.pi + 0.2, rng.uniform(-1.3, 0.3)), thin * 0.8)
        drawing.parts += [(hook, "rope"), (hook * (-1, 1), "rope")]
    else:
        beyond = 1 + rng.uniform(4, 10) / (span / 2)
        path = np.stack(
            [along * beyond * span / 2, -sag * (1 - np.minimum((along * beyond) ** 2, 1)) + thin / 2], axis=1
        )
        if ends == "knot":
            knot = oval(path[-1] - (0, 2), thin * 1.5, thin * rng.uniform(1.6, 3), sides=10)
            drawing.parts += [(knot, "rope"), (knot * (-1, 1), "rope")]
    twist = rng.uniform(3.5, 8)
    band = stroke(path, widths * (1 + rng.choice([0, 0.15]) * np.cos(np.arange(41) * np.pi)))
    charms = max(2, round(span / rng.uniform(17, 42)))
    drop, charm_width = rng.uniform(10, 28), rng.uniform(4, 8)
    forms = [["zigzag"], ["zigzag"], ["zigzag", "tassel"], ["tassel"], ["strip"], []][
        rng.choice(6, p=[0.25, 0.2, 0.35, 0.08, 0.08, 0.04])
    ]
    steps = rng.integers(2, 5)
    for number, at in enumerate(np.linspace(0, 40, charms + 2)[1:-1].astype(int) if forms else []):
        form = forms[number % len(forms)]
        if form == "zigzag":
            lean = rng.choice([0.0, 0.35])
            for step in range(steps):
                x = charm_width * (0.45 * (step % 2) if not lean else lean * step)
                fold = bar(
                    x - charm_width / 2,
                    -drop * (step + 1.25) / steps,
                    x + charm_width / 2,
                    -drop * step / steps,
                )
                fold[:, 0] += (fold[:, 1] - fold[:, 1].mean()) * 0.35
                drawing.parts.append((fold + path[at], "paper"))
        else:
            half = (
                np.array([1.5, 2, charm_width * 0.7])
                if form == "tassel"
                else np.array([1, 1, 0.3]) * charm_width / 2
            )
            drawing.parts.append(
                (
                    mirrored(np.array([0, -0.4, -0.9]) * drop, half) + path[at],
                    "rope" if form == "tassel" else "paper",
                )
            )
    drawing.parts.append((band, "rope"))
    stride = max(1, round(twist / (span / 40)))
    drawing.lines += [np.array([band[at], band[80 - at]]) for at in range(0, 40, stride)]
    return drawing


def torii(rng: Generator) -> Drawing:
    height, post = rng.uniform(40, 95), rng.uniform(2.2, 4.5)
    half = height * rng.uniform(0.28, 0.45)
    lintel = np.stack(
        [np.linspace(-1.5, 1.5, 7) * half, height + np.linspace(-1, 1, 7) ** 2 * rng.uniform(0, 6)], axis=1
    )
    parts = [(bar(x - post, 0, x + post, height), "torii") for x in (-half, half)]
    parts.append((bar(-half * 1.3, height * 0.74 - post, half * 1.3, height * 0.74 + post * 0.6), "torii"))
    return Drawing(parts=[*parts, (stroke(lintel, post * 2.2), rng.choice(["torii", "dark"]))])


def stone_lantern(rng: Generator) -> Drawing:
    height = rng.uniform(30, 70)
    levels = np.array([0, 0.1, 0.12, 0.42, 0.45, 0.52, 0.53, 0.72, 0.73, 0.9, 1])
    half = np.array([0.22, 0.2, 0.09, 0.08, 0.2, 0.2, 0.14, 0.14, 0.3, 0.06, 0.03]) * rng.uniform(
        0.8, 1.4, 11
    )
    window = bar(-0.07, 0.56, 0.07, 0.69) * height
    return Drawing(parts=[(mirrored(levels * height, half * height), "stone")], patches=[(window, "glow")])
