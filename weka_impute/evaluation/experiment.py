"""The options of `compare`, and the tasks that they make for a table."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from weka_impute.bridge.classification import check_classifier
from weka_impute.common.columns import Columns, class_option, find_columns
from weka_impute.common.wording import count, listed, printable
from weka_impute.core.layout import TEXT, survey
from weka_impute.errors import ImputeError
from weka_impute.evaluation import candidates, measures
from weka_impute.evaluation.folds import stratified_folds
from weka_impute.evaluation.series import Timeline
from weka_impute.evaluation.tasks import (
    AccuracyTask,
    ErrorTask,
    Task,
)
from weka_impute.imputers import Imputer
from weka_impute.imputers.base.keyed import Keyed, group_option, time_option
from weka_impute.imputers.null import NullImputer
from weka_impute.injectors import inject
from weka_impute.learners.outliers import wild_cells
from weka_impute.options import Configurable, option
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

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
        self._timeline, self._keys = self._find_timeline(whole)
        self._usable = [
            at for at, column in enumerate(self._columns) if not column.unusable and column.varies
        ]
        self.targets, where = self._choose_targets(whole)
        shown = self._sample(whole)
        self._run_length = self._choose_runs(shown, where)
        self.true = self._without_wild_cells(shown)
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

    def _find_timeline(self, whole: Table) -> tuple[Timeline, set[int]]:
        """With the columns that are its time and group."""
        settings = self._settings
        timeline = Timeline.of(whole, time=settings.time, group=settings.group, ignore=settings.ignore)
        roles = {"time": timeline.keys.time, "group": timeline.keys.group}
        if found := [f"the {role} is {listed(names)}" for role, names in roles.items() if names]:
            self.notes.append(f"For the methods that use other rows, {' and '.join(found)}.")
        return timeline, {at for at, name in enumerate(whole.names) if name in roles["time"] + roles["group"]}

    def _without_wild_cells(self, shown: Table) -> Table:
        """A wild cell is there for the methods to cope with, but is no truth to measure them by."""
        wild = wild_cells(shown)
        if cells := int(wild[:, self.targets].sum()):
            self.notes.append(
                f"{count(cells, 'cell')} like a typing error or missing-value code stayed in place, and the "
                "mean that errors are relative to leaves them out."
            )
        return shown.with_cells(np.where(wild, np.nan, shown.cells))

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
