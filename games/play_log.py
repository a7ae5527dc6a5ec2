"""A game played with Kunugi at the table: a seed and the moves, from which the rules give all the rest."""

import random
import secrets
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, NonNegativeInt, model_validator

from ..scoring.pieces import DECORATIONS, KINDS
from ..scoring.play import AUTUMN, WINTER, YEARS, Deal, Decorated, Play, deal
from ..scoring.setup import MAX_PLAYERS, GameError

MOST_MOVES = 1000  # a game takes about 60

Player = Annotated[int, Field(ge=0, lt=MAX_PLAYERS, strict=True)]


class Start(BaseModel, frozen=True):
    op: Literal["start"] = "start"
    players: Annotated[int, Field(ge=1, le=MAX_PLAYERS, strict=True)]
    first_game: bool = False
    own_tokens: bool = False


class Turn(BaseModel, frozen=True):
    """`draw` ends the winter, and `reveal` turns up all the cards in the last autumn."""

    op: Literal["draw", "next-year", "reveal"]


class PlaceTwig(BaseModel, frozen=True):
    op: Literal["twig"] = "twig"
    player: Player
    size: Annotated[str, Field(max_length=20)] = ""  # none if the team draws its own tokens


class Decorate(BaseModel, frozen=True):
    op: Literal["decorate"] = "decorate"
    player: Player
    kind: str
    position: Annotated[int, Field(ge=0, le=99)] = 0  # of its twig in the branch, or 0 if it is on no twig
    bare: bool = False


class Fall(BaseModel, frozen=True):
    op: Literal["fall"] = "fall"
    kind: str


class Pay(BaseModel, frozen=True):
    """`buy` takes a new decoration of a `kind`, and `put-back` the one that has just fallen."""

    op: Literal["buy", "put-back"]
    player: Player
    kind: str = ""
    made: str | None = None  # the id of the piece that this added to the scored tree
    steps: NonNegativeInt = 0  # and how many of the tree's steps that took


Move = Annotated[Start | Turn | PlaceTwig | Decorate | Fall | Pay, Field(discriminator="op")]


@dataclass
class Position:
    deal: Deal
    play: Play
    revealed: bool = False

    @property
    def is_last_autumn(self) -> bool:
        return (self.play.year, self.play.season) == (YEARS, AUTUMN)

    @property
    def open_cards(self) -> tuple[str, ...]:
        """Those that everyone may see. A solo player's next card waits until the piles are made."""
        if self.revealed:
            return self.deal.cards
        if self.play.players > 1:
            return self.deal.team
        return self.deal.seen_by(0, self.play.year - (self.play.season == WINTER))

    def make(self, move: Move, seed: int) -> None:
        """Raises `GameError`."""
        play = self.play
        if getattr(move, "player", 0) >= play.players:
            raise GameError(f"This game has no player {getattr(move, 'player', 0) + 1}.")
        match move:
            case Start():
                raise GameError("The cards are dealt already.")
            case Turn(op="draw"):
                play.winter(random.Random(seed + play.year))
            case Turn(op="next-year"):
                play.next_year()
            case Turn():
                if self.revealed or not self.is_last_autumn:
                    raise GameError(f"The cards are shown once, in the autumn of year {YEARS}.")
                self.revealed = True
            case PlaceTwig():
                play.place_twig(move.player, move.size)
            case Decorate():
                twigs = [Decorated(move.position, move.bare)] if move.position else []
                play.decorate(move.player, _one_of(DECORATIONS, move.kind), twigs)
            case Fall():
                play.fall(_one_of(KINDS, move.kind))
            case Pay(op="buy"):
                play.buy(move.player, _one_of(DECORATIONS, move.kind))
            case Pay():
                play.put_back(move.player)


def _one_of(kinds: tuple[str, ...], kind: str) -> str:
    if kind not in kinds:
        raise GameError(f"The kind must be one of: {', '.join(kinds)}.")
    return kind


class PlayLog(BaseModel, frozen=True):
    """The deal and each year's draw depend on the seed alone, so neither Undo nor a reload draws afresh."""

    seed: int = Field(default_factory=lambda: secrets.randbits(48))
    moves: tuple[Move, ...] = Field(default=(), max_length=MOST_MOVES)
    undone: NonNegativeInt = 0  # how many of the last moves

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.undone > len(self.moves):
            raise ValueError("more moves are undone than were made")
        self.model_copy(update={"undone": 0}).position()
        return self

    @property
    def history(self) -> tuple[Move, ...]:
        """The moves that are in force."""
        return self.moves[: len(self.moves) - self.undone]

    def position(self) -> Position | None:
        """None before the deal. Raises `GameError` for a move against the rules."""
        if not self.history:
            return None
        start, *moves = self.history
        if not isinstance(start, Start):
            raise GameError("Deal the cards first.")
        cards = deal(start.players, random.Random(self.seed), start.first_game)
        position = Position(cards, Play(start.players, own_tokens=start.own_tokens))
        for move in moves:
            position.make(move, self.seed)
        return position

    def after(self, move: Move) -> "PlayLog":
        """Raises `GameError`."""
        if len(self.history) >= MOST_MOVES:
            raise GameError(f"A game holds {MOST_MOVES} moves at most.")
        log = self.model_copy(update={"moves": (*self.history, move), "undone": 0})
        log.position()
        return log
