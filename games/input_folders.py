"""List a batch's input files by folder: a sub-folder for each game, and a camera roll."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ..vision.inputs.archives import MAX_FOLDER_DEPTH, Unpacker, is_zip
from ..vision.inputs.paths import (
    InputError,
    files_in,
    is_companion,
    is_litter,
    is_media,
    name_order,
    without_companions,
)
from ..vision.inputs.times import time_in, time_in_sidecar
from .game_file import NAMES, stated_among
from .opening import TREE_FILE
from .saved_game import SAVED_SUFFIX
from .setup import Stated

ROLL = ""  # the name of the files that are in no game's sub-folder
# Folders that a phone or a photo service has named, and that say nothing about games.
EXPORT = re.compile(
    r"takeout(-.*)?|google (ph|f)otos?|icloud.*|dcim|camera( roll)?"
    r"|[0-9]{3}(apple|andro|cloud|media|canon|_\w{4})|(ph|f)oto'?s? \w+ 20[0-9]{2}"
)
DELETED = ("trash", "bin", "recently deleted")
SIDECAR_ENDING, SIDECAR_STEM_LENGTH = ".supplemental-metadata", 46  # Google Takeout cuts the name there


@dataclass
class InputFolder:
    name: str
    defaults: Stated  # by the game files above it
    media: dict[Path, datetime | None] = field(default_factory=dict)  # with the time in a sidecar or a name
    stated: Stated = field(default_factory=dict)  # by its own game file
    tree_file: Path | None = None  # or a saved game
    problem: str | None = None


def unpacked(source: Path, scratch: Path, ours: Collection[Path]) -> Path:
    """The folder itself, or the content of a zip, or of a folder of nothing but zips. Raises `InputError`."""
    folder, unpacker = scratch / "unpacked" / source.name, Unpacker()
    if source.is_file():
        unpacker.unpack(source, folder.with_name(source.stem))
        return folder.with_name(source.stem)
    files = files_in(source)
    if not any(map(is_zip, files)) or any(map(is_media, files)) or _folders_in(source, ours):
        return source
    for file in filter(is_zip, files):
        unpacker.unpack(file, folder / file.stem)
    return folder


def input_folders(top: Path, ours: Collection[Path]) -> tuple[list[InputFolder], str]:
    """The folders, and the batch's title if a game file gives one. `ours` are folders to pass over."""
    exported, defaults = False, Stated()
    while True:  # through the folders that only wrap another
        files, folders = files_in(top), _folders_in(top, ours)
        defaults = defaults | stated_among(files)
        exported |= any(EXPORT.fullmatch(folder.name.casefold()) for folder in (top, *folders))
        if len(folders) != 1 or _holds_games(files) or not _only_wraps(folders[0], ours):
            break
        top = folders[0]
    title, roll = defaults.pop("name", ""), InputFolder(ROLL, defaults, _media(files))
    # A saved game beside a tree file is one of Kunugi's own results.
    saved = [file for file in files if _is_saved_game(file) and not file.with_suffix(".json").exists()]
    found = [InputFolder(file.stem, defaults, tree_file=file) for file in saved]
    for path in folders:
        folder = _input_folder(path, defaults, ours)
        if not exported or folder.tree_file or folder.problem or folder.stated:
            found.append(folder)
        elif path.name.casefold() not in DELETED:
            roll.media |= _media_under(path, ours)
    if len(roll.media) > 2:  # beside a camera roll, a folder without photos is no game
        found = [folder for folder in found if folder.media or folder.tree_file or folder.problem]
    return [*found, *([roll] if roll.media else [])], title


def _is_saved_game(file: Path) -> bool:
    return file.suffix.lower() == SAVED_SUFFIX


def _holds_games(files: list[Path]) -> bool:
    return any(is_media(file) or _is_saved_game(file) for file in files)


def is_game_input(file: Path) -> bool:
    return is_media(file) or file.name.casefold() in (TREE_FILE, *NAMES)


def _folders_in(folder: Path, ours: Collection[Path]) -> list[Path]:
    found = [path for path in folder.iterdir() if path.is_dir() and not is_litter(path)]
    # A link back to a folder above would never end.
    skipped = {*ours, folder.resolve(), *folder.resolve().parents}
    return sorted((path for path in found if path.resolve() not in skipped), key=name_order)


def _only_wraps(folder: Path, ours: Collection[Path]) -> bool:
    files = files_in(folder)
    if any(map(is_media, files)) or _tree_file(files):
        return False
    return _holds_games(files) or bool(_folders_in(folder, ours))


def _input_folder(path: Path, defaults: Stated, ours: Collection[Path]) -> InputFolder:
    folder = InputFolder(path.name, defaults)
    try:
        files = files_in(path)
        folder.tree_file = _tree_file(files)
        folder.media = _media(files) or _media_under(path, ours)
        folder.stated = stated_among([file for file in files if file != folder.tree_file])
    except (InputError, OSError) as error:
        folder.problem = str(error)
    return folder


def _tree_file(files: list[Path]) -> Path | None:
    if named := [file for file in files if file.name.casefold() == TREE_FILE]:
        return named[0]
    others = list(filter(_is_saved_game, files)) or [
        file for file in files if file.suffix.lower() == ".json" and not is_companion(file)
    ]
    return others[0] if len(others) == 1 and not any(map(is_media, files)) else None


def _media_under(folder: Path, ours: Collection[Path], depth: int = 1) -> dict[Path, datetime | None]:
    media = _media(files_in(folder))
    for inner in _folders_in(folder, ours) if depth < MAX_FOLDER_DEPTH else ():
        if inner.name.casefold() not in DELETED:
            media |= _media_under(inner, ours, depth + 1)
    return media


def _media(files: list[Path]) -> dict[Path, datetime | None]:
    sidecars = {file.stem: file for file in files if file.suffix == ".json"}

    def times(file: Path) -> Iterator[datetime | None]:
        whole, shortest = file.name + SIDECAR_ENDING, min(len(file.stem), SIDECAR_STEM_LENGTH)
        for length in range(len(whole), shortest - 1, -1):
            if sidecar := sidecars.get(whole[:length]):
                yield time_in_sidecar(sidecar)
        yield time_in(file.name)

    return {
        file: next(filter(None, times(file)), None) for file in without_companions(files) if is_media(file)
    }
