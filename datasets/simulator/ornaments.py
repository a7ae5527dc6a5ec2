"""Invented leaves, lanterns, nests and shimenawas, and what stands beside the trunk.

A function draws its style from `rng`, so that equal generators give one family in several sizes.
"""

import numpy as np
from numpy.random import Generator

from .box import Array
from .drawing import Drawing, arc, bar, blob, heading, mirrored, oval, stroke, turned


def stem(rng: Generator, length: float, slot_depth: float) -> Drawing:
    """The slotted foot of a leaf of that length."""
    half, reach = rng.uniform(3.2, 6), slot_depth + rng.uniform(1, 9) + length * 0.3
    return Drawing(
        [(bar(-half, 0, half, reach), rng.choice(["leaf", "leaf", "bark"]))],
        notches=[(0, slot_depth, -np.pi / 2)],
    )


def leaf(rng: Generator, length: float, slot_depth: float) -> Drawing:
    drawing, foot = stem(rng, length, slot_depth), slot_depth + rng.uniform(-3, 5)
    form = rng.choice(["single", "spray", "fan", "cloud"], p=[0.45, 0.22, 0.18, 0.15])
    if form == "cloud":
        centre = np.array([0, foot + length * 0.42])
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
        blade = turned(stroke(rib, width), angle) + np.array([0, foot])
        drawing.parts.append((blade, rng.choice(["leaf", "leaf", "leaf2"])))
        rib = turned(rib, angle) + np.array([0, foot])
        drawing.lines.append(rib[::5])
        if rng.random() < 0.3:
            drawing.patches.append((np.vstack([blade[:41], rib[::-1]]), "leaf2"))
        drawing.lines += [
            np.array([blade[at + 5], rib[at], blade[76 - at]]) for at in range(3, 34, rng.integers(4, 8))
        ]
    return drawing


def _hook(rng: Generator, gap: float, band: float) -> Array:
    """The path of a hook that rests on the origin, from its tip to its neck."""
    radius, centre = gap / 2 + band / 2, (0, -gap / 2)
    form = rng.choice(["question", "crook", "square"], p=[0.45, 0.3, 0.25])
    if form == "question":
        return arc(centre, radius, rng.uniform(2.7, 4.2), -np.pi / 2, 14)
    if form == "crook":
        return np.vstack([arc(centre, radius, rng.uniform(3, 3.6), 0), [[radius, -gap * 1.2], [0, -gap * 2]]])
    return np.array([[-1, -1.3], [-1, 0.2], [-0.7, 0.4], [0.7, 0.4], [1, 0.2], [1, -2.2], [0, -2.9]]) * radius


def hanger(rng: Generator) -> tuple[Drawing, float, str]:
    """A lantern's hook and neck; the height at which its body starts; and the colour of its frame."""
    band, frame = rng.uniform(2, 4.5), rng.choice(["dark", "dark", "frame", "lantern", "rope"])
    path = _hook(rng, rng.uniform(4.5, 14), band)
    top = path[-1, 1] - rng.uniform(0, 10)
    neck = bar(-band / 2, top - 4, band / 2, path[-1, 1] + band / 2)
    return Drawing([(stroke(path, band), frame), (neck, frame)], rests=[np.zeros(2)]), top, frame


def lantern(rng: Generator, height: float) -> Drawing:
    drawing, top, frame = hanger(rng)
    width, middle = height * rng.uniform(0.55, 1.15), top - height / 2
    form = rng.choice(["paper", "sided", "roofed", "drop"], p=[0.4, 0.22, 0.25, 0.13])
    if form == "paper":
        body = oval((0, middle), width, height, rng.uniform(1.4, 4))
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
    lay_eggs(drawing, rng, width)
    return drawing


def lay_eggs(drawing: Drawing, rng: Generator, width: float) -> None:
    eggs, size, first = rng.integers(1, 5), width * rng.uniform(0.17, 0.3), rng.uniform(0, 7)
    for angle in first + np.arange(eggs) * 2 * np.pi / eggs:
        egg = turned(oval((0, 0), size * 1.3, size, sides=12), rng.uniform(0, 7))
        drawing.patches.append((egg + heading(angle) * size * 0.7 * (eggs > 1), "egg"))


def rope(rng: Generator, span: float) -> tuple[Drawing, Array]:
    """A shimenawa without charms, and the 41 points along its middle."""
    drawing = Drawing(rests=[np.array([-span / 2, 0]), np.array([span / 2, 0])])
    along, thin = np.linspace(-1, 1, 41), rng.uniform(2.6, 7)
    sag, gap = span * rng.uniform(0.02, 0.26), rng.uniform(4, 14)
    curve, end = 1 - np.abs(along) ** rng.uniform(1.5, 3.5), np.array([span / 2, 0])
    ends = rng.choice(["curl", "hook", "plain", "knot"], p=[0.32, 0.3, 0.2, 0.18])
    if ends in ("curl", "hook"):
        band = min(thin * 0.8, 4.5)
        if ends == "curl":
            hook = arc((0, -gap / 2), (gap + band) / 2, rng.uniform(-1.3, 0.3), np.pi + 0.2) + end
        else:
            hook = _hook(rng, gap * 0.8, band) * (rng.choice([-1, 1]), 1) + end
        path = np.stack([along * hook[-1, 0], hook[-1, 1] - sag * curve], axis=1)
        tips = [stroke(hook, band), oval(hook[-1], band * 1.3, band * 1.3, sides=8)]
    else:
        beyond = 1 + rng.uniform(4, 10) / end[0]
        path = np.stack(
            [along * beyond * end[0], np.interp(along * beyond, along, -sag * curve) + thin / 2], axis=1
        )
        tips = [oval(path[-1] - (0, 2), thin * 1.5, thin * rng.uniform(1.6, 3), sides=10)] * int(
            ends == "knot"
        )
    drawing.parts += [(tip * (side, 1), "rope") for tip in tips for side in (1, -1)]
    widths = thin + rng.choice([0, 3, 8]) * rng.random() * (1 - along**2)
    twist = max(1, round(rng.uniform(3.5, 9) / (span / 40)))
    body = stroke(
        path, widths * (1 + rng.choice([0, 0.15, 0.3]) * np.cos(np.arange(41) * np.pi / max(1, twist // 2)))
    )
    drawing.parts.append((body, "rope"))
    slant = rng.integers(3)
    drawing.lines += [np.array([body[at], body[81 - at - slant]]) for at in range(0, 39, twist)]
    return drawing, path


def charm_places(rng: Generator, path: Array) -> Array:
    count = max(2, round(np.ptp(path[:, 0]) / rng.uniform(12, 42)))
    return path[np.linspace(0, len(path) - 1, count + 2)[1:-1].astype(int)]


def shimenawa(rng: Generator, span: float) -> Drawing:
    drawing, path = rope(rng, span)
    drop, charm_width = rng.uniform(7, 28), rng.uniform(4, 10)
    forms = [["zigzag"], ["zigzag"], ["zigzag", "tassel"], ["tassel"], ["strip"], []][
        rng.choice(6, p=[0.25, 0.2, 0.35, 0.08, 0.08, 0.04])
    ]
    steps = rng.integers(2, 5)
    for number, at in enumerate(charm_places(rng, path) if forms else []):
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
                drawing.parts.append((fold + at, "paper"))
        else:
            half = (
                np.array([1.5, 2, charm_width * 0.7])
                if form == "tassel"
                else np.array([1, 1, 0.3]) * charm_width / 2
            )
            drawing.parts.append(
                (
                    mirrored(np.array([0, -0.4, -0.9]) * drop, half) + at,
                    "rope" if form == "tassel" else "paper",
                )
            )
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
