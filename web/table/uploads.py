"""What kinds of file the page takes, and their limits."""

from pathlib import PurePath

from ...games.game import PlayedGame
from ...games.refused import Refused
from ...games.saved_game import MAX_BYTES, SAVED_SUFFIX
from ...vision.inputs.paths import VIDEO_SUFFIXES, is_companion, live_still

MAX_PHOTOS = 24
# A 200 megapixel JPEG takes up to 60 MB.
MAX_MEGABYTES = {"photo": 100, "video": 1000, "tree file": 1, "saved game": MAX_BYTES // 10**6}
MAX_CLIP_BYTES = 8_000_000  # a Live Photo's clip takes about 3 MB; its length is unknown until it is sent
PICTURES = ("photo", "video")
LIMITS = (
    f"Up to {MAX_PHOTOS} photos of {MAX_MEGABYTES['photo']} MB each, "
    f"or a video of up to {MAX_MEGABYTES['video']} MB."
)
_KINDS = dict.fromkeys(VIDEO_SUFFIXES, "video") | {".json": "tree file", SAVED_SUFFIX: "saved game"}


def kind_of_file(name: str) -> str:
    return _KINDS.get(PurePath(name).suffix.lower(), "photo")


def check_size(name: str, size: int, kind: str) -> None:
    if size > MAX_MEGABYTES[kind] * 10**6:
        raise Refused(f"{name} is larger than {MAX_MEGABYTES[kind]} MB, the limit for a {kind}.", 413)


def check_room(game: PlayedGame, name: str, photos: int = 1) -> None:
    if photos and len(game.photos) + photos > MAX_PHOTOS:
        raise Refused(f"{name} does not fit: a game holds {MAX_PHOTOS} photos. Remove some first.", 413)


def wanted_as(game: PlayedGame, name: str, size: int) -> str | None:
    """The kind of a file that the game has room for, or None for what a phone puts beside a photo."""
    kind = kind_of_file(name)
    stills = {live_still(photo.name) for photo in game.photos}
    is_clip = kind == "video" and size <= MAX_CLIP_BYTES and live_still(name) in stills
    if is_companion(PurePath(name)) or is_clip:
        return None
    check_size(name, size, kind)
    check_room(game, name, int(kind in PICTURES))
    return kind
