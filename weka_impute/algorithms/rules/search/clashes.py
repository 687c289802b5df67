"""Finds the columns whose rules hold where they are observed, but not at their gaps."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.rules.lookup import Lookup
from weka_impute.algorithms.rules.rule import Rule

_FEW_VALUES = 12  # a gap among more may well be a value that has not been seen
_FEWEST_CLASHES, _CLASHING_SHARE = 5, 0.1  # of the gaps; typing errors explain fewer


def clashing_columns(lookups: Sequence[Lookup], forcings: Sequence[Rule], cells: Cells) -> set[Column]:
    """The keys and forcing columns that, at many of their gaps, have no value that agrees with the row.

    A change since autumn is recorded only in spring. Its rules would tie the other columns of an autumn row
    to each other as they are tied in spring.
    """
    rules: dict[Column, list[Rule]] = defaultdict(list)
    for rule in (*lookups, *forcings):
        for column in rule.key.columns if isinstance(rule, Lookup) else rule.columns:
            rules[column].append(rule)
    return {c for c, own in rules.items() if len(c.frequencies[0]) <= _FEW_VALUES and _clashes(c, own, cells)}


def _clashes(column: Column, rules: Sequence[Rule], cells: Cells) -> bool:
    rows = np.flatnonzero(np.isnan(cells[column.at]))
    too_many = max(_FEWEST_CLASHES, _CLASHING_SHARE * len(rows))
    for value in column.frequencies[0]:
        if len(rows) < too_many:
            break
        tried = Rows(cells, rows)
        tried[column.at] = np.full(len(rows), value)
        rows = rows[np.logical_or.reduce([rule.broken(tried) for rule in rules])]
    return len(rows) >= too_many
