"""The tables that the contract is checked on."""

import numpy as np

from weka_impute.table import DAY, Attribute, Kind, Table


def mixed_table(rows=40, seed=0):
    """Related columns of every kind, with weights, a class, and gaps in all but `complete`."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=rows)

    def noisy():
        return hidden + 0.3 * random.normal(size=rows)

    columns = {
        Attribute("size"): np.exp(noisy()),
        Attribute("stage", integer=True): np.round(2 * noisy()),
        Attribute("colour", Kind.NOMINAL, ("unused", "red", "blue", "green")): 1
        + np.digitize(noisy(), [-0.5, 0.5]),
        Attribute("complete"): noisy(),
        Attribute("day", Kind.DATE, date_format="yyyy-MM-dd"): np.round(18_000 + 50 * noisy()) * DAY,
        Attribute("grade", Kind.NOMINAL, ("low", "high"), ordered=True): noisy() > 0,
        Attribute("note", Kind.STRING, tuple(f"note {row}" for row in range(rows))): np.arange(rows),
        Attribute("class", Kind.NOMINAL, ("no", "yes")): noisy() > 0,
    }
    cells = np.column_stack(list(columns.values()))
    gaps = random.random(cells.shape) < 0.15
    gaps[:, 3] = False
    cells[gaps] = np.nan
    return Table(cells, tuple(columns), random.integers(1, 3, rows).astype(float), 7, "mixed")


FILLABLE = slice(0, 6)


def blank(table, rows, columns):
    cells = table.cells.copy()
    cells[rows, columns] = np.nan
    return table.with_cells(cells)


def same_cells(left, right):
    np.testing.assert_array_equal(left.cells, right.cells)
