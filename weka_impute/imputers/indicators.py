"""Extra columns that mark which cells were filled."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.table import Attribute, Mask, Table


def indicator_names(marked: Iterable[str]) -> list[str]:
    return [f"{name}_filled" for name in marked]


def add_indicators(table: Table, marks: dict[str, Mask]) -> Table:
    """Append a 0/1 column for each mark, but before a final class, which WEKA expects to stay last."""
    names = indicator_names(marks)
    if taken := set(names) & set(table.names):
        raise ImputeError(f"cannot add the indicator {min(taken)!r}: rename the column that has this name")
    class_is_last = table.class_index == len(table.attributes) - 1
    at = len(table.attributes) - class_is_last
    added = [Attribute(name, integer=True) for name in names]
    return replace(
        table,
        cells=np.column_stack([table.cells[:, :at], *marks.values(), table.cells[:, at:]]),
        attributes=(*table.attributes[:at], *added, *table.attributes[at:]),
        class_index=at + len(names) if class_is_last else table.class_index,
    )
