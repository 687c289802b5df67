"""A table as a designed experiment: some columns are its factors, and the others its responses."""

import numpy as np

from weka_impute.algorithms.factorial.design import Design
from weka_impute.algorithms.factorial.finding import Grid, find_grids
from weka_impute.algorithms.stacking.block import coordinates_of
from weka_impute.algorithms.stacking.member import Target
from weka_impute.learners.encoding import Encoding
from weka_impute.learners.rowwise import row_blocks
from weka_impute.table import Floats, Ints, Mask, Table

_MOST_COLUMNS, _MOST_RESPONSES = 64, 24  # the latter in coordinates
_MOST_CHOICES = 2**18  # of all rows; with more, a row has too many for the free places to tell much
_MOST_VALUES = 2**20  # choices times responses, in all training rows and in a block of others


def find_experiments(table: Table, encoding: Encoding) -> tuple["Experiment", ...]:
    grids = find_grids(table.cells) if len(table.names) <= _MOST_COLUMNS else []
    found = []
    for grid in grids:
        others = np.setdiff1d(np.arange(len(table.names)), grid.columns)
        n_choices = np.where(table.gaps[:, grid.columns], grid.shape, 1).prod(axis=1).sum()
        if n_choices <= _MOST_CHOICES:
            room = min(_MOST_RESPONSES, _MOST_VALUES // max(n_choices, 16 * grid.size))
            responses = others[np.cumsum(np.diff(encoding.starts)[others]) <= room]
            found.append(Experiment(grid, responses.tolist(), table, encoding))
    return tuple(found)


class Experiment:
    def __init__(self, grid: Grid, responses: list[int], table: Table, encoding: Encoding) -> None:
        self.factors: list[int] = grid.columns.tolist()
        self.responses, self._encoding = responses, encoding.select(responses)
        self.design = Design(grid, table.cells, self._coordinates(table.cells))

    def scores(self, cells: Floats, numbers: Ints, is_inside: Mask, column: int, target: Target) -> Floats:
        """For rows that lack the column; `numbers` and `is_inside` are as in `Design.place`."""
        size = _MOST_VALUES // (self.design.grid.size * (self._encoding.width + 1)) + 1
        parts = row_blocks(len(cells), size)
        return np.concatenate(
            [self._scores(cells[part], numbers[part], is_inside[part], column, target) for part in parts]
        )

    def _scores(self, cells: Floats, numbers: Ints, is_inside: Mask, column: int, target: Target) -> Floats:
        grid = self.design.grid
        rows, choices, chances, responses = self.design.place(
            cells, self._coordinates(cells), numbers, is_inside
        )

        def mean(values: Floats | Mask) -> Floats:
            return np.column_stack([np.bincount(rows, chances * part, len(cells)) for part in values.T])

        if column in self.responses:
            return target.scores(mean(responses[:, self._encoding.owners == self.responses.index(column)]))
        axis = self.factors.index(column)
        values = target.scaled(grid.levels[axis])[np.unravel_index(choices, grid.shape)[axis]]
        return mean(target.exact(values))

    def _coordinates(self, cells: Floats) -> Floats:
        return coordinates_of(self._encoding, cells[:, self.responses]).astype(np.float64)
