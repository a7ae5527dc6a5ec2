"""The rules of play: the deal, the five years, the draws, and the acorns earned and spent.

Nothing here knows where a piece goes, only who placed what, and how far out.

>>> play = Play(players=2)
>>> play.winter(random.Random(1))
>>> len(play.twig_pile), len(play.decoration_pile)
(4, 5)
"""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from .cards import CARDS, HAND
from .pieces import DECORATIONS, IN_THE_BOX, TWIG, plural, some
from .setup import ACORNS_IN_THE_BOX, GameError

WINTER, SPRING, SUMMER, AUTUMN = "winter", "spring", "summer", "autumn"
TWIG_TOKENS = ("small",) * 5 + ("medium",) * 5 + ("large",) * 3 + ("very large",) * 2
DECORATION_TOKENS = DECORATIONS * 2
DRAWS = ((4, 5), (3, 4), (3, 4), (3, 4), (2, 4))  # by year: twig tokens, and decoration tokens
YEARS = len(DRAWS)
TWIGS_A_YEAR, DECORATIONS_A_YEAR = 3, 4
PERSONAL_CARDS = {1: 0, 2: 2, 3: 1, 4: 1}  # that each holds, by the number of players; the team has the rest
FAR_OUT = 3  # from this position in its branch, a twig drops an acorn more
PUT_BACK_PRICE, NEW_PRICE = 1, 2  # in acorns


@dataclass(frozen=True)
class Deal:
    team: tuple[str, ...]
    personal: tuple[tuple[str, ...], ...]  # by player

    @property
    def cards(self) -> tuple[str, ...]:
        return self.team + tuple(card for own in self.personal for card in own)

    def seen_by(self, player: int, year: int) -> tuple[str, ...]:
        """The cards that a player knows in a year from 1. A solo player turns up one each winter."""
        return self.team[:year] if len(self.personal) == 1 else self.team + self.personal[player]


def deal(players: int, rng: random.Random, first_game: bool = False) -> Deal:
    """Five cards for 1 to 4 players. Solo play has no Harvester.

    In a team's `first_game`, the personal cards are easy ones, and the team's are medium.
    """
    if first_game and players > 1:
        easy, medium = (
            [one.id for one in CARDS.values() if one.level == level] for level in ("easy", "medium")
        )
        held = players * PERSONAL_CARDS[players]
        cards = rng.sample(medium, HAND - held) + rng.sample(easy, held)
    else:
        cards = rng.sample([card for card in CARDS if players > 1 or card != "harvester"], HAND)
    personal = tuple(tuple(cards.pop() for _ in range(PERSONAL_CARDS[players])) for _ in range(players))
    return Deal(tuple(cards), personal)


class Decorated(NamedTuple):
    """A twig that a new decoration rests on."""

    position: int  # in its branch, from 1 at the trunk
    was_bare: bool


def acorns_for(twigs: Iterable[Decorated]) -> int:
    """What a summer's decoration drops. Of several twigs, the most generous counts."""
    return max((twig.was_bare + (twig.position >= FAR_OUT) for twig in twigs), default=0)


@dataclass
class Play:
    """A game in progress. Players are numbered from 0. A move against the rules raises `GameError`."""

    players: int
    year: int = 1
    season: str = WINTER
    twig_tokens: list[str] = field(default_factory=lambda: list(TWIG_TOKENS))
    twig_pile: list[str] = field(default_factory=list)
    decoration_pile: list[str] = field(default_factory=list)
    on_tree: Counter[str] = field(default_factory=Counter)
    placers: list[int] = field(default_factory=list)  # who has placed each of this season's pieces
    dropped: Counter[int] = field(default_factory=Counter)  # by player: acorns that wait for autumn
    harvested: Counter[int] = field(default_factory=Counter)
    just_fallen: str | None = None
    own_tokens: bool = False  # the team draws at the table, so the piles are not known

    @property
    def acorns(self) -> tuple[int, ...]:
        return tuple(self.harvested[player] for player in range(self.players))

    @property
    def left(self) -> dict[str, int]:
        """The leftovers: how many of each kind are not on the tree."""
        return {kind: number - self.on_tree[kind] for kind, number in IN_THE_BOX.items()}

    def reserve(self, kind: str) -> int:
        return self.left[kind] - self.decoration_pile.count(kind)

    def winter(self, rng: random.Random) -> None:
        """Fill up both piles. A token for a kind that has run out is passed over."""
        self._expect(WINTER)
        self.season, self.just_fallen = SPRING, None
        if self.own_tokens:
            return
        twigs, decorations = DRAWS[self.year - 1]
        rng.shuffle(self.twig_tokens)
        self.twig_pile += [self.twig_tokens.pop() for _ in range(twigs)]
        full = len(self.decoration_pile) + decorations
        for kind in rng.sample(DECORATION_TOKENS, len(DECORATION_TOKENS)):
            if len(self.decoration_pile) < full and self.reserve(kind):
                self.decoration_pile.append(kind)

    def place_twig(self, player: int, size: str) -> None:
        """The third twig ends the spring, and drops an acorn for each player who placed none."""
        self._take(SPRING, self.twig_pile, size, player)
        self.on_tree[TWIG] += 1
        if len(self.placers) == TWIGS_A_YEAR:
            for other in range(self.players):
                self._drop(other, self.players == 1 or other not in self.placers)
            self.season, self.placers = SUMMER, []

    def may_decorate(self) -> list[int]:
        """Who may place the summer's next decoration, so that everyone gets to place one."""
        waiting = [player for player in range(self.players) if player not in self.placers]
        spare = DECORATIONS_A_YEAR - len(self.placers) > len(waiting)
        return list(range(self.players)) if spare else waiting

    def decorate(self, player: int, kind: str, twigs: Iterable[Decorated] = ()) -> None:
        """The fourth decoration ends the summer, and all acorns are harvested."""
        if self.season == SUMMER and player not in self.may_decorate():
            raise GameError("Every player must place a decoration each summer. Let another place this one.")
        if self.own_tokens:
            self._expect_in_reserve(kind)
        self._take(SUMMER, self.decoration_pile, kind, player)
        self.on_tree[kind] += 1
        self._drop(player, acorns_for(twigs))
        if len(self.placers) == DECORATIONS_A_YEAR or not (self.decoration_pile or self.own_tokens):
            self.harvested += self.dropped
            self.season, self.placers, self.dropped = AUTUMN, [], Counter()

    def next_year(self) -> None:
        self._expect(AUTUMN)
        if self.year == YEARS:
            raise GameError(f"The game ends after year {YEARS}. Spend the last acorns, and score the tree.")
        self.year, self.season, self.just_fallen = self.year + 1, WINTER, None

    def fall(self, kind: str) -> None:
        """A decoration that falls returns to the reserve. A twig leaves the game."""
        if not self.on_tree[kind]:
            raise GameError(f"There are no {plural(kind)} on the tree.")
        self.on_tree[kind] -= 1
        self.just_fallen = None if kind == TWIG else kind

    def put_back(self, player: int) -> None:
        """Pay to return the decoration that has just fallen to the tree."""
        if self.just_fallen is None:
            raise GameError("No decoration has just fallen.")
        self._pay_for(player, self.just_fallen, PUT_BACK_PRICE)

    def buy(self, player: int, kind: str) -> None:
        """Pay to place a decoration from the reserve. It drops no acorns."""
        self._expect_in_reserve(kind)
        self._pay_for(player, kind, NEW_PRICE)

    def _expect_in_reserve(self, kind: str) -> None:
        if kind not in DECORATIONS or not self.reserve(kind):
            raise GameError(f"The reserve has no {plural(kind)}.")

    def _expect(self, season: str) -> None:
        if self.season != season:
            raise GameError(f"That is done in {season}, and it is {self.season}.")

    def _take(self, season: str, pile: list[str], piece: str, player: int) -> None:
        self._expect(season)
        if not self.own_tokens:
            if piece not in pile:
                raise GameError(f"The pile holds {', '.join(pile)}, and no {piece}.")
            pile.remove(piece)
        self.placers.append(player)
        self.just_fallen = None

    def _drop(self, player: int, acorns: int) -> None:
        self.dropped[player] += min(acorns, ACORNS_IN_THE_BOX - self.dropped.total() - self.harvested.total())

    def _pay_for(self, player: int, kind: str, price: int) -> None:
        if self.harvested[player] < price:
            raise GameError(
                f"That costs {some(price, 'acorn')}, and the player has {self.harvested[player]}."
            )
        self.harvested[player] -= price
        self.on_tree[kind] += 1
        self.just_fallen = None
