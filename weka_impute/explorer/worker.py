"""The long-lived process that serves the WEKA package over its standard input and output."""

import os
import queue
import signal
import sys
import threading
import time
import traceback
import warnings
from typing import Any, BinaryIO

from weka_impute.common import progress
from weka_impute.errors import ImputeError, ImputeWarning, speaking_flags
from weka_impute.explorer import wire
from weka_impute.explorer.batches import Models, filter_batch
from weka_impute.explorer.catalog import stamp
from weka_impute.explorer.wire import Request, Tag

# Every version must greet in this way, so that any other can tell the user about the mismatch.
GREETING = "weka-impute worker "
_SECONDS_BETWEEN_PROGRESS = 0.1


@speaking_flags(of_weka=True)
def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches WEKA and us together: end without a trace
    incoming, outgoing = _take_pipes()
    replies, models = _Replies(outgoing), Models()
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(incoming, requests), daemon=True).start()
    replies.send(f"\n{GREETING}{stamp()}\n".encode())
    warnings.showwarning = replies.warn
    warnings.simplefilter("always", ImputeWarning)
    with progress.listen(replies.report):
        while True:
            replies.send(_answer(requests.get(), models))


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Keep the pipes to ourselves: whatever a library or a learner prints goes to standard error."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _receive(incoming: BinaryIO, requests: "queue.SimpleQueue[Request]") -> None:
    """Runs beside the work, so that the worker ends at once when WEKA does, even if WEKA is killed."""
    try:
        while True:
            requests.put(wire.read_request(incoming))
    except EOFError:
        os._exit(0)
    except BaseException as error:
        print(
            error if isinstance(error, ImputeError) else traceback.format_exc(), file=sys.stderr, flush=True
        )
        os._exit(1)


def _answer(request: Request, models: Models) -> bytes:
    try:
        outcome = filter_batch(request, models)
        return wire.message(Tag.FORGOTTEN) if outcome is None else wire.done(request.table, outcome)
    except ImputeError as error:
        return wire.message(Tag.ERROR, str(error))
    except MemoryError:
        remedy = "use fewer rows or columns, or a lighter method such as MeanMode"
        return wire.message(Tag.ERROR, f"Python ran out of memory: {remedy}")
    except Exception as error:
        traceback.print_exc()
        return wire.message(Tag.ERROR, f"weka-impute failed ({error!r}). Please report it, with WEKA's log.")


class _Replies:
    """Whole messages to WEKA, from any thread."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._lock = threading.Lock()
        self._next_progress = 0.0

    def send(self, message: bytes) -> None:
        with self._lock:
            self._stream.write(message)
            self._stream.flush()

    def report(self, stage: str, done: int, total: int) -> None:
        if not total:
            self.send(wire.message(Tag.LOG, stage))
        elif time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + _SECONDS_BETWEEN_PROGRESS
            self.send(wire.message(Tag.PROGRESS, f"{stage} ({done:,} of {total:,} done)"))

    def warn(self, message: Warning | str, *_: Any, **__: Any) -> None:
        self.send(wire.message(Tag.WARNING, str(message)))


if __name__ == "__main__":
    main()
