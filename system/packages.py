"""Fetch pinned packages with the user's own npm and pip, check their hashes, and cache them."""

import base64
import hashlib
import importlib.util
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from .files import write_whole


class FetchError(OSError):
    """A package that could not be fetched. The message says why."""


def cache_folder() -> Path:
    return platformdirs.user_cache_path("kunugi", appauthor=False, ensure_exists=True)


@dataclass(frozen=True)
class NpmPackage:
    name: str
    version: str
    sha512: str  # of the archive, in base 64, as `npm view NAME dist.integrity` gives it

    def fetch(self) -> Path:
        """Return the path of the package's archive. Raises `FetchError`."""
        return _fetched(f"{self.name}@{self.version}", ".tgz", self._command, self._matches)

    def _command(self, wanted: str) -> list[str]:
        if not (npm := shutil.which("npm")):
            raise FetchError(f"Fetching {wanted} needs npm. Install Node.js, which brings it.")
        return [npm, "pack", wanted]

    def _matches(self, content: bytes) -> bool:
        return base64.b64encode(hashlib.sha512(content).digest()).decode() == self.sha512


@dataclass(frozen=True)
class Wheel:
    """A wheel for another Python than the one that runs."""

    name: str
    version: str
    sha256: str
    python: str
    platform: str

    def fetch(self) -> Path:
        """Return the path of the wheel. Raises `FetchError`."""
        return _fetched(f"{self.name}=={self.version}", ".whl", self._command, self._matches)

    def _command(self, wanted: str) -> list[str]:
        if importlib.util.find_spec("pip"):
            pip = [sys.executable, "-m", "pip"]
        elif program := shutil.which("pip") or shutil.which("pip3"):  # uv and pipx install no pip
            pip = [program]
        else:
            raise FetchError(f"Fetching {wanted} needs pip. Install it with: python -m ensurepip")
        target = ["--python-version", self.python, "--platform", self.platform]
        return [*pip, "download", "--no-deps", "--only-binary=:all:", *target, wanted]

    def _matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


def _fetched(
    wanted: str, suffix: str, command: Callable[[str], Sequence[str]], matches: Callable[[bytes], bool]
) -> Path:
    archive = cache_folder() / (wanted.replace("/", "-") + suffix)
    if archive.exists() and matches(archive.read_bytes()):
        return archive
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command(wanted), cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise FetchError(f"{wanted} could not be fetched. Is the network up?\n{done.stderr.strip()}")
        content = b"".join(file.read_bytes() for file in Path(folder).glob(f"*{suffix}"))
    if not matches(content):
        raise FetchError(f"The download of {wanted} does not have the expected hash. Try again later.")
    write_whole(archive, content)
    return archive
