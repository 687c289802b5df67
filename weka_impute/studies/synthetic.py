"""The data sets that the papers generate."""

from itertools import product

import numpy as np

from weka_impute.table import Attribute, Kind, Table

_NOISE = 0.4
_BIN_EDGES = (-1.5, -0.75, 0, 0.75, 1.5)
_NUMERIC = 2
_OUTLIER_DEVIATIONS = 5, 10


def artificial(seed: int) -> Table:
    """The IRSSI paper's Table IX: 500 rows of 5 classes; 2 numbers and 5 labels, of which 2 are noise."""
    return _hypercube(seed, rows=500, columns=7, informative=5, classes=5)


def three_clusters(seed: int) -> Table:
    """The IRSSI paper's sixth artificial set: 100 rows of 3 classes, with 2 numbers and a label."""
    return _hypercube(seed, rows=100, columns=3, informative=3, classes=3)


def with_outliers(table: Table, share: float, seed: int) -> Table:
    """This share of each numeric column's cells, moved up or down by 5 to 10 standard deviations."""
    rng, cells, count = np.random.default_rng(seed), table.cells.copy(), round(share * len(table))
    for column in np.flatnonzero(table.label_counts == 0):
        steps = rng.choice([-1, 1], count) * rng.uniform(*_OUTLIER_DEVIATIONS, count)
        cells[rng.choice(len(table), count, replace=False), column] += steps * table.cells[:, column].std()
    return table.with_cells(cells)


def buhl1() -> Table:
    """The MLP paper's equation 6: 300 rows of ten independent uniform numbers, with no class."""
    cells = np.random.default_rng(0).random((300, 10))
    return Table(cells, tuple(Attribute(f"x{column + 1}") for column in range(10)), relation="buhl1")


def monk1() -> Table:
    """All 432 robots of the first MONK's problem, whose class is "a1 = a2 or a5 = 1"."""
    counts = (3, 3, 2, 3, 4, 2)
    cells = np.array(list(product(*map(range, counts))))
    classes = (cells[:, 0] == cells[:, 1]) | (cells[:, 4] == 0)
    attributes = [_nominal(f"a{column + 1}", count) for column, count in enumerate(counts)]
    return Table(np.column_stack([cells, classes]), (*attributes, _nominal("class", 2)), None, 6, "monk1")


def _hypercube(seed: int, rows: int, columns: int, informative: int, classes: int) -> Table:
    from sklearn.datasets import make_classification

    cells, labels = make_classification(
        rows, columns, n_informative=informative, n_redundant=0, n_classes=classes, random_state=seed
    )
    cells += np.random.default_rng(seed).normal(0, _NOISE, cells.shape)
    cells[:, _NUMERIC:] = np.digitize(cells[:, _NUMERIC:], _BIN_EDGES)
    attributes = [
        Attribute(f"x{column + 1}") if column < _NUMERIC else _nominal(f"x{column + 1}", len(_BIN_EDGES) + 1)
        for column in range(columns)
    ]
    return Table(np.column_stack([cells, labels]), (*attributes, _nominal("class", classes)), None, columns)


def _nominal(name: str, count: int) -> Attribute:
    return Attribute(name, Kind.NOMINAL, tuple(str(label + 1) for label in range(count)))
