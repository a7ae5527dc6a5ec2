"""Pieces drawn by an `Artist`. A kind is known by how it is held: a slot, a hook, lying flat, or two ends."""

import numpy as np
from numpy.random import Generator

from . import ornaments
from .artwork import Artist, Motif
from .box import Array
from .drawing import Drawing, bar, heading

THEMED_SHARE = 0.6  # of bodies are drawings of something like their kind, and the rest of anything at all


def _body(rng: Generator, artist: Artist, kind: str) -> Motif:
    return artist.draw(rng, kind if rng.random() < THEMED_SHARE else "any")


def _size(motif: Motif, height: float, narrowest: float = 0.5, widest: float = 1.3) -> Array:
    return np.array([np.clip(motif.aspect, narrowest, widest), 1]) * height


def leaf(artist: Artist, rng: Generator, length: float, slot_depth: float) -> Drawing:
    drawing = ornaments.stem(rng, length * 1.4, slot_depth)
    motif, blades = _body(rng, artist, "leaf"), rng.choice([1, 1, 1, 2, 3, 5])
    size = _size(motif, length) * ((0.6, 0.85) if blades > 1 else 1)
    for angle in np.linspace(-1, 1, blades) * rng.uniform(0.4, 1.2) * (blades > 1):
        centre = heading(angle + np.pi / 2) * size[1] * 0.45 + (0, slot_depth + 3)
        motif.place(drawing, centre, size, "leaf", angle)
    return drawing


def lantern(artist: Artist, rng: Generator, height: float) -> Drawing:
    drawing, top, frame = ornaments.hanger(rng)
    motif, height = _body(rng, artist, "lantern"), height * rng.uniform(1, 1.4)
    drawing.parts.append((bar(-1.5, top - height * 0.6, 1.5, top), frame))
    motif.place(drawing, np.array([0, top - height / 2 + 1]), _size(motif, height, widest=1.1), "lantern")
    if rng.random() < 0.3:
        _pendant(
            drawing,
            artist.draw(rng),
            np.array([0, top - height * 0.6]),
            height * 0.4 + 2,
            height * 0.4,
            frame,
        )
    return drawing


def nest(artist: Artist, rng: Generator, width: float) -> Drawing:
    drawing = Drawing()
    motif = _body(rng, artist, "nest")
    motif.place(drawing, np.zeros(2), _size(motif, width * 1.05, 0.8, 1.25), "nest")
    if rng.random() < 0.8:
        ornaments.lay_eggs(drawing, rng, width)
    return drawing


def _pendant(drawing: Drawing, motif: Motif, at: Array, cord: float, height: float, ink: str) -> None:
    drawing.parts.append((bar(-1.2, -cord - height / 2, 1.2, 0) + at, ink))
    motif.place(drawing, at - (0, cord + height / 2), _size(motif, height, 0.4, 0.9), ink)


def shimenawa(artist: Artist, rng: Generator, span: float) -> Drawing:
    """A rope whose charms may well look like small lanterns or leaves."""
    drawing, path = ornaments.rope(rng, span)
    charms = [
        artist.draw(rng, rng.choice(["any", "any", "lantern", "leaf"])) for _ in range(rng.integers(1, 3))
    ]
    inks = rng.choice(["paper", "paper", "rope", "lantern", "torii"], 2)
    cord, height = rng.uniform(1, 6), rng.uniform(8, 20)
    for number, at in enumerate(ornaments.charm_places(rng, path)):
        _pendant(drawing, charms[number % len(charms)], at, cord, height, inks[number % len(charms)])
    return drawing


def adorn(artist: Artist, rng: Generator, drawing: Drawing, count: int, size: float) -> None:
    """Print small drawings on a twig or the trunk. Some stand out from its edge, as buds and creatures do."""
    edge = np.vstack([part for part, _ in drawing.parts])
    for spot in rng.choice(edge, count):
        motif = artist.draw(rng, rng.choice(["any", "any", "leaf"]))
        clear = spot[1] > size * 1.5 and all(
            np.hypot(x - spot[0], y - spot[1]) > size + 6 for x, y, _ in drawing.notches
        )
        ink = rng.choice(["moss", "bark", "leaf", "paper", "lantern"])
        motif.place(drawing, spot, _size(motif, size * rng.uniform(0.6, 1.3)), ink, rng.normal(0, 0.6), clear)
