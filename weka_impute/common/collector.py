"""Keeps Python's garbage collector still during work that would set it off again and again, in vain.

After each of Java's collections, JPype has Python scan all its own objects while every thread waits. Numba's
compiler makes so many objects that scanning them takes an eighth of its time.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from weka_impute.common.parallel import Overlapping


@Overlapping
@contextmanager
def collector_paused() -> Iterator[None]:
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
