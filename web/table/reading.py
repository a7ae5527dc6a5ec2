"""From a game's stored predictions to its tree."""

from dataclasses import replace

from ...scoring.pieces import TRUNK
from ...vision.advice import cuts_off
from ...vision.detection.prediction import Prediction
from ...vision.detection.prediction_file import load_prediction
from ...vision.reading import Reading
from ..refused import Refused
from .carrying import carry_over
from .game import Step, StoredGame, StoredReading
from .store import Store


def predictions_of(store: Store, game: StoredGame) -> list[Prediction]:
    """Each is named by its number on the page, since a phone may call every photo `image.jpg`."""
    found = []
    for number, photo in enumerate(game.photos, 1):
        file = store.prediction_file(game, photo.id)
        try:
            found.append(replace(load_prediction(file.read_bytes()), name=f"photo {number}"))
        except (FileNotFoundError, ValueError):
            file.unlink(missing_ok=True)
    if len(found) < len(game.photos):
        raise Refused("Some photos must be looked at again first.", 428)
    return found


def stored_reading(photos: tuple[str, ...], reading: Reading) -> StoredReading:
    marked = (
        view for view in reading.views if {TRUNK, *(one.id for one in reading.tree.pieces)} <= set(view.marks)
    )
    return StoredReading(
        photos=photos,
        views=reading.views,
        places=reading.places,
        warnings=reading.warnings,
        cut_off=tuple(photos[view.photo] for view in marked if cuts_off(view, reading.tree)),
    )


def adopt(
    store: Store, game: StoredGame, photos: tuple[str, ...], reading: Reading | None, overrule: bool
) -> None:
    """Make a reading of `photos` the game's tree, with the players' corrections.

    Only `overrule` lets it replace a tree whose corrections cannot be made again.
    """
    game.photos_read, game.sighted = photos, None
    if not reading:
        game.drop_plain_reading()
        return
    stored = stored_reading(photos, reading)
    if game.corrections is None and not overrule:
        game.sighted = store.add_reading(game, stored)
        return
    plain = Step(change="read the photos", tree=reading.tree, doubts=reading.doubts, by_hand=False)
    step, lost = carry_over(
        game, store.reading(game, game.step.reading if game.step else None), plain, stored
    )
    if lost:
        stored.warnings += (
            f"{lost} of your corrections named pieces that this reading lacks, and could not be kept. "
            "Undo brings back the earlier tree.",
        )
    game.sighted = store.add_reading(game, stored)
    game.drop_plain_reading()
    game.advance(step.model_copy(update={"reading": game.sighted}))
