"""Training sets made by hiding cells that a table does have, as for a denoising autoencoder."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weka_impute.neural.network import Reals, TrainingSet
from weka_impute.neural.perceptron import Coding
from weka_impute.neural.training import Exercise
from weka_impute.table import Floats, Ints, Mask, Table

VISIBLE = 0.1  # the importance of a cell that the network can see, where a hidden one has 1
# The penalty on the weights, against the errors of the whole table: for each numeric column, for each nominal
# one, whose dummies are easier to learn by heart, and at most.
DECAY = 0.15, 0.8, 10.0


def perturb(table: Table, rate: float = 0.05, seed: int = 0) -> Table:
    """The paper's perturbation: each cell becomes a gap with probability `rate`, up to half of a row."""
    hidden = hide_at_random(~table.gaps, rate, np.random.default_rng(seed))
    return table.with_cells(np.where(hidden, np.nan, table.cells))


def hide_at_random(observed: Mask, rate: float | Floats, rng: np.random.Generator) -> Mask:
    """Observed cells to hide, never more than half of a row. `rate` may be a column with one for each row."""
    draws = rng.random(observed.shape, np.float32) + ~observed
    hidden = draws < np.asarray(rate, np.float32)
    most = observed.shape[1] // 2
    crowded = np.flatnonzero(hidden @ np.ones(hidden.shape[1], np.float32) > most)
    hidden[crowded] = draws[crowded] < np.partition(draws[crowded], most, axis=1)[:, most, None]
    return hidden


@dataclass(frozen=True, eq=False)
class Perturber:
    """A source of perturbed rows. The table's weights must average 1."""

    table: Table
    coding: Coding
    rate: float
    trainable: Mask  # the cells that may be targets
    decay_factor: float = 1.0  # a factor on the penalty

    @classmethod
    def of(cls, table: Table, coding: Coding, rate: float) -> "Perturber":
        return cls(table, coding, rate, ~table.gaps & coding.fills)

    def __len__(self) -> int:
        """The number of rows that have a target."""
        return len(self._useful)

    def draw(self, size: int, rng: np.random.Generator, precision: type) -> TrainingSet:
        """A training set of `size` rows in random order, which uses all rows of the table about equally."""
        rows = self._rows(size, rng)
        return self._training_set(rows, self._hide(rows, rng), precision)

    def exercise(self, size: int, rng: np.random.Generator) -> Exercise:
        """A training set together with the cells behind it, which the model selection judges by."""
        rows = self._rows(size, rng)
        true, hidden = self.table.take(rows), self._hide(rows, rng)
        perturbed = true.with_cells(np.where(hidden, np.nan, true.cells))
        return Exercise(true, perturbed, self.coding, self._training_set(rows, hidden, np.float64), rows)

    def validation_set(self, rows: Ints, columns: Ints, rng: np.random.Generator) -> TrainingSet:
        """A row for each of these cells, in which it is hidden and is the only target."""
        asked = np.arange(len(self.table.attributes)) == columns[:, None]
        data = self._training_set(rows, asked | self._borrow(rows, rng), np.float32)
        importance = self.coding.per_output(asked * self.table.row_weights[rows, None])
        return replace(data, importance=importance.astype(np.float32), decay=0.0)

    def _rows(self, size: int, rng: np.random.Generator) -> Ints:
        count = len(self)
        if size <= count:
            return rng.choice(self._useful, size, replace=False)
        return self._useful[rng.permutation(-(-size // count) * count)[:size] % count]

    def _hide(self, rows: Ints, rng: np.random.Generator) -> Mask:
        observed = self._observed.take(rows, axis=0)
        if self.is_monotone:
            return observed & self.coding.fills
        # Rows differ in their rate, since those to be filled will differ in their number of gaps.
        rates = rng.uniform(0, 2 * self.rate, (len(rows), 1))
        return hide_at_random(observed, rates, rng) | self._borrow(rows, rng)

    def _borrow(self, rows: Ints, rng: np.random.Generator) -> Mask:
        """Observed cells to hide, after the gaps of random other rows.

        Real gaps come in groups, such as a skipped page of a form, and only rows that have those cells can
        teach how to fill them. So every other row with at most half as many gaps as its donor takes on those.
        """
        if self.is_monotone or not len(self._incomplete):
            return np.zeros_like(self._observed[rows])
        donors = rng.choice(self._incomplete, len(rows))
        borrows = (2 * self._gap_counts[rows] <= self._gap_counts[donors]) & (rng.random(len(rows)) < 0.5)
        # A row that does not borrow is its own donor.
        donors = np.where(borrows, donors, rows)
        return self._observed.take(rows, axis=0) > self._observed.take(donors, axis=0)

    def _training_set(self, rows: Ints, hidden: Mask, precision: type) -> TrainingSet:
        coding, (inputs, targets) = self.coding, self._coded
        # Arithmetic on masks is several times as quick as np.where, which cannot predict them.
        covered = hidden.take(coding.encoding.owners[coding.input_columns], axis=1)
        shown = inputs.take(rows, axis=0)
        shown *= ~covered
        shown += covered * coding.gap[coding.input_columns].astype(np.float32)
        importance = np.maximum(hidden, np.float32(VISIBLE))
        importance *= self._importance.take(rows, axis=0)
        return TrainingSet(
            shown.astype(precision, copy=False),
            targets.take(rows, axis=0).astype(precision, copy=False),
            coding.per_output(importance).astype(precision, copy=False),
            self._decay,
        )

    @property
    def is_monotone(self) -> bool:
        return not self.coding.reads.all()

    @cached_property
    def _decay(self) -> float:
        numeric, nominal, most = DECAY
        penalty = min(np.where(self.table.label_counts, nominal, numeric).sum(), most)
        return self.decay_factor * float(penalty) / (len(self) * len(self.coding.output_columns))

    @cached_property
    def _observed(self) -> Mask:
        return np.ascontiguousarray(~self.table.gaps)

    @cached_property
    def _importance(self) -> Reals:
        return np.ascontiguousarray(self.trainable * self.table.row_weights[:, None], np.float32)

    @cached_property
    def _gap_counts(self) -> Ints:
        return self.table.gaps.sum(axis=1)

    @cached_property
    def _useful(self) -> Ints:
        return np.flatnonzero((self._observed & self.coding.fills).any(axis=1))

    @cached_property
    def _incomplete(self) -> Ints:
        return np.flatnonzero(self._observed.any(axis=1) & ~self._observed.all(axis=1))

    @cached_property
    def _coded(self) -> tuple[Reals, Reals]:
        cells = self.table.cells
        inputs, targets = self.coding.inputs(cells), self.coding.targets(cells)
        return np.ascontiguousarray(inputs, np.float32), np.ascontiguousarray(targets, np.float32)
