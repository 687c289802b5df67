"""`compare`: which method suits a table. Its options, its result, and the experiment between them."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np

from weka_impute.bridge.classification import check_classifier
from weka_impute.common.columns import Columns, class_option, find_columns, with_class
from weka_impute.common.keywords import CompareKeywords, listing_options
from weka_impute.common.parallel import count_jobs
from weka_impute.common.svg import Svg
from weka_impute.common.wording import count, listed, printable
from weka_impute.core.layout import TEXT, survey
from weka_impute.errors import ImputeError, NotApplicableWarning, spoken
from weka_impute.evaluation import candidates, measures
from weka_impute.evaluation.folds import stratified_folds
from weka_impute.evaluation.measures import relative_to_baseline
from weka_impute.evaluation.results import Cell, Result, Sheet
from weka_impute.evaluation.series import Timeline
from weka_impute.evaluation.tasks import (
    AccuracyTask,
    ErrorTask,
    Mapper,
    Measurement,
    Task,
    map_tasks,
    run_task,
)
from weka_impute.imputers import Imputer
from weka_impute.imputers.base.keyed import Keyed, group_option, time_option
from weka_impute.imputers.null import NullImputer
from weka_impute.injectors import inject
from weka_impute.io.containers import to_table
from weka_impute.learners.outliers import wild_cells
from weka_impute.options import Configurable, option
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

_LEVEL = 0.05
_NO_GAIN = 0.995
_CELLS, _FEWEST_ROWS, _MOST_ROWS = 60_000, 500, 5000  # the default sample
_CLASSIFIED_ROWS = 1000
_CLASSIFIER, _MOST_CLASSES, _MOST_COLUMNS = "JRip", 20, 200  # beyond these it is too slow for a default
_ATTEMPTS = 20  # for each repeat, at hiding cells that the mean and mode do not all get right
_RUN = 5  # rows, from which on gaps count as runs


class CompareOptions(Configurable):
    """The options of `compare`."""

    class_column: str | int | None = class_option("is not hidden and is no predictor of fills")
    columns: Columns | None = option(
        default=None,
        role="columns",
        help="The columns in which cells are hidden. By default those with gaps, or all if none has any.",
    )
    ignore: Columns | None = option(default=None, role="columns", help="Columns to leave out altogether.")
    time: Columns | int | None = time_option()
    group: Columns | int | None = group_option()
    ratio: float = option(
        default=0.2, minimum=0.001, maximum=0.95, help="The share of those columns' known cells to hide."
    )
    mechanism: Literal["mcar", "mar", "mnar", "monotone", "runs"] = option(
        default="mcar",
        help="How the cells are chosen: as in inject, or in runs along time inside each entity.",
    )
    run_length: int | None = option(
        default=None,
        minimum=1,
        help=f"Hide runs of this many rows. By default as long as the table's own, and at least {_RUN}.",
    )
    repeats: int = option(default=5, minimum=1, help="How often cells are hidden afresh.")
    classifiers: Sequence[str] | None = option(
        default=None,
        role="learner",
        cli="--classifier",
        help='Also rank by the accuracy of this WEKA classifier: JRip, RotationForest, "J48 -M 5" or any '
        "other, or none. Give it once for each. By default JRip, if there is a nominal class.",
    )
    folds: int = option(default=5, minimum=2, help="Folds of the cross-validation of a classifier.")
    max_rows: int | None = option(
        default=None,
        minimum=0,
        help="Use a random sample of this many rows, or with 0 all rows. "
        "By default 500 to 5,000, by the number of columns, and at most 1,000 for classifiers.",
    )
    random_state: int | None = option(
        default=0, minimum=0, maximum=2**32 - 1, cli="--seed", help="Seed of every random choice."
    )
    n_jobs: int | None = option(default=None, cli="--jobs", help="Number of threads; all cores by default.")


@dataclass(frozen=True)
class Spread:
    mean: float
    deviation: float | None  # the standard deviation of the values, if there are two or more
    values: tuple[float, ...]

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(
            float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None, (*values,)
        )


@dataclass(frozen=True)
class ComparedMethod:
    name: str
    error: Spread  # relative error, over the repeats
    seconds: float  # of one core, for one fit and fill: the median
    columns: dict[str, float | None]  # each column's error over that of its mean or mode


@dataclass(frozen=True)
class Accuracy:
    classifier: str
    method: str | None  # None with the gaps left open
    share: Spread  # of the test rows that are classified right, over the folds

    @property
    def label(self) -> str:
        return self.method or "(gaps left open)"


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """What `compare` returns. `comparison[name]` is one of its `methods`."""

    methods: tuple[ComparedMethod, ...]  # the least error first
    accuracies: tuple[Accuracy, ...]  # for each classifier, the highest first
    failures: dict[str, str]
    rows: int  # that were used
    columns: tuple[str, ...]  # in which cells were hidden
    notes: tuple[str, ...]  # how the comparison was made

    def __getitem__(self, name: str) -> ComparedMethod:
        return {method.name: method for method in self.methods}[name]

    @property
    def best(self) -> str | None:
        return self.methods[0].name if self.methods else None

    def findings(self) -> list[str]:
        failures = [f"Failed: {name}: {reason.rstrip('.')}." for name, reason in self.failures.items()]
        return [*self._conclusion(), *self.notes, *failures]

    def sheets(self) -> dict[str, Sheet]:
        sheets = {"methods": self._method_sheet(), "accuracy": self._accuracy_sheet()}
        return sheets | {"columns": self._column_sheet()}

    def plot(self) -> Svg:
        """Each method's relative error, with that of every repeat."""
        from weka_impute.evaluation.report.table_plots import spread_plot

        if not self.methods:
            raise ImputeError("there is nothing to plot, since every method failed")
        errors = {method.name: method.error for method in self.methods}
        return spread_plot(errors, "relative error, lower is better (small dots: repeats)", 1)

    def _conclusion(self) -> list[str]:
        if not self.methods:
            return []
        best, *others = self.methods
        if best.error.mean > _NO_GAIN and others:
            return ["None of these methods beats filling with the mean and mode."]
        conclusion = f"Best: {printable(best.name)}, with {best.error.mean:.3f} times the error of mean/mode."
        if close := [other.name for other in others if _within_chance(best.error, other.error)]:
            conclusion += f" Within chance of it: {listed(close, 12)}."
        return [conclusion]

    def _method_sheet(self) -> Sheet:
        errors = np.array([method.error.values for method in self.methods], ndmin=2)
        wins = (errors <= errors.min(axis=0, initial=np.inf) + 1e-12).sum(axis=1).tolist()
        rows = [
            (place, method.name, method.error.mean, method.error.deviation, won, method.seconds)
            for place, (method, won) in enumerate(zip(self.methods, wins, strict=False), start=1)
        ]
        note = (
            "Relative error: 0 is perfect, 1 is no better than mean/mode. "
            f"sd and wins are over {count(errors.shape[1], 'repeat')}; seconds are one core's, for one fill."
        )
        headers = ("rank", "method", "relative error", "sd", "wins", "seconds")
        formats = {"relative error": ".3f", "sd": ".3f", "seconds": ".3f"}
        return Sheet("Error on the hidden cells", headers, rows, formats, note)

    def _accuracy_sheet(self) -> Sheet:
        rows = [(a.classifier, a.label, a.share.mean, a.share.deviation) for a in self.accuracies]
        folds = len(self.accuracies[0].share.values) if rows else 0
        note = (
            f"sd is over {folds} folds. Each imputer is fitted on the training folds alone. "
            "Differences below sd may well be chance."
        )
        headers, formats = ("classifier", "method", "accuracy", "sd"), {"accuracy": ".1%", "sd": ".1%"}
        return Sheet("Accuracy after filling", headers, rows, formats, note, most=100)

    def _column_sheet(self) -> Sheet:
        rows: list[tuple[Cell, ...]] = []
        for column in self.columns if self.methods else ():
            ratios = {m.name: ratio for m in self.methods if (ratio := m.columns.get(column)) is not None}
            best = min(ratios, key=ratios.__getitem__, default=None)
            rows.append((column, self.methods[0].columns.get(column), best, ratios[best] if best else None))
        headers = ("column", f"with {printable(self.best or '', 30)}", "best for the column", "its error")
        formats = dict.fromkeys(headers[1::2], ".3f")
        return Sheet("Relative error by column", headers, rows, formats, most=20)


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


def _within_chance(best: Spread, other: Spread) -> bool:
    """By a paired t-test over the repeats."""
    from scipy.special import stdtrit

    differences = np.subtract(other.values, best.values)
    if len(differences) < 2:
        return False
    error = differences.std(ddof=1) / math.sqrt(len(differences))
    return bool(differences.mean() <= stdtrit(len(differences) - 1, 1 - _LEVEL / 2) * error)


class Experiment:
    """The tasks, and in `notes` every choice that was made for the user."""

    def __init__(self, whole: Table, imputers: dict[str, Imputer] | None, settings: CompareOptions) -> None:
        self._settings, self._seed = settings, settings.random_state or 0
        self._random = np.random.default_rng([self._seed, 1])  # not the stream that `inject` made gaps with
        self.notes: list[str] = []
        ignored = [] if settings.ignore is None else find_columns(settings.ignore, whole.names)
        self._columns = survey(whole, ignored)
        if settings.run_length and settings.mechanism not in ("mcar", "runs"):
            raise ImputeError(f"a run length goes with the mechanism runs, not {settings.mechanism}")
        self._timeline = Timeline.of(whole, time=settings.time, group=settings.group, ignore=settings.ignore)
        keys = self._timeline.keys
        self._keys = {at for at, name in enumerate(whole.names) if name in keys.time + keys.group}
        roles = {"time": keys.time, "group": keys.group}
        if found := [f"the {role} is {listed(names)}" for role, names in roles.items() if names]:
            self.notes.append(f"For the methods that use other rows, {' and '.join(found)}.")
        self._usable = [
            at for at, column in enumerate(self._columns) if not column.unusable and column.varies
        ]
        self.targets, where = self._choose_targets(whole)
        shown = self._sample(whole)
        self._run_length = self._choose_runs(shown, where)
        # A wild cell is there for the methods to cope with, but is no truth to measure them by.
        wild = wild_cells(shown)
        self.true = shown.with_cells(np.where(wild, np.nan, shown.cells))
        if cells := int(wild[:, self.targets].sum()):
            self.notes.append(
                f"{count(cells, 'cell')} like a typing error or missing-value code stayed in place, and the "
                "mean that errors are relative to leaves them out."
            )
        holed = [self._hide(shown) for _ in range(settings.repeats)]
        # The methods that must win the first repeat to be run further.
        self.on_trial = set() if imputers or settings.repeats == 1 else set(candidates.SLOW)
        imputers = {name: self._with_keys(one) for name, one in (imputers or self._default_methods()).items()}
        self.tasks: list[Task] = [
            ErrorTask(name, imputer, self._seed + repeat, self.true, table)
            for name, imputer in imputers.items()
            for repeat, table in enumerate(holed)
        ]
        self.classifiers = self._choose_classifiers()
        if self.classifiers:
            self.tasks += self._folds(holed[0], imputers)

    def _choose_targets(self, whole: Table) -> tuple[list[int], str]:
        """The columns in which cells are hidden, also in words. Keys only if there is no other choice."""
        settings = self._settings
        if not self._usable:
            raise ImputeError(
                "there is nothing to compare on: no column outside the class holds two different numbers, "
                "dates or labels"
            )
        if settings.columns is not None:
            targets = sorted(set(find_columns(settings.columns, whole.names)))
            for index in set(targets) - set(self._usable):
                reason = self._columns[index].unusable or "all its values are the same"
                raise ImputeError(
                    f"{whole.names[index]!r} cannot be compared on, since {reason}: leave it out"
                )
            return targets, listed([whole.names[index] for index in targets])
        gapped = [index for index in self._usable if np.isnan(whole.cells[:, index]).any()]
        targets = (
            [index for index in gapped or self._usable if index not in self._keys] or gapped or self._usable
        )
        if not gapped:
            return targets, count(len(targets), "column")
        only = f"{printable(whole.names[targets[0]])}, which has the gaps"
        return targets, f"the {len(targets):,} columns with gaps" if len(targets) > 1 else only

    def _choose_runs(self, sample: Table, where: str) -> int | None:
        """The length of the runs to hide, if runs are asked for."""
        settings, timeline = self._settings, self._timeline
        own, length, how = timeline.usual_run(sample.gaps[:, self.targets]), None, str(settings.mechanism)
        if settings.run_length or settings.mechanism == "runs":
            # With longer ones, a column could not lose just its share.
            length = settings.run_length or max(min(max(own, _RUN), int(settings.ratio * len(sample))), 1)
            how = f"in runs of {count(length, 'row')}" + ", in the rows' own order" * (not timeline.keys.time)
        times = "once" if settings.repeats == 1 else f"{settings.repeats} times"
        self.notes.append(f"Hid {100 * settings.ratio:g}% of the known cells of {where}, {times} ({how}).")
        if timeline.keys.time and not length and own >= _RUN:
            self.notes.append(
                f"The table's own gaps come in runs of about {own:,} rows, which are harder to fill: "
                "--mechanism runs hides such runs."
            )
        return length

    def _sample(self, whole: Table) -> Table:
        """Some rows. Ignored columns and identifiers become empty text, which nothing learns from."""
        most = self._settings.max_rows
        if most is None:
            most = min(max(int(round(_CELLS / len(self._usable), -2)), _FEWEST_ROWS), _MOST_ROWS)
        rows = self._some_rows(len(whole), most)
        if len(rows) < len(whole):
            which = f"a random {len(rows):,} of the {len(whole):,} rows"
            if self._timeline.keys:
                rows = self._timeline.sample(most, self._random)
                which = f"{len(rows):,} of the {len(whole):,} rows, with their neighbours"
            self.notes.append(f"Used {which} (--max-rows 0 uses all).")
        sample, self._timeline = whole.take(rows), self._timeline.take(rows)
        cells, attributes = sample.cells.copy(), list(sample.attributes)
        for index, column in enumerate(self._columns):
            if column.unusable not in (None, TEXT) and index not in (whole.class_index, *self._keys):
                cells[:, index], attributes[index] = np.nan, Attribute(whole.names[index], Kind.STRING)
        return replace(sample, cells=cells, attributes=tuple(attributes))

    def _some_rows(self, rows: int, most: int) -> Ints:
        return np.sort(self._random.choice(rows, most, replace=False)) if 0 < most < rows else np.arange(rows)

    def _hide(self, shown: Table) -> Table:
        true = self.true
        for seed in self._random.integers(2**32, size=_ATTEMPTS).tolist():
            holed = shown.with_cells(np.where(true.gaps, shown.cells, self._with_gaps(seed)))
            # No method fills a column that is now empty or looks like an identifier.
            unusable = [column.unusable is not None for column in survey(holed, ())]
            holed = holed.with_cells(np.where(unusable, shown.cells, holed.cells))
            if not math.isnan(
                measures.relative_to_baseline(measures.column_errors(true, holed, true).values())
            ):
                return holed
        raise ImputeError(
            f"{listed([true.names[index] for index in self.targets])}: too few known or different values "
            f"in {count(len(true), 'row')} to tell methods apart; "
            "use more rows, more --columns or another --ratio"
        )

    def _with_gaps(self, seed: int) -> Floats:
        true, ratio, mechanism = self.true, self._settings.ratio, self._settings.mechanism
        if not self._run_length:
            return inject(true, ratio, mechanism, columns=self.targets, random_state=seed).cells
        cells, random = true.cells.copy(), np.random.default_rng(seed)
        for index in self.targets:
            hidden = self._timeline.runs(~np.isnan(cells[:, index]), self._run_length, ratio, random)
            cells[hidden, index] = np.nan
        return cells

    def _with_keys(self, imputer: Imputer) -> Imputer:
        """The time and group that compare was given go to each method that takes them and has none."""
        for role in ("time", "group") if isinstance(imputer, Keyed) else ():
            if getattr(imputer, role) is None:
                setattr(imputer, role, getattr(self._settings, role))
        return imputer

    def _default_methods(self) -> dict[str, Imputer]:
        width = 0
        for index in self._usable:
            nominal = self.true.attributes[index].is_nominal
            width += len(np.unique(self.true.cells[:, index])) if nominal else 1
        quick, slow = candidates.suitable(candidates.Size(len(self.true), len(self._usable), width))
        if slow:
            self.notes.append(
                f"Left out as slow on this table, unless --method names them: {', '.join(slow)}."
            )
        return candidates.named(quick + ["interpolation"] * bool(self._timeline.keys.time))

    def _choose_classifiers(self) -> tuple[str, ...]:
        index, asked = self.true.class_index, self._settings.classifiers
        labels = None if index is None else self._columns[index].seen
        classes = 0 if labels is None else len(labels)
        if asked is not None:
            chosen = tuple(name for name in dict.fromkeys(asked) if name.lower() != "none")
            self._check(chosen, classes)
            return chosen
        if classes < 2:
            return ()
        if classes > _MOST_CLASSES or len(self._usable) > _MOST_COLUMNS:
            self.notes.append(f"Accuracy is slow to measure here: ask with --classifier {_CLASSIFIER}.")
            return ()
        try:
            self._check([_CLASSIFIER], classes)
        except ImputeError as error:
            self.notes.append(f"Accuracy was not measured: {error}.")
            return ()
        return (_CLASSIFIER,)

    def _check(self, classifiers: Sequence[str], classes: int) -> None:
        for classifier in classifiers:
            if classes < 2:
                raise ImputeError(
                    "a classifier needs a nominal class with two or more labels: name one with --class"
                )
            labelled = int(np.isfinite(self.true.cells[:, self.true.class_index]).sum())
            if labelled < self._settings.folds:
                raise ImputeError(
                    f"{count(labelled, 'row')} with a class cannot make {self._settings.folds} folds"
                )
            check_classifier(classifier)

    def _folds(self, holed: Table, imputers: dict[str, Imputer]) -> list[Task]:
        assert holed.class_index is not None
        labelled = holed.take(~np.isnan(holed.cells[:, holed.class_index]))
        most = _CLASSIFIED_ROWS if self._settings.max_rows is None else 0
        table = labelled.take(self._some_rows(len(labelled), most))
        self.notes.append(
            f"Accuracy is that of predicting {printable(holed.names[holed.class_index])!r} "
            f"in {count(len(table), 'row')} with such hidden cells."
        )
        splits = stratified_folds(table, self._settings.folds, self._seed)
        return [
            AccuracyTask(name, imputer, self._seed, table, train, test, self.classifiers)
            for name, imputer in (*imputers.items(), (None, NullImputer()))
            for train, test in splits
        ]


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
    with warnings.catch_warnings(
        action="ignore", category=NotApplicableWarning
    ):  # of gaps that are not scored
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
