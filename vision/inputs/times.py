"""When a photo was taken, as cameras, messengers and photo services write it."""

import re
from contextlib import suppress
from datetime import datetime

# 2026:01:31 19:42:07, IMG_20260131_194207, 2026-01-31 at 19.42.07, or IMG-20260131-WA0001 for a day alone.
_TIME = re.compile(
    r"(?<![0-9])(20[0-9]{2})[-:_.]?([01][0-9])[-:_.]?([0-3][0-9])"
    r"(?:(?: at |[-_ T])?([012][0-9])[-:_.]?([0-5][0-9])[-:_.]?([0-5][0-9])|(?![0-9]))"
)


def time_in(text: str) -> datetime | None:
    """The time in an EXIF tag or a file's name. A day alone gives its midnight."""
    with suppress(ValueError):
        if found := _TIME.search(text):
            year, month, day, hour, minute, second = map(int, found.groups("0"))
            return datetime(year, month, day, hour, minute, second)
    return None


def offset_in(text: str) -> int | None:
    """The minutes by which a clock is ahead of UTC, from an EXIF tag such as "+02:00"."""
    if found := re.match(r"([+-])([01][0-9]):?([0-5][0-9])", text.strip()):
        return int(f"{found[1]}1") * (60 * int(found[2]) + int(found[3]))
    return None
