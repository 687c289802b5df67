"""The first guess that the loop improves on."""

import numpy as np

from weka_impute.common.java_compat import hash_order, number_hash
from weka_impute.table import Floats, Table


def first_guess(table: Table) -> Floats:
    """The cells with each gap set to its column's centre, and the class blank."""
    cells = np.where(np.isfinite(table.cells), table.cells, centres(table))
    if table.class_index is not None:
        cells[:, table.class_index] = np.nan
    return cells


def centres(table: Table) -> Floats:
    """Each column's median or mode, or 0 if it is empty."""
    found = np.zeros(len(table.attributes))
    for index, attribute in enumerate(table.attributes):
        observed = table.cells[~np.isnan(table.cells[:, index]), index]
        if len(observed):
            found[index] = _mode(observed) if attribute.is_nominal else np.median(observed)
    return found


def _mode(values: Floats) -> float:
    """The original breaks a tie by the order of a Java HashMap that was filled in row order."""
    labels, first_rows, counts = np.unique(values, return_index=True, return_counts=True)
    inserted = np.argsort(first_rows)
    iterated = inserted[hash_order([number_hash(label) for label in labels[inserted]])]
    return float(labels[iterated[counts[iterated].argmax()]])
