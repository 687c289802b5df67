"""The first guess that the loop improves on."""

import numpy as np

from weka_impute.java_compat import hash_order, number_hash
from weka_impute.table import Floats, Table


def first_guess(table: Table) -> Floats:
    """The cells with each gap set to its column's median or mode (0 if it is empty), and the class blank."""
    cells = table.cells.copy()
    for index, attribute in enumerate(table.attributes):
        column = cells[:, index]
        observed = column[~np.isnan(column)]
        if index == table.class_index:
            column[:] = np.nan
        elif not len(observed):
            column[:] = 0
        else:
            column[~np.isfinite(column)] = _mode(observed) if attribute.is_nominal else np.median(observed)
    return cells


def _mode(values: Floats) -> float:
    """The original breaks a tie by the order of a Java HashMap that was filled in row order."""
    labels, first_rows, counts = np.unique(values, return_index=True, return_counts=True)
    inserted = np.argsort(first_rows)
    iterated = inserted[hash_order([number_hash(label) for label in labels[inserted]])]
    return float(labels[iterated[counts[iterated].argmax()]])
