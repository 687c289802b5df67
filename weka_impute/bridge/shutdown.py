"""Lets the process end cleanly while Java is still busy with work that was cut short.

Python aborts if a thread comes back from Java while it finalises. Destroying the JVM at exit rules that
out, but waits for an ensemble's threads, which may never end.
"""

import atexit
import threading
from collections.abc import Callable
from typing import Any

from weka_impute.common.parallel import PATIENCE, Result, await_abandoned, interruptibly

_callers: dict[threading.Thread, Any] = {}  # the threads in a long call, as Python and as Java know them


def long_call(work: Callable[[], Result]) -> Result:
    """Run a call into Java that Ctrl-C may abandon. Use it inside `java_errors`."""
    import jpype

    def noted() -> Result:
        _callers[threading.current_thread()] = jpype.JClass("java.lang.Thread").currentThread()
        try:
            return work()
        finally:
            del _callers[threading.current_thread()]

    return interruptibly(noted)


def abandon_java_threads() -> None:
    """Do not wait at exit for the threads that a build has left behind."""
    _configure(destroy_jvm=False)
    atexit.unregister(_before_exit)
    atexit.register(_before_exit)  # later than JPype's own handler, so it runs first


def disown_jvm() -> None:
    """For a forked child, where the JVM's threads are gone and any call would hang."""
    _configure(onexit=False)
    atexit.unregister(_before_exit)


def _before_exit() -> None:
    import jpype

    if not jpype.isJVMStarted():
        return
    await_abandoned()
    java_thread = jpype.JClass("java.lang.Thread")
    if all(
        t.isDaemon() or t == java_thread.currentThread() for t in java_thread.getAllStackTraces().keySet()
    ):
        _configure(destroy_jvm=True)
        return
    # The JVM has to outlive Python, so end the threads that could enter Python from it.
    for caller, in_java in _callers.copy().items():
        in_java.interrupt()  # an ensemble stops waiting for its members
        caller.join(PATIENCE)
    jpype.JClass("org.jpype.ref.JPypeReferenceQueue").getInstance().stop()


def _configure(**settings: bool) -> None:
    import jpype.config

    vars(jpype.config).update(settings)
