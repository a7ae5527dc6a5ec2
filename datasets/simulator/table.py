"""What surrounds a tree and must not count: the base, the torii, reserve piles, cards and crockery."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.random import Generator

from .art import surface
from .artwork import Artist
from .box import Array, Box, Pixels, Shape
from .drawing import bar, blob, oval, stroke, wander
from .growth import DECORATIONS
from .placement import UP, Placed, level


def _flat(
    rng: Generator, shape: Shape, spot: Array, height: float, thickness: float | None = None, tilt: float = 0
) -> Placed:
    turn = rng.uniform(0, 2 * np.pi)
    axes = np.array([level(turn + quarter) + UP * rng.normal(0, tilt) for quarter in (0, np.pi / 2)])
    return Placed(shape, spot + UP * height - shape.centre @ axes, axes, thickness=thickness)


def _standing(rng: Generator, shape: Shape, spot: Array, thickness: float | None = None) -> Placed:
    return Placed(shape, spot, np.array([level(rng.uniform(0, 2 * np.pi)), UP]), thickness=thickness)


def _stranger(rng: Generator) -> shapely.Polygon:
    """The outline of something that is no part of the game: a plant, a rack, a figure."""
    stems = [
        wander(rng, np.zeros(2), rng.normal(np.pi / 2, 0.35), rng.uniform(50, 260), 0.7)[0]
        for _ in range(rng.integers(1, 7))
    ]
    parts = [stroke(stem, rng.uniform(2, 25)) for stem in stems]
    parts += [
        blob(rng, rng.uniform(6, 35), 0.3, sides=14) + rng.choice(stem)
        for stem in stems
        for _ in range(rng.integers(3))
    ]
    whole = shapely.union_all(
        [shapely.Polygon(part).buffer(0.5, quad_segs=1) for part in [*parts, bar(-25, 0, 25, 30)]]
    )
    return max(shapely.get_parts(whole), key=lambda part: part.area)


def _bystander(rng: Generator, artist: Artist, least: float, most: float) -> Shape:
    """A hand, a person or a house plant, between those heights, standing on the origin."""
    motif, height = artist.draw(rng, "bystander"), rng.uniform(least, most)
    outline = shapely.Polygon((motif.outline + np.array([0, 0.5])) * (motif.aspect * height, height)).buffer(
        1, quad_segs=1
    )
    art = np.where(motif.picture[..., 3:] > 127, motif.picture[..., :3] * rng.uniform(0.5, 1, 3) ** 0.5, 60)
    return Shape("thing", max(shapely.get_parts(outline), key=lambda part: part.area), art.astype(np.uint8))


def lay_table(
    rng: Generator, box: Box, pictures: Sequence[Pixels], with_tree: bool, artist: Artist | None = None
) -> tuple[list[Placed], float]:
    """The things on the table, and the height of the table's top: the base's top is at 0."""

    def thing(outline: Array | shapely.Polygon) -> Shape:
        return Shape("thing", shapely.Polygon(outline), surface(rng, 96, pictures))

    def somewhere(nearest: float, furthest: float) -> Array:
        return level(rng.uniform(0, 2 * np.pi)) * rng.uniform(nearest, furthest)

    radius, table = rng.uniform(50, 115), -rng.choice([box.thickness, 6, 10, 45], p=[0.45, 0.3, 0.15, 0.1])
    things = []
    if with_tree or rng.random() < 0.3:
        outlines = [
            oval((0, 0), 2 * radius, 2 * radius, rng.choice([2, 2, 8]), rng.choice([6, 8, 32, 32])),
            blob(rng, radius, 0.15),
        ]
        base = thing(outlines[int(rng.random() < 0.3)])
        if box.bare or rng.random() < 0.3:
            wood = np.median(box.of_kind("twig")[0].art, axis=(0, 1))
            base = Shape("thing", base.outline, (wood * 0.9 + base.art * 0.1).astype(np.uint8))
        things.append(_flat(rng, base, np.zeros(3), table / 2, -table))
        for shape in box.of_kind("torii") + box.of_kind("stone lantern"):
            things.append(_standing(rng, shape, somewhere(radius * 0.5, radius * 0.85)))
            if shape.kind == "stone lantern" and rng.random() < 0.4:
                things.append(Placed(shape, things[-1].origin, np.array([things[-1].normal, UP])))
    for kind in ("twig", *DECORATIONS):
        pile, scatter = somewhere(radius + 30, 330), rng.uniform(8, 45)
        for layer in range(rng.choice([0, 1, 3, 6, 9])):
            shape = box.of_kind(kind)[rng.integers(len(box.of_kind(kind)))]
            things.append(
                _flat(
                    rng,
                    shape,
                    pile + np.r_[rng.normal(0, scatter, 2), 0],
                    table + 1.6 + layer * 1.5,
                    tilt=0.03,
                )
            )
        if with_tree and rng.random() < 0.07:
            things.append(_flat(rng, box.of_kind(kind)[0], somewhere(radius * 0.4, radius), 1.6))
    for outline in (oval((0, 0), 13, 17, sides=10), bar(0, 0, 20, 20), oval((0, 0), 22, 22, sides=12)):
        token, heap = thing(outline), somewhere(40, 280)
        for _ in range(rng.choice([0, 2, 7])):
            spot = heap + np.r_[rng.normal(0, 25, 2), 0]
            things.append(
                _flat(
                    rng,
                    token,
                    spot,
                    (0 if with_tree and np.linalg.norm(spot) < radius else table) + rng.uniform(1, 4),
                )
            )
    for _ in range(rng.integers(0, 6)):
        card = bar(0, 0, 63, 88) if rng.random() < 0.6 else oval((0, 0), 60, 110, 1.5)
        things.append(_flat(rng, thing(card), somewhere(radius + 50, 380), table + rng.uniform(0.3, 1), 0.4))
    for _ in range(rng.integers(0, 4)):
        height = rng.uniform(25, 120)
        outline = oval((0, 0), 75, 75) if rng.random() < 0.5 else bar(0, 0, *rng.uniform(50, 240, 2))
        things.append(_flat(rng, thing(outline), somewhere(290, 480), table + height / 2, height))
    for _ in range(rng.choice([0, 0, 0, 1]) if with_tree else rng.integers(0, 5)):
        spot = somewhere(380, 600) if with_tree else somewhere(0, 200)
        things.append(_standing(rng, thing(_stranger(rng)), spot + UP * table, rng.uniform(1, 25)))
    while artist and rng.random() < 0.55:
        if rng.random() < 0.5:
            things.append(_standing(rng, _bystander(rng, artist, 250, 550), somewhere(620, 850) + UP * table))
        else:
            things.append(
                _flat(rng, _bystander(rng, artist, 90, 190), somewhere(radius + 110, 400), table + 10, 16)
            )
    return things, table
