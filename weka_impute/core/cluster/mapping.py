"""Sends independent tasks to a Dask cluster while the caller asks for it, and else to threads."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any

from weka_impute.common import progress
from weka_impute.common.parallel import Item, Result, thread_map

if TYPE_CHECKING:
    from weka_impute.core.cluster.connection import Cluster

# Not an option of any imputer: it must reach no model file, pickle or WEKA configuration.
_current: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(scheduler: Any) -> Iterator[None]:
    """Inside the block, `compare`, the selections of `mlp` and `svm`, and the studies run on a Dask cluster.

    `scheduler` is an address such as "tcp://127.0.0.1:8786", or a `distributed.Client`. None changes nothing.
    The workers need this version of weka-impute and none of your files. Results are the same as without them.

    >>> with on_cluster(None):
    ...     spread_map(abs, [-1, 2], jobs=1, stage="Measuring")
    [1, 2]
    """
    if scheduler is None:
        yield
        return
    from weka_impute.core.cluster.connection import Cluster

    with Cluster.reached(scheduler) as cluster:
        token = _current.set(cluster)
        try:
            yield
        finally:
            _current.reset(token)


def cluster_mapper() -> Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]] | None:
    """Inside `on_cluster`, a `map` whose results come in any order."""
    cluster = _current.get()
    return cluster.unordered if cluster else None


def spread_map(work: Callable[[Item], Result], items: Iterable[Item], jobs: int, stage: str) -> list[Result]:
    """`thread_map` for work that can be pickled and changes nothing, and so can run on a cluster."""
    if not (mapper := cluster_mapper()):
        return thread_map(work, items, jobs, stage)
    pending, results = list(items), {}
    for position, result in mapper(partial(_numbered, work), enumerate(pending)):
        results[position] = result
        progress.report(stage, len(results), len(pending))
    return [results[position] for position in range(len(pending))]


def _numbered(work: Callable[[Item], Result], numbered: tuple[int, Item]) -> tuple[int, Result]:
    return numbered[0], work(numbered[1])
