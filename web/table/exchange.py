"""Between a stored game and the `Scored` of the commands, which sheets and saved games are made of."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from ...reports.result import Picture, Scored
from ...reports.saved import dump_game
from ...scoring.cards import HAND
from ...scoring.setup import Game
from ...vision.detection.prediction_file import load_prediction
from .game import Seat, Step, StoredPhoto, new_game
from .intake import is_blurred
from .reading import stored_reading
from .store import Store, new_id
from .view import tally_of


def scored_of(store: Store, game_id: str, small: bool = False, predictions: bool = False) -> Scored:
    kept = store.kept(game_id)
    game = kept.game

    def picture(photo: StoredPhoto) -> Picture:
        # A photo of format 1, which has no number, has a small copy too coarse for a sheet.
        jpeg = store.picture(game, photo.id, small and photo.number > 0)
        seen = store.prediction_file(game, photo.id)
        prediction = seen.read_bytes() if predictions and seen.is_file() else None
        return Picture(photo.name, jpeg, (photo.width, photo.height), photo.focal, photo.digest, prediction)

    return Scored(
        Game(game.cards, game.acorns, game.house_rules),
        kept.reading(),
        game.step.confirmed if game.step else {},
        game.name,
        game.created,
        game.players,
        tuple(map(picture, game.photos)),
    )


def store_once(folder: Path, scored: Scored) -> str:
    """Stores a game unless the very same was stored before, and returns its id."""
    store, game_id = Store(folder), hashlib.sha256(dump_game(scored)).hexdigest()[:12]
    if not store.holds(game_id):
        store_scored(store, game_id, scored)
    return game_id


def store_scored(
    store: Store,
    game_id: str,
    scored: Scored,
    as_read: bool = False,
    strays: Sequence[Picture] = (),
    problem: str | None = None,
) -> None:
    """`as_read` says that nobody has corrected the tree, so that a later reading may replace it unasked."""
    game, parts = new_game(game_id, scored.played), {}
    game.name, game.problem = scored.name.strip() or game.name, problem
    game.cards = scored.game.cards if len(scored.game.cards) <= HAND else ()
    game.house_rules = scored.game.house_rules
    seats = zip_longest(scored.players, scored.game.acorns or ())
    game.seats = tuple(Seat(name=(name or "")[:80], acorns=acorns) for name, acorns in seats)

    def photo_of(picture: Picture, number: int, stray: bool = False) -> StoredPhoto:
        photo = StoredPhoto(
            id=new_id(),
            name=picture.name,
            width=picture.size[0],
            height=picture.size[1],
            focal=picture.focal,
            digest=picture.digest or hashlib.sha256(picture.jpeg).hexdigest(),
            number=number,
            stray=stray,
        )
        parts[store.photo_file(game, photo.id).name] = picture.jpeg
        if picture.prediction:
            with suppress(ValueError):  # without one, the photo is looked at again when that is needed
                photo.blurred = is_blurred(load_prediction(picture.prediction))
                parts[store.prediction_file(game, photo.id).name] = picture.prediction
        return photo

    game.photos = [photo_of(picture, number) for number, picture in enumerate(scored.pictures, 1)]
    game.aside = [photo_of(picture, 0, stray=True) for picture in strays]
    step = Step(change="opened the game", confirmed=dict(scored.confirmed), by_hand=not as_read)
    if reading := scored.reading:
        step.tree, step.doubts = reading.tree, reading.doubts
        views = tuple(view for view in reading.views if view.photo < len(game.photos))
        stored = stored_reading(game.photo_ids if views else (), replace(reading, views=views))
        step.reading = new_id()
        parts[store.reading_file(game, step.reading).name] = stored.model_dump_json().encode()
    if reading or step.confirmed:
        game.advance(step)
    if reading or problem:
        game.photos_read = game.photo_ids
    game.tally = tally_of(game)
    store.add(game, parts)
