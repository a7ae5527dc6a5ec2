"""What a photo service's export says of its photos, in whatever language its files are named."""

import csv
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from .paths import is_media
from .times import time_in

MAX_JSON_BYTES, MAX_CSV_BYTES = 100_000, 10_000_000
GOOGLE_KEYS = {"title", "photoTakenTime", "albumData"}
CUT_LENGTH = 46  # Google Takeout cuts a sidecar's name there

Json = dict[str, Any]


def sidecar_in(path: Path) -> Json | None:
    """The content of a JSON file of Google Takeout's, which no tree file is."""
    with suppress(OSError, ValueError, RecursionError):
        if path.suffix.lower() == ".json" and path.stat().st_size <= MAX_JSON_BYTES:
            data = json.loads(path.read_bytes())
            if isinstance(data, dict) and "pieces" not in data and not GOOGLE_KEYS.isdisjoint(data):
                return data
    return None


class Sidecars:
    """Those among one folder's files."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._by_name: dict[str, Json] = {}
        found = {file.stem: data for file in files if (data := sidecar_in(file))}
        for stem, data in found.items():
            if isinstance(title := data.get("title"), str) and "photoTakenTime" in data:
                # The second IMG_1.jpg of a folder is IMG_1(1).jpg, and has IMG_1.jpg(1).json.
                number = re.search(r"\([0-9]+\)$|$", stem)
                name, dot, suffix = title.rpartition(".")
                self._by_name[f"{name}{number and number[0]}{dot}{suffix}"] = data
        for stem, data in found.items():
            self._by_name.setdefault(re.sub(r"(\.\w{3,4})\.[^.(]*$", r"\1", stem), data)
        self._deleted = {
            name for file in files if file.suffix.lower() == ".csv" for name in _deleted_in(file)
        }

    def of(self, photo: Path) -> Json:
        names = photo.name, photo.stem, photo.name[:CUT_LENGTH]
        return next((self._by_name[name] for name in names if name in self._by_name), {})

    def is_deleted(self, photo: Path) -> bool:
        return is_media(photo) and (self.of(photo).get("trashed") is True or photo.name in self._deleted)

    def taken(self, photo: Path) -> datetime | None:
        """The time in its sidecar, or else in its name."""
        with suppress(OSError, ValueError, LookupError, TypeError, OverflowError):
            return datetime.fromtimestamp(int(self.of(photo)["photoTakenTime"]["timestamp"]))
        return time_in(photo.name)


def _deleted_in(path: Path) -> list[str]:
    """The photos that iCloud's table of details calls deleted."""
    with suppress(OSError, ValueError, LookupError, csv.Error), path.open(encoding="utf-8-sig") as file:
        if path.stat().st_size <= MAX_CSV_BYTES:
            return [row["imgName"] for row in csv.DictReader(file) if row["deleted"] == "yes"]
    return []
