"""The pages' one way to the vision code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..vision._images import Photo
from ..vision._reading import Reading


@dataclass(frozen=True)
class Reader:
    look: Callable[[Photo], Any]  # gives a sighting, which has `marks()`
    read: Callable[[Sequence[Any]], Reading]  # raises NoTreeError


def load_reader(model: Path | None = None) -> Reader:
    """Raises `ModelError`."""
    from ..vision._detector import Detector
    from ..vision._reader import read_tree

    return Reader(Detector(model).look, read_tree)
