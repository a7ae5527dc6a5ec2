"""Which of the user's photos an exported image is. Tools rename them, and flatten their folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from ...vision.inputs.copies import originals, thumbnail
from ...vision.inputs.images import load_photo
from ...vision.inputs.paths import PHOTO_SUFFIXES
from ...vision.inputs.photo import PhotoError
from .check import missing_image
from .exporting import as_jpeg
from .formats import Entry
from .sidecar import LabelError, photos_in

# Roboflow makes 1_jpg.rf.HASH.jpg of 1.jpg. Label Studio makes HASH-1.jpg, and then perhaps HASH__HASH-1.jpg.
_ADDED = re.compile(r"^(?:[0-9a-f]{8}(?:-|__))+|\.rf\.[0-9a-zA-Z]{20,32}(?=\.[^.]+$)")
_SUFFIXES = re.compile(f"(?:-(?:{'|'.join(suffix[1:] for suffix in PHOTO_SUFFIXES)}))+$")


def _plain(name: str) -> str:
    """What is left of a file's name in any tool: its words, without suffixes."""
    return _SUFFIXES.sub("", re.sub(r"[\W_]+", "-", unquote(name).casefold())).strip("-")


def _is_copy(one: bytes, other: bytes) -> bool:
    return originals([one, other], [(), ()]) == [0, 0]


class Originals:
    """The photos in the folder that a data set is imported into."""

    def __init__(self, folder: Path, entries: Sequence[Entry]) -> None:
        self.folder, self._names = folder, Counter(entry.name for entry in entries)
        # A photo that one entry names outright is not another entry's.
        claimed = {self._named(entry) for entry in entries}
        self._others = [photo for photo in photos_in(folder) if photo not in claimed]
        self._by_name = defaultdict(list)
        for photo in self._others:
            self._by_name[_plain(photo.name)].append(photo)

    def find(self, entry: Entry) -> tuple[Path, str | None]:
        """The photo that an entry labels, or the path for a copy, and any doubt. Raises `LabelError`."""
        named = self._named(entry)
        namesakes = (
            self._by_name[_plain(_ADDED.sub("", entry.name.name))] or self._by_name[_plain(entry.name.name)]
        )
        if not entry.image:
            if named.is_file():
                return named, None
            if not namesakes:
                raise LabelError(missing_image(entry))
            inside = [one for one in namesakes if one.parent.name == entry.name.parent.name]
            photo = self._only(entry, inside or namesakes)
            return (
                photo,
                f"{entry.name} came without its image, and is taken to be {photo} by its name alone.",
            )
        picture = thumbnail(load_photo(entry.image, str(entry.image)))
        if named.is_file() and _is_copy(picture, thumbnail(load_photo(named, str(named)))):
            return named, None
        if copies := [photo for photo, other in self._thumbnails.items() if _is_copy(picture, other)]:
            return self._only(entry, [one for one in copies if one in namesakes] or copies), None
        if named.is_file():
            raise LabelError(f"{named} is another picture than {entry.image}. Import into another folder.")
        if namesakes and _ADDED.search(entry.name.name):
            raise LabelError(
                f"{entry.image} is named after {namesakes[0]}, but is another picture. "
                "Export it without filters, cropping, padding or augmentation, or import into another folder."
            )
        return named, None

    def _named(self, entry: Entry) -> Path:
        name = PurePosixPath(entry.split, entry.name) if self._names[entry.name] > 1 else entry.name
        known = [self.folder / one for one in (name, name.with_suffix(""), as_jpeg(name))]
        return next((path for path in known if path.is_file()), known[-1])

    @staticmethod
    def _only(entry: Entry, photos: Sequence[Path]) -> Path:
        if len(photos) > 1:
            advice = "Remove the spare copy" if entry.image else "Export it with its images"
            raise LabelError(
                f"{entry.source}: {entry.name} could be {' or '.join(map(str, photos))}. "
                f"{advice}, or give --out that tree's folder."
            )
        return photos[0]

    @cached_property
    def _thumbnails(self) -> dict[Path, bytes]:
        thumbnails = {}
        for photo in self._others:
            with suppress(PhotoError):
                thumbnails[photo] = thumbnail(load_photo(photo))
        return thumbnails
