"""Pinned packages, fetched once by the user's own npm client and kept in their cache folder."""

import base64
import hashlib
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from .files import write_whole


class FetchError(OSError):
    """A package that could not be had. The message says why."""


@dataclass(frozen=True)
class NpmPackage:
    name: str
    version: str
    sha512: str  # of the archive, in base 64, as `npm view NAME dist.integrity` gives it

    def fetch(self) -> Path:
        """The package's archive. Raises `FetchError`."""
        wanted = f"{self.name}@{self.version}"
        archive = platformdirs.user_cache_path("kunugi", appauthor=False) / f"{wanted.replace('/', '-')}.tgz"
        if archive.exists() and self._matches(archive.read_bytes()):
            return archive
        if not (npm := shutil.which("npm")):
            raise FetchError(f"Fetching {wanted} needs npm. Install Node.js, which brings it.")
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run([npm, "pack", wanted], cwd=folder, capture_output=True, text=True)
            if done.returncode:
                raise FetchError(f"npm could not fetch {wanted}. Is the network up?\n{done.stderr.strip()}")
            content = next(Path(folder).glob("*.tgz")).read_bytes()
        if not self._matches(content):
            raise FetchError(f"The download of {wanted} does not have the expected hash. Try again later.")
        archive.parent.mkdir(parents=True, exist_ok=True)
        write_whole(archive, content)
        return archive

    def _matches(self, content: bytes) -> bool:
        return base64.b64encode(hashlib.sha512(content).digest()).decode() == self.sha512
