"""`score`: all the measures of one fill against the true values."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from weka_impute.algorithms.criteria import LabelCriteria, NumericCriteria, declare_ordinal, evaluate_fills
from weka_impute.common.columns import Columns, with_class
from weka_impute.common.wording import by_reason, count, listed
from weka_impute.errors import ImputeError
from weka_impute.evaluation import measures
from weka_impute.evaluation.energy import energy_distance
from weka_impute.evaluation.measures import ColumnError, aligned
from weka_impute.evaluation.results import Result, Sheet
from weka_impute.io import containers
from weka_impute.table import Attribute, Kind, Mask, Table

# The field of Score, its name for a reader, and what it means.
_MEASURES = (
    ("relative_error", "relative error", "0 is perfect, 1 is no better than mean/mode"),
    ("rmse", "RMSE", "of all numbers, in their own units"),
    ("error_rate", "error rate", "the share of wrong labels"),
    ("mean_rmse", "mean RMSE", "of a row, averaged over all rows (IRSSI paper, equation 3)"),
    ("energy_distance", "energy distance", "between the tables' distributions; 0 is perfect"),
    ("gcd", "GCD", "the mean of R-squared and PR; 100 is perfect (MLP paper)"),
    ("r_squared", "R-squared", "percent; the mean over numeric columns"),
    ("pr", "PR", "percent of nominal columns whose distribution and values are preserved"),
    ("scaled_mse", "scaled MSE", "of numbers scaled to 0..1; the mean over columns"),
)


@dataclass(frozen=True)
class ColumnScore:
    name: str
    kind: str
    cells: int
    error: float  # RMSE (of dates in days), or the share of wrong labels
    baseline: float  # the same for the column's observed mean or mode
    criteria: NumericCriteria | LabelCriteria


@dataclass(frozen=True, repr=False)
class Score(Result):
    """A measure is None if the table has no column of the kind that it needs."""

    cells: int
    relative_error: float | None
    rmse: float | None
    error_rate: float | None
    mean_rmse: float
    energy_distance: float
    gcd: float | None
    r_squared: float | None
    pr: float | None
    scaled_mse: float | None
    columns: tuple[ColumnScore, ...]
    not_scored: dict[str, str]  # columns with hidden cells, and why
    changed_cells: int  # observed cells that the filled table does not have as they were

    def findings(self) -> list[str]:
        found = [f"Scored {count(self.cells, 'fill')} in {count(len(self.columns), 'column')}."]
        for reason, names in by_reason(self.not_scored).items():
            found.append(f"Not scored, since {reason}: {listed(names)}.")
        if self.changed_cells:
            found.append(
                f"The filled table also differs from the true one in {count(self.changed_cells, 'cell')} "
                "without a gap, which no measure counts. Check that the rows are in the same order."
            )
        return found

    def sheets(self) -> dict[str, Sheet]:
        totals = [(title, getattr(self, name), meaning) for name, title, meaning in _MEASURES]
        headers = (
            "column",
            "type",
            "cells",
            "error",
            "mean/mode",
            "ratio",
            "R-squared",
            "Wald p",
            "preserved",
        )
        formats = {"ratio": ".3f", "R-squared": ".1f", "Wald p": "p", "meaning": "80"}
        note = "The error is RMSE (of dates in days), or the share of wrong labels."
        return {
            "measures": Sheet("Measures", ("measure", "value", "meaning"), totals, formats),
            "columns": Sheet("By column", headers, list(map(_column_row, self.columns)), formats, note),
        }


def score(
    true: Any,
    holed: Any,
    filled: Any,
    *,
    class_column: str | int | None = None,
    ordinal: Columns | None = None,
) -> Score:
    """Measure `filled` against `true`, at the gaps of `holed` whose true value is known.

    The tables may be in any container, and have the same rows in the same order. Columns and labels are
    matched by name. The class counts only if it had gaps and they were filled. `ordinal` names the nominal
    columns whose labels have an order, for the MLP paper's criteria.

    >>> result = score([[1.0, "a"], [3, "a"], [6, "b"]], [[1.0, "a"], [3, None], [None, "b"]],
    ...                [[1.0, "a"], [3, "a"], [5, "b"]])
    >>> result.rmse, result.error_rate, result.relative_error
    (1.0, 0.0, 0.25)
    """
    given = true, holed, filled
    _check_shapes(list(map(containers.to_table, given)), by_name=all(map(containers.has_names, given)))
    truth, seen, fills = aligned(*given)
    truth = declare_ordinal(with_class(truth, class_column), ordinal)
    asked, not_scored = _cells_to_score(truth, seen, fills)
    changed = _count_changed(truth, seen, fills)
    # From here on the tables differ in the scored cells alone.
    seen = truth.with_cells(np.where(asked, np.nan, truth.cells))
    fills = truth.with_cells(np.where(asked, fills.cells, truth.cells))
    errors, judged = measures.column_errors(truth, seen, fills), evaluate_fills(truth, asked, fills.cells)
    if truth.class_index in errors:
        truth = replace(truth, class_index=None)
    relative = measures.relative_to_baseline(errors.values())
    return Score(
        cells=int(asked.sum()),
        relative_error=None if math.isnan(relative) else relative,
        rmse=_pooled(truth, errors, Kind.NUMERIC, 2),
        error_rate=_pooled(truth, errors, Kind.NOMINAL, 1),
        mean_rmse=measures.mean_rmse_aligned(truth, fills),
        energy_distance=_energy(truth, fills),
        gcd=judged.gcd,
        r_squared=judged.r_squared,
        pr=judged.pr,
        scaled_mse=judged.mse,
        columns=tuple(_column(truth.attributes[at], errors[at], judged.columns) for at in errors),
        not_scored=not_scored,
        changed_cells=changed,
    )


def _check_shapes(tables: list[Table], by_name: bool) -> None:
    true, holed, filled = tables
    for role, table in (("the table with gaps", holed), ("the filled table", filled)):
        if len(table) != len(true):
            raise ImputeError(
                f"the true table has {count(len(true), 'row')} and {role} {len(table):,}: "
                "give three versions of one table, with the same rows in the same order"
            )
        if by_name and (absent := [name for name in true.names if name not in table.names]):
            raise ImputeError(f"{role} lacks {listed(absent)}: give it all the columns of the true table")


def _cells_to_score(true: Table, holed: Table, filled: Table) -> tuple[Mask, dict[str, str]]:
    asked = holed.gaps & np.isfinite(true.cells)
    if not asked.any():
        raise ImputeError(
            "the second table has no gap where the first has a value: "
            "give the true table, the one with gaps and the filled one, in that order"
        )
    hidden, still_open, not_scored = asked.sum(axis=0), (asked & filled.gaps).sum(axis=0), {}
    for index in np.flatnonzero(hidden):
        name = true.names[index]
        if still_open[index] == hidden[index]:
            not_scored[name] = "the gaps were not filled"
        elif true.attributes[index].is_text:
            not_scored[name] = "text cannot be measured"
        elif still_open[index]:
            raise ImputeError(
                f"the filled table leaves {still_open[index]:,} of the {hidden[index]:,} gaps of {name!r} "
                "open: fill all of them or none"
            )
        elif hidden[index] == np.isfinite(true.cells[:, index]).sum():
            not_scored[name] = "no value was left to learn from"
        asked[:, index] &= name not in not_scored
    if not asked.any():
        raise ImputeError(
            f"nothing can be scored, since {next(iter(not_scored.values()))}: "
            "give the true table, the one with gaps and the filled one, in that order"
        )
    return asked, not_scored


def _count_changed(true: Table, holed: Table, filled: Table) -> int:
    """Beyond rounding, as when another program writes six decimals."""
    changed = 0
    for index, attribute in enumerate(true.attributes):
        if not attribute.is_text:
            rows = ~np.isnan(holed.cells[:, index])
            truth, kept = true.cells[rows, index], filled.cells[rows, index]
            slack = 1e-6 if attribute.kind is Kind.NUMERIC else 0
            changed += int((~np.isclose(truth, kept, rtol=slack, atol=slack, equal_nan=True)).sum())
    return changed


def _pooled(table: Table, errors: dict[int, ColumnError], kind: Kind, power: int) -> float | None:
    """The mean, or root mean square, over all cells of one kind."""
    chosen = [error for index, error in errors.items() if table.attributes[index].kind is kind]
    cells = sum(error.cells for error in chosen)
    return (sum(e.cells * e.error**power for e in chosen) / cells) ** (1 / power) if cells else None


def _energy(true: Table, filled: Table) -> float:
    """Without the class and the weights. All labels that the true table lacks count as one."""
    kept = [index for index in range(len(true.names)) if index != true.class_index]
    attributes = [true.attributes[index] for index in kept]
    fills = filled.cells[:, kept]
    for place, attribute in enumerate(attributes):
        if attribute.is_nominal:
            fills[fills[:, place] < 0, place] = len(attribute.labels)
            attributes[place] = replace(attribute, labels=tuple(map(str, range(len(attribute.labels) + 1))))
    return energy_distance(Table(true.cells[:, kept], tuple(attributes)), Table(fills, tuple(attributes)))


def _column(
    attribute: Attribute, error: ColumnError, judged: dict[str, NumericCriteria | LabelCriteria]
) -> ColumnScore:
    unit, name = measures.unit_of(attribute), attribute.name
    return ColumnScore(
        name, str(attribute.kind), error.cells, error.error / unit, error.baseline / unit, judged[name]
    )


def _column_row(column: ColumnScore) -> tuple[Any, ...]:
    ratio = column.error / column.baseline if column.baseline else None
    start = column.name, column.kind, column.cells, column.error, column.baseline, ratio
    if isinstance(column.criteria, NumericCriteria):
        return *start, column.criteria.r_squared, None, None
    return *start, None, column.criteria.wald.p_value, column.criteria.preserved
