"""Brings several versions of one table into the same columns and label codes."""

from typing import Any

import numpy as np

from weka_impute.common.columns import find_columns
from weka_impute.common.recoding import label_codes, recode
from weka_impute.errors import ImputeError
from weka_impute.io import containers
from weka_impute.table import Attribute, Floats, Table


def aligned(true: Any, *others: Any) -> tuple[Table, ...]:
    """The tables in the columns and label codes of `true`. Columns are matched by name, if all have names."""
    truth = containers.to_table(true)
    by_name = all(map(containers.has_names, (true, *others)))
    return truth, *(truth.with_cells(_cells_like(truth, containers.to_table(o), by_name)) for o in others)


def in_codes_of(ours: Attribute, theirs: Attribute, values: Floats) -> Floats:
    """The values of another table's column, with our label codes. Labels that we lack get negative ones."""
    if ours.is_quantity != theirs.is_quantity and not np.isnan(values).all():
        raise ImputeError(
            f"column {ours.name!r} is {ours.kind} in one table and {theirs.kind} in another: "
            "give it the same type in both"
        )
    if not ours.is_nominal:
        return values
    codes = label_codes(theirs.labels, ours.labels)
    return recode(values, np.where(np.isnan(codes), -1 - np.arange(len(codes)), codes))


def _cells_like(true: Table, other: Table, by_name: bool) -> Floats:
    if len(other) != len(true) or not (by_name or other.cells.shape == true.cells.shape):
        raise ImputeError(f"the tables must have one shape, not {true.cells.shape} and {other.cells.shape}")
    positions = find_columns(true.names, other.names) if by_name else range(len(true.names))
    cells = np.empty(true.cells.shape, order="F")
    for index, at in enumerate(positions):
        cells[:, index] = in_codes_of(true.attributes[index], other.attributes[at], other.cells[:, at])
    return cells
