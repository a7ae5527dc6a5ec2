"""Add photos to a game, set them aside, put them back, and discard them."""

from collections.abc import Iterable

from .game import PlayedGame
from .photo import GamePhoto
from .refused import Refused

MOST_ASIDE = 24  # removed photos that can be put back


def add_photos(game: PlayedGame, photos: Iterable[GamePhoto]) -> None:
    """A photo that comes twice, as it does when a phone tries again, counts once."""
    for photo in photos:
        if all(photo.digest != other.digest for other in game.photos):
            number = max((other.number for other in (*game.photos, *game.aside)), default=0) + 1
            game.aside = [other for other in game.aside if other.digest != photo.digest]
            game.photos = [*game.photos, photo.model_copy(update={"number": number, "stray": False})]


def photo_of(game: PlayedGame, photo_id: str) -> GamePhoto:
    for photo in (*game.photos, *game.aside):
        if photo.id == photo_id:
            return photo
    raise Refused("This photo is no longer here.", 410)


def set_aside(game: PlayedGame, photo_id: str) -> None:
    aside = [*game.aside, *(photo for photo in game.photos if photo.id == photo_id)]
    oldest = [photo for photo in aside if not photo.stray][:-MOST_ASIDE]
    game.aside = [photo for photo in aside if photo not in oldest]
    game.photos = [photo for photo in game.photos if photo.id != photo_id]


def put_back(game: PlayedGame, photo_id: str) -> None:
    if (photo := photo_of(game, photo_id)).stray:
        add_photos(game, [photo])
    elif photo not in game.photos:
        game.aside = [other for other in game.aside if other != photo]
        game.photos = sorted([*game.photos, photo], key=lambda one: one.number)


def discard(game: PlayedGame, photo_id: str) -> None:
    game.photos = [photo for photo in game.photos if photo.id != photo_id]
    game.aside = [photo for photo in game.aside if photo.id != photo_id]
