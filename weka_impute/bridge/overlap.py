"""A change to the whole process that lasts for as long as any thread needs it."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Overlapping(Generic[Value]):
    """A context that the first thread to come enters, and the last to go leaves. All get its value."""

    def __init__(self, context: Callable[[], AbstractContextManager[Value]]) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> Value:
        with self._lock:
            if not self._users:
                self._entered = self._context()
                self._value = self._entered.__enter__()
            self._users += 1
            return self._value

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._entered.__exit__(None, None, None)
