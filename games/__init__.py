"""A played game: its one model, the players' corrections, its store and files, and a batch of games."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import Game, sheet_text

__all__ = ["Game", "sheet_text"]


def __getattr__(name: str) -> Any:
    """The public names load when they are first used, since the site lacks what they import."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)
