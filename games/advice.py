"""Advice on the tree of a game."""

from collections.abc import Mapping
from typing import Any

from ..reports.advice import advice_json, ends_in
from ..scoring.advice import advise
from ..system.timing import stage
from .game import PlayedGame
from .refused import Refused


def advice_for(game: PlayedGame, spend: int, reserve: Mapping[str, int] | None = None) -> dict[str, Any]:
    """The best use of `spend` acorns, as JSON. Raises `Refused` or `GameError`."""
    if game.step.tree is None:
        raise Refused("This game has no tree yet, and advice needs one.")
    result, ends = game.score(), ends_in(game.reading())
    with stage("advise"):
        return advice_json(advise(result, spend, ends, reserve), result, bool(ends))
