"""The classifier that stands in for the MLP paper's variant of k nearest neighbours."""

import numpy as np

from weka_impute.evaluation.folds import stratified_folds
from weka_impute.table import Floats, Ints, Table

_CANDIDATES = (1, 3, 5, 7, 9, 15, 25)
_TIE = 1e-9


def neighbours_accuracy(table: Table, seed: int) -> float:
    """The percentage that k-NN gets right in ten folds of a complete table whose class is last.

    The distance is Gower's. All rows as near as the k-th vote, since labels make many ties. Each fold takes
    the k that does best on its training rows, leaving out one at a time.
    """
    distances, classes = _distances(table), table.cells[:, -1].astype(np.intp)
    np.fill_diagonal(distances, np.inf)

    def count_right(rows: Ints, voters: Ints) -> Ints:
        between = distances[np.ix_(rows, voters)]
        reach = np.sort(between, axis=1)[:, [k - 1 for k in _CANDIDATES if k < len(voters)]]
        votes = (between <= reach.T[:, :, None] + _TIE) @ np.eye(table.label_counts[-1])[classes[voters]]
        return (votes.argmax(axis=2) == classes[rows]).sum(axis=1)

    folds = stratified_folds(table, 10, seed)
    right = sum(count_right(test, train)[count_right(train, train).argmax()] for train, test in folds)
    return float(100 * right / len(table))


def _distances(table: Table) -> Floats:
    total = np.zeros((len(table), len(table)))
    for attribute, cells in zip(table.attributes[:-1], table.cells.T, strict=False):
        apart = np.abs(cells[:, None] - cells)
        total += apart > 0 if attribute.is_nominal else apart / (np.ptp(cells) or 1)
    return total
