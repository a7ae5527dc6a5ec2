"""Find which of the user's photos an exported image is. Tools rename them, and flatten their folders."""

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
from .formats import DataSet, Entry, as_jpeg
from .sidecar import photos_in

# Roboflow makes 1_jpg.rf.HASH.jpg of 1.jpg. Label Studio makes HASH-1.jpg, and then perhaps HASH__HASH-1.jpg.
_ADDED = re.compile(r"^(?:[0-9a-f]{8}(?:-|__))+|\.rf\.[0-9a-zA-Z]{20,32}(?=\.[^.]+$)")
_SUFFIXES = re.compile(f"(?:-(?:{'|'.join(suffix[1:] for suffix in PHOTO_SUFFIXES)}))+$")


class PhotoLookup:
    """The photos in the folder that a data set is imported into."""

    def __init__(self, folder: Path, data_set: DataSet) -> None:
        self._folder, self._warnings = folder, data_set.warnings
        self._names = Counter(entry.name for entry in data_set.entries)
        # A photo that one entry names outright is not another entry's.
        claimed = {self._named(entry) for entry in data_set.entries}
        self._others = [photo for photo in photos_in(folder) if photo not in claimed]
        self._by_name = defaultdict(list)
        for photo in self._others:
            self._by_name[_words(photo.name)].append(photo)

    def find(self, entry: Entry) -> Path:
        """Return the photo that an entry labels, or the path for a copy of it. Raises `ValueError`."""
        named, name = self._named(entry), entry.name.name
        namesakes = self._by_name[_words(_ADDED.sub("", name))] or self._by_name[_words(name)]
        if not entry.image:
            if named.is_file():
                return named
            in_its_tree = [one for one in namesakes if one.parent.name == entry.name.parent.name]
            photo = _only(entry, in_its_tree or namesakes)
            self._warnings.append(f"{entry.name} came without its image, and is taken to be {photo} by name.")
            return photo
        picture = thumbnail(load_photo(entry.image, str(entry.image)))
        if named.is_file() and _is_copy(picture, thumbnail(load_photo(named, str(named)))):
            return named
        if copies := [photo for photo, other in self._thumbnails.items() if _is_copy(picture, other)]:
            return _only(entry, [one for one in copies if one in namesakes] or copies)
        if named.is_file():
            raise ValueError(f"{named} is another picture than {entry.image}. Import into another folder")
        if namesakes and _ADDED.search(name):
            raise ValueError(
                f"{entry.image} is named after {namesakes[0]}, but is another picture. "
                "Export it without filters, cropping, padding or augmentation, or import into another folder"
            )
        return named

    def _named(self, entry: Entry) -> Path:
        name = PurePosixPath(entry.split, entry.name) if self._names[entry.name] > 1 else entry.name
        known = [self._folder / one for one in (name, name.with_suffix(""), as_jpeg(name))]
        return next((path for path in known if path.is_file()), known[-1])

    @cached_property
    def _thumbnails(self) -> dict[Path, bytes]:
        thumbnails = {}
        for photo in self._others:
            with suppress(PhotoError):
                thumbnails[photo] = thumbnail(load_photo(photo))
        return thumbnails


def _words(name: str) -> str:
    """Reduce a file's name to what every tool keeps of it: its words, without suffixes."""
    return _SUFFIXES.sub("", re.sub(r"[\W_]+", "-", unquote(name).casefold())).strip("-")


def _is_copy(one: bytes, other: bytes) -> bool:
    return originals([one, other], [(), ()]) == [0, 0]


def _only(entry: Entry, photos: Sequence[Path]) -> Path:
    if not photos:
        raise ValueError(f"the image {entry.name} is missing")
    if len(photos) > 1:
        advice = "Remove the spare copy" if entry.image else "Export it with its images"
        choices = " or ".join(map(str, photos))
        raise ValueError(f"{entry.name} could be {choices}. {advice}, or give --out that tree's folder")
    return photos[0]
