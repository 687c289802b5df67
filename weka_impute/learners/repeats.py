"""Rows that stand in a table more than once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.learners.rowwise import row_blocks
from weka_impute.table import Floats, Ints, Table

_TESTED_COLUMNS = 8


def all_cells(table: Table) -> Floats:
    """Those of the index too."""
    return table.cells if table.index is None else np.hstack([table.cells, table.index.cells])


def row_hashes(cells: Floats) -> NDArray[np.uint64]:
    hashes = np.zeros(len(cells), np.uint64)
    for rows in row_blocks(len(cells), 4096):
        hashes[rows] = _cell_hashes(cells[rows]).sum(axis=1)
    return hashes


def with_new_rows(table: Table, batch: Table) -> Table:
    """The table, and after it the batch's rows that it does not have."""
    is_new = ~np.isin(row_hashes(all_cells(batch)), row_hashes(all_cells(table)))
    return table.joined(batch.take(is_new)) if is_new.any() else table


def _cell_hashes(cells: Floats) -> NDArray[np.uint64]:
    """A hash of each cell and its column, so that their sum is one of the row."""
    salts = np.arange(1, cells.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits: NDArray[Any] = np.where(np.isnan(cells), np.nan, cells + 0.0).view(np.uint64) + salts
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(factor)
    return np.asarray(bits ^ (bits >> np.uint64(31)))


def first_copies(cells: Floats) -> Ints:
    """For each row, the first that it is a copy of; often itself.

    Rows of a few labels are equal by chance, and are no copies. A row with a gap then has a twin that shows
    the missing value about as often as another row has an equal; a copy shares its gaps.
    """
    hashes = _cell_hashes(cells)
    rows = hashes.sum(axis=1)
    _, firsts, codes, counts = np.unique(rows, return_index=True, return_inverse=True, return_counts=True)
    is_repeated, gaps = counts[codes] > 1, np.isnan(cells)
    if is_repeated.any():
        twins = expected = 0.0
        for column in np.argsort(-gaps.sum(axis=0), kind="stable")[:_TESTED_COLUMNS]:
            lacking, rest = gaps[:, column], rows - hashes[:, column]
            twins += np.isin(rest[lacking], rest[~lacking]).sum()
            expected += lacking.sum() * is_repeated[~lacking].sum() / max((~lacking).sum(), 1)
        if twins <= expected / 2:
            return firsts[codes]
    return np.arange(len(cells))
