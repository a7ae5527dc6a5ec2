"""From a folder as people fill it to piles of files: a sub-folder for each game, and a camera roll."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from ..reports.folder import SAVED_SUFFIX, TREE_FILE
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
from .game_file import NAMES, Settings, settings_among

ROLL = ""  # the name of the pile that is no sub-folder
# Folders that a phone or a photo service has named, and that say nothing about games.
EXPORT = re.compile(
    r"takeout(-.*)?|google (ph|f)otos?|icloud.*|dcim|camera( roll)?"
    r"|[0-9]{3}(apple|andro|cloud|media|canon|_\w{4})|(ph|f)oto'?s? \w+ 20[0-9]{2}"
)
DELETED = ("trash", "bin", "recently deleted")
SIDECAR_ENDING, SIDECAR_STEM_LENGTH = ".supplemental-metadata", 46  # Google Takeout cuts the name there


@dataclass
class Pile:
    name: str
    settings: Settings
    media: dict[Path, datetime | None] = field(default_factory=dict)  # with the time in a sidecar or a name
    tree_file: Path | None = None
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


def piles_in(top: Path, defaults: Settings, ours: Collection[Path]) -> tuple[list[Pile], str]:
    """The piles, and the evening's name if a game file gives one. `ours` are folders to pass over."""
    exported = False
    while True:  # through the folders that only wrap another
        defaults, folders = settings_among(files_in(top), defaults), _folders_in(top, ours)
        exported |= any(EXPORT.fullmatch(folder.name.casefold()) for folder in (top, *folders))
        if len(folders) != 1 or any(map(is_media, files_in(top))) or not _only_wraps(folders[0], ours):
            break
        top = folders[0]
    title, defaults = defaults.name, replace(defaults, name="")
    roll, piles = Pile(ROLL, defaults, _media(files_in(top))), []
    for folder in folders:
        pile = _pile(folder, defaults, ours)
        if not exported or pile.tree_file or pile.problem or pile.settings != defaults:
            piles.append(pile)
        elif folder.name.casefold() not in DELETED:
            roll.media |= _media_under(folder, ours)
    if len(roll.media) > 2:  # beside a camera roll, a folder without photos is no game
        piles = [pile for pile in piles if pile.media or pile.tree_file or pile.problem]
    return [*piles, *([roll] if roll.media else [])], title


def is_game_input(file: Path) -> bool:
    return is_media(file) or file.name.casefold() in (TREE_FILE, *NAMES)


def _folders_in(folder: Path, ours: Collection[Path]) -> list[Path]:
    found = [path for path in folder.iterdir() if path.is_dir() and not is_litter(path)]
    # A link back to a folder above would never end.
    skipped = {*ours, folder.resolve(), *folder.resolve().parents}
    return sorted((path for path in found if path.resolve() not in skipped), key=name_order)


def _only_wraps(folder: Path, ours: Collection[Path]) -> bool:
    files = files_in(folder)
    return not any(map(is_media, files)) and not _tree_file(files) and bool(_folders_in(folder, ours))


def _pile(folder: Path, defaults: Settings, ours: Collection[Path]) -> Pile:
    pile = Pile(folder.name, defaults)
    try:
        files = files_in(folder)
        if not (tree_file := _tree_file(files)):
            pile.media = _media(files) or _media_under(folder, ours)
        pile.tree_file = tree_file
        pile.settings = settings_among([file for file in files if file != tree_file], defaults)
    except (InputError, OSError) as error:
        pile.problem = str(error)
    return pile


def _tree_file(files: list[Path]) -> Path | None:
    if named := [file for file in files if file.name.casefold() == TREE_FILE]:
        return named[0]
    others = [
        file for file in files if file.suffix.lower() in (".json", SAVED_SUFFIX) and not is_companion(file)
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
