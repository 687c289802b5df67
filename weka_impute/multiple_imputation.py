"""`draw`: multiple imputation in one call."""

from typing import Any

from weka_impute.imputers.base.drawing import Drawing, check_count


class DrawsOnly(Drawing):
    """Draws as `AutoImputer` does, without fitting the models of its single fill."""

    name = "draws"

    def _needs_model(self) -> bool:
        return False


def draw(data: Any, n_draws: int = 5, **options: Any) -> list[Any]:
    """Multiple imputation: `n_draws` copies of `data`, each with other plausible values in its gaps.

    Analyse each copy and `pool` the results, and the intervals include what the gaps leave unknown. The
    draws are those of `AutoImputer(**options).fit(data).draw(data, n_draws)`; `options` are the ones that
    every method takes, such as `random_state` and `class_column`.

    Each draw is a chain of equations (van Buuren and Groothuis-Oudshoorn 2011). It starts from a Gaussian
    model's fills plus a donor's errors, and visits every column with gaps four times. A visit:

    1. weights the rows that have the value, the donors, by a new Bayesian bootstrap;
    2. scores every row by a blend of a ridge regression and a small forest on the other columns;
    3. matches each gap to one of the donors with the nearest scores, and takes its label or, for a number,
       the observed value nearest to the gap's score plus that donor's residual. Where a second forest can
       predict the size of the residuals, the donor also has about the same expected spread.

    The gaps must be missing at random. No draw lies outside the observed range, so a tail that is wholly
    missing stays missing. The class is not a predictor: if the analysis uses it, pass `class_column="none"`.

    >>> import numpy as np
    >>> rows = np.column_stack([np.arange(50.0), np.arange(50.0) * 2 + np.arange(50) % 5])
    >>> rows[20, 1] = np.nan
    >>> values = [table[20, 1] for table in draw(rows, 5, random_state=1)]
    >>> len(set(values)) > 1, all(35 < value < 50 and value in rows[:, 1] for value in values)
    (True, True)
    """
    check_count(n_draws)
    return DrawsOnly(**options).fit(data).draw(data, n_draws)
