"""`compare`: which method suits a table."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from weka_impute.common.columns import with_class
from weka_impute.common.parallel import count_jobs
from weka_impute.evaluation import candidates
from weka_impute.evaluation.compare_options import CompareOptions
from weka_impute.evaluation.compare_plan import Plan
from weka_impute.evaluation.comparison import Accuracy, Comparison, Spread, judge_method
from weka_impute.evaluation.trials import Mapper, Outcome, Trial, map_tasks, run_task
from weka_impute.io.containers import to_table


def compare(
    data: Any, methods: candidates.Methods | None = None, *, mapper: Mapper | None = None, **options: Any
) -> Comparison:
    """Hide known cells, let each method fill them, and rank the methods by their relative error.

    `methods` are names, texts such as "knn --n-neighbors 3" or imputers, in a list or in a dict that names
    them. By default they are all the native methods that are quick on a table of this size. A method that
    fails is reported, and the others go on. `options` are those of `CompareOptions`.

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
    if isinstance(options.get("classifiers"), str):
        options["classifiers"] = [options["classifiers"]]
    settings = CompareOptions().set_params(**options)
    settings.check_options()
    imputers = None if methods is None else candidates.named(methods)
    plan = Plan(with_class(to_table(data), settings.class_column), imputers, settings)
    mapper = mapper or partial(map_tasks, jobs=count_jobs(settings.n_jobs))
    return _conclude(plan, mapper(run_task, plan.tasks))


def _conclude(plan: Plan, outcomes: Iterable[Outcome]) -> Comparison:
    trials: dict[Any, list[Outcome]] = defaultdict(list)
    folds: dict[str | None, list[Outcome]] = defaultdict(list)
    for task, outcome in zip(plan.tasks, outcomes, strict=True):
        (trials if isinstance(task, Trial) else folds)[task.method].append(outcome)
    methods, failures = [], {}
    for name, runs in trials.items():
        if failure := next((run.failure for run in runs if run.failure), None):
            failures[name] = failure
            folds.pop(name, None)
        else:
            methods.append(judge_method(name, runs, plan.true.names))
    methods.sort(key=lambda method: method.error.mean)
    accuracies = [found for name in plan.classifiers for found in _accuracies(name, folds, failures)]
    columns = tuple(plan.true.names[index] for index in plan.targets)
    return Comparison(tuple(methods), tuple(accuracies), failures, len(plan.true), columns, tuple(plan.notes))


def _accuracies(
    classifier: str, folds: dict[str | None, list[Outcome]], failures: dict[str, str]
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
