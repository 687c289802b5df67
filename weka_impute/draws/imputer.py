"""Multiple imputation as a method of an imputer, and as one call."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from weka_impute import progress
from weka_impute.draws.chain import Chain
from weka_impute.draws.luck import bootstrap, pick, row_luck
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Fitted, Imputer
from weka_impute.io import containers
from weka_impute.learners.gaussian_fit import relative_weights, sample_rows
from weka_impute.parallel import thread_map
from weka_impute.table import Floats, Ints, Table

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
        source = _Source(fitted.donors, n_draws, self._seed, self._jobs)
        return (self._complete(X, partial(source.cells, number), table) for number in range(n_draws))

    def _fit(self, table: Table, by_name: bool) -> Fitted:
        fitted = super()._fit(table, by_name)
        rows = sample_rows(table, _MOST_DONORS, self._seed) if len(table) else np.arange(0)
        weights = None if table.weights is None or not len(rows) else relative_weights(table)[rows]
        donors = fitted.view.encode(table.cells[rows], weights)
        return FittedWithDonors(fitted.view, fitted.model, fitted.summary, fitted.by_name, donors)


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

    >>> rows = np.column_stack([np.arange(50.0), np.arange(50.0) * 2 + np.arange(50) % 5])
    >>> rows[20, 1] = np.nan
    >>> values = [table[20, 1] for table in draw(rows, 5, random_state=1)]
    >>> len(set(values)) > 1, all(35 < value < 50 and value in rows[:, 1] for value in values)
    (True, True)
    """
    check_count(n_draws)
    return DrawsOnly(**options).fit(data).draw(data, n_draws)


def check_count(n_draws: Any) -> None:
    if isinstance(n_draws, bool) or not isinstance(n_draws, Integral) or n_draws < 1:
        raise ImputeError(f"the number of draws must be a whole number of at least 1, not {n_draws!r}")


class _Source:
    """Makes the draws for one table as they are asked for, one for each thread at a time."""

    def __init__(self, donors: Table, n_draws: int, seed: int, jobs: int) -> None:
        self._donors, self._n_draws, self._seed, self._jobs = donors, n_draws, seed, jobs
        # In a sample, or among the rows with any weight, a column may be constant or empty.
        self._low = np.fmin.reduce(donors.cells, initial=np.nan)
        self._varied = np.flatnonzero(self._low < np.fmax.reduce(donors.cells, initial=np.nan))
        self._chain: Chain | None = None
        self._ready: dict[int, Floats] = {}

    def cells(self, number: int, recipients: Table, positions: Ints) -> Floats:
        cells = np.where(recipients.gaps, self._low, recipients.cells)
        if len(self._varied) == 1:
            cells[:, self._varied[0]] = self._alone(number, positions)
        elif len(self._varied):
            cells[:, self._varied] = self._chained(number, recipients, positions)
        progress.report("Drawing", number + 1, self._n_draws)
        return cells

    def _alone(self, number: int, positions: Ints) -> Floats:
        """With nothing to predict from, every donor is as near as any other."""
        values, rng = self._donors.cells[:, self._varied[0]], np.random.default_rng([self._seed, number])
        observed = np.flatnonzero(~np.isnan(values))
        weights = bootstrap(self._donors.row_weights[observed], rng)
        return values[observed[pick(weights, row_luck(rng, positions, 1)[0])]]

    def _chained(self, number: int, recipients: Table, positions: Ints) -> Floats:
        if self._chain is None:
            attributes = tuple(self._donors.attributes[column] for column in self._varied)
            donors = Table(self._donors.cells[:, self._varied], attributes, self._donors.weights)
            self._chain = Chain(donors, recipients.cells[:, self._varied], positions, self._seed)
        if number not in self._ready:
            numbers = range(number, min(number + self._jobs, self._n_draws))
            self._ready = dict(zip(numbers, thread_map(self._chain.draw, numbers, self._jobs), strict=True))
        return self._ready.pop(number)
