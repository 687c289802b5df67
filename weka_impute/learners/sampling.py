"""The rows that a model learns from, and how much each counts."""

import numpy as np

from weka_impute.table import Floats, Ints, Table


def relative_weights(table: Table) -> Floats:
    """Row weights that average 1, so that their unit cannot change the strength of a prior."""
    weights = table.row_weights
    return weights / weights.mean() if weights.any() else np.ones(len(table))


def sample_rows(table: Table, size: int, seed: int) -> Ints:
    """About `size` random rows of positive weight, and more where a column is seldom observed."""
    rows = np.flatnonzero(relative_weights(table) > 0)
    if len(rows) <= size:
        return rows
    rows = np.random.default_rng(seed).permutation(rows)
    taken = np.arange(len(rows)) < size
    observed = ~table.gaps[rows]
    for column in np.flatnonzero(observed[:size].sum(axis=0) < size // 10):
        taken[np.flatnonzero(observed[:, column])[: size // 10]] = True
    return np.sort(rows[taken][: 2 * size])
