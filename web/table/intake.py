"""From uploaded files to a game's tree. Each photo is looked at on arrival, so the reading need not wait."""

from collections import defaultdict
from pathlib import Path, PurePath
from threading import Lock, Semaphore
from typing import Any

from ...scoring import load_tree
from ...vision import Reader
from ...vision.inputs.images import load_photo
from ...vision.inputs.paths import VIDEO_SUFFIXES
from ...vision.inputs.video import load_video
from ...vision.reading import Mark, NoTreeError
from ..server.app import Refused
from .game import Step, StoredGame, StoredPhoto, StoredReading
from .store import Store

MAX_PHOTOS = 24
MAX_MEGABYTES = {"photo": 100, "video": 1000, "tree file": 1}  # a 200 megapixel JPEG takes up to 60
LIMITS = (
    f"Up to {MAX_PHOTOS} photos of {MAX_MEGABYTES['photo']} MB each, "
    f"or a video of up to {MAX_MEGABYTES['video']} MB."
)
AT_ONCE = 2  # files being decoded, which bounds the memory that they take
SIGHTINGS_KEPT = 4 * MAX_PHOTOS  # older ones are made again from the stored photo


def kind_of_file(name: str) -> str:
    suffix = PurePath(name).suffix.lower()
    return "video" if suffix in VIDEO_SUFFIXES else "tree file" if suffix == ".json" else "photo"


def check_size(name: str, size: int) -> None:
    kind = kind_of_file(name)
    if size > MAX_MEGABYTES[kind] * 10**6:
        raise Refused(f"{name} is larger than {MAX_MEGABYTES[kind]} MB, the limit for a {kind}.", 413)


def check_room(game: StoredGame, name: str, photos: int = 1) -> None:
    if kind_of_file(name) != "tree file" and len(game.photos) + photos > MAX_PHOTOS:
        raise Refused(f"{name} does not fit: a game holds {MAX_PHOTOS} photos. Remove some first.", 413)


class Intake:
    def __init__(self, store: Store, reader: Reader) -> None:
        self._store, self._reader = store, reader
        self._decoding = Semaphore(AT_ONCE)
        self._reading: defaultdict[str, Lock] = defaultdict(Lock)
        self._predictions: dict[str, Any] = {}  # by photo id, oldest first

    def add(self, game_id: str, file: Path, name: str) -> None:
        """Adds a photo or a video's frames to the game, or makes a tree file its tree."""
        kind = kind_of_file(name)
        if kind == "tree file":
            with self._store.changing(game_id) as game:
                game.advance(Step(change=f"opened {name}", tree=load_tree(file)))
                game.photos_read, game.problem = game.photo_ids, None
            return
        stills = {PurePath(photo.name).stem.casefold() for photo in self._store.load(game_id).photos}
        if kind == "video" and PurePath(name).stem.casefold() in stills:
            return  # the clip of a Live Photo
        with self._decoding:
            photos = load_video(file, name) if kind == "video" else [load_photo(file, name)]
            predictions = {photo.digest: (photo, self._reader.predict(photo)) for photo in photos}
        with self._store.changing(game_id) as game:
            # A photo that comes twice, as it does when a phone tries again, counts once.
            for stored in game.photos:
                predictions.pop(stored.digest, None)
            check_room(game, name, len(predictions))
            for photo, prediction in predictions.values():
                self._remember(self._store.add_photo(game, photo), prediction)

    def glance(self, file: Path) -> list[Mark]:
        with self._decoding:
            return self._reader.predict(load_photo(file, "The webcam's picture")).marks()

    def read(self, game_id: str, replace: bool) -> None:
        """Reads the game's photos if they have changed. Only `replace` lets that overrule corrections."""
        with self._reading[game_id]:
            before = self._store.load(game_id)
            if not replace and (before.corrected or not before.unread):
                return
            reading = problem = None
            try:
                if before.photos:
                    reading = self._reader.assemble(
                        [self._prediction(before, photo) for photo in before.photos]
                    )
            except NoTreeError as error:
                problem = str(error)
            with self._store.changing(game_id) as game:
                if game.corrected and (not replace or game.tree_revision != before.tree_revision):
                    return  # corrected while the photos were being read
                game.photos_read, game.problem = before.photo_ids, problem
                game.drop_plain_reading()
                if reading:
                    stored = StoredReading(
                        photos=before.photo_ids,
                        views=reading.views,
                        places=reading.places,
                        warnings=reading.warnings,
                    )
                    game.advance(
                        Step(
                            change="read the photos",
                            tree=reading.tree,
                            doubts=reading.doubts,
                            reading=self._store.add_reading(game, stored),
                            by_hand=False,
                        )
                    )

    def _prediction(self, game: StoredGame, stored: StoredPhoto) -> Any:
        if (prediction := self._predictions.get(stored.id)) is None:
            with self._decoding:
                prediction = self._reader.predict(self._store.photo(game, stored))
            self._remember(stored, prediction)
        return prediction

    def _remember(self, stored: StoredPhoto, prediction: Any) -> None:
        self._predictions[stored.id] = prediction
        for old in list(self._predictions)[:-SIGHTINGS_KEPT]:
            self._predictions.pop(old, None)
