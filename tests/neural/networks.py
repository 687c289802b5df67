"""Small training sets and tables for the tests of the perceptron."""

import numpy as np

from weka_impute.neural.network import Objective, TrainingSet
from weka_impute.table import Attribute, Table


def random_problem(rows=12, inputs=3, even=False, decay=0.0, networks=2):
    """An objective in which each network has its own rows, and random weights for it."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (rows, inputs))
    targets = np.column_stack([np.sin(2 * x[:, 0]), x[:, 0] * x[:, 1]])
    importance = np.broadcast_to(rng.integers(0, 4, (rows, 1 if even else 2)), targets.shape).astype(float)
    seen = rng.random((networks, rows)) < 0.8
    objective = Objective.of(TrainingSet(x, targets, importance, decay), 4, seen)
    return objective, rng.normal(0, 0.5, (networks, objective.shape.size))


def related_table(rows=60, seed=0):
    """Two numbers and a label that all follow from one quantity."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 3, rows)
    cells = np.column_stack([x, 100 - 5 * x**2 + rng.normal(0, 0.3, rows), np.floor(x)])
    return Table(
        cells, (Attribute("x"), Attribute("y"), Attribute("band", "nominal", ("low", "mid", "high")))
    )


def with_gaps(table, share=0.15, seed=1):
    hidden = np.random.default_rng(seed).random(table.cells.shape) < share
    return table.with_cells(np.where(hidden, np.nan, table.cells))
