"""The one way that a picture file becomes pixels."""

import hashlib
import io
import math
from pathlib import Path

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from .photo import LONG_SIDE, Photo, PhotoError

MAX_PIXELS = 260_000_000  # the largest phone cameras take 200 million
MAX_BYTES = 1_000_000_000  # an uncompressed TIFF of 200 million pixels takes 600 MB
MIN_SIDE = 32
FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP")
# Two photos are one when, at this size, no pixel differs by more than this many grey levels. A copy
# that a messenger has shrunk and compressed differs by about 2, and the next side of a tree by 100.
THUMBNAIL_SIZE, COPY_LEVELS = (64, 64), 8
FILM_DIAGONAL = math.hypot(36, 24)  # mm; EXIF gives the focal length as on 35 mm film

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is below a phone's; MAX_PIXELS stands in for it


def load_photo(source: Path | bytes, name: str | None = None) -> Photo:
    """Read a photo by its content, whatever its file is called. Raises `PhotoError`."""
    name = name or ("photo" if isinstance(source, bytes) else source.name)
    try:
        length = len(source) if isinstance(source, bytes) else source.stat().st_size
        if length == 0:
            raise PhotoError(f"{name} is empty. Copy it from the camera again.")
        if length > MAX_BYTES:
            raise PhotoError(f"{name} is larger than {MAX_BYTES // 10**6} MB, the limit for a photo.")
        with Image.open(
            io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS
        ) as image:
            return photo_from_image(image, name)
    except PhotoError:
        raise
    except UnidentifiedImageError:
        raise PhotoError(f"{name} is not a photo. Use JPEG, HEIC, PNG, AVIF, WebP or TIFF.") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise PhotoError(f"{name} cannot be opened: {error.strerror}.") from None
    except Exception as error:  # decoders report damage with many kinds of error
        raise PhotoError(
            f"{name} is damaged or cut short ({error}). Copy it from the camera again."
        ) from error


def photo_from_image(image: Image.Image, name: str) -> Photo:
    """Turn upright and shrink an image, which may be a frame of a video."""
    short, long = sorted(image.size)
    if short * long > MAX_PIXELS:
        megapixels = f"{short * long / 1e6:.0f} megapixels. The limit is {MAX_PIXELS // 10**6}"
        raise PhotoError(f"{name} has {megapixels}: save it smaller.")
    if short * min(1, LONG_SIDE / long) < MIN_SIDE:
        raise PhotoError(
            f"{name} is too small or too narrow to show a tree ({image.width} x {image.height})."
        )
    focal = _focal(image)
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda level: level / 257)
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    # A JPEG is decoded at the smallest scale that still covers LONG_SIDE.
    scale = min(1, LONG_SIDE / long)
    image.draft(None, (round(image.width * scale), round(image.height * scale)))
    image.thumbnail((LONG_SIDE, LONG_SIDE), Image.Resampling.LANCZOS, reducing_gap=2.0)
    image = ImageOps.exif_transpose(image).convert("RGB")
    pixels = np.array(image)
    size = (long, short) if image.width >= image.height else (short, long)
    return Photo(name, pixels, focal, size, hashlib.sha256(pixels.data).hexdigest())


def thumbnail(photo: Photo) -> NDArray[np.int16]:
    """A thumbnail by which `is_copy` knows a photo again."""
    grey = Image.fromarray(photo.pixels).convert("L")
    return np.asarray(grey.resize(THUMBNAIL_SIZE, Image.Resampling.BILINEAR, reducing_gap=4.0), np.int16)


def is_copy(one: NDArray[np.int16], other: NDArray[np.int16]) -> bool:
    return int(np.abs(one - other).max()) <= COPY_LEVELS


def _focal(image: Image.Image) -> float | None:
    film = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
    if not isinstance(film, int) or film <= 0:
        return None
    return film / FILM_DIAGONAL * math.hypot(*image.size) / max(image.size)
