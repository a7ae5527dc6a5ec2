"""From the paths that a user names to the files of one tree. Imports nothing slow."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, TypeVar

from ...system.cpu import thread_map

if TYPE_CHECKING:
    from .photo import Photo

MAX_PHOTOS = 60  # of one tree; 6 to 12 are enough
MAX_VIDEOS = 4
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"}
    | {".heic", ".heif", ".hif", ".avif", ".png", ".webp", ".tif", ".tiff", ".bmp"}
)
VIDEO_SUFFIXES = frozenset((".mp4", ".mov", ".m4v", ".3gp", ".3g2", ".mkv", ".webm", ".avi", ".mts", ".m2ts"))
# Pictures that cannot be read, and so are named in a warning instead of passed over in silence.
FOREIGN_SUFFIXES = frozenset((".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".jxl"))
MEDIA_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES | FOREIGN_SUFFIXES
# What phones, cameras, editors and photo services put beside a photo. The names are in lower case.
_SIDECAR = re.compile(
    r".*\.(aae|xmp|pp3|dop|thm|lrv|lrf|srt|mp|mv|db|ini|plist|csv|html?|toml|identifier)"
    rf"|.*({'|'.join(map(re.escape, sorted(MEDIA_SUFFIXES)))})([.(].*)?\.(json|txt)"
    r"|.{46,47}\.json"  # Google Takeout cuts long names
    r"|(metadat\w+|print-subscriptions|shared_album_comments|user-generated-memory-titles)\.json"
)
# What is added to a photo's name for its Live Photo clip, its raw file, or an edited version.
_VERSION = re.compile(
    r"(?<=^img_)e(?=[0-9])"
    r"|[-_ ](hevc|h264|live|edited|bearbeitet|modifié|(ha )?editad[oa]|editat|modificato|bewerkt|edytowane"
    r"|redigerad|redigeret|redigert|muokattu|upraveno|szerkesztett|изменено|編集済み|已修改|수정됨)(?=\W|$)"
    r"|\.(mp|raw-.*|heic|heif|jpe?g)$"
)
# What `--out` draws, which is no photo of the tree even when it lies beside them.
OVERLAY_NAME = re.compile(r"overlay-[0-9]{2,3}\.jpg")
POSTER_NAME = re.compile(r"(poster|evening-([0-9]{4}-[0-9]{2}-[0-9]{2}|undated))\.png")

AnyPath = TypeVar("AnyPath", bound=PurePath)


class InputError(ValueError):
    """The paths hold nothing that can be scored. The message says what to do."""


@dataclass(frozen=True)
class Inputs:
    """The photos and videos of one tree, each in the order of their paths."""

    photos: tuple[Path, ...]
    videos: tuple[Path, ...]
    warnings: tuple[str, ...] = ()


def name_order(path: PurePath) -> tuple[list[str], str]:
    """A sort key that puts 2.jpg before 10.jpg."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [part.zfill(20) if part.isdigit() else part for part in parts], str(path)


def path_order(path: PurePath) -> list[tuple[list[str], str]]:
    """The same, a folder at a time."""
    return [name_order(part) for part in (*reversed(path.parents), path)]


def is_litter(path: PurePath) -> bool:
    """Whether a file or folder is one that programs leave behind."""
    return (
        path.name.startswith((".", "~$"))
        or path.name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
        or bool(OVERLAY_NAME.fullmatch(path.name) or POSTER_NAME.fullmatch(path.name))
    )


def is_media(path: PurePath) -> bool:
    """Whether a file's name says that it is a picture or a clip, readable or not."""
    return path.suffix.lower() in MEDIA_SUFFIXES


def is_companion(path: PurePath) -> bool:
    """Whether a file that lies among photos is, by its name alone, neither a photo nor a tree file."""
    return is_litter(path) or bool(_SIDECAR.fullmatch(path.name.casefold()))


def live_still(name: str) -> str:
    """The stem, in lower case, of the still that a file belongs to: `img_1` for `IMG_1_HEVC.MOV`."""
    return _VERSION.sub("", unicodedata.normalize("NFC", PurePath(name).stem.casefold()))


def files_in(folder: Path) -> list[Path]:
    try:
        return sorted(
            (path for path in folder.iterdir() if path.is_file() and not is_litter(path)), key=name_order
        )
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from None


def gather(paths: Sequence[Path]) -> Inputs:
    """The photos and videos among files and folders. Raises `InputError`."""
    from .companions import without_companions

    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += filter(is_media, files_in(path))
        elif path.is_file():
            files.append(path)
        else:
            raise InputError(f"There is no file or folder {path}. Check the path.")
    warnings = []
    if files != list(paths[:1]):  # a file that is named alone is tried, whatever it is called
        files = without_companions(sorted({file.resolve(): file for file in files}.values(), key=path_order))
        foreign = [file for file in files if file.suffix.lower() in FOREIGN_SUFFIXES]
        warnings = [f"{file.name} is left out. Save it as JPEG or HEIC." for file in foreign]
        files = [file for file in files if file not in foreign]
    photos = [file for file in files if file.suffix.lower() not in VIDEO_SUFFIXES]
    videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
    for found, limit, what in ((photos, MAX_PHOTOS, "photos"), (videos, MAX_VIDEOS, "videos")):
        if len(found) > limit:
            raise InputError(
                f"That is {len(found)} {what}, and the limit for one tree is {limit}. "
                "Pick a few from all around it, or use 'kunugi batch' if they show several games."
            )
    if not photos and not videos:
        advice = "Name photos, a folder of photos, a video, or a tree file (.json)."
        raise InputError(
            " ".join([f"No photos or video in {', '.join(map(str, paths))}.", *warnings, advice])
        )
    return Inputs(tuple(photos), tuple(videos), tuple(warnings))


def load_file(path: Path, name: str | None = None) -> list["Photo"]:
    """A photo, or the frames of a video. Raises `PhotoError`."""
    name = readable(name or path.name)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        from .video import load_video

        return load_video(path, name)
    from .images import load_photo

    return [load_photo(path, name)]


def load_inputs(inputs: Inputs, threads: int = 2) -> tuple[list["Photo"], list[str]]:
    """The distinct photos, and a warning for each file left out. Raises `InputError` if none can be read."""
    from .copies import merit, originals, thumbnail
    from .photo import PhotoError

    def load(path: Path) -> list["Photo"] | PhotoError:
        try:
            return load_file(path)
        except PhotoError as error:
            return error

    paths = (*inputs.photos, *inputs.videos)
    loaded = dict(zip(paths, thread_map(load, paths, threads), strict=True))
    failures = [str(outcome) for outcome in loaded.values() if isinstance(outcome, PhotoError)]
    if len(failures) == len(paths):
        raise InputError("\n".join(failures))
    warnings = [*inputs.warnings, *(f"Left out: {failure}" for failure in failures)]
    files = {photo: path for path, some in loaded.items() if isinstance(some, list) for photo in some}
    photos = list(files)
    merits = [merit(photo, path.stat().st_size) for photo, path in files.items()]
    kept = []
    for photo, best in zip(photos, originals(list(map(thumbnail, photos)), merits), strict=True):
        if photo is photos[best]:
            kept.append(photo)
        elif files[photo] in inputs.photos:
            warnings.append(f"{photo.name} is the same photo as {photos[best].name}, and is used once.")
    return kept, warnings


def readable(text: str) -> str:
    """Text that can be printed and stored, even from a file name whose bytes are not UTF-8."""
    return text.encode(errors="replace").decode()
