"""Threads for work that releases the GIL: NumPy, Numba kernels and calls into Java."""

import atexit
import os
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ContextDecorator, closing
from contextvars import ContextVar, copy_context
from functools import cache, partial
from queue import SimpleQueue
from typing import Generic, TypeVar

from weka_impute.common import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# For each map or call that this thread is working for, whether its caller has left it.
_enclosing: ContextVar[tuple[threading.Event, ...]] = ContextVar("enclosing", default=())
_abandoned: list[threading.Thread] = []
PATIENCE = 1  # seconds that the exit waits for an abandoned call
_HEARING = 0.1  # seconds


class Overlapping(ContextDecorator, Generic[Result]):
    """A context that the first thread to come enters, and the last to go leaves. All get its value."""

    def __init__(self, context: Callable[[], AbstractContextManager[Result]]) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> Result:
        with self._lock:
            if not self._users:
                self._entered = self._context()
                self._value = self._entered.__enter__()
            self._users += 1
            return self._value

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._entered.__exit__(None, None, None)


def count_jobs(n_jobs: int | None) -> int:
    """The number of threads. None, 0 and -1 mean every core; -2 all but one, as in scikit-learn."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores + 1 + (n_jobs or -1))


def jobs_for_columns(rows: int, jobs: int) -> int:
    """For a few NumPy calls on each column. On short ones, threads would only wait for each other."""
    return jobs if rows >= 100_000 else 1


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int, stage: str | None = None
) -> list[Result]:
    """`work` on each item, in order. Split work by its size, never by `jobs`, or results may differ.

    After an error or Ctrl-C no further item is begun, also by the maps that are nested in `work`.
    """

    def unless_abandoned(item: Item) -> Result:
        if any(ended.is_set() for ended in _enclosing.get()):
            raise CancelledError
        return work(item)

    pending = list(items)
    threaded = jobs > 1 and len(pending) > 1
    outcomes = (
        _in_threads(unless_abandoned, pending, jobs) if threaded else (unless_abandoned(i) for i in pending)
    )
    results = []
    with closing(outcomes):
        for result in outcomes:
            results.append(result)
            if stage:
                progress.report(stage, len(results), len(pending))
    return results


def interruptibly(work: Callable[[], Result]) -> Result:
    """Run a long call that never looks for Ctrl-C, while the main thread stays free to hear it.

    After Ctrl-C, `work` goes on until it ends or comes to an item of a `thread_map`.
    """
    if threading.current_thread() is not threading.main_thread():
        return work()
    future: Future[Result] = Future()
    context, ended = copy_context(), threading.Event()
    context.run(_enclosing.set, (ended,))
    thread, errands = _errand_thread(os.getpid())
    try:
        errands.put(partial(context.run, _settle, future, work))
        return _result(future)
    finally:
        if not future.done():  # the thread stays with its call, and the next call gets a new one
            ended.set()
            errands.put(None)
            _errand_thread.cache_clear()
            _abandoned.append(thread)
            atexit.register(await_abandoned)


def await_abandoned() -> None:
    """Let abandoned calls end, if they soon do. One that enters Java while that shuts down hangs the exit."""
    while _abandoned:
        _abandoned.pop().join(PATIENCE)


def _in_threads(
    work: Callable[[Item], Result], items: list[Item], jobs: int
) -> Generator[Result, None, None]:
    futures: list[Future[Result]] = [Future() for _ in items]
    queue = iter(list(zip(items, futures, strict=True)))
    ended = threading.Event()

    def serve() -> None:
        _enclosing.set((*_enclosing.get(), ended))
        for item, future in queue:
            _settle(future, partial(work, item))

    try:
        for _ in range(min(jobs, len(items))):
            _pool(os.getpid()).submit(copy_context().run, serve)
        for future in futures:
            yield _result(future)
    finally:
        ended.set()


def _result(future: Future[Result]) -> Result:
    """On Windows, Ctrl-C is heard only between waits."""
    while not wait([future], _HEARING).done:
        pass
    return future.result()


def _settle(future: Future[Result], work: Callable[[], Result]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


@cache
def _errand_thread(process: int) -> tuple[threading.Thread, SimpleQueue[Callable[[], None] | None]]:
    """A daemon thread and its queue. Unlike the pool's threads, it cannot hold up the exit."""
    queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def serve() -> None:
        while errand := queue.get():
            errand()
            del errand  # and with it the data that it holds

    thread = threading.Thread(target=serve, name="weka-impute-call", daemon=True)
    thread.start()
    return thread, queue


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads are kept, since the JVM never forgets one that has called it. A forked child has none of them.

    They start on demand, and the limit is out of reach so that nested maps cannot starve each other.
    """
    return ThreadPoolExecutor(max_workers=100_000, thread_name_prefix="weka-impute")
