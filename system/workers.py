"""Run jobs in worker processes, so that a worker that is killed, as for lack of memory, fails only its job.

Each worker is a `ProcessPoolExecutor` of one process. A shared pool, the standard one or loky's, fails every
pending job when one process dies, and Pebble's breaks for good if the process dies between two jobs.
"""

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


class Workers:
    """Processes that start when they are first needed, and last until the `with` block ends."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pools: list[ProcessPoolExecutor] = []

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        for pool in self._pools:
            pool.shutdown()

    def run(
        self, work: Callable[[Job], Outcome], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Outcome | None]]:
        """Yield each job with its outcome as it finishes, or with None if its worker died."""
        running: dict[Future[Outcome], tuple[Job, int]] = {}

        def finished() -> Iterator[tuple[Job, Outcome | None]]:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                died = isinstance(future.exception(), BrokenProcessPool)
                yield running.pop(future)[0], None if died else future.result()

        for job in jobs:
            if len(running) >= self._count:
                yield from finished()
            idle = min(set(range(self._count)) - {worker for _, worker in running.values()})
            if idle == len(self._pools):
                self._pools.append(_pool())
            try:
                future = self._pools[idle].submit(work, job)
            except BrokenProcessPool:
                self._pools[idle].shutdown()
                self._pools[idle] = _pool()
                future = self._pools[idle].submit(work, job)
            running[future] = (job, idle)
        while running:
            yield from finished()


def run_all(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], workers: int
) -> Iterator[tuple[Job, Outcome | None]]:
    """Start workers, yield as `Workers.run` does, and stop them."""
    with Workers(workers) as team:
        yield from team.run(work, jobs)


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
