"""Where the pieces of a box can go on a tree, and a tree that is grown from them at random."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import cKDTree

from ...scoring import Piece, Tree
from .box import Array, Box, Shape
from .drawing import heading
from .placement import UP, Placed, level, pinned, unit

DECORATIONS = ("leaf", "shimenawa", "nest", "lantern")
CLEARANCE = 2.6  # mm that two pieces keep apart, away from their contacts
CONTACT_REACH = 15.0  # mm round a contact within which a piece may touch its support
LOWEST = 22.0  # mm above the base that every piece stays
TOUCH = 2.5  # mm under a nest within which a piece holds it
TRIES = 12
# How readily a decoration and the trunk are tried as supports, against a twig, by one whose cards ask for it.
EAGER_STACKING, EAGER_TRUNK = 1.2, 4


@dataclass(frozen=True, eq=False)
class Notch:
    holder: Placed
    point: Array
    outward: Array


def as_piece(piece: Placed) -> Piece:
    """A placed piece as a tree file has it."""
    if piece.shape.kind != "shimenawa":
        return Piece(piece.id, piece.shape.kind, piece.on)
    first, second = (round(math.degrees(math.atan2(y, x)) % 360, 1) for x, y, _ in piece.contacts)
    return Piece(piece.id, piece.shape.kind, piece.on, (first, second))


class Growth:
    """A tree under construction."""

    def __init__(self, rng: Generator, box: Box) -> None:
        self._rng, self.box = rng, box
        self.placed: list[Placed] = []
        self.free_notches: list[Notch] = []
        self.depth = {"trunk": 0}  # of each twig and leaf: its position in its branch
        self.pieces: list[Piece] = []
        # Each table has habits of its own.
        self._reach_out = rng.uniform(0.7, 2.2)
        self._stacking = rng.choice([0.08, 0.2, 0.45])
        self._chaining = rng.choice([0, 0.4, 0.85])
        self._topping = rng.choice([0.1, 0.5, 0.85])  # how often a nest goes on a piece's highest point
        self._rope_roll = rng.choice([0.03, 0.2, 0.9], p=[0.65, 0.28, 0.07])
        turn = rng.uniform(0, 2 * np.pi)
        for number, sheet in enumerate(box.of_kind("trunk")):
            self.add(Placed(sheet, np.zeros(3), np.array([level(turn + number * np.pi / 2), UP]), "trunk"))

    @property
    def free_trunk_notches(self) -> int:
        return sum(notch.holder.id == "trunk" for notch in self.free_notches)

    def tree(self) -> Tree:
        return Tree(tuple(self.pieces), self.free_trunk_notches)

    def propose(self, shape: Shape, eager: bool = False) -> Placed | None:
        """A place for a piece, which may have no room for it. If `eager`, more often off the twigs."""
        name = f"{shape.kind}-{sum(piece.kind == shape.kind for piece in self.pieces) + 1}"
        if shape.kind in ("twig", "leaf"):
            return self._slot(shape, name)
        if (shape.kind, eager) not in self._weights:
            self._weights[shape.kind, eager] = self._perch_weights(shape.kind, eager)
        rest = {"lantern": self._hang, "nest": self._lay, "shimenawa": self._span}[shape.kind]
        return rest(shape, name, self._weights[shape.kind, eager])

    def place(self, shape: Shape) -> bool:
        """Try to add a piece anywhere, and say whether it found room."""
        for _ in range(TRIES):
            piece = self.propose(shape)
            if piece is not None and self.has_room(piece):
                self.add(piece)
                return True
        return False

    def add(self, piece: Placed) -> None:
        self.placed.append(piece)
        self._weights = dict[tuple[str, bool], Array]()
        if piece.id != "trunk":
            self.pieces.append(as_piece(piece))
        if piece.shape.kind in ("twig", "leaf"):
            self.free_notches = [notch for notch in self.free_notches if notch.point is not piece.contacts[0]]
            self.depth[piece.id] = self.depth[piece.on[0]] + 1
        if piece.shape.kind in ("trunk", "twig"):
            for x, y, angle in piece.shape.notches[piece.id != "trunk" :]:
                self.free_notches.append(
                    Notch(piece, piece.world(np.array([x, y])), heading(angle) @ piece.axes)
                )
        self._index = cKDTree(
            np.vstack([p.cloud for p in self.placed]), balanced_tree=False, compact_nodes=False
        )
        self._cloud_ids = np.repeat([p.id for p in self.placed], [len(p.cloud) for p in self.placed])
        self._perches = np.vstack([p.perches[0] for p in self.placed])
        self._edges = np.vstack([p.perches[1] for p in self.placed])
        self._owners = np.repeat(np.arange(len(self.placed)), [len(p.perches[0]) for p in self.placed])

    def has_room(self, piece: Placed) -> bool:
        if piece.cloud[:, 2].min() < LOWEST:
            return False
        distance, nearest = self._index.query(piece.cloud, distance_upper_bound=CLEARANCE)
        close = np.isfinite(distance)
        excused = np.zeros(close.sum(), bool)
        reach = CONTACT_REACH * (1.4 if piece.shape.kind == "nest" else 1)
        for support, contact in zip(piece.on, piece.contacts, strict=True):
            near = np.linalg.norm(piece.cloud[close] - contact, axis=1) < reach
            excused |= near & (self._cloud_ids[nearest[close]] == support)
        return bool(excused.all())

    def _pick(self, weights: Array) -> int | None:
        total = np.cumsum(weights)
        return (
            int(np.searchsorted(total, self._rng.random() * total[-1]))
            if len(total) and total[-1] > 0
            else None
        )

    def _perch_weights(self, kind: str, eager: bool) -> Array:
        """How likely each perch is to be chosen: every piece alike, whatever its length of edge."""
        stacking, trunk = (EAGER_STACKING, EAGER_TRUNK) if eager else (self._stacking, 1)
        liking = {"trunk": trunk, "twig": 1, "leaf": stacking, "lantern": 0.02, "nest": stacking / 4}
        liking["shimenawa"] = stacking * (3 if kind == "lantern" else 1)
        if kind == "nest":
            liking |= {"nest": 0, "leaf": stacking * 1.5}
        by_piece = np.array([liking[p.shape.kind] / (len(p.perches[0]) + 4) for p in self.placed])
        return by_piece[self._owners] * (self._perches[:, 2] > 40)

    def _slot(self, shape: Shape, name: str) -> Placed | None:
        depths = np.array([self.depth[notch.holder.id] for notch in self.free_notches])
        weights = (
            np.where(depths == 0, 5.0, self._reach_out ** np.minimum(depths, 4))
            if shape.kind == "twig"
            else np.ones(len(depths))
        )
        chosen = self._pick(weights)
        if chosen is None:
            return None
        notch = self.free_notches[chosen]
        x, y, angle = shape.notches[0]
        across = unit(notch.holder.normal * self._rng.choice([-1, 1]) + self._rng.normal(0, 0.04, 3))
        inward = unit(-notch.outward + UP * self._rng.uniform(0, 0.06))
        origin, axes = pinned(np.array([x, y]), heading(angle), notch.point, inward, across)
        return Placed(shape, origin, axes, name, (notch.holder.id,), (notch.point,))

    def _hang(self, shape: Shape, name: str, weights: Array) -> Placed | None:
        perch = self._pick(weights)
        if perch is None:
            return None
        edge, point = self._edges[perch], self._perches[perch]
        across = level(
            np.arctan2(edge[1], edge[0]) + np.pi * self._rng.choice([-0.5, 0.5]) + self._rng.normal(0, 0.4)
        )
        down = unit(self._rng.normal(0, 0.05, 3) - UP)
        origin, axes = pinned(shape.rests[0], shape.centre - shape.rests[0], point, down, across)
        return Placed(shape, origin, axes, name, (self.placed[self._owners[perch]].id,), (point,))

    def _lay(self, shape: Shape, name: str, weights: Array) -> Placed | None:
        weights = weights * (1.05 - np.abs(self._edges[:, 2])) ** 2
        perch = self._pick(weights)
        if perch is None:
            return None
        if self._rng.random() < self._topping:
            perch = int(np.where(self._owners == self._owners[perch], self._perches[:, 2], 0).argmax())
        radius = np.sqrt(shape.outline.area / np.pi)
        offsets = self._perches - self._perches[perch]
        beside = (np.linalg.norm(offsets[:, :2], axis=1) < radius * 1.6) & (np.abs(offsets[:, 2]) < 5)
        partner = self._pick(weights * beside * (self._owners != self._owners[perch]))
        used = [perch] if partner is None or self._rng.random() < 0.25 else [perch, partner]
        centre = self._perches[used].mean(axis=0) + np.r_[self._rng.normal(0, radius * 0.12, 2), 0]
        # It comes down on the highest thing under it, and all that is then near its underside holds it.
        below = np.linalg.norm(self._perches[:, :2] - centre[:2], axis=1) < radius * 0.85
        below = np.flatnonzero(below & (offsets[:, 2] < radius))
        if not len(below):
            return None
        below = below[np.argsort(-self._perches[below, 2], kind="stable")]
        underside, on = self._perches[below[0], 2], dict[str, Array]()
        for touching in below[self._perches[below, 2] > underside - TOUCH]:
            if self.placed[self._owners[touching]].shape.kind == "nest":
                return None
            on.setdefault(self.placed[self._owners[touching]].id, self._perches[touching])
        centre[2] = underside + self.box.thickness / 2
        turn, tilt = self._rng.uniform(0, 2 * np.pi), self._rng.choice([0.01, 0.07])
        axes = np.array(
            [unit(level(turn + quarter) + UP * self._rng.normal(0, tilt)) for quarter in (0, np.pi / 2)]
        )
        return Placed(shape, centre - shape.centre @ axes, axes, name, tuple(on), tuple(on.values()))

    def _span(self, shape: Shape, name: str, weights: Array) -> Placed | None:
        holders = {name for piece in self.pieces if piece.kind == "shimenawa" for name in piece.on}
        linked = np.array([piece.id in holders for piece in self.placed])
        chain = bool(holders) and self._rng.random() < self._chaining
        first = self._pick(weights * linked[self._owners] if chain else weights)
        if first is None:
            return None
        chord = shape.rests[1] - shape.rests[0]
        span = np.linalg.norm(chord)
        offsets = self._perches - self._perches[first]
        fits = (np.abs(np.linalg.norm(offsets, axis=1) - span) < 4) & (np.abs(offsets[:, 2]) < span * 0.5)
        second = self._pick(weights * fits * np.exp(-np.abs(offsets[:, 2]) / (span * 0.3)))
        if second is None:
            return None
        on = self.placed[self._owners[first]].id, self.placed[self._owners[second]].id
        if on[0] == on[1]:
            return None
        along = unit(offsets[second])
        upward, roll = unit(UP - along * along[2]), self._rng.normal(0, self._rope_roll)
        upward = upward * np.cos(roll) + np.cross(along, upward) * np.sin(roll)
        body = shape.centre - shape.rests[0]
        if chord[0] * body[1] - chord[1] * body[0] > 0:
            upward = -upward
        ends = self._perches[first], self._perches[second]
        origin, axes = pinned(shape.rests.mean(axis=0), chord, (ends[0] + ends[1]) / 2, along, upward)
        return Placed(shape, origin, axes, name, on, ends)


def grow(rng: Generator, box: Box) -> Growth:
    """A tree built without regard to any card: mostly full, but some lost pieces or ended early."""
    growth = Growth(rng, box)
    full = rng.random() < 0.9
    twigs = [shape for shape in box.of_kind("twig") for _ in range(shape.count)]
    twigs = [
        twigs[i] for i in rng.permutation(len(twigs))[: rng.integers(9, 16) if full else rng.integers(2, 9)]
    ]
    taste = rng.dirichlet([rng.choice([2, 8])] * 4)
    counts = rng.multinomial(rng.integers(15, 29) if full else rng.integers(2, 15), taste).clip(0, 12)
    decorations = rng.permutation(np.repeat(DECORATIONS, counts))
    for twig_share, kinds in zip(
        np.array_split(np.arange(len(twigs)), 3),
        np.split(decorations, [len(decorations) // 8, len(decorations) // 3]),
        strict=True,
    ):
        for number in twig_share:
            growth.place(twigs[number])
        for kind in kinds:
            sizes = box.of_kind(kind)
            any(growth.place(sizes[size]) for size in rng.permutation(len(sizes)))
    return growth
