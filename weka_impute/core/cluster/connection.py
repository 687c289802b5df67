"""A connection to a Dask scheduler, which runs independent tasks on its workers."""

import asyncio
import pickle
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Self

from weka_impute.common import progress
from weka_impute.common.parallel import Item, Result
from weka_impute.core.cluster.remote import entry_point
from weka_impute.errors import ImputeError

try:
    import cloudpickle
    import distributed
except ImportError:
    raise ImputeError(
        'a scheduler needs Dask: run pip install ".[dask]" in the folder of weka-impute'
    ) from None

CONNECT_SECONDS = 5
PATIENCE_SECONDS = 60  # with a cluster that has no worker
_POLL_SECONDS = 1
_TASKS_PER_THREAD = 2  # one at work, and one ready


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self._address = client, client.scheduler.address

    @classmethod
    @contextmanager
    def reached(cls, scheduler: Any) -> Iterator[Self]:
        """From an address, or from the caller's own `distributed.Client`, which is left open."""
        with ExitStack() as stack:
            if not isinstance(scheduler, distributed.Client):
                scheduler = _connect(scheduler)
                stack.callback(scheduler.close)
            elif scheduler.status != "running":
                raise ImputeError("this Dask client is closed: make a new one, or give the address")
            cluster = cls(scheduler)
            cluster._check_workers()
            yield cluster

    def unordered(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """`work` on each item, as results arrive. An item is taken only when a worker is nearly free.

        The scheduler holds each task's data, and so can give a lost worker's tasks to another. It could not
        if the data were scattered.
        """
        packed, waiting = cloudpickle.dumps(partial(_on_pickles, work)), enumerate(items)
        running: set[Any] = set()
        finished: SimpleQueue[Any] = SimpleQueue()
        try:
            while True:
                room = _TASKS_PER_THREAD * self._count_threads() - len(running)
                for position, item in islice(waiting, max(room, 0)):
                    running.add(future := self._submit(packed, item, position))
                    future.add_done_callback(finished.put)
                if not running:
                    return
                with suppress(Empty):
                    future = finished.get(timeout=_POLL_SECONDS)
                    result = self._result(future)
                    running.remove(future)
                    yield result
        finally:
            for future in running:
                future.release()  # so that, after an error or Ctrl-C, those that wait are not begun

    def _submit(self, work: bytes, item: Any, position: int) -> Any:
        with self._explaining(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # its advice is to scatter
            return self._client.submit(
                entry_point(), work, cloudpickle.dumps(item), pure=False, priority=-position
            )

    def _result(self, future: Any) -> Any:
        with self._explaining():
            while future.status != "error":
                with suppress(TimeoutError):  # the worker was lost after it had finished
                    return pickle.loads(future.result(timeout=PATIENCE_SECONDS))
                self._count_threads()
        with self._explaining(lost=()):  # a task's own OSError is no lost connection
            return future.result()

    def _check_workers(self) -> None:
        """Each task checks too, since workers may join later."""
        with self._explaining():
            for answer in self._client.run(entry_point(), on_error="return").values():
                if isinstance(answer, ImportError):
                    raise answer

    def _count_threads(self) -> int:
        """Waits for a worker if there is none, as when the only one is being restarted."""
        if not (threads := self._threads_now()):
            progress.report(f"Waiting for a worker to join {self._address}.")
        end = time.monotonic() + PATIENCE_SECONDS
        while not threads:
            if time.monotonic() > end:
                raise ImputeError(
                    f"the Dask scheduler has had no worker for {PATIENCE_SECONDS} seconds: "
                    f"start one with `dask worker {self._address}`"
                )
            time.sleep(_POLL_SECONDS)
            threads = self._threads_now()
        return threads

    def _threads_now(self) -> int:
        with self._explaining():
            if self._client.status != "running":
                raise ConnectionError
            return sum(self._client.nthreads().values())  # scheduler_info() lists only five workers

    @contextmanager
    def _explaining(
        self, lost: tuple[type[BaseException], ...] = (OSError, CancelledError)
    ) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise ImputeError(str(error)) from None
        except distributed.KilledWorker:
            raise ImputeError(
                "one task ended every Dask worker that tried it, most likely for lack of memory: "
                "raise the workers' --memory-limit, or use fewer rows"
            ) from None
        except lost:
            raise ImputeError(
                f"lost the Dask scheduler at {self._address}: start it again, and repeat the run"
            ) from None


def _connect(address: Any) -> Any:
    example = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
    if not isinstance(address, str) or not address.strip():
        raise ImputeError(f"{address!r} is no scheduler: {example}")
    address = address.strip()
    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has an event loop already
            kind = thread.submit(asyncio.run, _identify(address)).result()
        if kind.endswith("Scheduler"):
            # As the default client, it would also take over the caller's own Dask work.
            return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, MemoryError, OverflowError):  # Dask reads another server's greeting as a huge length
        pass
    except (ValueError, TypeError, RuntimeError) as error:
        raise ImputeError(f"cannot connect to {address} ({error}): {example}") from None
    raise ImputeError(f"no Dask scheduler answers at {address}: start one, or {example}")


async def _identify(address: str) -> str:
    """A Client's timeout leaves out the handshake, so it waits for ever on a server that is not Dask's."""
    security = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, connection_args=security) as peer:
        return (await asyncio.wait_for(peer.identity(), CONNECT_SECONDS))["type"]


def _on_pickles(work: Callable[[Any], Any], item: bytes) -> bytes:
    """Bytes both ways, so that Dask neither looks into the items nor needs their classes."""
    return cloudpickle.dumps(work(pickle.loads(item)))
