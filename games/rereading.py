"""Read a game's photos, and replay the players' corrections on the new reading."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median

from ..scoring import Result, TreeError
from ..scoring.answers import recounted
from ..scoring.doubts import counts_in
from ..scoring.pieces import TRUNK
from ..vision.advice import cuts_off
from ..vision.detection.prediction import Prediction
from ..vision.reading import NoTreeError, Reading
from .corrections import corrected
from .edits import Answer, Confirm, Edit, Put, Remove, Rest, Vouch
from .game import PlayedGame, Step, StoredReading
from .refused import Refused
from .store import Store

# Two readings mean one piece where their marks lie this near, in fractions of a photo. A lantern spans 0.05.
SAME_PIECE, SAME_PIECE_OF_ANOTHER_KIND = 0.035, 0.015

Assemble = Callable[[Sequence[Prediction]], Reading]


def read_game(store: Store, game_id: str, assemble: Assemble, overrule: bool = False) -> NoTreeError | None:
    """Read a stored game's photos if they have changed. Returns why they gave no tree. Raises `Refused`.

    The slow part holds no lock, and what the players do meanwhile is kept. Only `overrule` lets the reading
    replace a tree whose corrections cannot be made again.
    """
    before = store.load(game_id)
    if not overrule and not before.unread:
        return None
    reading = failure = None
    try:
        reading = assemble(predictions_of(before)) if before.photos else None
    except NoTreeError as error:
        failure = error
    with store.changing(game_id) as [game]:
        game.photos_read, game.latest_reading = before.photo_ids, None
        game.problem = str(failure) if failure else None
        if reading:
            _adopt(game, reading, overrule)
        else:
            _drop_plain_reading(game)
    return failure


def predictions_of(game: PlayedGame) -> list[Prediction]:
    """A batch's photos go by their files' names. A phone may call each `image.jpg`, so the rest by number."""
    found = []
    for number, photo in enumerate(game.photos, 1):
        if not (prediction := photo.prediction()):
            raise Refused(f"{photo.name} must be looked at again first. Open this game in the page.", 428)
        name = photo.name if game.origin else f"photo {number}"
        found.append(replace(prediction, name=name, focal=photo.focal, digest=photo.digest))
    return found


def _adopt(game: PlayedGame, reading: Reading, overrule: bool) -> None:
    photos, pieces = game.photos_read, {TRUNK, *(piece.id for piece in reading.tree.pieces)}
    cut_off = [view for view in reading.views if pieces <= set(view.marks) and cuts_off(view, reading.tree)]
    stored = StoredReading(
        photos=photos,
        views=reading.views,
        places=reading.places,
        warnings=reading.warnings,
        cut_off=tuple(photos[view.photo] for view in cut_off),
    )
    game.latest_reading = game.add_reading(stored)
    if game.corrections is None and not overrule:
        return
    step = Step(
        change="read the photos", tree=reading.tree, doubts=reading.doubts, reading=game.latest_reading
    )
    step, lost = _with_corrections(game, step)
    if lost:
        stored.warnings += (
            f"{lost} of your corrections do not fit this reading, and could not be kept. "
            "Undo brings back the earlier tree.",
        )
        step.reading = game.latest_reading = game.add_reading(stored)
    _drop_plain_reading(game)
    game.advance(step)


def _drop_plain_reading(game: PlayedGame) -> None:
    """A reading that nobody has touched is not worth an undo once the photos have changed."""
    if game.steps and not game.step.by_hand and not game.undone:
        game.steps = game.steps[:-1]
        game.tree_revision += 1


def _with_corrections(game: PlayedGame, fresh: Step) -> tuple[Step, int]:
    """A new reading's step with what the players said of the old, and how many corrections no longer fit."""
    before, step, carried, lost = game.step, fresh, [], 0
    names = same_pieces(game.stored_reading(before.reading), game.stored_reading(fresh.reading))
    for edit in game.corrections or ():
        try:
            if again := _translated(edit, names, game.score(step)):
                step = corrected(game, step, again)
                carried.append(step.edit)
                if isinstance(edit, Put) and isinstance(step.edit, Put) and edit.made and step.edit.made:
                    names[edit.made] = step.edit.made
        except (KeyError, Refused, TreeError):
            lost += 1
    tree, doubts = recounted(step.tree, step.doubts, before.doubts) if step.tree else (None, ())
    update = {
        "change": fresh.change,
        "edit": None,
        "tree": tree,
        "doubts": doubts,
        "confirmed": before.verdicts,
        "carried": tuple(carried),
        "by_hand": bool(carried or lost or before.verdicts or counts_in(doubts)),
    }
    return step.model_copy(update=update), lost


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


def _translated(edit: Edit, names: dict[str, str], shown: Result) -> Edit | None:
    """The edit in the new names, or None if nothing is left to do. Raises `KeyError` if a piece is gone."""
    pieces = {piece.id: piece for piece in shown.tree.pieces}
    doubts = {doubt.id: doubt for doubt in shown.doubts}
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
        case Vouch():
            raise KeyError(edit.op)  # the players have not seen this tree
        case Confirm() | Rest():
            return None  # verdicts and counts are carried as they stand at the end
        case Answer() if edit.question.startswith(("count:", "condition:")):
            return None
    return edit
