"""Changes to a game's name, cards, house rules and players."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from ...scoring.cards import HAND
from ...scoring.setup import MAX_PLAYERS, parse_game
from ..refused import Refused
from .game import Seat, StoredGame


class Settings(BaseModel):
    """Only what is sent changes, down to one card or one player's acorns, so two screens do not clash."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)] | None = None
    cards: dict[str, bool] = {}  # whether each is ticked
    house_rules: dict[str, bool] = {}
    seats: dict[Annotated[int, Field(ge=0, lt=MAX_PLAYERS)], Seat] = {}


def settle(game: StoredGame, settings: Settings) -> None:
    """Raises `Refused` or `GameError`."""
    seats = list(game.all_seats)
    for index, seat in settings.seats.items():
        seats[index] = seats[index].model_copy(update=seat.model_dump(exclude_unset=True))
    cards = _ticked(game.cards, settings.cards)
    if len(cards) > HAND:
        raise Refused(f"A game has {HAND} cards. Take one away first.")
    acorns = [seat.acorns for seat in seats if seat.acorns is not None]
    parsed = parse_game(cards or None, acorns or None, _ticked(game.house_rules, settings.house_rules))
    game.name, game.seats = settings.name or game.name, tuple(seats)
    game.cards, game.house_rules = parsed.cards if cards else (), parsed.house_rules


def _ticked(before: tuple[str, ...], ticks: dict[str, bool]) -> list[str]:
    return [name for name, ticked in (dict.fromkeys(before, True) | ticks).items() if ticked]
