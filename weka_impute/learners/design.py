"""The inputs of a linear model."""

from dataclasses import dataclass

import numpy as np

from weka_impute.learners.encoding import Encoding
from weka_impute.stored import Stored
from weka_impute.table import Floats, Table


@dataclass(frozen=True, eq=False)
class Design(Stored):
    """A column of ones, then every column but the target, scaled and centred, with 0 for a gap."""

    encoding: Encoding
    target: int
    centre: Floats

    @classmethod
    def fit(cls, table: Table, target: int) -> "Design":
        known = ~table.gaps
        counts = np.maximum(known.sum(axis=0), 1)
        mean = np.where(known, table.cells / counts, 0).sum(axis=0)
        offsets = np.where(known, table.cells - mean, 0)
        reach = np.abs(offsets).max(axis=0)
        varies = reach > 1e-12 * np.abs(mean)
        deviation = reach * np.sqrt(np.square(offsets / np.where(varies, reach, 1)).sum(axis=0) / counts)
        # An infinite scale silences a column that was constant here, whatever it holds later.
        encoding = Encoding(table.label_counts, mean, np.where(varies, deviation, np.inf))
        centre = np.nansum(encoding.encode(table.cells), axis=0) / counts[encoding.owners]
        return cls(encoding, target, centre)

    def __call__(self, cells: Floats) -> Floats:
        others = self.encoding.owners != self.target
        inputs = np.ones((len(cells), 1 + others.sum()))
        inputs[:, 1:] = (self.encoding.encode(cells) - self.centre)[:, others]
        inputs[np.isnan(inputs)] = 0
        return inputs
