"""The one way that a picture file becomes pixels."""

import hashlib
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import AvifImagePlugin, ExifTags, Image, ImageOps, PngImagePlugin, UnidentifiedImageError
from pillow_heif import HeifImageFile, register_heif_opener

from .photo import LONG_SIDE, Photo, PhotoError, check_size, focal_of
from .times import offset_in, time_in

MAX_BYTES = 1_000_000_000  # an uncompressed TIFF of 200 million pixels takes 600 MB
FORMATS = ("JPEG", "PNG", "AVIF", "HEIF", "WEBP", "TIFF", "BMP", "GIF")
# The header of the scan that completes a progressive JPEG's brightness.
LAST_SCAN = re.compile(rb"\xff\xda\x00\x08\x01\x01..\x3f[\x00\x10]", re.DOTALL)

File = Path | bytes | IO[bytes]

register_heif_opener()
Image.init()
# The decoders read every brand of their container, though their plugins offer them only a few.
for _plugin in (AvifImagePlugin.AvifImageFile, HeifImageFile):
    Image.register_open(str(_plugin.format), _plugin, lambda start: start[4:8] == b"ftyp")
Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is below a phone's; MAX_PIXELS stands in for it
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # editors leave megabytes of history
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")  # odd tags


@contextmanager
def opened(source: File, name: str) -> Iterator[tuple[IO[bytes], int]]:
    """A file at its start, and its length. Raises `PhotoError`."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        except OSError as error:
            raise PhotoError(f"{name} cannot be opened: {error.strerror}.") from None
        file = io.BytesIO(file) if isinstance(file, bytes) else file
        if not (length := file.seek(0, io.SEEK_END)):
            raise PhotoError(f"{name} is empty. Copy it from the camera again.")
        file.seek(0)
        yield file, length


def load_photo(source: File, name: str | None = None) -> Photo:
    """Read a photo by its content, whatever its file is called. Raises `PhotoError`."""
    name = name or (source.name if isinstance(source, Path) else "photo")
    with opened(source, name) as (file, length):
        if length > MAX_BYTES:
            raise PhotoError(f"{name} is larger than {MAX_BYTES // 10**6} MB, the limit for a photo.")
        content = file.read()
    try:
        with Image.open(io.BytesIO(content + _ending(content)), formats=FORMATS) as image:
            return photo_from_image(image, name)
    except PhotoError:
        raise
    except Exception as error:  # decoders report damage with many kinds of error
        if not _starts_as_a_photo(content):
            raise PhotoError(f"{name} is not a photo. Use JPEG, HEIC, PNG, AVIF, WebP or TIFF.") from None
        how = "its header is broken" if isinstance(error, UnidentifiedImageError) else str(error).strip()
        raise PhotoError(f"{name} is cut short or damaged ({how}). Copy it from the camera again.") from error


def _ending(content: bytes) -> bytes:
    """What a JPEG with all its pixels but no end marker lacks. One that is cut short stays so.

    The decoder reads a few bytes ahead, and waits for the marker only in a progressive file.
    """
    if not content.startswith(b"\xff\xd8"):
        return b""
    return b"\xff\xd9" if LAST_SCAN.search(content) else bytes(8)


def _starts_as_a_photo(content: bytes) -> bool:
    if content[4:8] == b"ftyp":
        return b"meta" in content[:100]  # where a video has its tracks or its frames
    return any(accepts and accepts(content[:16]) for _, accepts in map(Image.OPEN.__getitem__, FORMATS))


def photo_from_image(image: Image.Image, name: str) -> Photo:
    """Turn upright and shrink an image, which may be a frame of a video."""
    check_size(name, *image.size)
    short, long = sorted(image.size)
    # A JPEG is decoded at the smallest scale that still covers LONG_SIDE.
    scale = min(1, LONG_SIDE / long)
    image.draft(None, (round(image.width * scale), round(image.height * scale)))
    image.load()  # which turns a TIFF upright, and drops its tag
    tags = _tags(image)
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda level: level / 257)
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    image.thumbnail((LONG_SIDE, LONG_SIDE), Image.Resampling.LANCZOS, reducing_gap=2.0)
    # Pillow writes the metadata out again as it turns an image, which fails on odd tags. So it gets one.
    image = image.convert("RGB")
    image.info = {}
    image.getexif()[ExifTags.Base.Orientation] = tags.get(ExifTags.Base.Orientation, 1)
    ImageOps.exif_transpose(image, in_place=True)
    pixels = np.array(image)
    size = (long, short) if image.width >= image.height else (short, long)
    focal = focal_of(tags.get(ExifTags.Base.FocalLengthIn35mmFilm), size)
    offset = offset_in(str(tags.get(ExifTags.Base.OffsetTimeOriginal) or tags.get(ExifTags.Base.OffsetTime)))
    camera = " ".join(str(tags[tag]) for tag in (ExifTags.Base.Make, ExifTags.Base.Model) if tags.get(tag))
    digest = hashlib.sha256(pixels.data).hexdigest()
    return Photo(name, pixels, focal, size, digest, _taken(tags), offset, camera)


def still_facts(path: Path) -> tuple[datetime | None, bytes]:
    """When a photo was taken, and its maker's note, without decoding it. A damaged file has neither."""
    with suppress(Exception), Image.open(path, formats=FORMATS) as image:
        note = (tags := _tags(image)).get(ExifTags.Base.MakerNote)
        return _taken(tags), note if isinstance(note, bytes) else b""
    return None, b""


def _tags(image: Image.Image) -> dict[int, Any]:
    """The EXIF tags that are used, as far as they can be read: broken metadata spoils no picture."""
    tags: dict[int, Any] = {}
    with suppress(Exception):
        exif = image.getexif()
        tags[ExifTags.Base.Orientation] = exif.get(ExifTags.Base.Orientation, 1)
        tags |= {
            tag: exif.get(tag) for tag in (ExifTags.Base.DateTime, ExifTags.Base.Make, ExifTags.Base.Model)
        }
        tags = exif.get_ifd(ExifTags.IFD.Exif) | tags
    return tags


def _taken(tags: dict[int, Any]) -> datetime | None:
    return time_in(str(tags.get(ExifTags.Base.DateTimeOriginal))) or time_in(
        str(tags.get(ExifTags.Base.DateTime))
    )
