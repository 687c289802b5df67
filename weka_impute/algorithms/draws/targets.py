"""For each column, the rows and the terms from which its model is to be chosen."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from weka_impute.algorithms.draws.groups import Grouping
from weka_impute.algorithms.draws.options import Request
from weka_impute.algorithms.draws.selection import shortlists
from weka_impute.algorithms.draws.terms import State
from weka_impute.table import Attribute, Floats, Ints, Table

_FOREST_ROWS_IF_WIDE = 300
CROWDED = 0.65  # gaps per donor, as with 40% of gaps completely at random
DOUBT = 4  # of deviance: evidence so near its bar does not settle a choice


class Target(NamedTuple):
    """A column, and what its model is to be chosen from."""

    column: int
    attribute: Attribute
    rows: Ints  # to learn from
    weights: Floats  # of all rows
    predictors: Ints  # columns
    terms: Ints
    time: int | None = None  # its term
    multilevel: bool = False
    model: str | None = None  # as the user asked
    delta: float = 0.0
    simple: bool = False  # no forest may be used
    proposes: bool = False  # its draws are candidates, to be weighed by an outcome
    among: int = 0  # the number of all terms, if these are a shortlist
    restricted: bool = False  # no principal components may be used, which hold all columns
    chance: np.random.Generator | None = None  # for the choices that the data leave open

    def doubt(self, size: int | None = None) -> Any:
        """Deviance to add to bars, so that each draw may settle a near thing in its own way."""
        return 0.0 if self.chance is None else self.chance.uniform(-DOUBT, DOUBT, size)

    def without(self, state: State, *columns: int) -> "Target":
        owners = state.basis.owners.take(self.terms, mode="wrap")
        terms, predictors = self.terms[~np.isin(owners, columns)], np.setdiff1d(self.predictors, columns)
        return self._replace(terms=terms, predictors=predictors, restricted=self.restricted or bool(columns))


class Targets:
    """`state` is one completion of the donors."""

    def __init__(self, donors: Table, state: State, grouping: Grouping, request: Request) -> None:
        self._donors, self.state, self._grouping, self._request = donors, state, grouping, request
        self._weights = donors.row_weights
        self._shortlists = shortlists(state) if state.basis.is_very_wide else None

    def __call__(self, column: int, rows: Ints | None = None) -> Target:
        donors, grouping, basis, name = (
            self._donors,
            self._grouping,
            self.state.basis,
            self._donors.names[column],
        )
        allowed = self._request.predictors.get(name)
        screened = allowed is None and self._shortlists is not None
        if allowed is not None:
            terms = np.flatnonzero(
                np.isin(basis.owners, [at for at, n in enumerate(donors.names) if n in allowed])
            )
        elif self._shortlists is not None and column not in grouping.keys:
            terms = np.unique(self._shortlists[basis.span(column)])
        else:
            terms = np.arange(len(basis.owners))
        terms = terms[(terms > 0) & (basis.owners[terms] != column)]
        predictors = np.unique(basis.owners[terms])
        rows = np.flatnonzero(~self.state.gaps[:, column]) if rows is None else rows
        per_group = column in grouping.constant
        multilevel = grouping.groups is not None and not per_group and column not in grouping.keys
        if per_group:
            rows, terms = np.unique(self.state.leaders(rows)), terms + len(basis.owners)
        elif multilevel:
            varying = terms[~np.isin(basis.owners[terms], list(grouping.constant)) & ~basis.unlogged[terms]]
            terms = np.append(terms, varying + len(basis.owners))
        return Target(
            column,
            donors.attributes[column],
            rows,
            self._weights,
            predictors,
            terms,
            None if grouping.time is None else int(basis.starts[grouping.time]),
            multilevel,
            self._request.models.get(name),
            self._request.deltas.get(name, 0.0),
            simple=per_group or (screened and len(rows) < _FOREST_ROWS_IF_WIDE),
            among=len(basis.owners) * screened,
            restricted=per_group or allowed is not None,
        )

    def proposing(self, column: int, outcomes: Collection[int]) -> Target:
        """Without its outcome, a column is no longer missing at random. So its drawn rows count too."""
        target = self(column, np.arange(len(self._donors)))
        return target.without(self.state, *outcomes)._replace(simple=True, proposes=True)
