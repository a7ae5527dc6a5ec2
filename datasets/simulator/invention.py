"""A different game box for every seed, since nobody here has seen the real one."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from . import illustration, ornaments
from .art import Painter
from .artwork import Artist
from .box import Box, Pixels, Shape
from .drawing import Drawing
from .oddities import glaze, glazed, misshapen
from .woodwork import Woodwork, trunk, twig

TWIGS_BY_SIZE = (5, 5, 3, 2)
BARE_SHARE = 0.3
ODD_SHARE = 0.5  # of the boxes are misshapen and glazed
DRAWN_SHARE = 0.6  # of the kinds are the artist's, where there is one


def invent_box(
    rng: Generator, bare: bool | None = None, pictures: Sequence[Pixels] = (), artist: Artist | None = None
) -> Box:
    """Some boxes are glazed with parts of `pictures`. An `artist` draws some kinds, and adorns the wood."""
    bare = bool(rng.random() < BARE_SHARE) if bare is None else bare
    painter, style = Painter.invent(rng, bare), Woodwork.invent(rng)
    thickness, rounding = rng.uniform(2.3, 3.8), rng.choice([0, 1.5, 3])
    shapes: list[Shape] = []
    gains = glaze(rng, bare, pictures) if rng.random() < ODD_SHARE else None
    adornments, adornment_size = rng.choice([0, 1, 3]), rng.uniform(7, 15)

    def cut(kind: str, drawing: Drawing, count: int = 1) -> None:
        if artist and kind in ("trunk", "twig"):
            illustration.adorn(artist, rng, drawing, rng.poisson(adornments), adornment_size)
        if gains is not None and kind != "trunk":  # whose top must stay above its foot
            drawing = misshapen(rng, drawing)
        outline = drawing.outline(thickness, style.slot_depth, rounding if kind in ("trunk", "twig") else 0)
        notches, rests = np.reshape(drawing.notches, (-1, 3)), np.reshape(drawing.rests, (-1, 2))
        art = painter.paint(rng, drawing, outline)
        shapes.append(
            Shape(kind, outline, art if gains is None else glazed(art, gains), notches, rests, count)
        )

    def family(kind: str, smallest: float, step: float, *more: float) -> None:
        draw = getattr(ornaments, kind)
        if artist and rng.random() < DRAWN_SHARE:
            draw = partial(getattr(illustration, kind), artist)
        seed, alike = rng.integers(2**32), rng.random() < 0.75
        for size in range(3):
            cut(
                kind, draw(np.random.default_rng(seed + (0 if alike else size)), smallest * step**size, *more)
            )

    height, width, notches = rng.uniform(100, 250), rng.uniform(20, 56), int(rng.integers(4, 9))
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
    family("leaf", rng.uniform(24, 44), rng.uniform(1.1, 1.3), style.slot_depth)
    family("lantern", rng.uniform(15, 29), rng.uniform(1.08, 1.25))
    family("nest", rng.uniform(22, 38), rng.uniform(1.08, 1.25))
    family("shimenawa", rng.uniform(52, 95), rng.uniform(1.2, 1.4))
    cut("torii", ornaments.torii(rng))
    cut("stone lantern", ornaments.stone_lantern(rng))
    red, green, blue = painter.edge_colour(rng).astype(int).tolist()
    return Box(tuple(shapes), thickness, (red, green, blue), bare)
