"""Writing files safely."""

import errno
import hashlib
import os
import secrets
import sys
import time
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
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


def write_together(files: Mapping[Path, bytes | None], watched: Collection[Path] = ()) -> None:
    """Write all the files beside their places, and only then move them in, in order. None removes a file.

    So a full disk changes nothing, and a kill leaves each file whole. `is_edited` will tell if somebody
    changes one of the `watched`. An `OSError` names the file.
    """
    contents = {path: content for path, content in files.items() if content is not None}
    staged = {path: path.with_name(f".{path.name}.new") for path in contents}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
            write_whole(staged[path], content)
        for path in watched:  # until it is replaced, both versions are ours
            write_whole(checksum_file(path), b"\n".join([*_written_digests(path), _digest(contents[path])]))
        for path in files:
            if path in staged:
                replace_file(staged[path], path)
            else:
                path.unlink(missing_ok=True)
        for path in watched:
            write_whole(checksum_file(path), _digest(contents[path]))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for file in staged.values():
            with suppress(OSError):
                file.unlink()


def checksum_file(path: Path) -> Path:
    """The file that holds the digest of `path` as Kunugi wrote it."""
    return path.with_name(f".{path.name.removesuffix('.json')}.sha256")


def mark_as_written(path: Path) -> None:
    write_whole(checksum_file(path), _digest(path.read_bytes()))


def is_edited(path: Path) -> bool:
    """Whether a file is there, and is somebody's work rather than what `write_together` left."""
    return path.is_file() and _digest(path.read_bytes()) not in _written_digests(path)


def _written_digests(path: Path) -> list[bytes]:
    return checksum_file(path).read_bytes().split() if checksum_file(path).is_file() else []


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def locked(path: Path) -> AbstractContextManager[object]:
    """Wait for a lock among threads and processes, which a kill frees."""
    if sys.platform == "emscripten":  # in a browser, tabs take turns before they reach Python
        return nullcontext()
    from filelock import FileLock

    return FileLock(path)


def exclusive(path: Path, refusal: Exception) -> AbstractContextManager[object]:
    """Take such a lock at once, or raise `refusal` if another holds it."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(path, timeout=0).acquire()
    except Timeout:
        raise refusal from None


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
