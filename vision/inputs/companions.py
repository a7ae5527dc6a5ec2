"""Tell a photo's Live Photo clip, raw file and edited version from pictures of their own."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from .paths import PHOTO_SUFFIXES, VIDEO_SUFFIXES, is_companion, is_media, live_still
from .sidecars import sidecar_in

SIDECAR, CLIP, VERSION = "sidecars", "clips of Live Photos", "raw or edited versions of a photo"
LONGEST_CLIP = 5  # seconds; a Live Photo has 3, and a walk round a tree 10 or more
CLIP_GAP = 6  # seconds between the times of a clip and its still
ZONE_STEP, WIDEST_ZONES = 15 * 60, 26 * 3600  # seconds; a clip states UTC, and a still the local time
LEAST_CORRELATION = 0.97  # of a photo and its recoloured copy; the next side of a tree has up to 0.8
_ADDITION = re.compile(r"[-_ ]+\(?[^\W\d_]|~[0-9]")  # where an editor's word may start in a name


def without_companions(files: Sequence[Path]) -> list[Path]:
    left_out = companions(files)
    return [file for file in files if file not in left_out]


def companions(files: Sequence[Path]) -> dict[Path, str]:
    """The files that only accompany a photo, each with what it is. Names suggest, and contents decide."""
    folders = defaultdict[Path, list[Path]](list)
    for file in files:
        folders[file.parent].append(file)
    found: dict[Path, str] = {}
    for own in folders.values():
        stills = _Stills([file for file in own if file.suffix.lower() in PHOTO_SUFFIXES])
        found |= {file: role for file in own if (role := stills.role_of(file))}
    return found


class _Stills:
    """The photos of one folder."""

    def __init__(self, stills: Sequence[Path]) -> None:
        self._stills, self._facts = stills, cache(_facts)
        self._by_stem = {_stem(still): still for still in stills}
        self._by_original = {live_still(still.name): still for still in stills}

    def role_of(self, file: Path) -> str | None:
        suffix, namesake = file.suffix.lower(), self._by_original.get(live_still(file.name))
        if is_companion(file) or (suffix == ".json" and (namesake or sidecar_in(file))):
            return SIDECAR
        if suffix in VIDEO_SUFFIXES:
            return CLIP if self._stills and self._is_clip(file, namesake) else None
        is_version = self._is_edited(file) if suffix in PHOTO_SUFFIXES else namesake and is_media(file)
        return VERSION if is_version else None

    def _is_edited(self, file: Path) -> bool:
        stem = _stem(file)
        if stem != live_still(file.name) in self._by_stem:
            return True
        originals = (self._by_stem.get(stem[: found.start()]) for found in _ADDITION.finditer(stem))
        for original in filter(None, originals):
            taken, first = self._facts(file)[0], self._facts(original)[0]
            if taken == first if taken and first else _look_alike(file, original):
                return True
        return False

    def _is_clip(self, file: Path, namesake: Path | None) -> bool:
        from .video import clip_facts

        if not (clip := clip_facts(file)):
            return bool(namesake)
        stills = [*filter(None, [namesake]), *self._stills]
        if clip.identifier and any(clip.identifier.encode() in self._facts(still)[1] for still in stills):
            return True
        if clip.seconds > LONGEST_CLIP:
            return False

        def gap(still: Path) -> float | None:
            began, taken = clip.began, self._facts(still)[0]
            return abs((began.replace(tzinfo=None) - taken).total_seconds()) if began and taken else None

        if namesake:
            seconds = gap(namesake) or 0
            if seconds < WIDEST_ZONES and (seconds + CLIP_GAP) % ZONE_STEP <= 2 * CLIP_GAP:
                return True
        return any(seconds is not None and seconds <= CLIP_GAP for seconds in map(gap, stills))


def _stem(file: Path) -> str:
    return unicodedata.normalize("NFC", file.stem.casefold())


def _facts(still: Path) -> tuple[datetime | None, bytes]:
    from .images import still_facts

    return still_facts(still)


def _look_alike(one: Path, other: Path) -> bool:
    import numpy as np

    from .copies import thumbnail
    from .images import load_photo
    from .photo import PhotoError

    with suppress(PhotoError), np.errstate(all="ignore"):
        greys = [np.frombuffer(thumbnail(load_photo(file)), np.uint8) for file in (one, other)]
        return bool(np.min(np.corrcoef(greys)) >= LEAST_CORRELATION)
    return False
