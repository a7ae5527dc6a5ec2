"""Back up the files that an import changes, so that it can be undone."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from ...system.files import write_whole
from .sidecar import LabelError, visible_files

BACKUPS = ".kunugi-replaced"  # in the folder of photos: a numbered folder for each import, laid out alike
ADDED = ".added"  # the suffix of an empty file that stands for one that did not exist yet


def back_up(folder: Path, files: Iterable[Path], note: str = "") -> Path:
    """Record these files under `folder` as they are now. `restore` skips a backup that has a `note`."""
    numbers = [name for one in (folder / BACKUPS).glob("*") if (name := one.name.split("-")[0]).isdecimal()]
    backup = folder / BACKUPS / f"{max(map(int, numbers), default=0) + 1:04}{note}"
    for file in files:
        copy = backup / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.is_file():
            write_whole(copy, file.read_bytes())
        else:
            copy.with_name(copy.name + ADDED).touch()
    return backup


def restore(folder: Path) -> tuple[list[Path], Path]:
    """Undo the last import. Return the files that it had changed or added, and where its versions went."""
    if not (backups := [one for one in (folder / BACKUPS).glob("*") if one.name.isdecimal()]):
        raise LabelError(f"There is no import to undo in {folder}. Name the folder that you gave as --out.")
    last = max(backups, key=lambda backup: int(backup.name))
    copies = {folder / str(copy.relative_to(last)).removesuffix(ADDED): copy for copy in visible_files(last)}
    undone = back_up(folder, filter(Path.is_file, copies), "-undone")
    for file, copy in copies.items():
        if copy.suffix == ADDED:
            file.unlink(missing_ok=True)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, copy.read_bytes())
    shutil.rmtree(last)
    return list(copies), undone
