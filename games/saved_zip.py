"""A zip of saved games, as the page's *Save all games* writes it."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ..vision.inputs.archives import Unpacker
from ..vision.inputs.paths import InputError, readable
from .game import PlayedGame
from .saved_game import MAX_BYTES, SAVED_SUFFIX, parse_saved_game


def games_in_zip(path: Path, left_out: list[str]) -> Iterator[PlayedGame]:
    """`left_out` gets a sentence on each game that is damaged. Raises `InputError` or `OSError`."""
    with TemporaryDirectory() as folder:
        Unpacker().unpack(path, Path(folder))
        for member in sorted(Path(folder).rglob("*")):
            if member.is_file() and member.suffix.lower() == SAVED_SUFFIX:
                try:
                    with member.open("rb") as file:
                        yield parse_saved_game(file.read(MAX_BYTES + 1))[0]
                except InputError as error:
                    left_out.append(readable(f"{member.name} in {path.name}: {error}"))
