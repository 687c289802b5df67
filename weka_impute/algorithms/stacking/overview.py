"""One normal distribution over a whole wide table, for faint signals that are spread over many groups."""

from dataclasses import dataclass

import numpy as np

from weka_impute.algorithms.stacking.axes import Axes, axis_counts, rescale
from weka_impute.learners.gaussian import Gaussian, fit_gaussian
from weka_impute.learners.mixtures import Singles
from weka_impute.learners.rowwise import map_rows
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Table

_WIDEST = 2000
_MOST_WORK = 1e11  # multiplications to predict every cell from the rest of its row
_BLOCK_ROWS = 128


@dataclass(frozen=True, eq=False)
class Overview(Stored):
    """Gives hints: the normal distribution's predictions, in the coordinates that the mixtures use."""

    columns: Ints  # positions in the whole table
    shifts: Floats  # the normal distribution is of the columns as their axes scale them
    scales: Floats
    gaussian: Gaussian
    # For each coordinate: its column in the whole table, and the score that it is a linear function of.
    owners: Ints
    picks: Ints
    gains: Floats
    offsets: Floats

    @staticmethod
    def is_affordable(table: Table) -> bool:
        widths = axis_counts(table.label_counts)
        missing, width = (table.gaps * widths).sum(axis=1), widths.sum()
        return (
            width <= _WIDEST and width * np.square(np.minimum(missing, width - missing)).sum() <= _MOST_WORK
        )

    @classmethod
    def fit(cls, table: Table, columns: Ints, seed: int, jobs: int) -> tuple["Overview", Singles]:
        """Also gives hints for the table's own cells, as if neither a cell nor its row had been seen."""
        own = table.select(columns)
        axes = Axes(own)
        own = own.with_cells(rescale(own.cells, axes.shifts, axes.scales))
        fit = fit_gaussian(own, seed=seed, jobs=jobs)
        encoding, owners = fit.gaussian.encoding.full, axes.owners
        overview = cls(
            columns,
            axes.shifts,
            axes.scales,
            fit.gaussian,
            columns[owners],
            encoding.starts[owners] + axes.labels,
            np.where(axes.dummies, 1, encoding.scale[owners]),
            np.where(axes.dummies, -axes.shares, encoding.shift[owners]),
        )

        def unseen(rows: slice) -> Floats:
            return overview._hints(fit.gaussian.leave_one_out(own.cells[rows], fit.influence[rows]).means)

        return overview, map_rows(unseen, len(own), jobs, _BLOCK_ROWS, None).astype(np.float32)

    def hints(self, cells: Floats, jobs: int) -> Singles:
        """For the gaps of new rows of the whole table."""

        def complete(rows: slice) -> Floats:
            own = rescale(cells[rows, self.columns], self.shifts, self.scales)
            return self._hints(self.gaussian.encoding.expand(self.gaussian.complete(own)))

        return map_rows(complete, len(cells), jobs, _BLOCK_ROWS, None).astype(np.float32)

    def of_columns(self, hints: Singles, columns: Ints | list[int]) -> Singles:
        """The coordinates of some columns, which are in ascending order."""
        return hints[:, np.isin(self.owners, columns)]

    def _hints(self, scores: Floats) -> Floats:
        return scores[:, self.picks] * self.gains + self.offsets
