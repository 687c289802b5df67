"""How large an input may be. Each limit lies far above real files; past it, the refusal is quick."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

from weka_impute.errors import ImputeError

COLUMNS = 1_000_000
LABELS = 5_000_000  # declared for one ARFF attribute
LINE_BYTES = 128_000_000
NESTING = 16  # of relational attributes, of option strings and of stages
# A file that is read whole needs at least this many times its unpacked size, and its cells likewise.
COPIES = 4

TOO_DEEP = f"nested deeper than the limit of {NESTING} levels: flatten them"
TOO_MANY_LABELS = f"more than the limit of {LABELS:,} labels: give the column the type string"

_CONTROL_GROUPS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory() -> float:
    """The bytes that this process can have: the machine's, its container's or its own cap, if lower."""
    if sys.platform == "win32":
        return math.inf
    import resource

    caps = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CONTROL_GROUPS:
        with suppress(OSError, ValueError):
            caps.append(int(Path(path).read_text()))
    return min(cap for cap in caps if cap > 0)


def size_text(size: float) -> str:
    """
    >>> size_text(128e6), size_text(2.46e9), size_text(4e12)
    ('128 MB', '2.5 GB', '4,000 GB')
    """
    return f"{size / 1e6:.0f} MB" if size < 1e9 else f"{size / 1e9:,.{int(size < 1e10)}f} GB"


def check_columns(count: int, name: str) -> None:
    if count > COLUMNS:
        raise ImputeError(
            f"{name} has more than the limit of {COLUMNS:,} columns: leave some out, or swap rows and columns"
        )


def check_line(length: int, name: str) -> None:
    if length > LINE_BYTES:
        raise ImputeError(
            f"{name} has a line longer than the limit of {size_text(LINE_BYTES)}: check that it is a table, "
            "and that its quotes are closed"
        )


def check_unpacked(size: int, name: str) -> None:
    """For a file's text or its cells, when all of it is to be held."""
    if size > 1 << 20 and size > (most := memory() / COPIES):
        raise ImputeError(
            f"{name} unpacks to more than the limit of {size_text(most)}, which is 1/{COPIES} of the memory: "
            "fit on some of its rows with --save, then fill it in its own format with --model, which streams"
        )
