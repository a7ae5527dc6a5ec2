"""A different game box for every seed, since nobody here has seen the real one."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from . import ornaments as ornaments
from .art import Painter
from .box import Box, Pixels, Shape
from .drawing import Drawing
from .oddities import glaze, glazed, misshapen
from .woodwork import Woodwork, trunk, twig

TWIGS_BY_SIZE = (5, 5, 3, 2)
BARE_SHARE = 0.35


def invent_box(rng: Generator, bare: bool | None = None, odd_from: list[Pixels] | None = None) -> Box:
    """With `odd_from`, the pieces are misshapen, and glazed with parts of those pictures."""
    bare = bool(rng.random() < BARE_SHARE) if bare is None else bare
    painter, style = Painter.invent(rng, bare), Woodwork.invent(rng)
    thickness, rounding = rng.uniform(2.3, 3.8), rng.choice([0, 1.5, 3])
    shapes: list[Shape] = []
    gains = None if odd_from is None else glaze(rng, bare, odd_from)

    def cut(kind: str, drawing: Drawing, count: int = 1) -> None:
        if gains is not None and kind != "trunk":  # whose top must stay above its foot
            drawing = misshapen(rng, drawing)
        outline = drawing.outline(thickness, style.slot_depth, rounding if kind in ("trunk", "twig") else 0)
        notches, rests = np.reshape(drawing.notches, (-1, 3)), np.reshape(drawing.rests, (-1, 2))
        art = painter.paint(rng, drawing, outline)
        shapes.append(
            Shape(kind, outline, art if gains is None else glazed(art, gains), notches, rests, count)
        )

    def family(kind: str, draw: Callable[[Generator, float], Drawing], smallest: float, step: float) -> None:
        seed, alike = rng.integers(2**32), rng.random() < 0.75
        for size in range(3):
            cut(kind, draw(np.random.default_rng(seed + (0 if alike else size)), smallest * step**size))

    height, width, notches = rng.uniform(110, 250), rng.uniform(20, 52), int(rng.integers(4, 9))
    if rng.random() < 0.6:
        crown = rng.random() < 0.6
        cut("trunk", trunk(rng, style, height, width, notches - notches // 2, crown))
        cut(
            "trunk",
            trunk(rng, style, height * rng.uniform(0.7, 0.93 if crown else 1), width, notches // 2, False),
        )
    else:
        cut("trunk", trunk(rng, style, height, width, min(notches, 7), rng.random() < 0.7))
    length, step, fewest = rng.uniform(55, 92), rng.uniform(1.14, 1.3), rng.uniform(1.6, 3)
    for size, count in enumerate(TWIGS_BY_SIZE):
        cut(
            "twig",
            twig(rng, style, length * step**size, round(fewest + size * rng.uniform(0.3, 0.85))),
            count,
        )
    family(
        "leaf",
        lambda r, size: ornaments.leaf(r, size, style.slot_depth),
        rng.uniform(24, 44),
        rng.uniform(1.1, 1.3),
    )
    family("lantern", ornaments.lantern, rng.uniform(15, 29), rng.uniform(1.08, 1.25))
    family("nest", ornaments.nest, rng.uniform(22, 38), rng.uniform(1.08, 1.25))
    family("shimenawa", ornaments.shimenawa, rng.uniform(52, 95), rng.uniform(1.2, 1.4))
    cut("torii", ornaments.torii(rng))
    cut("stone lantern", ornaments.stone_lantern(rng))
    red, green, blue = painter.edge_colour(rng).astype(int).tolist()
    return Box(tuple(shapes), thickness, (red, green, blue), bare)
