"""The models of all columns, which the chains share."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from weka_impute.algorithms.draws.analysis import Analysis
from weka_impute.algorithms.draws.choice import choose_model
from weka_impute.algorithms.draws.forest import LeafDonors
from weka_impute.algorithms.draws.groups import Grouping
from weka_impute.algorithms.draws.margins import Margin
from weka_impute.algorithms.draws.models import ColumnModel, Draw
from weka_impute.algorithms.draws.options import Request
from weka_impute.algorithms.draws.outcomes import Outcome, OutcomeSearch
from weka_impute.algorithms.draws.regression import Visit
from weka_impute.algorithms.draws.sampling import Uniforms, plain_stream
from weka_impute.algorithms.draws.start import Start
from weka_impute.algorithms.draws.targets import CROWDED, Targets
from weka_impute.algorithms.draws.terms import Basis, State
from weka_impute.common.parallel import thread_map
from weka_impute.errors import ImputeError
from weka_impute.table import Floats, Ints, Table

CHOICE, START, RUN, RECIPIENTS, SEARCH, CHANCE = range(6)  # streams of random numbers
_MOST_SEARCHED_TERMS = 40  # in a wider table, no outcome is looked for
_IRREGULAR_SHARE, _FOREST_SHARE = 0.25, 0.05  # of the columns, beyond chance
_VISITS = {False: 3, True: 10}  # by whether the outcome is curved
_MOST_DOUBTFUL = 3  # columns, since choosing takes time


@dataclass(frozen=True, eq=False)
class Passive:
    """For a column from which others are computed. Where those are drawn too, they must not hold it fast."""

    given: ColumnModel | LeafDonors
    free: ColumnModel | LeafDonors
    derived: list[int]

    @property
    def description(self) -> str:
        return self.free.description

    @property
    def has_forest(self) -> bool:
        return self.given.has_forest or self.free.has_forest

    def fit(self, state: State, visit: Visit) -> Draw:
        given, free = self.given.fit(state, visit), self.free.fit(state, visit)

        def draw(state: State, rows: Ints, uniforms: Uniforms) -> Floats:
            unknown = state.gaps[rows][:, self.derived].all(axis=1)
            return np.where(unknown, free(state, rows, uniforms), given(state, rows, uniforms))

        return draw


Model = ColumnModel | LeafDonors | Passive


class Equations:
    """Every column of the donors needs two distinct values. `derived` has the inputs of computed columns."""

    def __init__(
        self,
        donors: Table,
        grouping: Grouping,
        derived: Mapping[int, Collection[int]],
        request: Request,
        seed: Sequence[int],
        jobs: int,
    ) -> None:
        self.donors, self.grouping, self.request, self.gaps = donors, grouping, request, donors.gaps
        self._derived, self._seed, self._jobs = derived, seed, jobs
        self._formula = formula = request.analysis
        asked = request.models | {donors.names[at]: "logistic" for at in grouping.keys}
        self.margins = [
            Margin.of(donors.cells[~self.gaps[:, at], at], attribute, asked.get(attribute.name))
            for at, attribute in enumerate(donors.attributes)
        ]
        self.basis = Basis(donors, self.margins, grouping.keys)
        self.incomplete = self.in_order(np.flatnonzero(self.gaps.any(axis=0)))
        self._start: Start | None = None
        self._start, self._state = self.start(0)
        self._targets = Targets(donors, self._state, grouping, request)
        self.models: dict[int, Model] = {}
        self.outcomes: dict[int, Outcome] = {}  # by the column that they respond to
        self.analysis = self._search = None
        if formula is not None:
            target = self._targets(formula.outcome.column)
            target = target.without(self._state, *formula.covariates, *formula.outcomes, *derived)
            rows = np.arange(len(donors)) if formula.event else target.rows
            self.analysis = Analysis(formula, self._state, target._replace(rows=rows), self.rng(CHOICE))
        self.choose(self.incomplete)
        self._own = dict(self.models)  # as each was chosen by itself
        if formula is None and grouping.groups is None and len(self.basis.owners) <= _MOST_SEARCHED_TERMS:
            self._search = OutcomeSearch(
                self._targets, self._free_columns(), self._own, partial(self.rng, SEARCH)
            )
        self._settle(list(self._own))

    def for_draw(self, number: int) -> Self:
        """Where gaps lie beyond the donors, much hangs on the choice of a model, so each draw makes its own.

        The doubt about that choice then shows in the variance between the draws.
        """
        crowding = {at: m.gaps_per_donor for at, m in self._own.items() if isinstance(m, ColumnModel)}
        crowded = sorted(crowding, key=lambda at: -crowding[at])[:_MOST_DOUBTFUL]
        doubtful = self.in_order(at for at in crowded if crowding[at] > CROWDED)
        if not (number and doubtful):
            return self
        own, chance = copy(self), self.rng(CHANCE, number)
        own._own = self._own | {at: self._choose(at, chance) for at in doubtful}
        own.models, own.outcomes = dict(self.models), dict(self.outcomes)
        for column in doubtful:
            own.outcomes.pop(column, None)
        own._settle(doubtful, chance)
        return own

    def rng(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([*self._seed, len(key), *key])

    @cached_property
    def mixes_slowly(self) -> bool:
        """With groups, with gaps in the outcome of the analysis, or with columns that are mostly gaps."""
        mostly_gaps = int(np.count_nonzero(self.gaps.mean(axis=0) > 0.5))
        return (
            self.grouping.groups is not None or mostly_gaps > 1 or any(map(self.is_outcome, self.incomplete))
        )

    def start(self, number: int) -> tuple[Start, State]:
        """Chains that are slow to forget their start each get a model of their own for it."""
        rng = self.rng(START, number)
        start = None if self.mixes_slowly else self._start
        start = start or Start(self.donors, self.margins, rng, jointly=not self.basis.is_very_wide)
        state = State(
            self.basis, start.fill(self.donors.cells, plain_stream(rng)), self.gaps, self.grouping.groups
        )
        for column in sorted(set(self.grouping.constant) & set(self.incomplete)):
            rows = np.flatnonzero(self.gaps[:, column])
            state.set(column, rows, state.cells[state.leaders(rows), column])
        return start, state

    def choose(self, columns: Iterable[int]) -> None:
        """Make sure that these columns have models."""
        new = [at for at in columns if at not in self.models and not self.is_outcome(at)]
        self.models.update(
            zip(new, thread_map(self._choose, new, self._jobs, "Choosing models"), strict=True)
        )

    def in_order(self, columns: Iterable[int]) -> list[int]:
        """What follows from other columns comes after them."""
        return sorted(map(int, columns), key=lambda at: (self.is_outcome(at), at in self._derived, at))

    def is_covariate(self, column: int) -> bool:
        return bool(self._formula and column in self._formula.covariates and column not in self.grouping.keys)

    def is_outcome(self, column: int) -> bool:
        """Whether the analysis draws it. A Cox model says too little to draw a time."""
        return bool(self._formula and not self._formula.event and column == self._formula.outcome.column)

    def visits(self, column: int) -> int:
        """In one iteration. A model that learns from its own draws moves slowly, above all a curve."""
        if self._formula and self.is_covariate(column):
            return _VISITS[self._formula.has_functions]
        return _VISITS[self.outcomes[column].is_curved] if column in self.outcomes else 1

    def describe(self, column: int) -> str:
        if self.is_outcome(column):
            return "the analysis"
        words = [
            self.models[column].description,
            *["one value per group"] * (column in self.grouping.constant),
        ]
        if column in self.outcomes:
            words.append(f"compatible with the model of {self.donors.names[self.outcomes[column].column]}")
        return ", ".join(words + ["compatible with the analysis"] * self.is_covariate(column))

    def _choose(self, column: int, chance: np.random.Generator | None = None) -> Model:
        state, target, rng = self._state, self._targets(column), self.rng(CHOICE, column)
        if self._formula and self.is_covariate(column):
            if target.delta:
                raise ImputeError(
                    f"a delta on {target.attribute.name!r}, a covariate of the analysis, would add up from "
                    "one iteration to the next: leave out the delta or the analysis"
                )
            target = self._targets.proposing(column, self._formula.outcomes)
        model = choose_model(state, target._replace(chance=chance), rng)
        if derived := [at for at, inputs in self._derived.items() if column in inputs]:
            return Passive(model, choose_model(state, target.without(state, *derived), rng), derived)
        return model

    def _free_columns(self) -> list[int]:
        request = self.request
        settled = {*request.models, *request.predictors, *request.deltas}
        ruled = {at for column, inputs in self._derived.items() for at in (column, *inputs)}
        return [
            at
            for at, name in enumerate(self.donors.names)
            if name not in settled and at not in ruled and self.margins[at].n_levels <= 10
        ]

    def _settle(self, columns: Sequence[int], chance: np.random.Generator | None = None) -> None:
        """Give these columns what only the models of all can decide: an outcome, or donors from a forest."""
        n_irregular = _count_irregular([m for m in self._own.values() if isinstance(m, ColumnModel)])
        for column in columns:
            model, responding = self._own[column], {outcome.column for outcome in self.outcomes.values()}
            if column in responding or not isinstance(model, ColumnModel):
                continue
            # Two irregular columns may be just a covariate and its outcome, while three are not.
            self.models[column] = model.made_flexible() if n_irregular >= 2 else model
            if self._search is None or column not in self._search.free:
                continue
            target = self._targets(column)._replace(chance=chance)
            if found := self._search.find(target, model, self.outcomes, n_irregular >= 3):
                self.outcomes[column], self.models[column] = found
                if found.outcome.column not in responding:
                    self.models[found.outcome.column] = found.outcome.model


def _count_irregular(models: Sequence[ColumnModel]) -> int:
    """The columns that defy a plain regression, or 0 if chance explains them.

    Where several do, that the others pass is rather a lack of evidence.
    """
    numbers = [model.is_irregular for model in models if model.amount]
    n_numbers, n_forests = sum(numbers), sum(model.has_forest for model in models)
    return max(
        n_numbers if n_numbers >= 1 + _IRREGULAR_SHARE * len(numbers) else 0,
        n_forests if n_forests >= _FOREST_SHARE * len(models) else 0,
    )
