"""List a batch's input files by folder, and account for every file that is left out."""

import filecmp
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ..scoring.pieces import some
from ..vision.inputs.archives import MAX_FOLDER_DEPTH, Unpacker, is_zip
from ..vision.inputs.companions import SIDECAR, companions
from ..vision.inputs.paths import InputError, files_in, is_litter, is_media, name_order, readable
from ..vision.inputs.sidecars import Sidecars
from .game_file import NAMES, game_file_among, is_game_file, load_game_file
from .opening import TREE_FILE
from .saved_game import SAVED_SUFFIX
from .setup import Stated

ROLL = ""  # the name of the files that are in no game's sub-folder
# Folders that a phone or a photo service has named, and that say nothing about games.
EXPORT = re.compile(
    r"takeout(-.*)?|google\s((ph|f)oto('?s)?|フォト|фото|포토|相簿|zdjęcia|kuvat)|icloud.*|dcim"
    r"|camera( roll)?|[0-9]{3}(apple|andro|cloud|media|canon|_\w{4})|(ph|f)oto'?s? \w+ 20[0-9]{2}"
)
# For an export whose sidecars do not say what was deleted.
BIN = re.compile(
    r"trash|bin|recently deleted|papierkorb|zuletzt gelöscht|corbeille|supprimés récemment|papelera|eliminado"
    r"|cestino|lixeira|lixo|prullenbak|papperskorg(en)?|papirkurv(en)?|roskakori|kosz|koš|kuka|çöp kutusu"
    r"|корзина|кошик|ゴミ箱|휴지통|回收站|垃圾桶"
)
IN_THE_BIN, LITTER = "deleted photos", "hidden, system or Kunugi's own files"
BESIDE_A_TREE = "photos beside a tree file or a saved game"
NESTED = "photos in a folder inside a game's own, or nested too deep"
OTHER = "neither photos, videos nor a game's files"
MOST_NAMED = 5  # of the files that are left out for one reason


@dataclass
class InputFolder:
    name: str
    defaults: Stated  # by the game files above it
    media: dict[Path, datetime | None] = field(default_factory=dict)  # with the time in a sidecar or a name
    stated: Stated = field(default_factory=dict)  # by its own game file
    tree_file: Path | None = None  # or a saved game
    problem: str | None = None


@dataclass
class Listing:
    folders: list[InputFolder]
    title: str
    left_out: list[str]  # sentences that only count, as results must
    named: list[str]  # the same with the files' names


def list_inputs(source: Path, scratch: Path, ours: Collection[Path] = ()) -> Listing:
    """The games' files in a folder or a zip. `ours` are folders to pass over. Raises `InputError`."""
    return _Walk(scratch / "unpacked", ours).listing(source)


def is_game_input(file: Path) -> bool:
    return is_media(file) or file.name.casefold() in (TREE_FILE, *NAMES)


class _Walk:
    """A zip counts as a sub-folder, wherever it lies."""

    def __init__(self, scratch: Path, ours: Collection[Path]) -> None:
        self._scratch, self._ours, self._unpacker = scratch, ours, Unpacker()
        self._unpacked: dict[Path, Path | None] = {}  # by zip
        self._used: set[Path] = set()
        self._reasons: dict[Path, str] = {}

    def listing(self, source: Path) -> Listing:
        top = self._scratch / "source" / source.stem if source.is_file() else source
        if source.is_file():
            self._unpacker.unpack(source, top)
        folders, title = self._input_folders(top)
        for folder in folders:
            self._used.update(filter(None, [folder.tree_file]), () if folder.tree_file else folder.media)
            self._reasons |= dict.fromkeys(folder.media, BESIDE_A_TREE)
        return Listing(folders, title or readable(top.name), *self._account(top))

    def _input_folders(self, top: Path) -> tuple[list[InputFolder], str]:
        exported, defaults = False, Stated()
        while True:  # through the folders that only wrap another
            files, folders = files_in(top), self._folders_in(top)
            defaults = defaults | self._stated(files)
            exported |= any(EXPORT.fullmatch(_name(folder)) for folder in (top, *folders))
            if len(folders) != 1 or _holds_games(files) or not self._only_wraps(folders[0]):
                break
            top = folders[0]
        title, roll = defaults.pop("name", ""), InputFolder(ROLL, defaults)
        roll.media, found = self._media(files), _saved_games(files, defaults)
        for path in folders:
            if exported and BIN.fullmatch(_name(path)):
                continue
            if not exported and self._is_zip_of_games(path):
                own = defaults | self._stated(files_in(path))
                own.pop("name", None)
                found += _saved_games(files_in(path), own)
                found += [self._input_folder(inner, own) for inner in self._folders_in(path)]
                continue
            folder = self._input_folder(path, defaults)
            if not exported or folder.tree_file or folder.problem or folder.stated:
                found.append(folder)
            else:
                roll.media |= self._media_under(path)
        if len(roll.media) > 2:  # beside a camera roll, a folder without photos is no game
            found = [folder for folder in found if folder.media or folder.tree_file or folder.problem]
        return [*found, *([roll] if roll.media else [])], title

    def _folders_in(self, folder: Path) -> list[Path]:
        children = [path for path in folder.iterdir() if not is_litter(path)]
        # A link back to a folder above would never end.
        skipped = {*self._ours, folder.resolve(), *folder.resolve().parents}
        found = [path for path in children if path.is_dir() and path.resolve() not in skipped]
        return sorted([*found, *filter(None, map(self._unpack, filter(is_zip, children)))], key=name_order)

    def _unpack(self, archive: Path) -> Path | None:
        if archive not in self._unpacked:
            folder = self._scratch / str(len(self._unpacked)) / archive.stem
            self._unpacked[archive] = None
            try:
                self._unpacker.unpack(archive, folder)
            except InputError as error:
                self._unpacker.unreadable.append(str(error))
                shutil.rmtree(folder, ignore_errors=True)
                self._used.add(archive)
                return None
            files = [file for file in folder.rglob("*") if file.is_file()]
            if not any(_holds_games([file]) or file.name.casefold() == TREE_FILE for file in files):
                self._reasons[archive] = "zips without a game"
            elif any(_lie_in(there, files, folder) for there in (archive.parent, archive.with_suffix(""))):
                self._reasons[archive] = "zips whose files lie unpacked beside them"
            else:
                self._unpacked[archive] = folder
                self._used.add(archive)
        return self._unpacked[archive]

    def _only_wraps(self, folder: Path) -> bool:
        files = files_in(folder)
        if any(map(is_media, files)) or _tree_file(files):
            return False
        return _holds_games(files) or bool(self._folders_in(folder))

    def _is_zip_of_games(self, folder: Path) -> bool:
        is_unpacked = folder in self._unpacked.values() and self._only_wraps(folder)
        return is_unpacked and len(self._folders_in(folder)) != 1

    def _input_folder(self, path: Path, defaults: Stated) -> InputFolder:
        folder = InputFolder(path.name, defaults)
        try:
            files = files_in(path)
            folder.tree_file = _tree_file(files)
            folder.media = self._media(files) or self._media_under(path)
            folder.stated = self._stated([file for file in files if file != folder.tree_file])
        except (InputError, OSError) as error:
            folder.problem = str(error)
        return folder

    def _stated(self, files: list[Path]) -> Stated:
        if not (file := game_file_among(files)):
            return {}
        self._used.add(file)
        return load_game_file(file)

    def _media_under(self, folder: Path, depth: int = 1) -> dict[Path, datetime | None]:
        media = self._media(files_in(folder))
        for inner in self._folders_in(folder) if depth < MAX_FOLDER_DEPTH else ():
            if not BIN.fullmatch(_name(inner)):
                media |= self._media_under(inner, depth + 1)
        return media

    def _media(self, files: list[Path]) -> dict[Path, datetime | None]:
        sidecars = Sidecars(files)
        left_out = companions(files) | dict.fromkeys(filter(sidecars.is_deleted, files), IN_THE_BIN)
        self._reasons |= left_out
        return {file: sidecars.taken(file) for file in files if is_media(file) and file not in left_out}

    def _account(self, top: Path) -> tuple[list[str], list[str]]:
        by_reason: dict[str, list[str]] = {}
        for root in (top, *filter(None, list(self._unpacked.values()))):
            for file in self._all_files(root):
                if file not in self._used:
                    by_reason.setdefault(self._reason(file, root), []).append(str(file.relative_to(root)))
        counts = Counter({reason: len(names) for reason, names in by_reason.items()})
        counts += Counter({LITTER: self._unpacker.litter})
        counted, named = [], []
        for reason, count in counts.items():
            names = by_reason.get(reason, [])[:MOST_NAMED] if reason not in (LITTER, SIDECAR) else []
            counted.append(sentence := f"{some(count, 'file')}: {reason}.")
            listed = f" ({', '.join(names)}{', ...' * (count > len(names))})." if names else "."
            named.append(readable(sentence[:-1] + listed))
        if unreadable := self._unpacker.unreadable:
            counted.append(f"{some(len(unreadable), 'zip')} could not be unpacked.")
        return counted, [*named, *map(readable, unreadable)]

    def _all_files(self, folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
        """A hidden or unreadable folder counts as one file."""
        try:
            children = sorted(folder.iterdir(), key=name_order)
        except OSError:
            yield folder
            return
        above = (*above, folder.resolve(), *folder.resolve().parents)
        for path in children:
            if is_litter(path) or not path.is_dir() or len(path.parts) > 100:
                yield path
            elif path.resolve() not in (*self._ours, *above):
                yield from self._all_files(path, above)

    def _reason(self, file: Path, root: Path) -> str:
        if is_litter(file) or file.parent.resolve() in self._ours:
            return LITTER
        if any(BIN.fullmatch(_name(folder)) for folder in file.relative_to(root).parents):
            return IN_THE_BIN
        if is_game_file(file):
            return "settings that have no effect, as they lie beside no game or beside its game.toml"
        return self._reasons.get(file) or (NESTED if is_media(file) else OTHER)


def _name(folder: Path) -> str:
    return unicodedata.normalize("NFC", folder.name.casefold())


def _lie_in(there: Path, files: list[Path], folder: Path) -> bool:
    twins = ((file, there / file.relative_to(folder)) for file in files)
    return all(twin.is_file() and filecmp.cmp(file, twin) for file, twin in twins)


def _is_saved_game(file: Path) -> bool:
    return file.suffix.lower() == SAVED_SUFFIX


def _saved_games(files: list[Path], defaults: Stated) -> list[InputFolder]:
    """A saved game beside a tree file is one of Kunugi's own results."""
    saved = [file for file in files if _is_saved_game(file) and not file.with_suffix(".json").exists()]
    return [InputFolder(file.stem, defaults, tree_file=file) for file in saved]


def _holds_games(files: list[Path]) -> bool:
    return any(is_media(file) or _is_saved_game(file) for file in files)


def _tree_file(files: list[Path]) -> Path | None:
    if named := [file for file in files if file.name.casefold() == TREE_FILE]:
        return named[0]
    if any(map(is_media, files)):
        return None
    sidecars = companions(files)
    others = list(filter(_is_saved_game, files)) or [
        file for file in files if file.suffix.lower() == ".json" and file not in sidecars
    ]
    return others[0] if len(others) == 1 else None
