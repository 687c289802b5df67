"""Threads for work that releases the GIL: NumPy, Numba kernels and calls into Java."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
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

    def collect(finished: Iterable[Result]) -> list[Result]:
        results = []
        for result in finished:
            results.append(result)
            if stage:
                progress.report(stage, len(results), len(pending))
        return results

    if jobs == 1 or len(pending) < 2:
        return collect(map(work, pending))
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(copy_context().run, work, item) for item in pending]
        return collect(future.result() for future in futures)
    finally:
        # Ctrl-C must not wait for the queue to drain.
        pool.shutdown(wait=False, cancel_futures=True)
