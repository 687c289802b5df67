"""Random tables that the tests of the methods share."""

import numpy as np

from weka_impute.table import Attribute, Kind, Table


def correlated(rows=200, columns=5, labels=(), seed=0):
    """Numbers, then nominal columns with these many labels, all driven by two hidden factors."""
    random = np.random.default_rng(seed)
    factors = random.normal(size=(rows, 2))
    cells = [factors @ random.normal(size=(2, columns)) + random.normal(0, 0.4, (rows, columns)) + 3]
    attributes = [Attribute(f"x{index}") for index in range(columns)]
    for index, count in enumerate(labels):
        scores = 3 * factors @ random.normal(size=(2, count)) + random.gumbel(size=(rows, count))
        cells.append(np.append(np.arange(count), scores.argmax(axis=1)[count:]))  # every label occurs
        attributes.append(Attribute(f"c{index}", Kind.NOMINAL, tuple(map(str, range(count)))))
    return Table(np.column_stack(cells), attributes)


def with_gaps(table, ratio=0.3, seed=1):
    """Every row keeps a cell."""
    hidden = np.random.default_rng(seed).random(table.cells.shape) < ratio
    hidden[hidden.all(axis=1), 0] = False
    return table.with_cells(np.where(hidden, np.nan, table.cells))


def within(cells, training):
    """Clipped to the training range, as every fill is."""
    return np.clip(cells, np.nanmin(training, axis=0), np.nanmax(training, axis=0))


def split(table, ratio=0.3, rows=30):
    """Complete training cells, and new rows with gaps inside their range."""
    training = table.cells[rows:]
    return training, within(with_gaps(table, ratio).cells[:rows], training)
