"""Multiple imputation: as a method of an imputer, and as the one call `draw`."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from weka_impute.algorithms.draws.groups import choose_keys, whole_groups
from weka_impute.algorithms.draws.options import DrawOptions
from weka_impute.algorithms.series.keys import Keys, Names
from weka_impute.common import progress
from weka_impute.common.keywords import Data, DrawKeywords, FitAndDrawKeywords, listing_options
from weka_impute.common.parallel import thread_map
from weka_impute.common.wording import count
from weka_impute.core.alignment import Alignment
from weka_impute.core.damage import blaming_the_file
from weka_impute.core.summary import Summary, Training
from weka_impute.core.view import View
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Fitted, Imputer, Model
from weka_impute.imputers.base.keyed import Keyed
from weka_impute.learners.blas import one_blas_thread
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.options import option
from weka_impute.table import Floats, Ints, Mask, Table

if TYPE_CHECKING:
    from weka_impute.algorithms.draws.stratum import Trace

_MOST_DONORS = 20_000


@dataclass(frozen=True, eq=False)
class FittedWithDonors(Fitted):
    donors: Table  # the training rows, or a sample of them, in the view of `for_draws` or else in this one's
    for_draws: Fitted | None = None  # where draws see more than fills do: the class
    time: Names | None = None  # None if it is yet to be found
    group: Names | None = None


class Drawing(Keyed):
    """An imputer that also keeps donor rows at fit, and so can `draw`."""

    rules: Sequence[str] | None = option(
        default=None,
        cli="--rule",
        weka="-rule",
        help="A rule that the fills must obey, beside those that are found, such as 'total = net + tax'. "
        "With none, no rules are sought.",
    )

    @listing_options(DrawOptions)
    def draw(self, X: Data, n_draws: int = 5, **options: Unpack[DrawKeywords]) -> list[Data]:
        """`n_draws` copies of `X`, each with other plausible values in its gaps, to analyse and then `pool`.

        `weka_impute.draw` describes the method, and `DrawOptions` the options. Only the rows given to `fit`
        are learnt from, and those of groups that it did not see. Otherwise a row's values depend on its
        cells, its position, the seed and the number of the draw, and on nothing else.
        """
        return list(self.iter_draws(X, n_draws, **options))

    @listing_options(DrawOptions)
    def iter_draws(self, X: Any, n_draws: int = 5, **options: Unpack[DrawKeywords]) -> "Draws":
        """The same one after another, for tables of which few copies fit in memory."""
        return Draws(self, X, n_draws, DrawOptions(**options))

    def _fit(self, table: Table, by_name: bool) -> Fitted:
        fitted = super()._fit(table, by_name)
        parts = (fitted.view, fitted.model, fitted.summary, fitted.by_name)
        if fitted.view.class_index is not None:
            classless = DrawsOnly.like(self).set_params(class_column=None)
            inner = classless._fit(replace(table, class_index=None), by_name)
            assert isinstance(inner, FittedWithDonors)
            view = replace(inner.view, class_index=fitted.view.class_index)
            return FittedWithDonors(
                *parts, inner.donors, Fitted(view, Model(), inner.summary, by_name), inner.time, inner.group
            )
        rows = sample_rows(table, _MOST_DONORS, self._seed) if len(table) else np.arange(0)
        # A sample tells neither the keys nor the rows' positions.
        whole, keys = self._whole_view(table, fitted) if len(rows) < len(table) else (table, Keys())
        if keys:
            donors = whole.take(rows := whole_groups(whole, keys, rows, _MOST_DONORS, self._seed))
        else:
            donors = _view_of(table.take(rows), fitted.view, by_name=False)
        time, group = (keys.time, keys.group) if keys else self._given_keys(donors)
        weights = None if table.weights is None or not len(rows) else relative_weights(table)[rows]
        return FittedWithDonors(*parts, replace(donors, weights=weights), None, time, group)

    def _whole_view(self, table: Table, fitted: Fitted) -> tuple[Table, Keys]:
        """A view of the table, with all its rows if it has keys, and these keys."""
        seen = _view_of(table, fitted.view, by_name=False)
        return seen, choose_keys(seen, *self._given_keys(seen))


class DrawsOnly(Drawing):
    """Draws as `AutoImputer` does, without fitting the models of its single fill."""

    name = "draws"

    @classmethod
    def like(cls, imputer: Imputer) -> "DrawsOnly":
        return cls(**{name: value for name, value in imputer.get_params().items() if name in cls.options()})

    def _needs_model(self) -> bool:
        return False


class Draws(Iterator[Any]):
    """The completed copies of one table, made as they are asked for. `iter_draws` gives one."""

    def __init__(self, imputer: Drawing, X: Any, n_draws: int, options: DrawOptions) -> None:
        from weka_impute.algorithms.draws.sampler import Sampler
        from weka_impute.algorithms.rules import find_rules
        from weka_impute.algorithms.support import supports_of

        check_count(n_draws)
        if imputer.past_only:
            raise ImputeError("draws learn from all rows, also later ones: leave out past_only")
        fitted = imputer._fitted
        assert isinstance(fitted, FittedWithDonors)
        own, donors = fitted.for_draws or fitted, fitted.donors
        self._imputer = copy(imputer)
        drawn = _Drawn(fitted.model, tuple(attribute.name for attribute in fitted.view.attributes))
        self._imputer.fitted_ = Fitted(own.view, drawn, own.summary, own.by_name)
        self._data, self._table, self._n_draws, self._jobs = X, imputer._read(X), n_draws, imputer._jobs
        request = options.resolve(own.names, donors)
        with blaming_the_file(fitted), one_blas_thread():
            seen = _view_of(self._table, own.view, imputer._matches_by_name(X, self._table))
            self._keys = choose_keys(donors, fitted.time, fitted.group)
            self._rules = find_rules(donors, supports_of(donors), imputer.rules or ())
            self._sampler = Sampler(donors, seen, self._keys, self._rules, request, imputer._seed, self._jobs)
        self._copies = self.first(n_draws)

    def __next__(self) -> Any:
        return next(self._copies)

    def __len__(self) -> int:
        return self._n_draws

    def first(self, n_draws: int) -> Iterator[Any]:
        """The first so many draws, once more."""
        for start in range(0, n_draws, self._jobs):
            with one_blas_thread():
                batch = thread_map(
                    self._sampler.draw, range(start, min(start + self._jobs, n_draws)), self._jobs
                )
            for number, cells in enumerate(batch, start + 1):
                progress.report("Drawing", number, n_draws)
                yield self._imputer._complete(self._data, partial(_rows_of, cells), self._table)

    def read(self, data: Any) -> Table:
        """The data as the draws see them, with gaps also where `na_values` named them."""
        return self._imputer._read(data)

    @property
    def summary(self) -> Summary:
        """What each draw fills, and the time, group and rules that it respects."""
        time, group = (", ".join(names) or None for names in (self._keys.time, self._keys.group))
        training = Training(time=time, group=group, rules=self._rules.describe())
        return replace(
            self._imputer.summarize(self._data), method=count(self._n_draws, "draw"), training=training
        )

    @property
    def models(self) -> dict[str, str]:
        """The model of each column that is drawn, in words."""
        return self._sampler.models()

    def traces(self) -> "list[Trace]":
        """The mean and deviation of each column's draws, for five chains, iteration by iteration."""
        with one_blas_thread():
            return self._sampler.traces()


@listing_options(DrawOptions, DrawsOnly)
def draw(data: Data, n_draws: int = 5, **options: Unpack[FitAndDrawKeywords]) -> list[Data]:
    """Multiple imputation: `n_draws` copies of `data`, each with other plausible values in its gaps.

    Analyse each copy and `pool` the results, and the intervals include what the gaps leave unknown.
    `options` are those of `DrawOptions`, such as `analysis`; those that every method takes, such as
    `random_state` and `ignore`; and `time`, `group` and `rules`. The draws are those of `AutoImputer.draw`.

    Each draw is a chain of equations (van Buuren and Groothuis-Oudshoorn 2011). It starts from a joint
    Gaussian model, and visits the columns with gaps until their draws no longer drift. A visit draws the
    parameters of the column's model from their posterior, and then its gaps. That model is chosen from the
    data:

    1. a linear regression on the scale that suits the column, a logistic, proportional odds or multinomial
       one, or two parts for an amount with a spike;
    2. with the curves and interactions for which there is evidence, and a forest's votes if they add more;
    3. with random intercepts and slopes if the rows come in groups;
    4. with normal errors or, if the residuals are not normal, with those of like donors.

    The gaps must be missing at random. The class informs the other columns, and is drawn itself. A draw may
    leave the observed range, but not a natural bound such as 0.

    >>> rows = np.column_stack([np.arange(50.0), np.arange(50.0) * 2 + np.arange(50) ** 2 % 7])
    >>> rows[20, 1] = np.nan
    >>> values = [table[20, 1] for table in draw(rows, 5, random_state=1)]
    >>> len(set(values)) > 1, all(35 < value < 50 for value in values)
    (True, True)
    """
    check_count(n_draws)
    to_fit: dict[str, Any] = dict(options)
    own = {name: to_fit.pop(name) for name in DrawOptions.options() if name in options}
    return DrawsOnly(**to_fit).fit(data).draw(data, n_draws, **own)


def check_count(n_draws: Any) -> None:
    if isinstance(n_draws, bool) or not isinstance(n_draws, Integral) or n_draws < 1:
        raise ImputeError(f"the number of draws must be a whole number of at least 1, not {n_draws!r}")


@dataclass(frozen=True, eq=False)
class _Drawn(Model):
    """Lets draws leave the observed range, and leaves empty the gaps that the single fill does."""

    single: Model
    names: tuple[str, ...]  # of the columns that it sees

    @property
    def clips(self) -> bool:
        return False

    @property
    def leaves_gaps(self) -> bool:
        return self.single.leaves_gaps

    def leaves(self, table: Table) -> Mask:
        columns, left = [table.names.index(name) for name in self.names], np.zeros(table.cells.shape, bool)
        left[:, columns] = self.single.leaves(replace(table.select(columns), index=table.index))
        return left


def _rows_of(cells: Floats, _: Table, rows: Ints) -> Floats:
    return cells[rows]


def _view_of(table: Table, view: View, by_name: bool) -> Table:
    aligned = Alignment(table, view, by_name)
    aligned.conform(view.positions)
    return aligned.view_of(np.arange(len(table)))
