"""Remove the metadata from a JPEG without decoding it, so that it also works in a browser."""

import re

_START, _END = b"\xff\xd8", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # the other pairs are part of the pixels' code
_COMMENT, _APPLICATIONS = 0xFE, range(0xE0, 0xF0)
_NEEDED = {(0xE0, b"JFIF\0", 16), (0xEE, b"Adobe", 14)}  # they say how the colours are coded


def without_metadata(jpeg: bytes) -> bytes:
    """Drop EXIF, XMP, comments, thumbnails and all that follows the picture. Raises `ValueError`."""
    if not jpeg.startswith(_START):
        raise ValueError("This is no JPEG.")
    kept, position = [_START], len(_START)
    while marker := _MARKER.search(jpeg, position):
        start, kind = marker.start(), marker[0][1]
        kept.append(jpeg[position:start])
        if marker[0] == _END:
            return b"".join([*kept, _END])
        length = int.from_bytes(jpeg[start + 2 : start + 4])
        position = start + 2 + length
        is_metadata = kind == _COMMENT or kind in _APPLICATIONS
        if not is_metadata or (kind, jpeg[start + 4 : start + 9], length) in _NEEDED:
            kept.append(jpeg[start:position])
    raise ValueError("The JPEG is cut short.")
