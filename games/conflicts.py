"""Refuse a change that would overwrite another screen's, which its sender has not seen yet."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from .corrections import verdicts_in
from .edits import Answer, Edit, Loop, Notches, Put, Remove
from .game import Claim, PlayedGame
from .refused import CONFLICT, Refused


class Sender(BaseModel):
    """The screen that a change comes from, and the revision of the game that it was showing."""

    screen: Annotated[str, StringConstraints(max_length=40)] | None = None
    seen: int | None = None

    def has_missed(self, claim: Claim) -> bool:
        return self.seen is not None and claim.revision > self.seen and claim.screen != self.screen


def claim(game: PlayedGame, sender: Sender, values: Mapping[str, object]) -> None:
    """Record what a change says of each subject. Raises `Refused` if that contradicts an unseen change."""
    for subject, value in values.items():
        if (last := game.claims.get(subject)) and sender.has_missed(last) and last.value != repr(value):
            raise _overtaken()
    game.claims = game.claims | {
        subject: Claim(value=repr(value), screen=sender.screen, revision=game.revision + 1)
        for subject, value in values.items()
    }


def check_seen_all(game: PlayedGame, sender: Sender) -> None:
    """For a change that speaks of the whole tree. Raises `Refused` unless the sender has seen every other."""
    if any(map(sender.has_missed, game.claims.values())):
        raise _overtaken()


def subjects_of(edit: Edit) -> Mapping[str, object]:
    """What an edit says, by subject. An answer and an edit that say the same thing share their subject."""
    if verdicts := verdicts_in(edit):
        return verdicts
    match edit:
        case Put(id=None):
            return {f"support:{edit.made}": sorted(edit.on)}
        case Put() if edit.only == "kind":
            return {f"kind:{edit.id}": edit.kind}
        case Put():
            return {f"support:{edit.id}": sorted(edit.on), f"present:{edit.id}": True}
        case Remove():
            return {f"present:{edit.id}": False, f"support:{edit.id}": None}
        case Answer() if edit.piece:
            return {edit.question: sorted(edit.pieces) or edit.text == "Yes"}
        case Answer():
            return {edit.question: not edit.index if edit.question == "loop:trunk" else edit.index}
        case Notches():
            return {"notches:trunk": edit.number}
        case Loop():
            return {"loop:trunk": edit.present}
    return {}


def _overtaken() -> Refused:
    return Refused(
        "Another screen has just changed this, so yours was not saved. Look, and try again.", CONFLICT
    )
