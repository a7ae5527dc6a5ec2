"""Move the results of earlier releases into the store, with their answers and edits.

Those kept each game's files with a record, `.done.json`, and a second copy for the page in `.page`. Every
step here can be repeated, so a migration that is killed goes on the next time.
"""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..scoring.cards import CARDS
from ..system.files import checksum_file, is_edited, locked, mark_as_written, write_whole
from ..vision.inputs.paths import InputError, readable
from .cache import digest_of, file_digest
from .folder import write_folder
from .game import Origin, PlayedGame
from .merging import OPENED_THE_INPUT
from .opening import EDITED_THE_FILE, TREE_FILE, load_saved_game, open_game
from .privacy import photos_without_a_tree, without_private_photos
from .refused import Refused
from .results import (
    CSV_FILE,
    GAMES,
    INDEX_FILE,
    MANIFEST_FILE,
    SAVED_FILE,
    Manifest,
    Results,
    Written,
    keep_copies,
)
from .saved_game import dump_game
from .setup import Setup
from .store import Store

RECORD_FILE, PAGE, CACHE, SCRATCH = ".done.json", ".page", ".photos", ".scratch"
OLDEST_HEADER = b"\xef\xbb\xbfset,status,total,rank,message,unsure,lowest,highest,source,"

Json = dict[str, Any]


def holds_results(path: Path) -> bool:
    """Whether a batch of any release has written to this folder."""
    with suppress(OSError), (path / CSV_FILE).open("rb") as file:
        if file.read(len(OLDEST_HEADER)) == OLDEST_HEADER:
            return True
    return (path / MANIFEST_FILE).is_file() or any(path.glob(f"{GAMES}/*/{RECORD_FILE}"))


def open_results(path: Path) -> Results:
    """The results in a folder, which is made or migrated if need be."""
    results = Results(path)
    with locked(results.store.root / ".migration.lock"):
        if (manifest := _json(path / MANIFEST_FILE)).get("format", 1) == 1:
            _migrate(results, manifest)
    return results


def _json(path: Path) -> Json:
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _migrate(results: Results, manifest: Json) -> None:
    path = results.path
    for file in sorted(path.glob(f"{GAMES}/*/{RECORD_FILE}")):
        _migrate_game(results, file.parent, _json(file), manifest)
        for done in (file.with_name(".picture"), file):
            done.unlink(missing_ok=True)
    _save_unwritten_changes(results)
    in_table = set(map(results.folder, results.store.games()))
    for folder in {file.parent for file in path.glob(f"{GAMES}/**/{SAVED_FILE}")} - in_table:
        _remove_private_photos(folder)
    for table in (path / CSV_FILE, path / INDEX_FILE):
        if digest := manifest.get("tables", {}).get(table.name):
            write_whole(checksum_file(table), digest)
        elif table.is_file():
            mark_as_written(table)
    for name in (PAGE, CACHE, SCRATCH):
        shutil.rmtree(path / name, ignore_errors=True)
    results.save(Manifest(title=readable(manifest.get("title", ""))))


def _migrate_game(results: Results, folder: Path, record: Json, manifest: Json) -> None:
    files = [file for file in (folder / TREE_FILE, folder / SAVED_FILE) if file.is_file()]
    trees, game_id = digest_of(list(map(file_digest, files))), digest_of(folder.name)[:12]
    if record.get("trees", trees) != trees:  # changed since the batch or the page wrote them
        record |= {"edited": True, "key": digest_of(record.get("key"), trees)}
    record["edited"] = record.get("edited") or is_edited(folder / TREE_FILE)
    if not results.store.holds(game_id):
        if not record["edited"] and folder.name not in manifest.get("games", [folder.name]):
            return  # it had left the table
        results.store.add(_converted(folder, record, manifest).model_copy(update={"id": game_id}))
    with suppress(InputError):  # files that are half typed or damaged stay, to be mended
        if files:
            open_game(folder)
        keep_copies(folder, [file for file in files if file.name == TREE_FILE and is_edited(file)])
        for file in files:
            mark_as_written(file)
    results.note(folder, Written(game=game_id, revision=results.store.load(game_id).revision, failed=True))


def _converted(folder: Path, record: Json, manifest: Json) -> PlayedGame:
    path, cards = folder.parents[1], [card for card in CARDS if card in record.get("row", {})]
    given = _setup(record.get("given") or {"cards": cards})
    page_id = hashlib.sha256(ascii((folder.name, record.get("key"))).encode()).hexdigest()[:12]
    game = _page_copy(path, page_id) or _from_files(folder, record, given)
    name = "" if game.setup.name == readable(folder.name) else game.setup.name
    game.setup = game.setup.updated({"name": name, "date": given.date})
    _restore_predictions(game, path, manifest)
    game = without_private_photos(game)
    sources = record.get("sources", ())
    photos = [one for one in manifest.get("photos", ()) if one["content"] in sources and one["shows_a_tree"]]
    digests = tuple(photo["digest"] for photo in photos)
    game.origin = Origin(name=readable(folder.name), sources=sources, photos=digests, given=given)
    return game


def _setup(settings: Json) -> Setup:
    setup = Setup.model_validate({key: value for key, value in settings.items() if value is not None})
    return setup.updated({"cards": ()}) if len(setup.cards) == len(CARDS) else setup


def _page_copy(path: Path, game_id: str) -> PlayedGame | None:
    """The page's copy has the steps to undo, and any change that had not reached the files."""
    with suppress(Refused):
        if (game := Store(path / PAGE / GAMES).load(game_id)).revision:
            return game
    return None


def _from_files(folder: Path, record: Json, given: Setup) -> PlayedGame:
    game = PlayedGame()
    with suppress(InputError, FileNotFoundError):  # the saved game stands in for a faulty tree file
        game = load_saved_game(folder / SAVED_FILE)[0] if (folder / SAVED_FILE).is_file() else game
        game = open_game(folder)
    result = _json(folder / "result.json")  # the first release saved no game
    rules = {key: result[key] for key in ("acorns", "house_rules") if result.get(key)}
    game.setup = _setup(given.model_dump() | record.get("chosen", {}) | rules | game.setup.stated())
    if game.steps and is_edited(folder / TREE_FILE):
        game.step.change = EDITED_THE_FILE
    elif game.steps and not record["edited"]:
        game.step.change, game.step.by_hand = (
            ("read the photos", False) if game.photos or not record.get("given") else (OPENED_THE_INPUT, True)
        )
    return game


def _restore_predictions(game: PlayedGame, path: Path, manifest: Json) -> None:
    files = {
        photo["digest"]: path / CACHE / f"{photo['id']}.prediction" for photo in manifest.get("photos", ())
    }
    game.photos = [
        photo.with_files(prediction=files[photo.digest]) if photo.digest in files else photo
        for photo in game.photos
    ]


def _remove_private_photos(folder: Path) -> None:
    """Rewrite a game's folder that is in no table, if it holds a photo without a tree."""
    with suppress(InputError, Refused):
        if photos_without_a_tree(game := open_game(folder)):
            write_folder(folder, game, [folder])


def _save_unwritten_changes(results: Results) -> None:
    """Changes in the page that a later batch had cut off from the results become saved games."""
    page, written = results.path / PAGE, _json(results.path / PAGE / "written.json")
    kept = [(game.revision, game.received) for game in results.store.games()]
    for folder in list(page.glob("earlier-*")):
        folder.rename(page / GAMES / digest_of(folder.name)[:12])
    for game in Store(page / GAMES).games() if page.is_dir() else ():
        if game.revision > written.get(game.id, 0) and (game.revision, game.received) not in kept:
            write_whole(results.path / f"earlier-{game.id}.kunugi", dump_game(without_private_photos(game)))
