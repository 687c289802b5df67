"""Straight lines between a column's own neighbours in time."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from weka_impute.algorithms.series.finding import find_keys
from weka_impute.algorithms.series.keys import Keys, Names, order_rows
from weka_impute.core.keys import ROW
from weka_impute.core.summary import Training
from weka_impute.errors import ImputeWarning
from weka_impute.imputers.base import Model
from weka_impute.imputers.base.keyed import Keyed
from weka_impute.table import Floats, Table

Spots = NDArray[np.complex128]
"""Entities with their times as the imaginary part, which NumPy sorts and searches in that order."""


@dataclass(frozen=True, eq=False)
class InterpolationModel(Model):
    rows: Table
    time: Names
    group: Names
    past_only: bool
    named: bool

    @property
    def reads_batch(self) -> bool:
        return self.named

    def given(self, batch: Table, jobs: int) -> Model:
        return replace(self, rows=batch if self.time == (ROW,) else self.rows.joined(batch))

    def predict(self, table: Table, jobs: int) -> Floats:
        (known, cells), asked, fills = self._ordered, self._spots(table), table.cells.copy(order="F")
        for column in np.flatnonzero(table.gaps.any(axis=0)):
            gaps, seen = np.isnan(fills[:, column]), ~np.isnan(cells[:, column])
            is_label = table.attributes[column].is_nominal
            fills[gaps, column] = self._between(known[seen], cells[seen, column], asked[gaps], is_label)
        return fills

    def _between(self, known: Spots, values: Floats, asked: Spots, is_label: bool) -> Floats:
        last = np.searchsorted(known, asked, "right") - 1
        known, values = np.append(known, np.nan), np.append(values, np.nan)  # for either end
        has_before = (known[last].real == asked.real) & ~np.isnan(asked)
        has_after = (known[last + 1].real == asked.real) & ~np.isnan(asked) & (not self.past_only)
        before, after = np.where(has_before, last, -1), np.where(has_after, last + 1, -1)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            share = (asked.imag - known[before].imag) / (known[after].imag - known[before].imag)
            share = share.round() if is_label else share
            line = values[before] * (1 - share) + values[after] * share
        return np.where(has_before & has_after, line, np.where(has_before, values[before], values[after]))

    def _spots(self, table: Table) -> Spots:
        entities, times = Keys(self.time, self.group).places(table)
        return entities + 1j * np.asarray(times)

    @cached_property
    def _ordered(self) -> tuple[Spots, Floats]:
        order = order_rows(Keys(self.time, self.group).places(self.rows))
        return self._spots(self.rows)[order], self.rows.cells[order]


class InterpolationImputer(Keyed):
    """Fills a gap from the same column's values just before and after it, within its entity.

    A number lies on the straight line between them, by time, and a label is the nearer of the two. An
    entity's first and last gaps take its nearest value, and with `past_only` every gap takes the last value
    before it. Where there is none, the fill is the column's mean or mode. The other columns are not used.

    The time and the group are found as by `AutoImputer`. The model holds the training rows.

    >>> rows = [[1, 10.0], [2, None], [5, 50.0], [6, None]]
    >>> InterpolationImputer(time=0).fit_transform(rows)[:, 1]
    array([10., 20., 50., 50.])
    """

    name = "interpolation"
    min_columns = 1

    def _learn(self, table: Table) -> Model:
        keys = find_keys(table, *self._given_keys(table)).keys
        if not keys.time:
            warnings.warn(
                "interpolation has no time to go by, so it fills means and modes: name one with --time, "
                "which takes row for the order of the rows",
                ImputeWarning,
                stacklevel=6,
            )
            return Model()
        training = Training(time=", ".join(keys.time), group=", ".join(keys.group) or None)
        named = bool(self._named_keys())
        return InterpolationModel(table, keys.time, keys.group, self.past_only, named, training=training)
