"""Work on rows whose result must not depend on the rows beside them."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.common.parallel import thread_map
from weka_impute.table import Floats

_FEW_COLUMNS = 6


def row_blocks(count: int, size: int = 1024) -> list[slice]:
    """Consecutive blocks of rows; one empty block if there are none."""
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def map_rows(
    work: Callable[[slice], Floats],
    count: int,
    jobs: int,
    size: int = 1024,
    stage: str | None = "Filling rows",
) -> Floats:
    """`work` on blocks of rows, in threads, so that its scratch memory does not grow with the table."""
    return np.concatenate(thread_map(work, row_blocks(count, size), jobs, stage))


def ordered_product(left: Floats, right: Floats) -> Floats:
    """`left @ right`, summed in one fixed order. BLAS picks its order by the number of rows."""
    product = np.zeros((right.shape[1], len(left)))
    for column, row in zip(np.ascontiguousarray(left.T), right, strict=True):
        product += row[:, None] * column
    return product.T


def row_sums(matrix: Floats) -> Floats:
    """As a column. Over a few columns, `sum` spends most of its time on starting each row."""
    if matrix.shape[1] > _FEW_COLUMNS:
        return np.ascontiguousarray(matrix).sum(axis=1, keepdims=True)
    return reduce(np.add, matrix.T)[:, None]


class ChangedRows:
    """Applies row-wise work to versions of one table, and repeats it only for the rows that have changed."""

    def __init__(self, work: Callable[[Floats], NDArray[Any]]) -> None:
        self._work, self._cells = work, np.empty((0, 0))

    def __call__(self, cells: Floats) -> NDArray[Any]:
        """The result is overwritten by the next call."""
        if cells.shape == self._cells.shape:
            changed = np.flatnonzero((cells != self._cells).any(axis=1))
            self._result[changed] = self._work(cells[changed])
        else:
            self._result: NDArray[Any] = self._work(cells)
        self._cells = cells.copy(order="K")
        return self._result
