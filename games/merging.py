"""Merge the games that a batch finds into the store, keeping all that the players have done there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count

from ..vision import InputError
from ..vision.inputs.paths import readable
from .cache import InputPhoto, file_digest
from .game import Origin, PlayedGame, Step
from .input_folders import InputFolder
from .opening import open_game
from .photo import GamePhoto
from .photos import add_photos, set_aside
from .privacy import without_private_photos
from .setup import Setup, Stated
from .store import Store

OPENED_THE_INPUT = "opened the batch's tree file"


@dataclass
class GameInput:
    """The files of one game. Where it is `numbered`, its `name` is only the stem."""

    name: str
    folder: InputFolder
    photos: Sequence[InputPhoto]
    sources: set[str]  # the digests of its photos' and videos' files
    numbered: bool = False
    searched: bool = False  # whether the photos were already searched for other trees
    strays: Sequence[GamePhoto] = ()
    notes: Sequence[str] = ()
    problem: str | None = None  # which matters unless the game has a tree already


def merge(store: Store, inputs: Sequence[GameInput], options: Stated, detector: str) -> list[str]:
    """Bring each input's game up to date, or add it. Returns their ids. Earlier batches' games stay."""
    others = {game.id: game for game in store.games() if game.origin}
    games = _match(inputs, others)
    seen = {source for one in inputs for source in one.sources}
    for game in others.values():
        sources = set(_origin(game).sources)
        # It failed and is gone from the inputs, or its photos now belong to other games.
        if not _is_touched(game) and (not game.steps or (sources and sources <= seen)):
            store.delete(game.id, game.revision)
    names = _names(inputs, games, store, [game for game in others.values() if store.holds(game.id)])
    for one, game, name in zip(inputs, games, names, strict=True):
        if store.holds(game.id):
            with store.changing(game.id) as [stored]:
                _update(stored, one, name, options, detector)
        else:
            _update(game, one, name, options, detector)
            store.add(game)
    return [game.id for game in games]


def take_over(game: PlayedGame, other: PlayedGame, change: str) -> None:
    """Make another game's tree and verdicts the next step of this one, which gains its photos."""
    other = without_private_photos(other)
    add_photos(game, other.photos)
    own = {photo.digest: photo.id for photo in game.photos}
    ids = {photo.id: own[photo.digest] for photo in other.photos}
    step = other.step.model_copy(update={"change": change, "by_hand": True})
    if step.reading:
        stored = other.stored_reading(step.reading)
        stored.photos = tuple(ids.get(photo, photo) for photo in stored.photos)
        step.reading = game.latest_reading = game.add_reading(stored)
    if step.tree:
        game.photos_read, game.problem = game.photo_ids, None
    if other.steps:
        game.advance(step)


def start_again(game: PlayedGame) -> None:
    """Have the game scored from its inputs again. Undo brings the corrections back."""
    game.advance(Step(change="went back to the photos", by_hand=False))
    game.photos_read, game.origin = (), _origin(game).model_copy(update={"tree_file": ""})


def _origin(game: PlayedGame) -> Origin:
    return game.origin or Origin(name="")


def _is_corrected(game: PlayedGame) -> bool:
    return game.step.by_hand and game.step.change != OPENED_THE_INPUT


def _is_touched(game: PlayedGame) -> bool:
    """Whether it holds anything that its inputs would not give again."""
    origin, photos = _origin(game), {photo.digest for photo in game.photos}
    moved = not origin.tree_file and photos != set(origin.photos)
    return _is_corrected(game) or bool(game.setup.differences(origin.given)) or moved


def _match(inputs: Sequence[GameInput], others: dict[str, PlayedGame]) -> list[PlayedGame]:
    """For each input, its game, which is taken out of `others`, or a new one."""
    pairs = [
        (likeness, place, game.id)
        for place, one in enumerate(inputs)
        for game, likeness in _candidates(one, list(others.values()))
    ]
    matched: dict[int, PlayedGame] = {}
    for _, place, game_id in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if place not in matched and game_id in others:
            matched[place] = others.pop(game_id)
    return [matched.get(place) or PlayedGame() for place in range(len(inputs))]


def _candidates(one: GameInput, games: Sequence[PlayedGame]) -> Iterator[tuple[PlayedGame, tuple[int, ...]]]:
    """A game is known by most of its files, though some were added or removed, and only then by its name."""
    sources, photos = {*one.sources, _tree_digest(one)} - {""}, {photo.digest for photo in one.photos}
    for game in games:
        origin = _origin(game)
        known = {*origin.sources, origin.tree_file} - {""}
        same_name = one.name == (origin.name.rpartition("-")[0] if one.numbered else origin.name)
        if 2 * len(sources & known) > min(len(sources), len(known)):
            yield game, (True, same_name, len(photos & set(origin.photos)))
        elif same_name and (not known or not game.steps or _is_revision(one, game, bool(sources))):
            yield game, (False,)


def _is_revision(one: GameInput, game: PlayedGame, has_files: bool) -> bool:
    """Whether a corrected game's files were taken away, or an uncorrected one's tree file was changed."""
    if not has_files or _is_corrected(game):
        return not has_files and _is_corrected(game)
    if not one.folder.tree_file or not _origin(game).tree_file:
        return False
    with suppress(InputError, OSError):
        trees = game.step.tree, open_game(one.folder.tree_file).step.tree
        old, new = (set(tree.pieces if tree else ()) for tree in trees)
        return 2 * len(old & new) >= max(len(old), len(new))
    return True  # it is half typed


def _tree_digest(one: GameInput) -> str:
    with suppress(OSError):
        return file_digest(one.folder.tree_file) if one.folder.tree_file else ""
    return ""


def _names(
    inputs: Sequence[GameInput], games: Sequence[PlayedGame], store: Store, others: Sequence[PlayedGame]
) -> list[str]:
    """A sub-folder's name goes to its present game, and an earlier batch's game of that name is renamed."""
    taken: set[str] = set()

    def take(name: str, stem: str) -> str:
        numbered = (f"{stem}-{number}" for number in count(1))
        while not name or name.casefold() in taken:
            name = next(numbered)
        taken.add(name.casefold())
        return name

    names = {place: take(one.name, one.name) for place, one in enumerate(inputs) if not one.numbered}
    displaced = [game for game in others if _origin(game).name.casefold() in taken]
    taken.update(_origin(game).name.casefold() for game in others)
    for other in displaced:
        with store.changing(other.id) as [game]:
            origin = _origin(game)
            game.origin = origin.model_copy(update={"name": take("", f"{origin.name}-earlier")})
    for place, (one, game) in enumerate(zip(inputs, games, strict=True)):
        if one.numbered and _origin(game).name.rpartition("-")[0] == one.name:
            names[place] = take(_origin(game).name, one.name)
    return [names.get(place) or take("", one.name) for place, one in enumerate(inputs)]


def _update(game: PlayedGame, one: GameInput, name: str, options: Stated, detector: str) -> None:
    """Only what has changed in the inputs since the last batch changes in the game."""
    game.origin = _origin(game).model_copy(update={"name": name, "problem": one.folder.problem})
    in_tree_file: Stated = {}
    try:
        in_tree_file = _update_tree(game, one)
    except (InputError, OSError) as error:
        game.origin.problem = readable(str(error))
    if one.photos:
        _update_photos(game, one, detector)
    elif not game.steps:
        game.problem = game.origin.problem or one.problem
    first = _first_time(one.photos)
    in_files = one.folder.defaults | in_tree_file | one.folder.stated
    unused = _update_setup(game, ({"date": first} if first else {}) | options, in_files)
    game.origin.sources = tuple(sorted(one.sources)) or game.origin.sources
    notes = (f"The batch's new '{key}' is not used, as the players have set their own." for key in unused)
    game.notes = (*map(readable, one.notes), *notes)


def _first_time(photos: Sequence[InputPhoto]) -> datetime | None:
    """By the clock that timed most photos. One that is a day or more behind another was never set."""
    times = defaultdict[str, list[datetime]](list)
    for photo in photos:
        if photo.taken:
            times[photo.clock].append(photo.taken)
    latest = max(map(max, times.values()), default=datetime.min)
    starts = [(len(own), min(own)) for own in times.values() if (latest - max(own)).days < 1]
    return max(starts)[1] if starts else None


def _update_setup(game: PlayedGame, options: Stated, in_files: Stated) -> list[str]:
    """Apply the batch's settings. Returns the new ones that give way to the players' own.

    An option that is left out keeps its last value. A key that is taken out of a file goes, except the cards.
    """
    origin, blank = _origin(game), dict(Setup())
    if origin.problem:  # a file that cannot be read may still have its keys
        in_files = {key: getattr(origin.given, key) for key in origin.keys_in_files} | in_files
    removed = {key: blank[key] for key in origin.keys_in_files if key != "cards"}
    before, given = origin.given, origin.given.updated(removed | options | in_files)
    game.set_up(game.setup.merged(before, given))
    origin.given, origin.keys_in_files = given, tuple(in_files)
    return [key for key in given.differences(before) if key in given.differences(game.setup)]


def _update_tree(game: PlayedGame, one: GameInput) -> Stated:
    """Take a new or changed tree file, unless the game was corrected. Returns what that file states."""
    origin, digest = _origin(game), _tree_digest(one)
    if not one.folder.tree_file:
        if origin.tree_file and one.photos and not _is_corrected(game):
            start_again(game)
        return {}
    other = open_game(one.folder.tree_file)
    if digest != origin.tree_file and not _is_corrected(game):
        take_over(game, other, OPENED_THE_INPUT)
    origin.tree_file = digest
    return other.setup.stated()


def _update_photos(game: PlayedGame, one: GameInput, detector: str) -> None:
    origin, now = _origin(game), {photo.digest: photo for photo in one.photos}
    if origin.detector != detector and not _is_corrected(game):
        game.photos = [photo.with_files(**now.get(photo.digest, photo).files) for photo in game.photos]
        game.photos_read = ()
    elif not game.steps:  # a failed reading is tried again
        game.photos_read = ()
    for photo in game.photos:
        if photo.digest in origin.photos and photo.digest not in now:
            set_aside(game, photo.id)
    add_photos(game, (photo for digest, photo in now.items() if digest not in origin.photos))
    known = {photo.digest for photo in (*game.photos, *game.aside)}
    strays = (photo.model_copy(update={"stray": True}) for photo in one.strays if photo.digest not in known)
    game.aside = [*game.aside, *strays]
    origin.photos, origin.detector = tuple(now), detector
