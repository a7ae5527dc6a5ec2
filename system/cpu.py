"""Count the usable cores, and map work over threads. In a browser there is one core and no threads."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def cores() -> int:
    if sys.platform == "emscripten":
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(work: Callable[[Item], Outcome], items: Iterable[Item], most: int = 2) -> list[Outcome]:
    """Map `work` over up to `most` threads. It should release the GIL, as NumPy and decoders do."""
    if min(most, cores()) == 1:
        return list(map(work, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(most, cores())) as pool:
        return list(pool.map(work, items))
