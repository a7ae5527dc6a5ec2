"""What the page takes from a batch's results, and how the results follow what is done there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

from ..reports.folder import corrected_tree_file, open_game
from ..reports.result import Scored
from ..scoring.cards import CARDS
from ..scoring.setup import Game
from ..vision import InputError, Reading
from ..vision.inputs.paths import readable
from .record import GameFolder, Record
from .results import GAMES, Manifest, Results
from .shelf import Filed, digest_of

MOST_STRAYS = 12  # on each side of a game


@dataclass(frozen=True)
class Shot:
    name: str
    jpeg: Path  # upright, without metadata
    prediction: Path
    focal: float | None
    digest: str
    taken: datetime | None


@dataclass(frozen=True)
class Entry:
    """One game of a batch. Its reading's views point into `shots`."""

    set: str
    key: str  # changes when the game gets another result in any way but `update`
    folder: Path
    name: str
    date: datetime | None
    players: tuple[str, ...]
    game: Game
    shots: tuple[Shot, ...]
    strays: tuple[Shot, ...]  # those taken next to it
    reading: Reading | None = None
    confirmed: Mapping[str, bool] = field(default_factory=dict)
    problem: str | None = None


def entries(path: Path) -> list[Entry]:
    """The games in the order of the table. Raises `InputError`."""
    results = Results(path)
    manifest = _manifest(results)
    records = results.records(manifest)
    owners = {digest: name for name, record in records.items() for digest in record.photos}

    def shot(photo: Filed) -> Shot:
        files = results.shelf.jpeg_file(photo), results.shelf.prediction_file(photo)
        return Shot(photo.name, *files, photo.focal, photo.digest, photo.taken)

    shots = {photo.digest: shot(photo) for photo in manifest.photos}
    found = []
    for name, record in records.items():
        folder, settings = results.folder(name), record.settings
        entry = Entry(
            name,
            _key(folder, record),
            folder.path,
            settings.name or readable(name),
            settings.date,
            settings.players,
            settings.game,
            tuple(shots[digest] for digest in record.photos if digest in shots),
            tuple(map(shot, _strays_beside(name, manifest.photos, owners))),
        )
        try:
            if record.row["status"] != "ok":
                raise InputError(record.row["message"])
            found.append(_with_reading(entry, open_game(folder.path)))
        except (InputError, OSError) as error:
            found.append(replace(entry, problem=str(error)))
    return found


def update(
    path: Path,
    set: str,
    key: str,
    *,
    name: str,
    players: Sequence[str],
    game: Game,
    digests: Sequence[str],
    scored: Scored | None,
    problem: str | None,
) -> None:
    """Rewrite one game's files and the tables. A later batch on the same photos keeps this.

    `key` is its entry's, and `digests` are those of the photos that it now has.
    Raises `InputError` or `OSError`.
    """
    results = Results(path)
    manifest, folder = _manifest(results), results.folder(set)
    if set not in manifest.games or not (record := folder.record()):
        raise InputError(f"{folder.path} is no longer a game of this batch.")
    if key not in (record.key, _key(folder, record)):
        raise InputError(f"{folder.path} has been scored again meanwhile. Start 'kunugi serve' again.")
    record.key, record.photos, record.edited = key, tuple(digests), True
    game = replace(game, cards=game.cards or tuple(CARDS))
    record.choose(**asdict(game), name="" if name == readable(set) else name, players=tuple(players))
    if edited := corrected_tree_file(folder.path):
        folder.set_aside([edited])
    if scored:
        named = replace(
            scored, name=name, players=tuple(players), played=record.settings.date or scored.played
        )
        folder.write(record, replace(named, game=game, tree_file=folder.tree_file))
    else:
        folder.clear()
        folder.fail(record, problem or "This game has no tree yet.")
    results.publish(manifest)


def _manifest(results: Results) -> Manifest:
    if manifest := results.manifest():
        return manifest
    if (results.path / GAMES).is_dir():
        raise InputError(f"Run 'kunugi batch' into {results.path} again first. It keeps your corrections.")
    raise InputError(f"{results.path} holds no results. Name the folder that 'kunugi batch --out' wrote.")


def _key(folder: GameFolder, record: Record) -> str:
    return record.key if (trees := folder.trees()) == record.trees else digest_of(record.key, trees)


def _with_reading(entry: Entry, saved: Scored) -> Entry:
    if not saved.reading:
        return replace(entry, confirmed=saved.confirmed)
    places = {shot.digest: place for place, shot in enumerate(entry.shots)}
    moved = {old: places[one.digest] for old, one in enumerate(saved.pictures) if one.digest in places}
    views = tuple(
        replace(view, photo=moved[view.photo]) for view in saved.reading.views if view.photo in moved
    )
    return replace(entry, reading=replace(saved.reading, views=views), confirmed=saved.confirmed)


def _strays_beside(name: str, photos: Sequence[Filed], owners: Mapping[str, str]) -> Iterator[Filed]:
    """Those taken during a game, or between it and the games before and after."""
    own = [place for place, photo in enumerate(photos) if owners.get(photo.digest) == name]
    beside = set()
    for start in own:
        for step in (-1, 1):
            for place in range(start + step, start + step * (MOST_STRAYS + 1), step):
                if not 0 <= place < len(photos) or photos[place].digest in owners:
                    break
                beside.add(place)
    return (photos[place] for place in sorted(beside))
