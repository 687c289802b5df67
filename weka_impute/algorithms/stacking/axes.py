"""A few columns as the coordinates that mixtures model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.learners.mixtures import Singles
from weka_impute.table import Floats, Ints, Mask, Table

MOST_DUMMIES = 12
_FARTHEST = 300  # scale units; float32 moments lose the bulk of a column beside anything farther out


def axis_counts(label_counts: Ints) -> Ints:
    """The most coordinates that each column can need."""
    return np.clip(label_counts - 1, 1, MOST_DUMMIES)


@dataclass(frozen=True, eq=False)
class Axis:
    """One column: a number is (value - shift) / scale, and a label is its dummies less their means."""

    shift: float
    scale: float
    low: float  # the observed range, scaled
    high: float
    mean: Floats  # the scaled number's mean, or each label's share
    labels: Ints  # those with a dummy: the commonest, but never all; none for a number

    @classmethod
    def of(cls, values: Floats, weights: Floats, n_labels: int) -> "Axis":
        """From a column's observed values, of which two differ."""
        if n_labels:
            shares = np.bincount(values.astype(np.intp), weights, n_labels) / weights.sum()
            n_dummies = min(np.count_nonzero(shares) - 1, MOST_DUMMIES)
            return cls(0, 1, 0, 1, shares, np.argsort(-shares, kind="stable")[:n_dummies])
        # Halves, since a difference may overflow. A few wild values must not set the scale of the rest.
        shift = _middle(values)
        away = np.abs(values / 2 - shift / 2)
        reach = away.max() or 1.0
        deviation = np.sqrt(np.mean(np.square(away / reach))) * reach
        scale = float(min(deviation, _middle(np.append(away[away > 0], reach)) * 4.0, 8e307) or 0.5) * 2
        scaled = rescale(values, shift, scale)
        mean = (scaled * weights).sum(keepdims=True) / weights.sum()
        return cls(shift, scale, scaled.min(), scaled.max(), mean, np.empty(0, np.intp))

    @property
    def n_labels(self) -> int:
        return len(self.mean) if len(self.labels) else 0

    def target(self, values: Floats) -> Floats:
        """What models of the column predict: label indices, or scaled numbers."""
        return values if self.n_labels else rescale(values, self.shift, self.scale)

    def scores(self, coordinates: Singles) -> Floats:
        """Predicted coordinates as one column of numbers in range, or as each label's probability."""
        if not self.n_labels:
            return coordinates.astype(np.float64).clip(self.low, self.high)
        dummies = np.maximum(coordinates + self.mean[self.labels], 0)
        scores = np.maximum(1 - dummies.sum(axis=1, keepdims=True), 0) * self._remainder
        scores[:, self.labels] = dummies
        return scores / scores.sum(axis=1, keepdims=True)

    def decode(self, scores: Floats) -> Floats:
        if self.n_labels:
            return scores.argmax(axis=1).astype(np.float64)
        return (scores[:, 0] * (self.scale / 2) + self.shift / 2) * 2

    @cached_property
    def _remainder(self) -> Floats:
        """How the labels without a dummy share what the dummies leave."""
        shares = self.mean.copy()
        shares[self.labels] = 0
        return shares / shares.sum()


class Axes:
    """The axes of a table's columns, side by side. Column j is coordinates `spans[j, 0]:spans[j, 1]`."""

    def __init__(self, table: Table) -> None:
        observed, weights = ~table.gaps, table.row_weights
        self.columns = [
            Axis.of(table.cells[seen, column], weights[seen], table.label_counts[column])
            for column, seen in enumerate(observed.T)
        ]
        widths = [max(len(axis.labels), 1) for axis in self.columns]
        ends = np.cumsum(widths, dtype=np.int64)
        self.spans: Ints = np.column_stack([ends - widths, ends])
        self.owners: Ints = np.repeat(np.arange(len(widths)), widths)
        self.dummies: Mask = table.label_counts[self.owners] > 0
        self.shifts = np.array([axis.shift for axis in self.columns])
        self.scales = np.array([axis.scale for axis in self.columns])
        self.labels = np.concatenate([axis.labels if axis.n_labels else [0] for axis in self.columns])
        self.shares: Floats = np.concatenate([a.mean[a.labels] if a.n_labels else [0] for a in self.columns])

    def encode(self, cells: Floats) -> Singles:
        """C-ordered coordinates, with NaN in all of those of a gap."""
        matrix = rescale(cells, self.shifts, self.scales)[:, self.owners]
        if self.dummies.any():
            # Times 0 keeps the gaps.
            matrix = np.where(self.dummies, matrix * 0 + (matrix == self.labels) - self.shares, matrix)
        return np.ascontiguousarray(matrix.clip(-_FARTHEST, _FARTHEST), np.float32)


def _middle(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def rescale(values: Floats, shift: float | Floats, scale: float | Floats) -> Floats:
    with np.errstate(over="ignore"):
        return ((values / 2 - shift / 2) / (scale / 2)).clip(-1e9, 1e9)
