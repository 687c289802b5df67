"""The criteria of Silva-Ramírez et al. (2011), most of which come from the Euredit project.

The functions for one column take its true values and their fills, at the gaps only.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from weka_impute.common.columns import Columns, find_columns
from weka_impute.errors import ImputeError
from weka_impute.table import Floats, Ints, Mask, Table

LEVEL = 0.05


class WaldTest(NamedTuple):
    statistic: float
    degrees: int
    p_value: float


class Preservation(NamedTuple):
    d: float
    epsilon: float  # 0 if there is no evidence that D is above 0


@dataclass(frozen=True)
class NumericCriteria:
    gaps: int
    r_squared: float | None
    mse: float  # of the values scaled to 0..1 by the true column's range


@dataclass(frozen=True)
class LabelCriteria:
    gaps: int
    wald: WaldTest
    d: float
    epsilon: float
    error_rate: float
    preserved: bool  # both the distribution and the values, or for an ordinal column their order


@dataclass(frozen=True)
class Criteria:
    """A table's criteria. Each is a mean over the columns that have it, and None if none has."""

    gcd: float | None
    r_squared: float | None
    pr: float | None
    mse: float | None
    error_rate: float | None
    columns: dict[str, NumericCriteria | LabelCriteria]

    @property
    def totals(self) -> dict[str, float | None]:
        return {name: value for name, value in vars(self).items() if name != "columns"}


def r_squared(true: ArrayLike, filled: ArrayLike) -> float | None:
    """The squared correlation, in percent: 0 for a constant fill, and None if the true values do not vary.

    >>> round(r_squared([1, 2, 3], [1, 3, 2]), 6), r_squared([1, 2, 3], [2, 2, 2])
    (25.0, 0.0)
    """
    truth, fills = _paired(true, filled, float)
    if not np.ptp(truth):
        return None
    if not np.ptp(fills):
        return 0.0
    truth, fills = ((values - values.min()) / np.ptp(values) for values in (truth, fills))
    return float(100 * np.corrcoef(truth, fills)[0, 1] ** 2)


def mean_squared_error(true: ArrayLike, filled: ArrayLike) -> float:
    """In the values' own unit.

    >>> mean_squared_error([1, 2], [2, 5])
    5.0
    """
    truth, fills = _paired(true, filled, float)
    return float(np.mean((truth - fills) ** 2))


def wald_test(true: ArrayLike, filled: ArrayLike) -> WaldTest:
    """Test that the fills have the same distribution of labels as the true values (the paper's equation 7).

    The matrix is often singular, so its pseudo-inverse is used, and its rank is the degrees of freedom.

    >>> test = wald_test(list("aaaab"), list("bbbbb"))
    >>> round(test.statistic, 6), test.degrees, round(test.p_value, 4)
    (4.0, 1, 0.0455)
    """
    from scipy.special import chdtrc

    truth, fills = _paired(true, filled)
    wrong = truth != fills  # correct fills cancel out of the statistic
    if not wrong.any():
        return WaldTest(0.0, 0, 1.0)
    labels, codes = np.unique(np.concatenate([truth[wrong], fills[wrong]]), return_inverse=True)
    counts = np.zeros((len(labels), len(labels)))
    np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
    actual, imputed = counts.sum(axis=1), counts.sum(axis=0)
    values, vectors = np.linalg.eigh(np.diag(actual + imputed) - counts - counts.T)
    kept = values > 1e-12 * values[-1]
    statistic = float((((imputed - actual) @ vectors[:, kept]) ** 2 / values[kept]).sum())
    return WaldTest(statistic, int(kept.sum()), float(chdtrc(kept.sum(), statistic)))


def preservation(true: ArrayLike, filled: ArrayLike, order: Sequence[Any] | None = None) -> Preservation:
    """D, the mean distance between true and filled labels, and epsilon = max(0, D - 2 sqrt((1 - D) / n)).

    The distance between different labels is 1. For an ordinal column, give all its labels in `order`: the
    distance is then half of (1 + their difference in rank over the range of ranks).

    >>> preservation(["low", "low"], ["low", "mid"])
    Preservation(d=0.5, epsilon=0.0)
    >>> preservation(["low", "low"], ["low", "mid"], order=["low", "mid", "high"]).d
    0.375
    """
    truth, fills = _paired(true, filled)
    distances = (truth != fills).astype(float)
    if order is not None:
        steps = np.abs(_ranks(truth, order) - _ranks(fills, order))
        distances = (distances + steps / max(len(order) - 1, 1)) / 2
    d = float(distances.mean())
    return Preservation(d, max(0.0, d - 2 * float(np.sqrt((1 - d) / len(truth)))))


def declare_ordinal(table: Table, ordinal: Columns | None) -> Table:
    """The table with these nominal columns marked as ordered, in the order of their labels."""
    attributes = list(table.attributes)
    for index in [] if ordinal is None else find_columns(ordinal, table.names):
        if not attributes[index].is_nominal:
            raise ImputeError(
                f"column {table.names[index]!r} is {attributes[index].kind}, and only a nominal column "
                "can be ordinal: make it nominal, or leave it out of the ordinal columns"
            )
        attributes[index] = replace(attributes[index], ordered=True)
    return replace(table, attributes=tuple(attributes))


def evaluate_fills(true: Table, asked: Mask, fills: Floats) -> Criteria:
    """The criteria of `fills`, which are in the codes of `true`, over the `asked` cells."""
    columns = {
        true.names[index]: _column_criteria(true, index, asked[:, index], fills[asked[:, index], index])
        for index in np.flatnonzero(asked.any(axis=0)).tolist()
        if not true.attributes[index].is_text
    }
    numeric = [column for column in columns.values() if isinstance(column, NumericCriteria)]
    nominal = [column for column in columns.values() if isinstance(column, LabelCriteria)]
    explained = _mean([column.r_squared for column in numeric])
    preserved = _mean([100 * column.preserved for column in nominal])
    errors = _mean([column.mse for column in numeric]), _mean([column.error_rate for column in nominal])
    return Criteria(_mean([explained, preserved]), explained, preserved, *errors, columns)


def _column_criteria(true: Table, index: int, rows: Mask, fills: Floats) -> NumericCriteria | LabelCriteria:
    attribute, column = true.attributes[index], true.cells[:, index]
    truth = column[rows]
    if attribute.is_quantity:
        width = np.ptp(column[np.isfinite(column)]) or 1.0
        return NumericCriteria(
            len(truth), r_squared(truth, fills), mean_squared_error(truth / width, fills / width)
        )
    if attribute.ordered and (fills < 0).any():
        raise ImputeError(f"a fill of the ordinal column {attribute.name!r} is not one of its true labels")
    wald = wald_test(truth, fills)
    d, epsilon = preservation(truth, fills, range(len(attribute.labels)) if attribute.ordered else None)
    preserved = wald.p_value >= LEVEL and epsilon == 0
    return LabelCriteria(len(truth), wald, d, epsilon, float(np.mean(truth != fills)), preserved)


def _paired(
    true: ArrayLike, filled: ArrayLike, kind: type | None = None
) -> tuple[NDArray[Any], NDArray[Any]]:
    truth: NDArray[Any] = np.asarray(true, kind)
    fills: NDArray[Any] = np.asarray(filled, kind)
    if truth.ndim != 1 or truth.shape != fills.shape or not len(truth):
        raise ImputeError(
            f"give one fill for each of one or more true values, not shapes {truth.shape} and {fills.shape}"
        )
    return truth, fills


def _ranks(values: NDArray[Any], order: Sequence[Any]) -> Ints:
    ranks = {label: rank for rank, label in enumerate(order)}
    try:
        return np.array([ranks[value] for value in values.tolist()])
    except KeyError as unknown:
        raise ImputeError(f"the label {unknown} is not in the order {list(order)}") from None


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
