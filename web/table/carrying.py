"""The players' corrections, made again on a reading of more photos, which names the pieces anew."""

import math
from statistics import median

from ...scoring import TreeError
from ...scoring.answers import recounted
from ...scoring.doubts import counts_in
from ...scoring.pieces import TRUNK
from ..refused import Refused
from .corrections import corrected
from .edits import Answer, Confirm, Edit, Put, Remove
from .game import Step, StoredGame, StoredReading

# Two readings mean one piece where their marks lie this near, in fractions of a photo. A lantern spans 0.05.
SAME_PIECE, SAME_PIECE_OF_ANOTHER_KIND = 0.035, 0.015


def carry_over(game: StoredGame, old: StoredReading, step: Step, new: StoredReading) -> tuple[Step, int]:
    """`step`, read as `new`, with what the players said of `old`, and how many corrections no longer fit."""
    names, carried, lost = same_pieces(old, new), [], 0
    fresh = step
    for edit in game.corrections or ():
        try:
            if again := _translated(edit, names, step):
                step = corrected(game, step, new, again, None)
                carried.append(step.edit)
                if isinstance(edit, Put) and isinstance(step.edit, Put) and edit.made and step.edit.made:
                    names[edit.made] = step.edit.made
        except (KeyError, Refused, TreeError):
            lost += 1
    before = game.step or fresh
    tree, doubts = recounted(step.tree, step.doubts, before.doubts) if step.tree else (None, ())
    update = {
        "tree": tree,
        "doubts": doubts,
        "confirmed": before.confirmed,
        "renamed": step.renamed,
        "carried": tuple(carried),
        "by_hand": bool(carried or lost or before.confirmed or counts_in(doubts)),
    }
    return fresh.model_copy(update=update), lost


def same_pieces(old: StoredReading, new: StoredReading) -> dict[str, str]:
    """From ids in one reading to ids in another, by where both mark them in the photos that they share."""
    earlier = {old.photos[view.photo]: view.marks for view in old.views}
    gaps: dict[tuple[str, str], list[float]] = {}
    for view in new.views:
        for name, mark in earlier.get(new.photos[view.photo], {}).items():
            for other, its in view.marks.items():
                reach = SAME_PIECE if mark.kind == its.kind else SAME_PIECE_OF_ANOTHER_KIND
                gaps.setdefault((name, other), []).append(math.dist(mark.centre, its.centre) / reach)
    names = {TRUNK: TRUNK}
    for gap, (name, other) in sorted((median(found), pair) for pair, found in gaps.items()):
        if gap <= 1 and name not in names and other not in names.values():
            names[name] = other
    return names


def _translated(edit: Edit, names: dict[str, str], step: Step) -> Edit | None:
    """The edit in the new names, or None if nothing is left to do. Raises `KeyError` if a piece is gone."""
    pieces = {piece.id: piece for piece in (step.tree.pieces if step.tree else ())}
    doubts = {doubt.id: doubt for doubt in step.doubts}
    match edit:
        case Put():
            on = tuple(names[support] for support in edit.on)
            # A piece that the players added may be one that the new photos have found.
            found = (
                piece.id
                for piece in pieces.values()
                if piece.kind == edit.kind and set(piece.on) & set(on) and piece.id not in names.values()
            )
            known = names.get(edit.id or edit.made or "")
            return Put(id=known if known in pieces else next(found, None), kind=edit.kind, on=on)
        case Answer() if edit.piece and edit.pieces:
            piece = pieces[names[edit.piece]]
            return Put(id=piece.id, kind=piece.kind, on=tuple(names[support] for support in edit.pieces))
        case Answer() if edit.piece and edit.text == "Yes":
            question = f"present:{names[edit.piece]}"
            return Answer(question=question, text="Yes") if question in doubts else None
        case Remove(id=gone) | Answer(piece=str(gone)):
            if (name := names.get(gone, "")) in pieces:
                return Remove(id=name)
            return Answer(question=f"present:{name}", text="No") if f"present:{name}" in doubts else None
        case Confirm():
            return None  # verdicts and counts are carried as they stand at the end
        case Answer() if edit.question.startswith(("count:", "condition:")):
            return None
    return edit
