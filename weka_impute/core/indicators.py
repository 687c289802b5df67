"""Extra columns that mark which cells were filled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.table import Attribute, Mask, Table


def with_indicator_names(names: Sequence[str], marked: Sequence[int], class_index: int | None) -> list[str]:
    """The names with an indicator's for each marked column."""
    at = _place(names, class_index)
    return [*names[:at], *(f"{names[index]}_filled" for index in marked), *names[at:]]


def add_indicators(table: Table, gaps: Mask, marked: Sequence[int], class_index: int | None) -> Table:
    """Add a 0/1 column for each marked column, with 1 where it had a gap."""
    at = _place(table.names, class_index)
    added = with_indicator_names(table.names, marked, class_index)[at : at + len(marked)]
    if taken := set(added) & set(table.names):
        raise ImputeError(f"cannot add the indicator {min(taken)!r}: rename the column that has this name")
    indicators = (Attribute(name, integer=True) for name in added)
    return replace(
        table,
        cells=np.column_stack([table.cells[:, :at], gaps[:, marked], table.cells[:, at:]]),
        attributes=(*table.attributes[:at], *indicators, *table.attributes[at:]),
        class_index=at + len(added) if table.class_index == at else table.class_index,
    )


def _place(names: Sequence[str], class_index: int | None) -> int:
    """At the end, but before a final class, which WEKA expects to stay last."""
    return len(names) - (class_index == len(names) - 1)
