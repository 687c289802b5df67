"""The `kernel` decorator. Importing this module loads Numba, so import kernels inside functions."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core import event

from weka_impute.common import progress
from weka_impute.common.collector import collector_paused

# For each kernel, its module; and the modules whose compiling has been announced.
_modules: dict[Any, str] = {}
_announced: set[str] = set()


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function on its first call, to run without the GIL, and cache it on disk.

    Use it as `@kernel` or with Numba's options, as `@kernel(inline="always")`. Division by zero gives an
    infinity, as in NumPy. Numba notices a change only in the kernel's own file, so a kernel should not call
    one from another module.
    """
    if function is None:
        return partial(kernel, **options)
    options = {name: value for name, value in options.items() if not name.startswith("_") or _knows(name)}
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    # Numba tries the install folder, then the user's cache. With neither writable, or with a Numba whose
    # private names have changed, each process compiles.
    with suppress(Exception):
        from weka_impute.learners.kernel_cache import KernelCache

        compiled.compile = collector_paused(compiled.compile)
        compiled._cache = KernelCache(function)
    _modules[compiled] = function.__module__
    return compiled


def _knows(private_option: str) -> bool:
    """Such an option only buys speed: `_nrt=False` spares the counting of references to arrays."""
    with suppress(ImportError):
        from numba.core.cpu import CPUTargetOptions

        return hasattr(CPUTargetOptions, private_option)
    return False


class _Announcer(event.Listener):
    """Hears of real compilations only: loading from the cache raises no event."""

    def on_start(self, started: Any) -> None:
        module = _modules.get(started.data["dispatcher"])
        if module and module not in _announced:
            _announced.add(module)
            topic = module.rpartition(".")[2].removesuffix("_kernels").removesuffix("_kernel")
            progress.report(f"Compiling the {topic.replace('_', ' ')} code; this happens once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
