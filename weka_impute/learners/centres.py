"""The mean, median and mode of a column's observed values, which may have weights."""

from collections.abc import Callable

import numpy as np

from weka_impute.table import Floats, Table

Statistic = Callable[[Floats, Floats | None], float]


def mean(values: Floats, weights: Floats | None) -> float:
    # Summed in row order, as WEKA does, so that the last digit is the same too. NumPy adds in pairs, but it
    # subtracts in order.
    total = len(values) if weights is None else weights.sum()
    with np.errstate(over="ignore", invalid="ignore"):
        terms = values if weights is None else values * weights
        found = (0.0 - np.subtract.reduce(terms, initial=0.0)) / total
    if np.isfinite(found):
        return float(found)
    return float((values * ((1 if weights is None else weights) / total)).sum())


def median(values: Floats, weights: Floats | None) -> float:
    order = np.argsort(values)
    reached = np.arange(1, len(values) + 1) if weights is None else np.cumsum(weights[order])
    # Half the weight may be reached exactly, up to rounding; the median then lies between two values.
    low, high = values[order[np.searchsorted(reached, reached[-1] * np.array([0.5 - 1e-12, 0.5 + 1e-12]))]]
    return float(low if low == high else low / 2 + high / 2)


def mode(labels: Floats, weights: Floats | None) -> float:
    """A tie goes to the label declared first."""
    return float(np.bincount(labels.astype(np.intp), weights).argmax())


def centres(table: Table, of_numbers: Statistic = mean, of_labels: Statistic = mode) -> Floats:
    """Each column's centre, or NaN if no row of positive weight has a value in it."""
    found = np.full(len(table.attributes), np.nan)
    for column, attribute in enumerate(table.attributes):
        known = ~np.isnan(table.cells[:, column]) & (table.row_weights > 0)
        if known.any():
            weights = None if table.weights is None else table.weights[known]
            statistic = of_labels if attribute.is_nominal else of_numbers
            found[column] = statistic(table.cells[known, column], weights)
    return found
