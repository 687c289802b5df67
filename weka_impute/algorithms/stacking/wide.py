"""Tables too wide for one mixture, whose cost is cubic in its width.

Their columns are split into blocks of related ones. One linear model of the whole table gives hints, for
faint signals that are spread over many blocks. In a very wide table, it alone fills most columns.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np

from weka_impute.algorithms.stacking.block import Hints, coordinates_of
from weka_impute.algorithms.stacking.estimates import (
    are_hits,
    calibration,
    estimate_errors,
    log_odds,
    misses_of,
)
from weka_impute.algorithms.stacking.form import Form
from weka_impute.algorithms.stacking.member import Target
from weka_impute.common.parallel import thread_map
from weka_impute.learners.encoding import Encoding
from weka_impute.learners.factors import Factors
from weka_impute.learners.mixtures import Singles
from weka_impute.learners.rowwise import row_blocks
from weka_impute.table import Floats, Ints, Mask, Table

WIDEST = 72  # coordinates in a table that is modelled whole
_BLOCK = 64
_TARGETS = 36  # of a block's coordinates; the others only help to predict these
_AFFINITY_ROWS = 3000
_SPLIT_TOGETHER = 1000  # columns among which related targets are sought
# The columns that get every member. There are fewer beyond 3 million cells, where the others take seconds.
_MOST_STACKED, _FEWEST_STACKED, _STACKED_TIMES_CELLS = 500, 100, 1_500_000_000
_TASK_ROWS = 128

Split = tuple[list[int], list[int]]


def split_columns(table: Table, encoding: Encoding, wanted: Mask) -> list[Split]:
    """Each block's targets and helpers. Every wanted column is a target once."""
    widths = np.diff(encoding.starts)
    if widths.sum() <= WIDEST:
        return [(np.flatnonzero(wanted).tolist(), np.flatnonzero(~wanted).tolist())]
    splits = []
    for columns in np.array_split(np.flatnonzero(wanted), -(-wanted.sum() // _SPLIT_TOGETHER)):
        affinity, own = encoding.affinities(table.cells[:_AFFINITY_ROWS], columns), widths[columns]
        waiting, room = np.ones(len(columns), bool), own.sum() / -(-own.sum() // _TARGETS)
        while waiting.any():
            chosen: list[int] = []
            pull = np.zeros(len(columns))
            while waiting.any() and own[chosen].sum() < room:
                chosen.append(int(np.where(waiting, pull, -1).argmax()))
                waiting[chosen[-1]] = False
                pull += affinity[chosen[-1], columns]
            targets = sorted(columns[chosen].tolist())
            splits.append((targets, _helpers(affinity[chosen], targets, widths)))
    return splits


def _helpers(affinity: Floats, targets: list[int], widths: Ints) -> list[int]:
    """The other columns that are closest to some target, as many as there is room for."""
    closeness = np.square(affinity).sum(axis=0)
    closeness[targets] = -1
    closest = np.argsort(-closeness, kind="stable")[: len(widths) - len(targets)]
    return sorted(closest[np.cumsum(widths[closest]) <= _BLOCK - widths[targets].sum()].tolist())


class WideModel:
    """`training_hints` are for the table's own cells, as if neither a cell nor its row had been seen.

    Rows with the same number in `copies` are equal, and are learnt from as one.
    """

    def __init__(self, table: Table, encoding: Encoding, copies: Ints, seed: int) -> None:
        self._table, self._encoding = table, encoding
        _, firsts, places = np.unique(copies, return_index=True, return_inverse=True)
        rows, weights = coordinates_of(encoding, table.cells[firsts]), np.bincount(places, table.row_weights)
        self._factors = Factors(rows, encoding.owners, weights / weights.mean(), seed)
        self.training_hints = self._by_column(self._factors.left_out[places])

    def hints(self, cells: Floats, jobs: int) -> Hints:
        """For the gaps of new rows."""

        def predict(rows: slice) -> Singles:
            return self._factors.predict(coordinates_of(self._encoding, cells[rows]))

        return self._by_column(np.concatenate(thread_map(predict, row_blocks(len(cells), _TASK_ROWS), jobs)))

    def worth_stacking(self, wanted: Mask, high: bool) -> Mask:
        """The columns that get every member: those with gaps, of the rarer kind, or with close partners."""
        is_label = self._table.label_counts > 0
        gains = np.maximum.reduceat(self._factors.local_gains, self._encoding.starts[:-1]).clip(0, 1)
        merit = 4 * wanted + 2 * self._table.has_gaps + (is_label != (is_label.mean() > 0.5)) + gains
        count = np.clip(_STACKED_TIMES_CELLS // self._table.cells.size, _FEWEST_STACKED, _MOST_STACKED)
        first = np.argsort(-merit, kind="stable")[: count * (10 if high else 1)]
        return wanted & np.isin(np.arange(len(wanted)), first)

    def column(self, column: int, form: Form) -> "LinearColumn":
        seen = ~np.isnan(self._table.cells[:, column])
        values, weights = self._table.cells[seen, column], self._table.row_weights[seen]
        target = Target.of(self._encoding, column, values, weights)
        return LinearColumn(target, form, values, weights, self.training_hints[column][seen])

    def _by_column(self, coordinates: Singles) -> dict[int, Singles]:
        spans = enumerate(pairwise(self._encoding.starts.tolist()))
        return {column: coordinates[:, start:end] for column, (start, end) in spans}


class LinearColumn:
    """A column that is filled from its hints alone. `left_out` are those of its observed `values`."""

    def __init__(
        self, target: Target, form: Form, values: Floats, weights: Floats, left_out: Singles
    ) -> None:
        self._target, self._form, self._shift, self._zero_below = target, form, 0.0, -np.inf
        self._weights, scores = weights / weights.sum(), target.scores(left_out)
        self._truth, self._sureness = form.natural(values), scores.max(axis=1)
        if form.offset is not None:  # an amount's mean lies above its mean logarithm
            self._shift = float(np.square(values - target.decode(scores)) @ self._weights) / 2
        if form.is_mostly_zero:
            sizes = np.abs(target.decode(scores))
            order = np.argsort(sizes, kind="stable")
            lead = np.cumsum(np.where(values == 0, weights, -weights)[order])  # of the zeros, up to each size
            self._zero_below = np.append(sizes[order[:-1]], np.inf)[lead.argmax()]
        self._misses = misses_of(target, form, self.fill(left_out), self._truth)

    def fill(self, hints: Singles) -> Floats:
        scores = self._target.scores(hints)
        if self._target.n_labels:
            return self._target.decode(scores)
        values, support = self._form.natural(self._target.decode(scores) + self._shift), self._form.support
        return np.where(np.abs(values) <= self._zero_below, 0, values.clip(support.low, support.high))

    @cached_property
    def errors(self) -> tuple[float, float]:
        """Estimated for the fills and for the mean or mode: the RMSE, or the share of wrong labels."""
        return estimate_errors(self._target, self._truth, self._misses, self._weights)

    def calibrator(self, tolerance: float) -> Callable[[Singles], Floats]:
        """From hints to the probability that their fills are right; for numbers the column's rate."""
        if self._target.n_labels:
            calibrate = calibration(
                [log_odds(self._sureness)], self._misses == 0, self._weights * len(self._weights)
            )
            return lambda hints: calibrate([log_odds(self._target.scores(hints).max(axis=1))])
        rate = are_hits(self._misses, self._truth, tolerance) @ self._weights
        return lambda hints: np.full(len(hints), rate)
