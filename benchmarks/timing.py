"""The stopwatch that the benchmarks share."""

import time
from collections.abc import Callable
from typing import Any

Clock = Callable[[], float]


def timed(work: Callable[..., Any], *arguments: Any, clock: Clock = time.perf_counter) -> tuple[Any, float]:
    """The result, and the seconds that it took."""
    start = clock()
    return work(*arguments), clock() - start


def best_time(work: Callable[[], object], passes: int, clock: Clock = time.perf_counter) -> float:
    return min(timed(work, clock=clock)[1] for _ in range(passes))
