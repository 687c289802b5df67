"""Progress as events: the library reports, and whoever called it may listen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, done: int = 0, total: int = 0) -> None:
    """Say that `done` of a stage's `total` steps are finished. With no total, `stage` is a notice."""
    if listener := _listener.get():
        listener(stage, done, total)


@contextmanager
def listen(listener: Listener | None) -> Iterator[None]:
    """Send the reports made inside the block to `listener(stage, done, total)`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
