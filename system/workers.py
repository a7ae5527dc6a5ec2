"""Worker processes of which any one can die without taking another's job with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def run_all(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], workers: int
) -> Iterator[tuple[Job, Outcome | None]]:
    """Each job with its outcome as it finishes, or with None if its worker died."""
    # A shared pool fails every pending job when one process dies, so each worker has a pool of its own.
    running: dict[Future[Outcome], tuple[Job, ProcessPoolExecutor]] = {}
    idle: list[ProcessPoolExecutor] = []

    def finished() -> Iterator[tuple[Job, Outcome | None]]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job, pool = running.pop(future)
            idle.append(pool)
            yield job, None if isinstance(future.exception(), BrokenProcessPool) else future.result()

    try:
        for job in jobs:
            if len(running) >= workers:
                yield from finished()
            pool = idle.pop() if idle else _pool()
            try:
                future = pool.submit(work, job)
            except BrokenProcessPool:
                pool.shutdown()
                pool = _pool()
                future = pool.submit(work, job)
            running[future] = (job, pool)
        while running:
            yield from finished()
    finally:
        for pool in (*idle, *(pool for _, pool in running.values())):
            pool.shutdown()


def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_prepare)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C lets the job in hand finish
    for library in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[library] = "1"
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
