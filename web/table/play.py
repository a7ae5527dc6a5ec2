"""Playing at the table: the moves that a screen sends, and the JSON that it gets of a game in progress."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ...games.conflicts import Sender, claim
from ...games.edits import Put
from ...games.game import PlayedGame
from ...games.play_log import Move, Position
from ...games.playing import make_move, move_text, player_names, redo_move, undo_move
from ...games.refused import CONFLICT, Refused
from ...scoring.pieces import DECORATIONS, KINDS
from ...scoring.play import (
    DECORATIONS_A_YEAR,
    FAR_OUT,
    NEW_PRICE,
    PUT_BACK_PRICE,
    SPRING,
    TWIGS_A_YEAR,
    YEARS,
    Decorated,
    acorns_for,
)
from ...scoring.setup import ACORNS_IN_THE_BOX, MAX_PLAYERS

Json = dict[str, Any]


class Back(BaseModel):
    op: Literal["undo", "redo"]


class PlayChange(Sender):
    move: Annotated[Move | Back, Field(discriminator="op")]
    piece: Put | None = None  # a decoration that is bought on advice
    reading: str | None = None  # whose names its supports have

    def apply(self, game: PlayedGame) -> None:
        """Raises `Refused`, `GameError` or `TreeError`."""
        claim(game, self, {"play": game.revision})  # two screens that record one twig must not make it two
        if self.piece and self.reading != game.step.reading:
            raise Refused("The photos have just been read again. Look at the new advice.", CONFLICT)
        if not isinstance(self.move, Back):
            make_move(game, self.move, self.piece, self.screen)
        else:
            (undo_move if self.move.op == "undo" else redo_move)(game)


def play_rules() -> Json:
    """What the play screen says of the rules, so that it needs none of its own."""
    twigs = [Decorated(position, bare) for position in (1, FAR_OUT) for bare in (True, False)]
    return {
        "years": YEARS,
        "prices": {"buy": NEW_PRICE, "put-back": PUT_BACK_PRICE},
        "far_out": FAR_OUT,
        "most_acorns": ACORNS_IN_THE_BOX,
        "spots": [
            *({"position": one.position, "bare": one.was_bare, "acorns": acorns_for([one])} for one in twigs),
            {"position": 0, "bare": False, "acorns": acorns_for([])},
        ],
    }


def position_of(game: PlayedGame) -> Position | None:
    return game.play.position() if game.play else None


def play_view(game: PlayedGame) -> Json | None:
    """It holds no secret card. `now` is None before the deal."""
    if not (log := game.play):
        return None
    names, position = player_names(game.setup, MAX_PLAYERS), log.position()
    return {
        "undo": move_text(log.history[-1], names) if log.history else None,
        "redo": move_text(log.moves[-log.undone], names) if log.undone else None,
        "now": position and _now(position, names),
    }


def _now(position: Position, names: list[str]) -> Json:
    play = position.play
    return {
        **{key: getattr(play, key) for key in ("year", "season", "own_tokens", "just_fallen")},
        "twigs": play.twig_pile,
        "decorations": play.decoration_pile,
        "placed": len(play.placers),
        "to_place": TWIGS_A_YEAR if play.season == SPRING else DECORATIONS_A_YEAR,
        "reserve": {kind: play.reserve(kind) for kind in DECORATIONS},
        "on_tree": {kind: play.on_tree[kind] for kind in KINDS},
        "cards": position.open_cards,
        "is_last_autumn": position.is_last_autumn,
        "revealed": position.revealed,
        "to_spend": spendable(position),
        "players": [
            {
                "name": names[player],
                "acorns": play.acorns[player],
                "dropped": play.dropped[player],
                "may_decorate": player in play.may_decorate(),
                "secret_cards": 0 if position.revealed else len(position.deal.personal[player]),
            }
            for player in range(play.players)
        ],
    }


def spendable(position: Position) -> int:
    """Acorns are personal, so a player's odd one buys nothing."""
    return sum(held - held % NEW_PRICE for held in position.play.acorns)


def hand_of(game: PlayedGame, player: int) -> tuple[str, ...]:
    if not (position := position_of(game)) or player >= position.play.players:
        raise Refused("That player has no cards.")
    return position.deal.personal[player]
