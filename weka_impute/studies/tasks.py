"""Independent pieces of work, run in parallel, each of which leaves a record so that it is done only once."""

import hashlib
import json
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from weka_impute import __version__
from weka_impute.common import progress
from weka_impute.common.parallel import count_jobs
from weka_impute.errors import ImputeError, ImputeWarning
from weka_impute.io.atomic import replacing
from weka_impute.table import Table

Record = dict[str, Any]
"""A task's kind and settings, what it measured, and its processor time as `seconds`."""

Mapper = Callable[[Callable[["Task"], Record], Iterable["Task"]], Iterable[Record]]
"""Like `map`, but the results may come in any order."""


@dataclass(frozen=True, eq=False)
class Task:
    """Its fields are all that the result depends on, data included, so it can be sent to any machine."""

    def run(self) -> dict[str, Any]:
        raise NotImplementedError

    @cached_property
    def settings(self) -> Record:
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return json.loads(json.dumps({"kind": type(self).__name__, **given}, default=_plain))

    @cached_property
    def key(self) -> str:
        return _digest(json.dumps([__version__, self.settings], sort_keys=True).encode())


@dataclass(frozen=True)
class StudyLog:
    records: list[Record]  # in the order of the tasks
    planned: int
    failures: list[str]

    def of(self, kind: type[Task]) -> list[Record]:
        return [record for record in self.records if record["kind"] == kind.__name__]


def run_tasks(tasks: Sequence[Task], folder: Path, mapper: Mapper, minutes: float | None = None) -> StudyLog:
    """Run, in order, the tasks that have no record in `folder`. After `minutes` no more are started.

    Records of other tasks stay in the folder and are not read. A task that fails is tried again next time.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ImputeError(f"cannot create {folder}: {error.strerror}; choose another folder") from None
    planned = {task.key: task for task in tasks}
    done = {key: record for key in planned if (record := _read(folder / f"{key}.json"))}
    end = time.monotonic() + 60 * (np.inf if minutes is None else minutes)
    waiting = [task for key, task in planned.items() if key not in done]
    failures = []
    for record in mapper(perform, takewhile(lambda _: time.monotonic() < end, waiting)):
        if "failure" in record:
            failures.append(record["failure"])
        else:
            with replacing(folder / f"{record['key']}.json") as stream:
                stream.write(json.dumps(record).encode())
            done[record["key"]] = record
        progress.report("Tasks", len(done) + len(failures), len(planned))
    return StudyLog([done[key] for key in planned if key in done], len(planned), failures)


def perform(task: Task) -> Record:
    """What a worker does with a task: on one thread, and quietly."""
    start = time.process_time()
    try:
        with threadpool_limits(1), progress.listen(None), warnings.catch_warnings():
            warnings.simplefilter("ignore", ImputeWarning)  # as_original's faults are what is being studied
            measured = task.run()
    except ImputeError as error:
        subject = " on ".join(task.settings[name] for name in ("method", "name") if name in task.settings)
        return {"failure": f"{subject}: {error}"}
    return task.settings | measured | {"key": task.key, "seconds": time.process_time() - start}


def process_map(jobs: int | None) -> Mapper:
    """Worker processes that last for the whole run, so that each starts one JVM. One job needs none."""

    def mapper(work: Callable[[Task], Record], tasks: Iterable[Task]) -> Iterator[Record]:
        from joblib import Parallel, delayed

        pool = Parallel(count_jobs(jobs), return_as="generator_unordered", batch_size=1, max_nbytes=None)
        return pool(map(delayed(work), tasks))

    return mapper


def seed_of(*parts: int) -> int:
    """One seed from several numbers, unrelated to that of any other numbers."""
    return int(np.random.SeedSequence(parts).generate_state(1)[0] >> 1)


def _read(path: Path) -> Record | None:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _plain(value: Any) -> Any:
    return _fingerprint(value) if isinstance(value, Table) else vars(value)


@lru_cache(maxsize=64)
def _fingerprint(table: Table) -> str:
    header = [table.class_index, [(a.kind, a.labels, a.integer, a.ordered) for a in table.attributes]]
    cells = np.where(table.gaps, np.inf, table.cells)  # a NaN has many spellings
    return _digest(json.dumps(header).encode() + cells.tobytes() + table.row_weights.tobytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def grouped(records: Iterable[Record], *names: str) -> dict[Any, list[Record]]:
    """The records by their value of one field, or their tuple of several, in the order of appearance."""
    groups: dict[Any, list[Record]] = {}
    for record in records:
        key = tuple(record[name] for name in names)
        groups.setdefault(key if len(names) > 1 else key[0], []).append(record)
    return groups


def matched(records: list[Record], methods: Iterable[str], *trial: str) -> list[Record]:
    """These methods' records of the trials that all of them have finished, which alone compare fairly."""
    wanted = set(methods)
    trials = grouped((record for record in records if record["method"] in wanted), *trial).values()
    return [record for each in trials if len(each) == len(wanted) for record in each]


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None and not np.isnan(value)]
    return float(np.mean(known)) if known else None


def mean_of(records: Iterable[Record], name: str) -> float | None:
    return mean(record[name] for record in records)


def standard_error(values: list[float]) -> float | None:
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
