"""The MLP paper's criteria for users' data.

Those for a table take the true table, the one with gaps and the filled one, in any container.
"""

from typing import Any

import numpy as np

from weka_impute.algorithms.criteria import (
    Criteria,
    declare_ordinal,
    evaluate_fills,
    mean_squared_error,
    preservation,
    r_squared,
    wald_test,
)
from weka_impute.common.columns import Columns
from weka_impute.errors import ImputeError
from weka_impute.evaluation.measures import aligned

__all__ = [
    "gcd",
    "imputation_criteria",
    "mean_squared_error",
    "preservation",
    "preservation_rate",
    "r_squared",
    "wald_test",
]


def imputation_criteria(true: Any, holed: Any, filled: Any, ordinal: Columns | None = None) -> Criteria:
    """All criteria, for each column and for the table, over the gaps of `holed` whose true value is known.

    Ordered pandas categories are ordinal, as are the columns named in `ordinal`. A column whose gaps are all
    still open, such as the class, is left out.

    >>> true = np.array([[1.0, 1], [2, 4], [3, 9], [4, 16]])
    >>> holed = np.where([[0, 1], [0, 1], [0, 1], [0, 0]], np.nan, true)
    >>> filled = np.array([[1.0, 2], [2, 8], [3, 18], [4, 16]])
    >>> round(imputation_criteria(true, holed, filled).gcd, 6)
    100.0
    """
    truth, seen, completed = aligned(true, holed, filled)
    truth, fills = declare_ordinal(truth, ordinal), completed.cells
    asked = seen.gaps & np.isfinite(truth.cells)
    still_open = (asked & np.isnan(fills)).sum(axis=0)
    for index in np.flatnonzero((still_open > 0) & (still_open < asked.sum(axis=0))):
        raise ImputeError(
            f"column {truth.names[index]!r} is only partly filled: fill all of its gaps or none"
        )
    return evaluate_fills(truth, asked & (still_open == 0), fills)


def preservation_rate(true: Any, holed: Any, filled: Any, ordinal: Columns | None = None) -> float | None:
    """PR: the percentage of nominal columns that pass the Wald test at the 5% level and have epsilon 0."""
    return imputation_criteria(true, holed, filled, ordinal).pr


def gcd(true: Any, holed: Any, filled: Any, ordinal: Columns | None = None) -> float | None:
    """The paper's global criterion: the mean of R-squared and PR, or the one of them that the table has."""
    return imputation_criteria(true, holed, filled, ordinal).gcd
