"""Turns whatever an imputer is given into a Table, and the result back into the same kind of thing."""

from typing import Any

import numpy as np

from weka_impute.table import Attribute, Table


def to_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    cells = np.asarray(data, dtype=np.float64)
    return Table(cells, tuple(Attribute(f"x{column}") for column in range(cells.shape[1])))


def has_names(data: Any) -> bool:
    """Whether the columns are known by name, rather than by position alone."""
    return isinstance(data, Table)


def restore(data: Any, before: Table, after: Table) -> Any:
    """`data`, which was read as `before`, with the changes that made `after`."""
    return after if isinstance(data, Table) else after.cells
