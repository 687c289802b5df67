"""Keeps BLAS to one thread while a fit runs its own."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On small products, BLAS's threads only spin against ours, which can cost ten times the work itself.

    SciPy has a BLAS of its own, which counts only if it is imported beforehand. Also works as a decorator.
    """
    with _controller(len(sys.modules)).limit(limits=1, user_api="blas"):
        yield


@lru_cache(maxsize=1)
def _controller(modules: int) -> Any:
    """Finding the libraries takes longer than a small fit, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
