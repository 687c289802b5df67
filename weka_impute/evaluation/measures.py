"""How far fills are from the true values. Every row counts once, whatever its weight."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from weka_impute.common.columns import find_columns
from weka_impute.common.recoding import label_codes, recode
from weka_impute.errors import ImputeError
from weka_impute.io import containers
from weka_impute.table import DAY, Attribute, Floats, Kind, Table


def aligned(true: Any, *others: Any) -> tuple[Table, ...]:
    """The tables in the columns and label codes of `true`. Columns are matched by name, if all have names."""
    truth = containers.to_table(true)
    by_name = all(map(containers.has_names, (true, *others)))
    return truth, *(truth.with_cells(_cells_like(truth, containers.to_table(o), by_name)) for o in others)


def in_codes_of(ours: Attribute, theirs: Attribute, values: Floats) -> Floats:
    """The values of another table's column, with our label codes. Labels that we lack get negative ones."""
    if ours.is_quantity != theirs.is_quantity and not np.isnan(values).all():
        raise ImputeError(
            f"column {ours.name!r} is {ours.kind} in one table and {theirs.kind} in another: "
            "give it the same type in both"
        )
    if not ours.is_nominal:
        return values
    codes = label_codes(theirs.labels, ours.labels)
    return recode(values, np.where(np.isnan(codes), -1 - np.arange(len(codes)), codes))


def _cells_like(true: Table, other: Table, by_name: bool) -> Floats:
    if len(other) != len(true) or not (by_name or other.cells.shape == true.cells.shape):
        raise ImputeError(f"the tables must have one shape, not {true.cells.shape} and {other.cells.shape}")
    positions = find_columns(true.names, other.names) if by_name else range(len(true.names))
    cells = np.empty(true.cells.shape, order="F")
    for index, at in enumerate(positions):
        cells[:, index] = in_codes_of(true.attributes[index], other.attributes[at], other.cells[:, at])
    return cells


@dataclass(frozen=True)
class ColumnError:
    """One column's error at its hidden cells: RMSE, or the share of wrong labels."""

    cells: int
    error: float
    baseline: float  # the error of the observed mean or mode
    scale: float  # the true values' standard deviation, or 1 for labels


def column_errors(true: Table, holed: Table, filled: Table) -> dict[int, ColumnError]:
    """The errors of aligned tables, for each column that has both hidden and observed cells."""
    errors = {}
    for index, attribute in enumerate(true.attributes):
        truth, seen = true.cells[:, index], holed.cells[:, index]
        hidden = np.isnan(seen) & np.isfinite(truth)
        observed, fills = seen[np.isfinite(seen) & np.isfinite(truth)], filled.cells[hidden, index]
        spared_class = index == true.class_index and np.isnan(fills).all()
        if attribute.is_text or spared_class or not hidden.any() or not len(observed):
            continue
        if attribute.is_nominal:
            labels, counts = np.unique(observed, return_counts=True)
            wrong = (float(np.mean(guess != truth[hidden])) for guess in (fills, labels[counts.argmax()]))
            errors[index] = ColumnError(len(fills), next(wrong), next(wrong), 1.0)
        else:
            deviation = float(np.nanstd(np.where(np.isinf(truth), np.nan, truth)))
            mean = observed.mean().round() if attribute.integer else observed.mean()  # as mean-mode fills
            error, baseline = _rmse(fills, truth[hidden]), _rmse(mean, truth[hidden])
            errors[index] = ColumnError(len(fills), error, baseline, deviation)
    return errors


def relative_to_baseline(errors: Iterable[ColumnError]) -> float:
    """NaN if the mean and mode make no error at all."""
    varying = [column for column in errors if column.scale]
    baseline = sum(column.baseline / column.scale for column in varying)
    return sum(column.error / column.scale for column in varying) / baseline if baseline else math.nan


def relative_error(true: Any, holed: Any, filled: Any) -> float:
    """The error of the fills over that of mean/mode: 0 is perfect, and 1 is no better than mean/mode.

    A column's error, over the gaps of `holed` whose true value is known, is its RMSE divided by its standard
    deviation, or its share of wrong labels. These are summed and divided by the same sum for mean/mode.
    A gap left open outside the class is a wrong label, or among numbers makes the result NaN.

    >>> relative_error([[1.0], [3], [6]], [[1.0], [3], [None]], [[1.0], [3], [5]])
    0.25
    """
    return relative_to_baseline(column_errors(*aligned(true, holed, filled)).values())


def mean_rmse(true: Any, filled: Any) -> float:
    """Equation 3 of the IRSSI paper: the RMSE of each row, averaged over all rows.

    Numbers keep their units, dates count in days, and a nominal column counts as one 0/1 column per label.
    The class, text, and cells that either table lacks add nothing.

    >>> mean_rmse([[0.0, 0], [0, 0]], [[0.0, 0], [3, 3]])
    1.5
    """
    return mean_rmse_aligned(*aligned(true, filled))


def mean_rmse_aligned(truth: Table, fills: Table) -> float:
    squares, width = np.zeros(len(truth)), 0
    for index, attribute in enumerate(truth.attributes):
        if index == truth.class_index or attribute.is_text:
            continue
        known = np.isfinite(truth.cells[:, index]) & ~np.isnan(fills.cells[:, index])
        difference = (truth.cells[known, index] - fills.cells[known, index]) / unit_of(attribute)
        squares[known] += 2 * (difference != 0) if attribute.is_nominal else difference**2
        width += len(attribute.labels) if attribute.is_nominal else 1
    return float(np.sqrt(squares / width).mean()) if width and len(truth) else math.nan


def unit_of(attribute: Attribute) -> int:
    """What a column's errors are divided by to be shown: a date's are in days."""
    return DAY if attribute.kind is Kind.DATE else 1


def _rmse(fills: Floats | float, truth: Floats) -> float:
    return float(np.sqrt(np.mean((fills - truth) ** 2)))
