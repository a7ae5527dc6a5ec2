"""One game's folder among a batch's results, and the record of what it was worked out from."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter

from ..reports.folder import (
    DIAGRAM_FILE,
    RESULT_FILE,
    SAVED_SUFFIX,
    SHEET_FILE,
    TREE_FILE,
    corrected_tree_file,
    write_folder,
)
from ..reports.result import Scored
from ..reports.table import Row, about, error_row, picture_address, scored_row
from ..system.files import write_whole
from ..vision.inputs.paths import OVERLAY_NAME
from .game_file import Settings
from .shelf import content_digest, digest_of

RECORD_FILE, PICTURE_FILE = ".done.json", ".picture"
SAVED_FILE = Path(TREE_FILE).with_suffix(SAVED_SUFFIX).name
ASIDE = "earlier"  # with a number: the folder that an earlier game of the same name is moved into


class Record(BaseModel):
    """Written last, so that a game without one is scored again. Format 1 told nothing that is still used."""

    format: Literal[2] = 2
    given: Settings  # by the options and the game files
    chosen: dict[str, Any] = {}  # the settings that the organiser has changed since
    sources: tuple[str, ...] = ()  # the digests of the game's own files, by which it is known again
    inputs: str = ""  # the digest of all that its reading came from
    photos: tuple[str, ...] = ()  # their digests
    trees: str = ""  # the digest of the tree file and the saved game, as Kunugi left them
    edited: bool = False
    key: str = ""  # changes with each result that the batch gives it
    row: Row = {}

    @property
    def settings(self) -> Settings:
        return TypeAdapter(Settings).validate_python(asdict(self.given) | self.chosen)

    def choose(self, **settings: Any) -> None:
        wanted = asdict(self.settings) | settings
        self.chosen = {
            name: wanted[name] for name, given in asdict(self.given).items() if wanted[name] != given
        }

    def is_of(self, sources: Collection[str]) -> bool:
        """Whether these are the same game's files, though some were added, removed or retaken."""
        fewer = min(len(sources), len(self.sources))
        return not fewer or 2 * len({*sources} & {*self.sources}) > fewer


@dataclass(frozen=True)
class GameFolder:
    path: Path

    @property
    def tree_file(self) -> Path:
        return self.path / TREE_FILE

    def record(self) -> Record | None:
        with suppress(OSError, ValueError):
            return Record.model_validate_json((self.path / RECORD_FILE).read_bytes())
        return None

    def trees(self) -> str:
        files = self.tree_file, self.path / SAVED_FILE
        return digest_of([content_digest(file) for file in files if file.is_file()])

    def is_edited(self, record: Record | None) -> bool:
        """Whether it holds somebody's work: done in the page, at the command line, or in the tree file."""
        changed = record is not None and (record.edited or record.trees != self.trees())
        return self.tree_file.is_file() and (changed or bool(corrected_tree_file(self.path)))

    def is_whole(self) -> bool:
        return all(
            (self.path / name).is_file() for name in (TREE_FILE, RESULT_FILE, SHEET_FILE, PICTURE_FILE)
        )

    def picture(self) -> str:
        return (self.path / PICTURE_FILE).read_text("ascii", "replace") if self.is_whole() else ""

    def write(self, record: Record, scored: Scored, notes: Sequence[str] = ()) -> None:
        write_folder(self.path, scored)
        write_whole(self.path / PICTURE_FILE, picture_address(scored))
        from_photos = scored.reading and scored.reading.views and not corrected_tree_file(self.path)
        self._close(record, scored_row(scored.result, "photos" if from_photos else "tree file", notes))

    def fail(self, record: Record, problem: str) -> None:
        """The game's earlier score goes, as it no longer stands. Its tree stays."""
        self._remove(RESULT_FILE, SHEET_FILE, PICTURE_FILE)
        self._close(record, error_row(problem))

    def clear(self) -> None:
        overlays = (path.name for path in self.path.glob("*.jpg") if OVERLAY_NAME.fullmatch(path.name))
        self._remove(TREE_FILE, SAVED_FILE, DIAGRAM_FILE, *overlays)

    def set_aside(self, files: Sequence[Path] | None = None) -> Path:
        """Move files, or all of them, into a new folder inside this one."""
        folder = next(path for number in count(1) if not (path := self.path / f"{ASIDE}-{number}").exists())
        folder.mkdir()
        # The record goes last: without it, a tree file that stayed behind would pass for the new game's.
        for file in files or sorted(self.path.iterdir(), key=lambda path: path.name == RECORD_FILE):
            if file.is_file():
                file.replace(folder / file.name)
        return folder

    def _remove(self, *names: str) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)

    def _close(self, record: Record, row: Row) -> None:
        settings = record.settings
        record.row, record.trees = row | about(settings.name, settings.players, settings.date), self.trees()
        self.path.mkdir(exist_ok=True)
        write_whole(self.path / RECORD_FILE, record.model_dump_json())
