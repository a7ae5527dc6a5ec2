"""Put an input folder's photos in order of time, drop the copies, and group them by game."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from ..vision.inputs.copies import originals
from ..vision.inputs.paths import FOREIGN_SUFFIXES, MAX_PHOTOS, VIDEO_SUFFIXES, readable
from ..vision.separation.candidates import PhotoSummary
from ..vision.separation.split import Map, Splitter
from .cache import InputPhoto, PhotoCache, digest_of, file_digest
from .input_folders import InputFolder


@dataclass
class FolderPhotos:
    """What one input folder holds."""

    folder: InputFolder
    digests: dict[Path, str] = field(default_factory=dict)  # of each photo and video
    keys: dict[str, Path] = field(default_factory=dict)  # the files to detect in, by their keys in the cache
    summaries: list[PhotoSummary] = field(default_factory=list)  # of distinct photos of a tree, by time
    without_tree: list[str] = field(default_factory=list)  # file names, which must not reach the results
    failures: list[str] = field(default_factory=list)  # a sentence on each file that cannot be read
    copies: list[str] = field(default_factory=list)
    repeats: int = 0  # files that it holds a second time

    @property
    def photos(self) -> list[InputPhoto]:
        return [summary.source for summary in self.summaries]

    def list_files(self, detector: Callable[[], str]) -> None:
        """`detector` gives the model's identity. Photos beside a tree file only identify its game."""
        for path in self.folder.media:
            if path.suffix.lower() in FOREIGN_SUFFIXES:
                self.failures.append(f"{path.name} cannot be read. Save it as JPEG or HEIC.")
                continue
            try:
                self.digests[path] = digest = file_digest(path)
            except OSError as error:
                self.failures.append(f"{path.name} cannot be opened: {error.strerror}.")
                continue
            if not self.folder.tree_file:  # an export has the same file in each of its albums
                self.repeats += self.keys.setdefault(digest_of(detector(), path.name, digest), path) != path

    def collect(self, cache: PhotoCache, problems: Mapping[str, str]) -> None:
        """`problems` says, by key, why a file is not in the cache."""
        found: list[tuple[InputPhoto, Path]] = []
        for key, path in self.keys.items():
            if key in problems:
                self.failures.append(problems[key])
            elif not (photos := cache.photos(key)):
                self.without_tree.append(readable(str(Path(self.folder.name, path.name))))
            else:
                found += [(photo, path) for photo in photos]
        thumbnails = [bytes.fromhex(photo.thumbnail) for photo, _ in found]
        offsets = Counter(photo.offset for photo, _ in found if photo.offset is not None)
        usual = max(offsets, key=offsets.__getitem__, default=0)
        for rank, best in enumerate(originals(thumbnails, [photo.merit for photo, _ in found])):
            (photo, path), original = found[rank], found[best][0]
            photo.source, photo.taken = self.digests[path], photo.taken or self.folder.media[path]
            if photo is original:
                shift = timedelta(minutes=0 if photo.offset is None else usual - photo.offset)
                taken = photo.taken and photo.taken + shift
                self.summaries.append(PhotoSummary(photo, photo.counts, taken, rank, photo.clock))
            elif path.suffix.lower() not in VIDEO_SUFFIXES:
                self.copies.append(f"{photo.name} is the same photo as {original.name}, and is used once.")
        self.summaries.sort(key=lambda summary: summary.taken or datetime.max)

    def split(self, cache: PhotoCache, map: Map) -> list[list[str]]:
        """The digests of each game's photos. Of too many, an even spread is kept."""
        games = Splitter(self.summaries, cache, map).split()
        spreads = (game[:: -(-len(game) // MAX_PHOTOS)] for game in games)
        return [[self.summaries[photo].source.digest for photo in game] for game in spreads]
