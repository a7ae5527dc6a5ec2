"""From a game's stored predictions to its tree."""

from dataclasses import replace

from ...vision.detection.prediction import Prediction
from ...vision.detection.prediction_file import load_prediction
from ...vision.reading import Reading
from ..refused import Refused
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


def adopt(
    store: Store, game: StoredGame, photos: tuple[str, ...], reading: Reading | None, overrule: bool
) -> None:
    """Make a reading of `photos` the game's tree. Only `overrule` lets it replace the players' own."""
    game.photos_read, game.sighted = photos, None
    game.drop_plain_reading()
    if not reading:
        return
    stored = StoredReading(
        photos=photos, views=reading.views, places=reading.places, warnings=reading.warnings
    )
    game.sighted = store.add_reading(game, stored)
    if overrule or not game.corrected:
        game.advance(
            Step(
                change="read the photos",
                tree=reading.tree,
                doubts=reading.doubts,
                reading=game.sighted,
                by_hand=False,
            )
        )
