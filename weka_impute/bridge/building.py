"""Trains a WEKA classifier so that it is either whole or an error."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from weka_impute.bridge.jvm import java_class
from weka_impute.bridge.shutdown import long_call


def build_classifier(classifier: Any, instances: Any) -> None:
    """Call it inside `java_errors`.

    An ensemble's threads only print their errors, and it then votes with half-built members. So after any
    sign of trouble it is built again in one thread, which gives the same members or raises.
    """
    if not hasattr(classifier, "getNumExecutionSlots") or classifier.getNumExecutionSlots() == 1:
        long_call(lambda: classifier.buildClassifier(instances))
        return
    # Printing needs memory too, but Java always clears soft references before it runs out.
    canary = java_class("java.lang.ref.SoftReference")(java_class("java.lang.Object")())
    with _overheard.listening() as printed:
        before = printed.size()
        long_call(lambda: classifier.buildClassifier(instances))
        troubled = printed.size() > before or canary.get() is None
    if troubled:
        classifier.setNumExecutionSlots(1)
        build_classifier(classifier, instances)


class _Overheard:
    """Java's standard error, which is diverted for as long as any thread listens."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners = 0

    @contextmanager
    def listening(self) -> Iterator[Any]:
        system = java_class("java.lang.System")
        with self._lock:
            if not self._listeners:
                self._usual, self._printed = system.err, java_class("java.io.ByteArrayOutputStream")()
                system.setErr(java_class("java.io.PrintStream")(self._printed))
            self._listeners += 1
        try:
            yield self._printed
        finally:
            with self._lock:
                self._listeners -= 1
                if not self._listeners:
                    system.setErr(self._usual)


_overheard = _Overheard()
