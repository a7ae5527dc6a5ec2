"""Show a progress bar on standard error."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def watched(items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
    """Yield the items, and advance a progress bar with each."""
    from rich.console import Console
    from rich.progress import track

    yield from track(items, title, total, console=Console(stderr=True))
