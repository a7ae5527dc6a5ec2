"""Keep the pixels and the names of photos without a tree out of results, which people pass on."""

import re

from ..scoring.pieces import some
from .game import PlayedGame
from .photo import GamePhoto
from .photos import discard


def photos_without_a_tree(game: PlayedGame) -> list[GamePhoto]:
    """The unused photos that the detector rejects. Without its output, all that a reading has left out."""
    readings = map(game.stored_reading, game.readings)
    used = {reading.photos[view.photo] for reading in readings for view in reading.views}

    def is_rejected(photo: GamePhoto) -> bool:
        shows = photo.shows_a_tree()
        return bool(used) and photo.id in game.photos_read if shows is None else not shows

    return [photo for photo in (*game.photos, *game.aside) if photo.id not in used and is_rejected(photo)]


def without_private_names(game: PlayedGame) -> PlayedGame:
    """A copy of a game, whose warnings count the photos without a tree instead of naming them."""
    private = photos_without_a_tree(game)
    # A name that a photo of the tree has too gives nothing away.
    public = {photo.name for photo in game.photos if photo not in private}
    if not (names := {photo.name for photo in private} - public):
        return game.model_copy()
    mention = re.compile(rf"(^|\s)({'|'.join(map(re.escape, names))})[,.]?(\s|$)")
    count = f"Left out, for not showing this tree: {some(len(private), 'photo')}."
    readings = {name: game.stored_reading(name) for name in game.readings}
    for reading in readings.values():
        warnings = (count if mention.search(text) else text for text in reading.warnings)
        reading.warnings = tuple(dict.fromkeys(warnings))
    contents = {name: reading.model_dump_json().encode() for name, reading in readings.items()}
    return game.model_copy(update={"readings": contents})


def without_private_photos(game: PlayedGame) -> PlayedGame:
    """A copy of a game with neither the names nor the pixels of its photos without a tree."""
    copy = without_private_names(game)
    for photo in photos_without_a_tree(game):
        discard(copy, photo.id)
        copy.photos_read = tuple(other for other in copy.photos_read if other != photo.id)
    return copy
