"""Unpacking zip archives within stated limits, into a folder of their own."""

import copy
import shutil
import zlib
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from .paths import InputError, is_litter

MAX_BYTES = 20_000_000_000  # unpacked
MAX_FILES = 10_000
MAX_FOLDER_DEPTH = 12
MAX_ZIP_DEPTH = 2  # iCloud's export is a zip of zips
# Photos hardly shrink in an archive. Past this many bytes, it may unpack to so many times its size.
ANY_RATIO_BYTES, MAX_RATIO = 100_000_000, 20
UTF8_FLAG, ENCRYPTED_FLAG = 0x800, 0x1
DEFLATE64 = 9  # the method by which Windows packs large archives
CHUNK_BYTES = 4096  # which Deflate64 can blow up to some 100 MB


class UnreadableZipError(InputError):
    """A zip that is damaged or locked, as opposed to one past a limit."""


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


class Unpacker:
    """The limits hold for all the archives that it unpacks, and those inside them, together."""

    def __init__(self) -> None:
        self._packed = self._bytes = self._files = 0
        self.litter = 0  # hidden and system files, which are not unpacked
        self.unreadable: list[str] = []  # a sentence on each inner zip that is left out

    def unpack(self, path: Path, folder: Path, depth: int = 1) -> None:
        """An archive inside it becomes a folder. Raises `InputError`."""
        if depth > MAX_ZIP_DEPTH:
            raise InputError(f"{path.name} is a zip inside a zip inside a zip. Unpack the outer one first.")
        if not path.stat().st_size:
            raise UnreadableZipError(f"{path.name} is empty. Download it again.")
        self._packed += path.stat().st_size * (depth == 1)
        folder.mkdir(parents=True, exist_ok=True)
        inner = []
        try:
            with ZipFile(path) as archive:
                for member, name in self._checked(path.name, archive.infolist(), folder):
                    if member.filename.endswith(("/", "\\")):
                        (folder / name).mkdir(parents=True, exist_ok=True)
                        continue
                    target = _unused(folder / name)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("xb") as file:
                        _extract(archive, member, file)
                    inner += [target] * is_zip(target)
        except InputError:
            raise
        except NotImplementedError as error:
            raise UnreadableZipError(
                f"{path.name} is packed in a way that Kunugi cannot read ({error}). Unpack it first."
            ) from error
        except Exception as error:  # zipfile and its decompressors report damage with many kinds of error
            cause = error.strerror if isinstance(error, OSError) and error.strerror else error
            raise UnreadableZipError(
                f"{path.name} cannot be unpacked ({cause}). If it is cut short or damaged, download it again."
            ) from error
        for nested in inner:
            try:
                self.unpack(nested, target := _unused(nested.with_suffix("")), depth + 1)
            except UnreadableZipError as error:
                self.unreadable.append(str(error))
                shutil.rmtree(target, ignore_errors=True)
            nested.unlink()

    def _checked(
        self, title: str, members: list[ZipInfo], folder: Path
    ) -> list[tuple[ZipInfo, PurePosixPath]]:
        """The members worth unpacking, with their names. Only the archive's directory is read for this."""
        if any(member.flag_bits & ENCRYPTED_FLAG for member in members):
            raise UnreadableZipError(f"{title} has a password. Put the photos in a folder, and name that.")
        members = [member for member in members if _name(member).name]  # Dropbox lists the folder "/"
        files, size = self._files + len(members), sum(member.file_size for member in members)
        names = list(map(_name, members))
        faults = {
            f"holds more than {MAX_FILES} files, the limit": files > MAX_FILES,
            f"unpacks to more than {MAX_BYTES // 10**9} GB, the limit": self._bytes + size > MAX_BYTES,
            f"unpacks to more than {MAX_RATIO} times its size, the limit": (
                self._bytes + size > max(ANY_RATIO_BYTES, MAX_RATIO * self._packed)
            ),
            f"unpacks to {size // 10**6} MB, more than the disk has free": size
            > shutil.disk_usage(folder).free,
            f"nests folders more than {MAX_FOLDER_DEPTH} deep, the limit": any(
                len(name.parent.parts) > MAX_FOLDER_DEPTH for name in names
            ),
            "names a place outside itself": any(name.is_absolute() or ".." in name.parts for name in names),
        }
        for fault, found in faults.items():
            if found:
                raise InputError(f"{title} {fault}. Put the photos in a folder, and name that.")
        self._files, self._bytes = files, self._bytes + size
        wanted = [
            (member, name)
            for member, name in zip(members, names, strict=True)
            if not any(map(is_litter, (name, *name.parents)))
        ]
        self.litter += sum(not one.is_dir() for one in members) - sum(not one.is_dir() for one, _ in wanted)
        return wanted


def _extract(archive: ZipFile, member: ZipInfo, file: IO[bytes]) -> None:
    if member.compress_type != DEFLATE64:
        with archive.open(member) as packed:
            shutil.copyfileobj(packed, file)
        return
    from inflate64 import Inflater

    raw = copy.copy(member)  # which zipfile hands over as it is stored, and without a checksum to test
    raw.compress_type, raw.file_size = ZIP_STORED, member.compress_size
    del raw.CRC
    inflater, checksum = Inflater(), 0
    with archive.open(raw) as packed:
        while file.tell() <= member.file_size and (chunk := packed.read(CHUNK_BYTES)):
            file.write(content := inflater.inflate(chunk))
            checksum = zlib.crc32(content, checksum)
    if (file.tell(), checksum) != (member.file_size, member.CRC):
        raise BadZipFile(f"bad checksum for {member.filename}")


def _name(member: ZipInfo) -> PurePosixPath:
    name = member.filename
    if not member.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode()
    return PurePosixPath(name.replace("\\", "/").replace(":", "-"))  # on Windows, a colon names a drive


def _unused(path: Path) -> Path:
    """Two phones can give two photos one name."""
    others = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    return next(other for other in others if not other.exists()) if path.exists() else path
