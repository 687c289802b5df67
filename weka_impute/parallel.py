"""Threads for work that releases the GIL: NumPy, Numba kernels and calls into Java."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from weka_impute import progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def count_jobs(n_jobs: int | None) -> int:
    """The number of threads. None, 0 and -1 mean every core; -2 all but one, as in scikit-learn."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores + 1 + (n_jobs or -1))


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int, stage: str | None = None
) -> list[Result]:
    """`work` on each item, in order. Split work by its size, never by `jobs`, or results may differ."""
    pending = list(items)
    threaded = jobs > 1 and len(pending) > 1
    results = []
    for result in _in_threads(work, pending, jobs) if threaded else map(work, pending):
        results.append(result)
        if stage:
            progress.report(stage, len(results), len(pending))
    return results


def interruptibly(work: Callable[[], Result]) -> Result:
    """Run a long call that never looks for Ctrl-C, while the main thread stays free to hear it."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    return _pool(os.getpid()).submit(copy_context().run, work).result()


def _in_threads(work: Callable[[Item], Result], items: list[Item], jobs: int) -> Iterator[Result]:
    futures: list[Future[Result]] = [Future() for _ in items]
    queue = iter(list(zip(items, futures, strict=True)))

    def serve() -> None:
        for item, future in queue:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(item))
                except BaseException as error:
                    future.set_exception(error)

    try:
        for _ in range(min(jobs, len(items))):
            _pool(os.getpid()).submit(copy_context().run, serve)
        for future in futures:
            yield future.result()
    finally:
        for future in futures:
            future.cancel()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads are kept, since the JVM never forgets one that has called it. A forked child has none of them.

    They start on demand, and the limit is out of reach so that nested maps cannot starve each other.
    """
    return ThreadPoolExecutor(max_workers=100_000, thread_name_prefix="weka-impute")
