"""Writing files safely."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

# Seconds between tries. Windows refuses to replace a file while a virus scanner or a reader has it open.
PAUSES = (0.02, 0.05, 0.1, 0.3, 0.5, 1.0)


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that, whenever the program or the power stops, it is the old one or the new one.

    It is on the disk when this returns. An `OSError` names `path`.
    """
    partial = path.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        replace_file(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()
    sync_folder(path.parent)


def replace_file(source: Path, target: Path) -> None:
    for pause in PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def sync_folder(folder: Path) -> None:
    """Put a folder's list of names on the disk. Windows and some network drives have no way to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
