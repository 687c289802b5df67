"""The tasks of a comparison. Each is independent of the others and can be pickled."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module

import numpy as np

from weka_impute.bridge.classification import accuracy
from weka_impute.common import progress
from weka_impute.common.parallel import interruptibly
from weka_impute.common.wording import listed
from weka_impute.core.cluster.mapping import spread_map
from weka_impute.errors import ImputeError
from weka_impute.evaluation import measures
from weka_impute.evaluation.measures import ColumnError, aligned
from weka_impute.imputers import Imputer
from weka_impute.learners.blas import one_blas_thread
from weka_impute.table import Floats, Ints, Table


@dataclass(frozen=True)
class Measurement:
    failure: str | None = None
    seconds: float = 0.0  # of one core, to fit and fill
    errors: dict[int, ColumnError] = field(default_factory=dict)
    accuracies: dict[str, float | str] = field(default_factory=dict)  # by classifier; text is a failure


@dataclass(frozen=True, eq=False)
class Task:
    method: str | None  # None stands for leaving the gaps open
    imputer: Imputer
    seed: int

    def run(self) -> Measurement:
        raise NotImplementedError

    def fresh_imputer(self) -> Imputer:
        seeded = type(self.imputer)(random_state=self.seed % 2**32)
        return seeded.set_params(**self.imputer.changed_options() | {"n_jobs": 1})


@dataclass(frozen=True, eq=False)
class ErrorTask(Task):
    """Fill one set of hidden cells, and measure the error."""

    true: Table
    holed: Table

    def run(self) -> Measurement:
        started = time.thread_time()
        filled = self.fresh_imputer().fit_transform(self.holed)
        seconds = time.thread_time() - started
        filled = aligned(self.true, filled)[1]
        if (left := (filled.gaps & ~self.true.gaps).any(axis=0)).any():
            raise ImputeError(
                f"it leaves gaps in {listed([self.true.names[at] for at in np.flatnonzero(left)])}"
            )
        return Measurement(seconds=seconds, errors=measures.column_errors(self.true, self.holed, filled))


@dataclass(frozen=True, eq=False)
class AccuracyTask(Task):
    """Fit the imputer on the training rows, fill them and the test rows, and train and test classifiers."""

    holed: Table
    train: Ints
    test: Ints
    classifiers: tuple[str, ...]

    def run(self) -> Measurement:
        imputer, test = self.fresh_imputer(), self.holed.take(self.test)
        train = imputer.fit_transform(self.holed.take(self.train))
        # A method may read the class, as the per-class mean does. A test row's must not reach it.
        filled = imputer.transform(_with_class_values(test, np.nan))
        test = _with_class_values(filled, test.cells[:, test.class_index])
        return Measurement(accuracies={name: _accuracy(name, train, test) for name in self.classifiers})


Mapper = Callable[[Callable[[Task], Measurement], Sequence[Task]], Iterable[Measurement]]


def run_task(task: Task) -> Measurement:
    """A failure is a measurement like any other, so that it does not end the comparison."""
    try:
        with progress.listen(None):
            return interruptibly(task.run)  # which also keeps all the work on the thread that is timed
    except Exception as error:
        return Measurement(failure=_explain(error))


def map_tasks(work: Callable[[Task], Measurement], tasks: Sequence[Task], jobs: int) -> list[Measurement]:
    import_module("scipy.linalg")  # so that its BLAS is limited too
    with one_blas_thread():
        return spread_map(work, tasks, jobs, "comparing")


def _accuracy(classifier: str, train: Table, test: Table) -> float | str:
    try:
        return accuracy(classifier, train, test)
    except ImputeError as error:
        return str(error)


def _with_class_values(table: Table, values: Floats | float) -> Table:
    cells = table.cells.copy()
    cells[:, table.class_index] = values
    return replace(table, cells=cells)


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "it ran out of memory"
    return " ".join((str(error) if isinstance(error, ImputeError) else repr(error)).split())
