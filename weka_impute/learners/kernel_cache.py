"""Numba's disk cache, made safe for processes that compile side by side, and quicker to load from."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _NamedBySignature

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, SciPy included, which takes 0.2 s."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """A full disk costs the next run a compilation, not this run its result."""
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _NamedBySignature(IndexDataCacheFile):
    """Numba numbers a function's files, so two processes can give one number to different signatures."""

    def save(self, key: Any, data: Any) -> None:
        digest = hashlib.sha256(repr((self._version, self._source_stamp, key)).encode()).digest()
        name = self._data_name(int.from_bytes(digest[:6]))
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})
