"""Copies of the files that a command replaces, by which they can be had back."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from ...system.files import write_whole
from .sidecar import SUFFIX, TRUTH, LabelError

BACKUPS = ".kunugi-replaced"  # in the folder of photos: a numbered folder for each time, laid out alike


def back_up(folder: Path, files: Iterable[Path], note: str = "") -> Path | None:
    """Copies those of the files that exist, and returns where to. They lie under `folder`."""
    if not (present := [file for file in files if file.is_file()]):
        return None
    numbers = (int(one.name.partition("-")[0]) for one in _backups(folder, "[0-9]*"))
    backup = folder / BACKUPS / f"{max(numbers, default=0) + 1:04}{note}"
    for file in present:
        copy = backup / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        write_whole(copy, file.read_bytes())
    return backup


def restore(folder: Path) -> tuple[list[Path], Path | None]:
    """Puts back the files that were replaced last. Returns them, and where the ones in their place went."""
    if not (backups := _backups(folder, "[0-9]" * 4)):
        raise LabelError(f"No labels have been replaced in {folder}. Name the folder that you gave as --out.")
    copies = [*backups[-1].rglob(f"*{SUFFIX}"), *backups[-1].rglob(TRUTH)]
    files = [folder / copy.relative_to(backups[-1]) for copy in copies]
    displaced = back_up(folder, files, "-undone")
    for copy, file in zip(copies, files, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, copy.read_bytes())
    shutil.rmtree(backups[-1])
    return files, displaced


def _backups(folder: Path, pattern: str) -> list[Path]:
    return sorted(one for one in (folder / BACKUPS).glob(pattern) if one.name.partition("-")[0].isdecimal())
