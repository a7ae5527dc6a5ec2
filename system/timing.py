"""Log how long each stage takes, for `--verbose`."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("kunugi")


@contextmanager
def stage(name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    log.info("%6.2f s  %s", time.perf_counter() - began, name)
