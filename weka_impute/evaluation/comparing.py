"""`compare`: runs the experiment that shows which method suits a table."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from weka_impute.common.columns import with_class
from weka_impute.common.keywords import CompareKeywords, listing_options
from weka_impute.common.parallel import count_jobs
from weka_impute.errors import NotApplicableWarning, spoken
from weka_impute.evaluation import candidates
from weka_impute.evaluation.comparison import Accuracy, ComparedMethod, Comparison, Spread
from weka_impute.evaluation.experiment import CompareOptions, Experiment
from weka_impute.evaluation.measures import relative_to_baseline
from weka_impute.evaluation.tasks import (
    ErrorTask,
    Mapper,
    Measurement,
    Task,
    map_tasks,
    run_task,
)
from weka_impute.io.containers import to_table


@listing_options(CompareOptions)
def compare(
    data: Any,
    methods: candidates.Methods | None = None,
    *,
    mapper: Mapper | None = None,
    **options: Unpack[CompareKeywords],
) -> Comparison:
    """Hide known cells, let each method fill them, and rank the methods by their relative error.

    `methods` are names, texts such as "knn --n-neighbors 3" or imputers, in a list or in a dict that names
    them. By default they are the native methods that are quick on a table of this size, of which the
    slowest go on only if they win the first repeat, and interpolation if the table has a time. A method that
    fails is reported, and the others go on.

    With a nominal class, the methods are also ranked by the cross-validated accuracy of WEKA classifiers. In
    each fold the imputer is fitted on the training rows alone, and never sees the class of a test row.

    The work is a list of independent tasks. They run on threads, on a Dask cluster inside `on_cluster`, or
    through `mapper(function, tasks)` if it is given: `map`, or the `map` of a process pool. The figures, but
    for the times, do not depend on how they are run.

    Hidden cells stand in for the real gaps, so the ranking may mislead if those depend on their own values.

    >>> import numpy as np
    >>> x = np.linspace(0, 1, 50)
    >>> compare(np.column_stack([x, 2 * x, -x]), ["mean-mode", "em"]).best
    'em'
    """
    if isinstance(classifiers := options.get("classifiers"), str):
        options["classifiers"] = [classifiers]
    settings = CompareOptions().set_params(**options)
    settings.check_options()
    imputers = None if methods is None else candidates.named(methods)
    experiment = Experiment(with_class(to_table(data), settings.class_column), imputers, settings)
    mapper = mapper or partial(map_tasks, jobs=count_jobs(settings.n_jobs))
    with warnings.catch_warnings(action="ignore", category=NotApplicableWarning):  # of gaps not scored
        return _conclude(experiment, _run(experiment, mapper))


def _run(experiment: Experiment, mapper: Mapper) -> list[tuple[Task, Measurement]]:
    """All tasks, but for those of the slow methods that do not win the first repeat."""
    firsts = {task.method: task for task in reversed(experiment.tasks)}
    waiting = [t for t in experiment.tasks if t.method in experiment.on_trial and t is not firsts[t.method]]
    tasks = [task for task in experiment.tasks if task not in waiting]
    done = dict(zip(tasks, mapper(run_task, tasks), strict=True))
    errors = {
        name: relative_to_baseline(done[task].errors.values())
        for name, task in firsts.items()
        if name and not done[task].failure
    }
    best = min((error for name, error in errors.items() if name not in experiment.on_trial), default=math.inf)
    behind = {name: errors[name] for name in sorted(experiment.on_trial & set(errors)) if errors[name] > best}
    if behind:
        experiment.notes.append(
            f"Stopped after one repeat, as slow and behind its best error of {best:.3f}, unless --method "
            f"names them: {', '.join(f'{name} ({error:.3f})' for name, error in behind.items())}."
        )
    if tasks := [task for task in waiting if task.method in errors and task.method not in behind]:
        done.update(zip(tasks, mapper(run_task, tasks), strict=True))
    return [(task, measurement) for task, measurement in done.items() if task.method not in behind]


def _conclude(experiment: Experiment, done: Iterable[tuple[Task, Measurement]]) -> Comparison:
    repeats: dict[Any, list[Measurement]] = defaultdict(list)
    folds: dict[str | None, list[Measurement]] = defaultdict(list)
    for task, measurement in done:
        (repeats if isinstance(task, ErrorTask) else folds)[task.method].append(measurement)
    methods, failures = [], {}
    for name, runs in repeats.items():
        if failure := next((run.failure for run in runs if run.failure), None):
            failures[name] = failure
            folds.pop(name, None)
        else:
            methods.append(_summarize_method(name, runs, experiment.true.names))
    methods.sort(key=lambda method: method.error.mean)
    accuracies = [found for name in experiment.classifiers for found in _accuracies(name, folds, failures)]
    columns = tuple(experiment.true.names[index] for index in experiment.targets)
    notes = tuple(map(spoken, experiment.notes))
    return Comparison(tuple(methods), tuple(accuracies), failures, len(experiment.true), columns, notes)


def _accuracies(
    classifier: str, folds: dict[str | None, list[Measurement]], failures: dict[str, str]
) -> list[Accuracy]:
    """The highest first. What went wrong is added to `failures`, once if it did so after every method."""
    found, reasons = [], {}
    for method, runs in folds.items():
        shares: list[Any] = [run.failure or run.accuracies[classifier] for run in runs]
        if reason := next((share for share in shares if isinstance(share, str)), None):
            reasons[f"{classifier} after {method or 'no filling'}"] = reason
        else:
            found.append(Accuracy(classifier, method, Spread.of(shares)))
    failures |= {classifier: next(iter(reasons.values()))} if reasons and not found else reasons
    return sorted(found, key=lambda accuracy: -accuracy.share.mean)


def _summarize_method(name: str, measurements: Sequence[Measurement], names: Sequence[str]) -> ComparedMethod:
    """From the measurements of its repeats."""
    relative = (relative_to_baseline(measurement.errors.values()) for measurement in measurements)
    columns = {}
    for index in sorted({index for measurement in measurements for index in measurement.errors}):
        ratio = relative_to_baseline(
            measurement.errors[index] for measurement in measurements if index in measurement.errors
        )
        columns[names[index]] = None if math.isnan(ratio) else ratio
    seconds = float(np.median([measurement.seconds for measurement in measurements]))
    return ComparedMethod(name, Spread.of(list(relative)), seconds, columns)
