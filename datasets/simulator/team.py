"""A simulated team, which plays the five years and places each piece to serve its cards."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from ...scoring import Piece
from ...scoring.measures import Survey
from ...scoring.pieces import DECORATIONS, LEAF, SHIMENAWA, TRUNK, TWIG
from ...scoring.play import (
    NEW_PRICE,
    PUT_BACK_PRICE,
    SPRING,
    SUMMER,
    TWIG_TOKENS,
    YEARS,
    Decorated,
    Play,
    acorns_for,
    deal,
)
from .box import Box
from .goals import shortfall
from .growth import Growth, as_piece
from .placement import Placed

# Each level's range of skill. All that a team does follows from its skill, from 0 to 1.
LEVELS = {"beginner": (0, 1 / 3), "regular": (1 / 3, 2 / 3), "expert": (2 / 3, 1)}
PLAYERS = {1: 0.1, 2: 0.35, 3: 0.25, 4: 0.3}  # the share of games with so many
ACORN_WORTH = 0.05  # in points, to a player who chooses where a decoration goes
LONGEST_BRANCH, MOST_LEAN = 6, 45  # twigs in a row, and millimetres, that a tree can bear
ROPE_TRIES = 4  # places that are considered for a shimenawa, for one of another kind: few have room
LAST_RESORT = 150  # places that are tried for a piece, once all that a player liked prove too tight


@dataclass(frozen=True)
class Habits:
    attention: float  # the share of moves that are made with the cards in mind
    places: int  # that are considered for such a move
    openness: float  # the chance that a personal card is known to all, by guessing or telling
    clumsiness: float  # the chance that a decoration falls; a twig's is a third of it
    thrift: float  # the chance that an acorn is kept, unless a card gains by spending it

    @classmethod
    def of(cls, skill: float, rng: random.Random) -> "Habits":
        return cls(
            attention=min(1, 0.15 + 1.35 * skill),
            places=round(12 + 50 * skill**2),
            openness=2 * skill - 0.6,
            clumsiness=rng.uniform(0, 0.2) * (1 - skill) + rng.choice([0, 0.02]),
            thrift=rng.choice([0.1, 0.6, 1]),
        )


def _lean(pieces: Sequence[Placed]) -> float:
    """How far the centre of mass lies from the trunk's axis."""
    centres = [piece.world(piece.shape.centre)[:2] for piece in pieces]
    return float(np.linalg.norm(np.average(centres, 0, [len(piece.shape.face) for piece in pieces])))


class Team:
    """Plays one game. `growth` is its tree, and `play` holds its acorns and leftovers."""

    def __init__(self, rng: Generator, box: Box, level: str) -> None:
        self.growth, self._rng = Growth(rng, box), random.Random(int(rng.integers(2**62)))
        self._habits = Habits.of(self._rng.uniform(*LEVELS[level]), self._rng)
        self.play = Play(self._rng.choices(list(PLAYERS), list(PLAYERS.values()))[0])
        self.deal = deal(self.play.players, self._rng)
        self._open = [
            card for own in self.deal.personal for card in own if self._rng.random() < self._habits.openness
        ]
        twigs = sorted(
            (shape for shape in box.of_kind(TWIG) for _ in range(shape.count)),
            key=lambda shape: shape.outline.area,
        )
        self._shapes = {kind: box.of_kind(kind) for kind in DECORATIONS}
        for number, size in enumerate(TWIG_TOKENS):
            self._shapes.setdefault(size, []).append(twigs[number * len(twigs) // len(TWIG_TOKENS)])

    def play_game(self) -> None:
        for year in range(1, YEARS + 1):
            self.play.winter(self._rng)
            self._spring()
            while self.play.season == SUMMER:
                self._decorate(self._rng.choice(self.play.may_decorate()))
            if year == YEARS or (year > 2 and self._rng.random() < 0.1):
                self._spend()
            if year < YEARS:
                self.play.next_year()

    def _spring(self) -> None:
        """A team that minds its acorns lets one player place all the twigs."""
        planter = self._rng.randrange(self.play.players)
        while self.play.season == SPRING:
            player = planter if self._attends() else self._rng.randrange(self.play.players)
            size, piece = self._choose(player, self.play.twig_pile)
            self.play.place_twig(player, size)
            if piece is None or self._rng.random() < self._habits.clumsiness / 3:
                self.play.fall(TWIG)
            else:
                self.growth.add(piece)

    def _decorate(self, player: int) -> None:
        kind, piece = self._choose(player, self.play.decoration_pile)
        self.play.decorate(player, kind, self._twigs_under(piece.on) if piece else ())
        self._let_go(player, kind, piece)

    def _spend(self) -> None:
        """Each in turn, the richest first, buys decorations until nobody wants another."""
        buyers = list(range(self.play.players))
        while buyers := [player for player in buyers if self.play.acorns[player] >= NEW_PRICE]:
            player = max(buyers, key=self.play.acorns.__getitem__)
            kinds = [kind for kind in DECORATIONS if self.play.reserve(kind)]
            kind, piece = self._choose(player, kinds) if kinds else ("", None)
            if piece and self._is_worth(player, piece, NEW_PRICE):
                self.play.buy(player, kind)
                self._let_go(player, kind, piece)
            else:
                buyers.remove(player)

    def _let_go(self, player: int, kind: str, piece: Placed | None) -> None:
        """The decoration stays or falls, and its player may pay to put it back."""
        while piece is None or self._rng.random() < self._habits.clumsiness:
            self.play.fall(kind)
            _, piece = self._choose(player, [kind])
            if not (piece and self.play.acorns[player] and self._is_worth(player, piece, PUT_BACK_PRICE)):
                return
            self.play.put_back(player)
        self.growth.add(piece)

    def _attends(self) -> bool:
        return self._rng.random() < self._habits.attention

    def _is_worth(self, player: int, piece: Placed, price: int) -> bool:
        gain = self._shortfall(player, None) - self._shortfall(player, as_piece(piece), -price)
        return gain > 0 or (gain == 0 and self._rng.random() > self._habits.thrift)

    def _twigs_under(self, supports: Sequence[str]) -> list[Decorated]:
        pieces = self.growth.pieces
        return [
            Decorated(
                self.growth.depth[twig.id], not any(one.kind != TWIG and twig.id in one.on for one in pieces)
            )
            for twig in pieces
            if twig.kind == TWIG and twig.id in supports
        ]

    def _shortfall(self, player: int, piece: Piece | None, acorns: int = 0) -> float:
        """What the cards that a player knows would withhold, after one more piece and so many acorns."""
        held = [
            count + self.play.dropped[other] + acorns * (other == player)
            for other, count in enumerate(self.play.acorns)
        ]
        slots = piece is not None and piece.kind in (TWIG, LEAF) and piece.on == (TRUNK,)
        pieces = [*self.growth.pieces, *([piece] if piece else [])]
        tree = Survey(pieces, self.growth.free_trunk_notches - slots, None, held, ())
        return shortfall(tree, dict.fromkeys([*self.deal.seen_by(player, self.play.year), *self._open]))

    def _holds(self, piece: Placed) -> bool:
        """Whether a piece has room and, if it is a twig, would neither sag nor tip the tree over."""
        if piece.shape.kind == TWIG:
            before, after = _lean(self.growth.placed), _lean([*self.growth.placed, piece])
            if self.growth.depth[piece.on[0]] >= LONGEST_BRANCH or after > max(before, MOST_LEAN):
                return False
        return self.growth.has_room(piece)

    def _choose(self, player: int, pile: Sequence[str]) -> tuple[str, Placed | None]:
        """A piece from the pile and its place: the best of a few with room, or else any."""

        @cache
        def cost(piece: Piece) -> float:
            earns = self.play.season == SUMMER and acorns_for(self._twigs_under(piece.on))
            return self._shortfall(player, piece, earns) - ACORN_WORTH * earns

        def propose(name: str, eager: bool = False) -> Placed | None:
            return self.growth.propose(self._rng.choice(self._shapes[name]), eager)

        # Among places that serve alike the first wins, so pieces are stacked by habit or for a card.
        count = self._habits.places if self._attends() else 0
        proposed = (
            (name, propose(name, eager=number > count * 0.6))
            for number, name in enumerate(self._rng.choices(pile, k=count))
            for _ in range(ROPE_TRIES if name == SHIMENAWA else 1)
        )
        places = [(name, piece) for name, piece in proposed if piece]
        for number in np.argsort([cost(as_piece(piece)) for _, piece in places], kind="stable"):
            if self._holds(places[number][1]):
                return places[number]
        for name in self._rng.sample(pile, len(pile)):
            for _ in range(LAST_RESORT):
                if (piece := propose(name)) and self._holds(piece):
                    return name, piece
        return name, None
