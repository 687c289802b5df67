"""Multiple imputation as a method of an imputer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from weka_impute.algorithms.draws.source import DrawSource
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Fitted, Imputer
from weka_impute.io import containers
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.table import Table

_MOST_DONORS = 20_000


@dataclass(frozen=True, eq=False)
class FittedWithDonors(Fitted):
    donors: Table  # the view of the training rows, or of a sample of them


class Drawing(Imputer):
    """An imputer that also keeps donor rows at fit, and so can `draw`."""

    def draw(self, X: Any, n_draws: int = 5) -> list[Any]:
        """`n_draws` copies of `X`, each with other plausible values in its gaps, to analyse and then `pool`.

        `weka_impute.draw` describes the method. Only the rows given to `fit` are learnt from: a row's values
        depend on its cells, its position, the seed and the number of the draw, and on nothing else.
        """
        return list(self.iter_draws(X, n_draws))

    def iter_draws(self, X: Any, n_draws: int = 5) -> Iterator[Any]:
        """The same one after another, for tables of which few copies fit in memory."""
        check_count(n_draws)
        fitted, table = self._fitted, containers.to_table(X)
        assert isinstance(fitted, FittedWithDonors)
        source = DrawSource(fitted.donors, n_draws, self._seed, self._jobs)
        return (self._complete(X, partial(source.cells, number), table) for number in range(n_draws))

    def _fit(self, table: Table, by_name: bool) -> Fitted:
        fitted = super()._fit(table, by_name)
        rows = sample_rows(table, _MOST_DONORS, self._seed) if len(table) else np.arange(0)
        weights = None if table.weights is None or not len(rows) else relative_weights(table)[rows]
        donors = fitted.view.encode(table.cells[rows], weights)
        return FittedWithDonors(fitted.view, fitted.model, fitted.summary, fitted.by_name, donors)


def check_count(n_draws: Any) -> None:
    if isinstance(n_draws, bool) or not isinstance(n_draws, Integral) or n_draws < 1:
        raise ImputeError(f"the number of draws must be a whole number of at least 1, not {n_draws!r}")
