"""The tasks that the options of `compare` ask for on a given table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weka_impute.bridge.classification import check_classifier
from weka_impute.common.columns import find_columns
from weka_impute.common.wording import count, listed, printable
from weka_impute.core.layout import survey
from weka_impute.errors import ImputeError
from weka_impute.evaluation import candidates, measures
from weka_impute.evaluation.compare_options import CompareOptions
from weka_impute.evaluation.folds import stratified_folds
from weka_impute.evaluation.trials import Fold, Task, Trial
from weka_impute.imputers import Imputer
from weka_impute.imputers.null import NullImputer
from weka_impute.injectors import inject
from weka_impute.table import Attribute, Kind, Table

_CELLS, _FEWEST_ROWS, _MOST_ROWS = 60_000, 500, 5000  # the default sample
_CLASSIFIED_ROWS = 1000
_CLASSIFIER, _MOST_CLASSES, _MOST_COLUMNS = "JRip", 20, 200  # beyond these it is too slow for a default
_ATTEMPTS = 20  # for each repeat, at hiding cells that the mean and mode do not all get right


class Plan:
    """The tasks, and in `notes` every choice that was made for the user."""

    def __init__(self, whole: Table, imputers: dict[str, Imputer] | None, settings: CompareOptions) -> None:
        self._settings, self._seed = settings, settings.random_state or 0
        self._random = np.random.default_rng([self._seed, 1])  # not the stream that `inject` made gaps with
        self.notes: list[str] = []
        ignored = [] if settings.ignore is None else find_columns(settings.ignore, whole.names)
        self._columns = survey(whole, ignored)
        self._usable = [
            at for at, column in enumerate(self._columns) if not column.unusable and column.varies
        ]
        self.targets = self._choose_targets(whole)
        self.true = self._sample(whole)
        holed = [self._hide() for _ in range(settings.repeats)]
        imputers = imputers or self._default_methods()
        self.tasks: list[Task] = [
            Trial(name, imputer, self._seed + repeat, self.true, table)
            for name, imputer in imputers.items()
            for repeat, table in enumerate(holed)
        ]
        self.classifiers = self._choose_classifiers()
        if self.classifiers:
            self.tasks += self._folds(holed[0], imputers)

    def _choose_targets(self, whole: Table) -> list[int]:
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
            where = listed([whole.names[index] for index in targets])
        elif targets := [index for index in self._usable if np.isnan(whole.cells[:, index]).any()]:
            only = printable(whole.names[targets[0]])
            where = (
                f"the {len(targets):,} columns with gaps"
                if len(targets) > 1
                else f"{only}, which has the gaps"
            )
        else:
            targets, where = self._usable, count(len(self._usable), "column")
        times = "once" if settings.repeats == 1 else f"{settings.repeats} times"
        self.notes.append(
            f"Hid {100 * settings.ratio:g}% of the known cells of {where}, {times} ({settings.mechanism})."
        )
        return targets

    def _sample(self, whole: Table) -> Table:
        """Some rows. Ignored columns and identifiers become empty text, which nothing learns from."""
        most = self._settings.max_rows
        if most is None:
            most = min(max(int(round(_CELLS / len(self._usable), -2)), _FEWEST_ROWS), _MOST_ROWS)
        sample = self._some_rows(whole, most)
        if len(sample) < len(whole):
            self.notes.append(
                f"Used a random {len(sample):,} of the {len(whole):,} rows (--max-rows 0 uses all)."
            )
        cells, attributes = sample.cells.copy(), list(sample.attributes)
        for index, column in enumerate(self._columns):
            if column.unusable and index != whole.class_index:
                cells[:, index], attributes[index] = np.nan, Attribute(whole.names[index], Kind.STRING)
        return replace(sample, cells=cells, attributes=tuple(attributes))

    def _some_rows(self, table: Table, most: int) -> Table:
        if 0 < most < len(table):
            return table.take(np.sort(self._random.choice(len(table), most, replace=False)))
        return table.take(slice(None))

    def _hide(self) -> Table:
        true, settings = self.true, self._settings
        for seed in self._random.integers(2**32, size=_ATTEMPTS).tolist():
            holed = inject(true, settings.ratio, settings.mechanism, columns=self.targets, random_state=seed)
            # No method fills a column that is now empty or looks like an identifier.
            unusable = [column.unusable is not None for column in survey(holed, ())]
            holed = holed.with_cells(np.where(unusable, true.cells, holed.cells))
            if not math.isnan(
                measures.relative_to_baseline(measures.column_errors(true, holed, true).values())
            ):
                return holed
        raise ImputeError(
            f"{listed([true.names[index] for index in self.targets])}: too few known or different values "
            f"in {count(len(true), 'row')} to tell methods apart; "
            "use more rows, more --columns or another --ratio"
        )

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
        return candidates.named(quick)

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
        table = self._some_rows(labelled, _CLASSIFIED_ROWS if self._settings.max_rows is None else 0)
        self.notes.append(
            f"Accuracy is that of predicting {printable(holed.names[holed.class_index])!r} "
            f"in {count(len(table), 'row')} with such hidden cells."
        )
        splits = stratified_folds(table, self._settings.folds, self._seed)
        return [
            Fold(name, imputer, self._seed, table, train, test, self.classifiers)
            for name, imputer in (*imputers.items(), (None, NullImputer()))
            for train, test in splits
        ]
