"""Folds for cross-validation."""

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.table import Ints, Table


def stratified_folds(table: Table, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """The training rows and the test rows of each fold, both in the table's order.

    Shuffled rows are dealt out class by class, so the folds' sizes, and their counts of each class, differ by
    at most one, however rare a class is. Without a nominal class the folds are simply random.
    """
    if not 2 <= count <= len(table):
        raise ImputeError(f"cannot split {len(table)} rows into {count} folds: ask for 2 to {len(table)}")
    order = np.random.default_rng(seed).permutation(len(table))
    if table.class_index is not None and table.attributes[table.class_index].is_nominal:
        order = order[np.argsort(table.cells[order, table.class_index], kind="stable")]
    fold_of = np.empty(len(table), dtype=np.int64)
    fold_of[order] = np.arange(len(table)) % count
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(count)]
