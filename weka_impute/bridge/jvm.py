"""Starts the JVM on first need, or uses the one that is running, and turns its exceptions into errors."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from weka_impute.bridge import launch, shutdown
from weka_impute.errors import ImputeError

_starting = threading.Lock()
_setting_up = threading.RLock()
_inherited = False  # whether this process was forked from one with a JVM


def java_class(name: str) -> Any:
    import jpype

    if _inherited:
        raise ImputeError(
            "Java does not work in a forked process: start workers with "
            'multiprocessing.get_context("spawn") or joblib, or use a native method'
        )
    with _starting:
        if not jpype.isJVMStarted():
            launch.start()
    with _setting_up:
        return _loaded(name)


@contextmanager
def java_errors(doing: str) -> Iterator[None]:
    """Raise a Java exception as an ImputeError that begins with `doing`. Also works as a decorator."""
    import jpype

    out_of_memory = java_class("java.lang.OutOfMemoryError")  # while there is memory to load it
    try:
        yield
    except out_of_memory:
        shutdown.abandon_java_threads()
        raise ImputeError(
            f"{doing}: Java ran out of memory. Use a native method, or allow more with "
            "JAVA_TOOL_OPTIONS=-Xmx8g"
        ) from None
    except jpype.JException as error:
        cause = " ".join(str(error.getMessage() or error.getClass().getSimpleName()).split())
        raise ImputeError(f"{doing}: {cause}") from None
    except KeyboardInterrupt:
        shutdown.abandon_java_threads()
        raise


@contextmanager
def java_setup(doing: str) -> Iterator[None]:
    """`java_errors` for short work that makes Java objects, which threads must take turns at.

    JPype wraps a class when it first meets it, even as a parameter of another overload, and a second
    thread that comes upon the unfinished wrapper crashes the process.
    """
    with java_errors(doing), _setting_up:
        yield


@cache
def _loaded(name: str) -> Any:
    import jpype

    try:
        return jpype.JClass(name)
    except (TypeError, jpype.JException):
        raise ImputeError(
            f"the JVM that is running has no class {name}: start it with WEKA 3.8.6 or later on its class "
            "path, as weka.core.jvm.start() does, or leave the start to weka-impute"
        ) from None


def _after_fork() -> None:
    """The JVM's own threads stay with the parent, so the child would hang at its first collection."""
    global _inherited
    if (jpype := sys.modules.get("jpype")) and (_starting.locked() or jpype.isJVMStarted()):
        _inherited = True
        shutdown.disown_jvm()
        # JPype has Java collect too, whenever Python does after its memory has grown.
        gc.callbacks[:] = [call for call in gc.callbacks if getattr(call, "__module__", "") != "_jpype"]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
