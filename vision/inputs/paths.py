"""From the paths that a user names to the files of one tree. Imports nothing slow."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .photo import Photo

MAX_PHOTOS = 60  # of one tree; 6 to 12 are enough
MAX_VIDEOS = 4
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"}
    | {".heic", ".heif", ".hif", ".avif", ".png", ".webp", ".tif", ".tiff", ".bmp"}
)
VIDEO_SUFFIXES = frozenset((".mp4", ".mov", ".m4v"))
# Pictures and clips that cannot be read, and so are named in a warning instead of passed over in silence.
FOREIGN_SUFFIXES = frozenset(
    (".dng", ".cr2", ".cr3", ".nef", ".arw", ".jxl", ".avi", ".mkv", ".webm", ".3gp")
)
# What `--out` draws, which is no photo of the tree even when it lies beside them.
OVERLAY_NAME = re.compile(r"overlay-[0-9]{2,3}\.jpg")


class InputError(ValueError):
    """The paths hold nothing that can be scored. The message says what to do."""


@dataclass(frozen=True)
class Inputs:
    """The photos and videos of one tree, each in the order of their names."""

    photos: tuple[Path, ...]
    videos: tuple[Path, ...]
    warnings: tuple[str, ...] = ()


def name_order(path: Path) -> tuple[list[str], str]:
    """A sort key that puts 2.jpg before 10.jpg."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [part.zfill(20) if part.isdigit() else part for part in parts], str(path)


def is_litter(path: Path) -> bool:
    """Whether a file or folder is one that programs leave behind."""
    return (
        path.name.startswith((".", "~$"))
        or path.name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")
        or bool(OVERLAY_NAME.fullmatch(path.name))
    )


def is_media(path: Path) -> bool:
    """Whether a file's name says that it is a picture or a clip, readable or not."""
    return path.suffix.lower() in PHOTO_SUFFIXES | VIDEO_SUFFIXES | FOREIGN_SUFFIXES


def files_in(folder: Path) -> list[Path]:
    try:
        return sorted(
            (path for path in folder.iterdir() if path.is_file() and not is_litter(path)), key=name_order
        )
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from None


def gather(paths: Sequence[Path]) -> Inputs:
    """The photos and videos among files and folders. Raises `InputError`."""
    files: list[Path] = []
    warnings = []
    for path in paths:
        if path.is_dir():
            for file in files_in(path):
                if file.suffix.lower() in PHOTO_SUFFIXES | VIDEO_SUFFIXES:
                    files.append(file)
                elif file.suffix.lower() in FOREIGN_SUFFIXES:
                    warnings.append(f"{file.name} is left out. Save it as JPEG, HEIC, MP4 or MOV.")
        elif not path.is_file():
            raise InputError(f"There is no file or folder {path}. Check the path.")
        elif len(paths) == 1 or not _is_companion(path):
            files.append(path)
    files = sorted({file.resolve(): file for file in files}.values(), key=name_order)
    photos = [file for file in files if file.suffix.lower() not in VIDEO_SUFFIXES]
    # A Live Photo is saved as a still and a short clip of the same name.
    stills = {(photo.parent, photo.stem.casefold()) for photo in photos}
    videos = [file for file in files if (file.parent, file.stem.casefold()) not in stills]
    for found, limit, what in ((photos, MAX_PHOTOS, "photos"), (videos, MAX_VIDEOS, "videos")):
        if len(found) > limit:
            raise InputError(
                f"That is {len(found)} {what}, and the limit for one tree is {limit}. "
                "Pick a few from all around it, or put each game in a folder and use 'kunugi batch'."
            )
    if not photos and not videos:
        advice = "Name photos, a folder of photos, a video, or a tree file (.json)."
        raise InputError(
            " ".join([f"No photos or video in {', '.join(map(str, paths))}.", *warnings, advice])
        )
    return Inputs(tuple(photos), tuple(videos), tuple(warnings))


def _is_companion(path: Path) -> bool:
    """Whether a file that a shell's * picks up beside the photos is plainly no photo."""
    return is_litter(path) or path.suffix.lower() in (".aae", ".db", ".ini", ".xmp", ".toml")


def load_inputs(inputs: Inputs, threads: int = 2) -> tuple[list["Photo"], list[str]]:
    """The distinct photos, and a warning for each file left out. Raises `InputError` if none can be read."""
    from .images import is_copy, load_photo, thumbnail
    from .photo import PhotoError

    def load(path: Path) -> list["Photo"] | PhotoError:
        try:
            if path in inputs.photos:
                return [load_photo(path, readable(path.name))]
            from .video import load_video

            return load_video(path, readable(path.name))
        except PhotoError as error:
            return error

    paths = (*inputs.photos, *inputs.videos)
    with ThreadPoolExecutor(threads) as pool:
        loaded = list(pool.map(load, paths))
    failures = [str(outcome) for outcome in loaded if isinstance(outcome, PhotoError)]
    if len(failures) == len(paths):
        raise InputError("\n".join(failures))
    warnings = [*inputs.warnings, *(f"Left out: {failure}" for failure in failures)]
    kept: dict[Photo, Any] = {}
    for path, outcome in zip(paths, loaded, strict=True):
        for photo in () if isinstance(outcome, PhotoError) else outcome:
            small = thumbnail(photo)
            original = next((other for other in kept if is_copy(small, kept[other])), None)
            if original is None:
                kept[photo] = small
            elif path in inputs.photos:
                warnings.append(f"{photo.name} is the same photo as {original.name}, and is used once.")
    return list(kept), warnings


def readable(text: str) -> str:
    """Text that can be printed and stored, even from a file name whose bytes are not UTF-8."""
    return text.encode(errors="replace").decode()
