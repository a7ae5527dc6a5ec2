"""A game's photos: taking them in, setting them aside, and moving them to another game."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from ...reports.saved import MAX_BYTES
from ...system.files import write_whole
from ...vision.advice import LEAST_SHARPNESS
from ...vision.detection.prediction import Prediction
from ...vision.detection.prediction_file import dump_prediction
from ...vision.inputs.paths import VIDEO_SUFFIXES, is_companion, live_still
from ..refused import Refused
from .game import StoredGame, StoredPhoto
from .store import Store, new_id

MAX_PHOTOS = 24
# A 200 megapixel JPEG takes up to 60 MB.
MAX_MEGABYTES = {"photo": 100, "video": 1000, "tree file": 1, "saved game": MAX_BYTES // 10**6}
PICTURES = ("photo", "video")
LIMITS = (
    f"Up to {MAX_PHOTOS} photos of {MAX_MEGABYTES['photo']} MB each, "
    f"or a video of up to {MAX_MEGABYTES['video']} MB."
)
GAME_SUFFIX = ".kunugi"
SMALL_SIDE = 960  # pixels, of the copy in lists and in the score sheet
_KINDS = dict.fromkeys(VIDEO_SUFFIXES, "video") | {".json": "tree file", GAME_SUFFIX: "saved game"}


@dataclass(frozen=True)
class Shot:
    """A photo that has been decoded and looked at. Both JPEGs are upright and hold no metadata."""

    prediction: Prediction
    width: int
    height: int
    jpeg: bytes
    small: bytes


def is_blurred(prediction: Prediction) -> bool:
    return bool(prediction.sharpness < LEAST_SHARPNESS)


def kind_of_file(name: str) -> str:
    return _KINDS.get(PurePath(name).suffix.lower(), "photo")


def check_size(name: str, size: int, kind: str) -> None:
    if size > MAX_MEGABYTES[kind] * 10**6:
        raise Refused(f"{name} is larger than {MAX_MEGABYTES[kind]} MB, the limit for a {kind}.", 413)


def check_room(game: StoredGame, name: str, photos: int = 1) -> None:
    if photos and len(game.photos) + photos > MAX_PHOTOS:
        raise Refused(f"{name} does not fit: a game holds {MAX_PHOTOS} photos. Remove some first.", 413)


def wanted_as(game: StoredGame, name: str, size: int) -> str | None:
    """The kind of a file that the game has room for, or None for what a phone puts beside a photo."""
    kind = kind_of_file(name)
    stills = {live_still(photo.name) for photo in game.photos}
    if is_companion(PurePath(name)) or (kind == "video" and live_still(name) in stills):
        return None
    check_size(name, size, kind)
    check_room(game, name, int(kind in PICTURES))
    return kind


def add_shots(store: Store, game: StoredGame, name: str, shots: Sequence[Shot]) -> None:
    """A photo that comes twice, as it does when a phone tries again, counts once."""
    known = {photo.digest for photo in game.photos}
    fresh = {shot.prediction.digest: shot for shot in shots if shot.prediction.digest not in known}
    check_room(game, name, len(fresh))
    for shot in fresh.values():
        seen = shot.prediction
        photo = StoredPhoto(
            id=new_id(),
            name=seen.name,
            width=shot.width,
            height=shot.height,
            focal=seen.focal,
            digest=seen.digest,
            blurred=is_blurred(seen),
        )
        write_whole(store.photo_file(game, photo.id), shot.jpeg)
        write_whole(store.photo_file(game, photo.id, small=True), shot.small)
        write_whole(store.prediction_file(game, photo.id), dump_prediction(seen))
        _append(game, photo)


def keep_prediction(store: Store, game: StoredGame, photo_id: str, shot: Shot) -> None:
    """For a photo that was stored without one. `shot` is of the stored copy, which has no EXIF."""
    photo = photo_of(game, photo_id)
    prediction = replace(shot.prediction, focal=photo.focal, digest=photo.digest)
    write_whole(store.prediction_file(game, photo.id), dump_prediction(prediction))


def _append(game: StoredGame, photo: StoredPhoto) -> None:
    number = max((other.number for other in (*game.photos, *game.aside)), default=0) + 1
    game.aside = [other for other in game.aside if other.digest != photo.digest]
    game.photos = [*game.photos, photo.model_copy(update={"number": number, "stray": False})]


def photo_of(game: StoredGame, photo_id: str) -> StoredPhoto:
    for photo in (*game.photos, *game.aside):
        if photo.id == photo_id:
            return photo
    raise Refused("This photo is no longer here.", 410)


def set_aside(game: StoredGame, photo_id: str) -> None:
    aside = [*game.aside, *(photo for photo in game.photos if photo.id == photo_id)]
    oldest = [photo for photo in aside if not photo.stray][:-MAX_PHOTOS]
    game.aside = [photo for photo in aside if photo not in oldest]
    game.photos = [photo for photo in game.photos if photo.id != photo_id]


def put_back(game: StoredGame, photo_id: str) -> None:
    if (photo := photo_of(game, photo_id)) not in game.photos:
        check_room(game, photo.name)
        game.aside = [other for other in game.aside if other != photo]
        if photo.stray:
            _append(game, photo)
        else:
            game.photos = sorted([*game.photos, photo], key=lambda one: one.number)


def discard(game: StoredGame, photo_id: str) -> None:
    game.photos = [photo for photo in game.photos if photo.id != photo_id]
    game.aside = [photo for photo in game.aside if photo.id != photo_id]


def copy_photo(store: Store, source: StoredGame, photo_id: str, target: StoredGame) -> None:
    photo = photo_of(source, photo_id)
    if all(photo.digest != other.digest for other in target.photos):
        check_room(target, photo.name)
        for file in store.folder(source.id).glob(f"*-{photo.id}.*"):
            write_whole(store.folder(target.id) / file.name, file.read_bytes())
        _append(target, photo)
