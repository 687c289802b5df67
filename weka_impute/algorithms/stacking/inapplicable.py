"""Gaps that may mean "not applicable": those in rows that are like none in which the column was observed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.support import tally
from weka_impute.common.columns import searched_columns
from weka_impute.common.recoding import number_label
from weka_impute.table import DAY, Attribute, Floats, Ints, Kind, Mask, Table

_MOST_VALUES = 30  # of a column whose values are tried one by one
_CHANCE = 1e-3  # that a table whose gaps fall at random gets any condition
_SCREENED = 5  # rows at either end of a number's range that must all lack the column


class Condition(NamedTuple):
    """`column` is never observed where the column `cause` lies from `low` to `high`."""

    column: int
    cause: int
    low: float
    high: float
    text: str

    def holds(self, cells: Floats) -> Mask:
        return (cells[:, self.cause] >= self.low) & (cells[:, self.cause] <= self.high)


def meeting(conditions: Sequence[Condition], cells: Floats) -> Mask:
    found = np.zeros(cells.shape, bool)
    for condition in conditions:
        found[:, condition.column] |= condition.holds(cells)
    return found


def find_conditions(table: Table, columns: Ints, exempt: Collection[str], units: Ints) -> list[Condition]:
    """The fewest that cover such gaps. Rows of one of the `units` count once."""
    columns = columns[table.gaps[:, columns].sum(axis=0) >= _SCREENED]
    candidates, tries = _candidates(table, columns, exempt) if len(columns) else ([], 0)
    found, covered = [], np.zeros(table.cells.shape, bool)
    for condition in sorted(
        candidates, key=lambda condition: -np.count_nonzero(condition.holds(table.cells))
    ):
        meets, open_rows = condition.holds(table.cells), ~covered[:, condition.column]
        # Gaps that go with those of the cause, or that another condition explains, are no evidence.
        gaps = table.gaps[open_rows & ~table.gaps[:, condition.cause], condition.column]
        if count := len(np.unique(units[meets & open_rows])):
            rate = max(gaps.mean(), _rate_beside(table, condition, meets))
            if rate**count * tries * len(columns) < _CHANCE:
                found.append(condition)
                covered[:, condition.column] |= meets
    return found


def _candidates(table: Table, columns: Ints, exempt: Collection[str]) -> tuple[list[Condition], int]:
    """Every value and every end of a range at which one of the columns is blank, and how many were tried."""
    gaps = np.ascontiguousarray(table.gaps[:, columns])
    candidates, tries = [], 0
    for cause in searched_columns(len(table.names)):
        attribute, values = table.attributes[cause], table.cells[:, cause]
        distinct, counts = tally(values)
        order = values.argsort()[: counts.sum()]
        if attribute.name in exempt or len(order) <= _SCREENED:
            continue
        if len(counts) <= _MOST_VALUES and (attribute.is_nominal or len(order) > 10 * len(counts)):
            tries += len(counts)
            for place, at in _blank_runs(gaps, order, counts):
                value = distinct[place]
                candidates.append(Condition(columns[at], cause, value, value, _text(attribute, "=", value)))
        if attribute.is_quantity:
            tries += 2
            for sign, rows in (("<", order), (">", order[::-1])):
                for at in np.flatnonzero(gaps[rows[:_SCREENED]].all(axis=0)).tolist():
                    if not gaps[rows, at].all():
                        edge = values[rows[gaps[rows, at].argmin()]]
                        beyond = np.nextafter(edge, -np.inf if sign == "<" else np.inf)
                        low, high = (-np.inf, beyond) if sign == "<" else (beyond, np.inf)
                        text = _text(attribute, sign, edge)
                        candidates.append(Condition(columns[at], cause, low, high, text))
    return candidates, tries


def _blank_runs(gaps: Mask, order: Ints, counts: Ints) -> list[tuple[int, int]]:
    """Of the runs of so many rows in this order, each with a column that is blank in it but not in all."""
    starts, is_long = counts.cumsum() - counts, counts >= _SCREENED
    firsts = order[starts[is_long, None] + np.arange(_SCREENED)]
    if not len(likely := gaps[firsts].all(axis=1).any(axis=0).nonzero()[0]):
        return []
    is_blank = np.logical_and.reduceat(gaps[:, likely][order], starts)
    return [(run, likely[at]) for run, at in np.argwhere(is_blank & is_long[:, None] & ~is_blank.all(axis=0))]


def _rate_beside(table: Table, condition: Condition, meets: Mask) -> float:
    """The share of gaps just inside a range's edge. Gaps that grow likelier towards it are ordinary."""
    if condition.low == condition.high:
        return 0.0
    distances = np.where(
        meets, np.nan, table.cells[:, condition.cause] * (1 if np.isinf(condition.low) else -1)
    )
    nearest = np.argsort(distances, kind="stable")[: max(meets.sum() // 2, 2 * _SCREENED)]
    return float(np.isnan(table.cells[nearest, condition.column]).mean())


def _text(attribute: Attribute, sign: str, value: float) -> str:
    if attribute.is_nominal:
        return f"{attribute.name} {sign} {attribute.labels[int(value)]}"
    if attribute.kind is Kind.DATE:
        date = np.datetime64(int(value), "ms").astype("M8[s]" if value % DAY else "M8[D]")
        return f"{attribute.name} {sign} {date}"
    return f"{attribute.name} {sign} {number_label(float(f'{value:.6g}'))}"
