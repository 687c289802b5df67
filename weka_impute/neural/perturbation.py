"""Hiding observed cells, so that a network has gaps to practise on."""

import numpy as np

from weka_impute.table import Floats, Mask, Table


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
