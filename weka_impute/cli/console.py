"""What a command tells the user on standard error: messages, and progress on a terminal."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from weka_impute.common import progress

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n}/{total} [{elapsed}<{remaining}]"


def say(text: str) -> None:
    """A message that nobody can hear is no reason to give up the work."""
    with suppress(OSError):
        print(text, file=sys.stderr)
    flush_or_discard(sys.stderr)


def flush_or_discard(stream: TextIO | None) -> None:
    """What a full disk or closed pipe has left in a buffer would make Python's last flush complain."""
    if stream is None:
        return
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def showing_progress(quiet: bool = False) -> Iterator[None]:
    """Notices are always shown; a bar only on a terminal."""
    display = _Display()
    try:
        with progress.listen(None if quiet else display.show):
            yield
    finally:
        display.close()


class _Display:
    def __init__(self) -> None:
        self._bar: Any = None
        self._lock = threading.Lock()

    def show(self, stage: str, done: int, total: int) -> None:
        with self._lock:
            if not total:
                self.close()
                say(stage)
            elif sys.stderr.isatty():
                self._advance(stage, done, total)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _advance(self, stage: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if self._bar is None or (self._bar.desc, self._bar.total) != (stage, total):
            self.close()
            self._bar = tqdm(desc=stage, total=total, leave=False, bar_format=_BAR)
        self._bar.update(done - self._bar.n)
