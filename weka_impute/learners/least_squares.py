"""Explains the observed cells of a row as a combination of other rows."""

import numpy as np

from weka_impute.table import Floats

_SMALLEST_RIDGE = 1e-10


def combine(basis: Floats, rows: Floats, ridge: Floats | float) -> Floats:
    """Regress each row's observed cells on the basis vectors, and give the fitted row, gaps included.

    `basis` is vectors by columns, shared or one for each row; so is `ridge`, the penalty on the coefficients.
    Every product and solve is one small matrix per row, so a row's result does not depend on its batch.
    """
    gaps = np.isnan(rows)
    seen = basis * ~gaps[:, None, :]
    targets = np.where(gaps, 0, rows)[:, :, None]
    flipped = seen.swapaxes(1, 2)
    # The two forms are equal; the smaller system is the cheaper.
    if basis.shape[-2] <= basis.shape[-1]:
        coefficients = np.linalg.solve(_with_ridge(seen @ flipped, ridge), seen @ targets)
    else:
        coefficients = seen @ np.linalg.solve(_with_ridge(flipped @ seen, ridge), targets)
    return (coefficients.swapaxes(1, 2) @ basis)[:, 0]


def _with_ridge(grams: Floats, ridge: Floats | float) -> Floats:
    diagonals = np.einsum("...ii->...i", grams)
    least = _SMALLEST_RIDGE * (diagonals.max(axis=1) + _SMALLEST_RIDGE)
    diagonals += np.maximum(ridge, least)[:, None]
    return grams


def block_size(vectors: int, columns: int) -> int:
    """How many rows to combine at a time, for the scratch arrays to stay in the cache."""
    return max(1, min(1024, 150_000 // (vectors * columns)))
