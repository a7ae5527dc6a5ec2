"""From a pile's files to its photos on the shelf, and from those to its games."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ..vision.inputs.copies import originals
from ..vision.inputs.paths import FOREIGN_SUFFIXES, MAX_PHOTOS, VIDEO_SUFFIXES, readable
from ..vision.separation.guesses import Clue
from ..vision.separation.split import Map, Splitter
from .piles import Pile
from .shelf import Filed, Look, Shelf, ShelfScout, content_digest, digest_of


@dataclass(frozen=True)
class Source:
    """One photo or video of a pile."""

    path: Path
    content: str
    key: str  # on the shelf


@dataclass
class Sorted:
    """A pile's distinct photos, in the order in which they were taken."""

    photos: list[Filed] = field(default_factory=list)
    clues: list[Clue] = field(default_factory=list)  # of those that show a tree
    failures: list[str] = field(default_factory=list)  # a sentence on each file that cannot be read
    copies: list[str] = field(default_factory=list)


def sources_in(pile: Pile, seen_by: Callable[[], object]) -> tuple[list[Source], list[str]]:
    """The files to look at, and a sentence on each that cannot be. `seen_by` gives the model's identity."""
    sources: dict[object, Source] = {}
    failures = []
    for path in pile.media:
        try:
            if path.suffix.lower() in FOREIGN_SUFFIXES:
                failures.append(f"{path.name} cannot be read. Save it as JPEG or HEIC.")
            else:
                content = content_digest(path)
                # An export has the same file in each of its albums.
                source = Source(path, content, digest_of(seen_by(), pile.name, path.name, content))
                sources.setdefault(source.key, source)
        except OSError as error:
            failures.append(f"{path.name} cannot be opened: {error.strerror}.")
    return list(sources.values()), failures


def sort_pile(pile: Pile, sources: Sequence[Source], shelf: Shelf, problems: Mapping[str, str]) -> Sorted:
    """`problems` says, by key, why a file is not on the shelf."""
    found = Sorted(failures=[problems[source.key] for source in sources if source.key in problems])
    looks = [look for source in sources for look in _looks(pile, source, shelf)]
    best = originals([bytes.fromhex(look.thumbnail) for look in looks], [look.merit for look in looks])
    for look, original in zip(looks, (looks[place] for place in best), strict=True):
        if look is not original and Path(look.photo.file).suffix.lower() not in VIDEO_SUFFIXES:
            found.copies.append(
                f"{look.photo.name} is the same photo as {original.photo.name}, and is used once."
            )
    for rank in sorted(set(best), key=lambda rank: (looks[rank].photo.taken or datetime.max, rank)):
        found.photos.append(photo := looks[rank].photo)
        if photo.shows_a_tree:
            found.clues.append(Clue(photo, looks[rank].counts, photo.taken, rank))
    return found


def _looks(pile: Pile, source: Source, shelf: Shelf) -> Iterator[Look]:
    for look in shelf.looks(source.key):
        photo = look.photo
        photo.pile, photo.file, photo.content = (
            readable(pile.name),
            readable(source.path.name),
            source.content,
        )
        photo.taken = photo.taken or pile.media[source.path]
        yield look


def games_in(found: Sorted, scout: ShelfScout, map: Map) -> list[list[str]]:
    """The ids of each game's photos. Of too many, an even spread is kept."""
    games = Splitter(found.clues, scout, map).split()
    spreads = (game[:: -(-len(game) // MAX_PHOTOS)] for game in games)
    return [[found.clues[photo].source.id for photo in game] for game in spreads]
