"""Numba's disk cache, made safe against damage and side-by-side compiling, and quicker to load from.

It rests on Numba's private names. Whatever fails here only means that a kernel is compiled again.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_NEWEST_TRIED = (0, 68)


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _CheckedFiles(stem, self._impl.locator.get_source_stamp())

    def load_overload(self, *arguments: Any, **named: Any) -> Any:
        with suppress(Exception):
            if numba.version_info.short > _NEWEST_TRIED:
                return super().load_overload(*arguments, **named)
            # Numba's own first imports all that compiling needs, SciPy included, which takes 0.2 s. Code that
            # needed more of that setup would crash rather than raise, hence the bound on the version.
            rtsys.initialize(arguments[1])
            return self._load_overload(*arguments)
        return None

    def save_overload(self, *arguments: Any, **named: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments, **named)


class _CheckedFiles:
    """A file for each signature, with a checksum: LLVM would run damaged machine code.

    Numba's own files are numbered in an index, so two processes can give one number to different signatures.
    """

    def __init__(self, stem: Path, source_stamp: Any) -> None:
        self._stem, self._edition = stem, repr((numba.__version__, source_stamp)).encode()

    def load(self, key: Any) -> Any:
        checksum, _, content = self._path(key).read_bytes().partition(b"\n")
        return pickle.loads(content) if checksum == self._checksum(content) else None

    def save(self, key: Any, data: Any) -> None:
        content = dumps(data)
        self._path(key).write_bytes(self._checksum(content) + b"\n" + content)

    def _path(self, key: Any) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, content: bytes) -> bytes:
        return hashlib.sha256(self._edition + content).hexdigest().encode()
