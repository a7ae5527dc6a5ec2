"""A game's steps, when several screens make them: each takes back its own, and the others' stay."""

from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from ...scoring import Tree, TreeError
from ..refused import Refused
from .corrections import corrected
from .edits import Edit, pieces_named
from .game import Step, StoredGame, StoredReading


class Plain(BaseModel):
    op: Literal["clear", "undo", "redo"]


class EditRequest(BaseModel):
    edit: Annotated[Edit | Plain, Field(discriminator="op")]
    screen: Annotated[str, StringConstraints(max_length=40)] | None = None
    reading: str | None = None  # whose names for the pieces the player was looking at
    overrule: int | None = (
        None  # the tree revision at which the player agreed to undo another screen's change
    )


def apply(game: StoredGame, stored: StoredReading, sent: EditRequest) -> None:
    """Raises `Refused`, `GameError` or `TreeError`. `stored` is the reading of the game's present step."""
    edit = sent.edit
    if not isinstance(edit, Plain):
        if not game.step:
            game.advance(Step(change="started the score pad"))
        step = game.steps[game.position - 1]
        if pieces_named(edit) and sent.reading != step.reading:
            raise Refused(
                "The photos have just been read again. Look at the tree, and make your change again.", 409
            )
        game.advance(corrected(game, step, stored, edit, sent.screen))
    elif edit.op == "clear":
        game.start_from(Tree(), "started from a bare trunk", sent.screen)
    elif edit.op == "undo":
        _undo(game, stored, sent)
    elif game.undone:
        game.undone, game.tree_revision = game.undone - 1, game.tree_revision + 1
    else:
        raise Refused("There is nothing to redo.")


def undoable(game: StoredGame) -> dict[str, int]:
    """For each screen, the index of the step that its Undo takes back. A step of no screen is under ""."""
    found: dict[str, int] = {}
    for index in range(game.position - 1, 0, -1):
        step = game.steps[index]
        if step.edit or not found:
            found.setdefault(step.screen or "", index)
        if not step.edit or not step.screen:  # what lies below a whole new tree cannot be taken out
            break
    return found


def _undo(game: StoredGame, stored: StoredReading, sent: EditRequest) -> None:
    if not (steps := undoable(game)):
        raise Refused("There is nothing to undo.")
    top = game.position - 1
    index = top if sent.overrule == game.tree_revision else steps.get(sent.screen or "", steps.get(""))
    if index is None:
        raise Refused("Another screen has just changed the tree. Look at it, and try again.", 409)
    if index == top:
        game.undone, game.tree_revision = game.undone + 1, game.tree_revision + 1
        return
    kept, own, later = game.steps[:index], game.steps[index], game.steps[index + 1 : game.position]

    def make_again(step: Step) -> None:
        if step.edit:
            kept.append(corrected(game, kept[-1], stored, step.edit, step.screen))

    try:
        for step in later:
            make_again(step)
    except (Refused, TreeError) as error:
        raise Refused(f"“{own.change}” cannot be undone: another screen has built on it.", 409) from error
    with suppress(Refused, TreeError):
        make_again(own)  # for Redo
    game.steps, game.undone, game.tree_revision = kept, len(kept) - top, game.tree_revision + 1
