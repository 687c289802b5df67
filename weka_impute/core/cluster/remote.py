"""What runs on a Dask worker."""

import pickle
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from importlib import import_module
from typing import Any

from weka_impute import __version__
from weka_impute.common import progress
from weka_impute.common.parallel import Overlapping
from weka_impute.learners.blas import one_blas_thread

_lock = threading.Lock()
_keeper = ThreadPoolExecutor(1)  # threadpoolctl lets only the thread that set a limit lift it


def entry_point() -> Callable[..., Any]:
    """A function that calls pickled work with arguments, once it has checked the worker's version.

    It is nested and uses no global, so it is pickled by value. That lets it speak on a worker that lacks the
    package, and the scheduler, which unpickles every graph, needs no weka-impute.
    """
    wanted = __version__

    def weka_impute_task(work: bytes | None = None, *arguments: Any) -> Any:
        import socket
        import sys
        from importlib.util import find_spec

        found = find_spec("weka_impute") and getattr(__import__("weka_impute"), "__version__", None)
        if found != wanted:
            has = f"weka-impute {found}" if found else "no weka-impute"
            raise ImportError(
                f"a Dask worker on {socket.gethostname()} ({sys.executable}) has {has}: "
                f"install version {wanted} on every worker, and restart them"
            )
        if work is None:
            return None
        from weka_impute.core.cluster.remote import perform

        return perform(work, *arguments)

    return weka_impute_task


def perform(work: bytes, *arguments: Any) -> Any:
    with _lock:
        function = _unpickled(work)
    # The second limit is for a BLAS in which each thread has its own.
    with _one_blas_thread_for_all, one_blas_thread(), progress.listen(None):
        return function(*arguments)


@lru_cache(maxsize=2)
def _unpickled(work: bytes) -> Callable[..., Any]:
    """A model is unpacked once for all partitions, and keeps what it prepares for its first."""
    return pickle.loads(work)


@Overlapping
@contextmanager
def _one_blas_thread_for_all() -> Iterator[None]:
    """OpenBLAS's limit is the whole process's, so it must hold until a worker's last task has finished."""
    import_module("scipy.linalg")  # so that its BLAS is limited too
    limit = ExitStack()
    _keeper.submit(limit.enter_context, one_blas_thread()).result()
    try:
        yield
    finally:
        _keeper.submit(limit.close).result()
