"""How a table is shown to a WEKA classifier, so as to stay clear of its refusals and faults."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from weka_impute.bridge.instances import empty_instances, java_rows
from weka_impute.bridge.jvm import java_class
from weka_impute.table import Floats, Kind, Table

MANY_LABELS = 50
_LABELS_KEPT = 20
# These fit a coefficient for each label, in a time that grows with the cube of their number.
_EQUATIONS = re.compile("LinearRegression|M5|Logistic")


class Presentation:
    """The `header` for one classifier and target, and `rows` to go with it."""

    def __init__(self, table: Table, target: int, classifier: Any, spec: str, as_original: bool) -> None:
        attributes = list(table.attributes)
        if attributes[target].kind is Kind.DATE:
            # Several learners refuse a date as their target, but not the number that it is.
            attributes[target] = replace(attributes[target], kind=Kind.NUMERIC)
        # A learner that cannot use weights would refuse them.
        self._takes_weights = isinstance(classifier, java_class("weka.core.WeightedInstancesHandler"))
        if not isinstance(classifier, java_class("weka.core.WeightedAttributesHandler")):
            attributes = [replace(attribute, weight=1.0) for attribute in attributes]
        self.has_dates = any(attribute.kind is Kind.DATE for attribute in attributes)
        self._order = list(range(len(attributes)))
        if "M5" in spec and not as_original:
            # Unless the target is the last column, M5's smoothing gives wrong equations.
            self._order.append(self._order.pop(target))
        self._pooled: dict[int, Floats] = {}
        if _EQUATIONS.search(spec) and not as_original:
            for column in set(np.flatnonzero(table.label_counts > MANY_LABELS).tolist()) - {target}:
                self._pooled[column] = _pool_rare_labels(table.cells[:, column], table.label_counts[column])
                attributes[column] = replace(
                    attributes[column], labels=tuple(map(str, range(_LABELS_KEPT + 1)))
                )
        self.header = empty_instances([attributes[c] for c in self._order], self._order.index(target))

    def rows(self, cells: Floats, weights: Floats | None = None) -> list[Any]:
        cells = cells.copy()
        for column, codes in self._pooled.items():
            known = ~np.isnan(cells[:, column])
            cells[known, column] = codes[cells[known, column].astype(np.intp)]
        return java_rows(cells[:, self._order], weights if self._takes_weights else None)


def _pool_rare_labels(values: Floats, n_labels: int) -> Floats:
    """A new code for each label: the commonest keep one each, and the others share the last."""
    counts = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=n_labels)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.minimum(ranks, _LABELS_KEPT).astype(np.float64)
