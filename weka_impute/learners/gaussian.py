"""A multivariate normal over a mixed table, and what it predicts for any pattern of gaps."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.learners.coordinates import Coordinates
from weka_impute.learners.patterns import group_patterns
from weka_impute.learners.rowwise import map_rows
from weka_impute.stored import Stored
from weka_impute.table import Floats

# An observed column wider than this is cheaper to predict by hiding it than by inverting its block.
_WIDEST_BLOCK = 24


class Predictions(NamedTuple):
    """Every cell, observed or not, predicted from the other observed cells of its row."""

    means: Floats  # in the layout of `Encoding.encode`; a label's score is near its probability
    variances: Floats  # one for each cell, in units of the column's variance; NaN in nominal columns


@dataclass(frozen=True, eq=False)
class Gaussian(Stored):
    """`fit_gaussian` makes one. Each row's result is the same, to the last bit, in any batch."""

    coordinates: Coordinates
    mean: Floats
    covariance: Floats
    precision: Floats  # kept, since another machine's inverse could differ in the last bits

    def __post_init__(self) -> None:
        width = self.coordinates.width
        if (self.mean.shape, self.covariance.shape, self.precision.shape) != (
            (width,),
            *[(width, width)] * 2,
        ):
            raise ImputeError("the model is damaged: its covariance does not fit its columns")

    @cached_property
    def matrices(self) -> Floats:
        return np.array([self.precision, self.covariance], dtype=np.float64)

    def complete(self, cells: Floats) -> Floats:
        """The rows as coordinates, with conditional means in the gaps."""
        from weka_impute.learners.gaussian_kernels import condition

        rows = self.coordinates.encode(cells) - self.mean
        order, fresh = group_patterns(np.isnan(cells))
        condition(self.matrices, rows, order, np.zeros(len(rows)), fresh, np.empty((2, 0, 0)))
        return rows + self.mean

    def fill(self, cells: Floats, jobs: int = 1) -> Floats:
        """Cells whose gaps hold the conditional mean, or the label with the highest one."""
        return map_rows(lambda rows: self.coordinates.decode(self.complete(cells[rows])), len(cells), jobs)

    def leave_one_out(self, cells: Floats, influence: Floats | None = None) -> Predictions:
        """Predict each cell from the rest of its row. Pass a long table in parts, to save memory.

        For rows that the model was fitted on, `influence` (from the fit) also takes the row itself out of
        the model, so that the errors at observed cells are close to those on new rows.
        """
        means, variances, distances = self._diagnose(cells)
        starts, owners = self.coordinates.starts, self.coordinates.owners
        for column in np.flatnonzero(np.diff(starts) > _WIDEST_BLOCK):
            hidden = cells.copy()
            hidden[:, column] = np.nan
            wide_means, _, wide_distances = self._diagnose(hidden)
            means[:, owners == column] = wide_means[:, owners == column]
            distances[:, column] = wide_distances[:, column]
        if influence is not None:
            leverage = np.minimum(influence[:, None] * (1 + distances), 0.7)
            errors = np.nan_to_num(means - self.coordinates.encode(cells))
            means += errors * (leverage / (1 - leverage))[:, owners]
        variances[:, self.coordinates.encoding.label_counts > 0] = np.nan
        return Predictions(self.coordinates.expand(means), variances)

    def _diagnose(self, cells: Floats) -> tuple[Floats, Floats, Floats]:
        from weka_impute.learners.gaussian_kernels import diagnose

        rows = self.coordinates.encode(cells) - self.mean
        variances, distances = np.empty(cells.shape), np.empty(cells.shape)
        order, fresh = group_patterns(np.isnan(cells))
        starts = self.coordinates.starts
        diagnose(self.matrices, rows, order, fresh, starts, _WIDEST_BLOCK, variances, distances)
        return rows + self.mean, variances, distances
