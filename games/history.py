"""Undo and redo for several screens: each takes back its own steps, and the others' stay."""

from contextlib import suppress

from ..scoring import TreeError
from .corrections import corrected
from .game import PlayedGame, Step
from .refused import CONFLICT, Refused


def undoable(game: PlayedGame) -> dict[str, int]:
    """For each screen, the index of the step that its Undo takes back. A step of no screen is under ""."""
    found: dict[str, int] = {}
    for index in range(len(game.history) - 1, 0, -1):
        step = game.steps[index]
        if step.edit or not found:
            found.setdefault(step.screen or "", index)
        if not step.edit or not step.screen:  # what lies below a whole new tree cannot be taken out
            break
    return found


def redo(game: PlayedGame) -> None:
    if not game.undone:
        raise Refused("There is nothing to redo.")
    game.undone, game.tree_revision = game.undone - 1, game.tree_revision + 1


def undo(game: PlayedGame, screen: str | None = None, overrule: int | None = None) -> None:
    """`overrule` is the tree revision at which the player agreed to undo another screen's change."""
    if not (steps := undoable(game)):
        raise Refused("There is nothing to undo.")
    top = len(game.history) - 1
    index = top if overrule == game.tree_revision else steps.get(screen or "", steps.get(""))
    if index is None:
        raise Refused("Another screen has just changed the tree. Look at it, and try again.", CONFLICT)
    if index == top:
        game.undone, game.tree_revision = game.undone + 1, game.tree_revision + 1
        return
    kept, own, later = game.steps[:index], game.steps[index], game.history[index + 1 :]

    def replay(step: Step) -> None:
        if step.edit:
            kept.append(corrected(game, kept[-1], step.edit, step.screen))

    try:
        for step in later:
            replay(step)
    except (Refused, TreeError) as error:
        raise Refused(
            f"“{own.change}” cannot be undone: another screen has built on it.", CONFLICT
        ) from error
    with suppress(Refused, TreeError):
        replay(own)  # for Redo
    game.steps, game.undone, game.tree_revision = kept, len(kept) - top, game.tree_revision + 1
