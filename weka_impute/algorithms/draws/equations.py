"""The models of all columns, which are chosen once and shared by the chains."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from weka_impute.algorithms.draws.analysis import Analysis
from weka_impute.algorithms.draws.choice import Target, choose_model
from weka_impute.algorithms.draws.compatible import Outcome, as_outcome
from weka_impute.algorithms.draws.forest import LeafDonors
from weka_impute.algorithms.draws.groups import Grouping
from weka_impute.algorithms.draws.margins import Margin
from weka_impute.algorithms.draws.models import ColumnModel, Draw
from weka_impute.algorithms.draws.options import Request
from weka_impute.algorithms.draws.regression import Visit
from weka_impute.algorithms.draws.sampling import Uniforms, plain_stream
from weka_impute.algorithms.draws.selection import by_strength, shortlists
from weka_impute.algorithms.draws.start import Start
from weka_impute.algorithms.draws.terms import Basis, State
from weka_impute.common.parallel import thread_map
from weka_impute.errors import ImputeError
from weka_impute.table import Floats, Ints, Table

CHOICE, START, RUN, RECIPIENTS = range(4)  # streams of random numbers
_MOST_SEARCHED_TERMS = 40  # in a wider table, no outcome is looked for
_IRREGULAR_SHARE = 0.25
_VISITS = {False: 3, True: 10}
_VERY_WIDE = 600  # terms, beyond which no work may grow with their square
_FOREST_ROWS_IF_WIDE = 300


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
        self._is_very_wide = len(self.basis.owners) > _VERY_WIDE
        self._state = self.start(0)[1]
        self._weights = donors.row_weights
        self._shortlists = shortlists(self._state) if self._is_very_wide else None
        self.models: dict[int, ColumnModel | LeafDonors | Passive] = {}
        self.outcomes: dict[int, Outcome] = {}  # by the column that they respond to
        self.analysis = None
        if formula is not None:
            target = self._target(formula.outcome.column)
            target = target.without(self._state, *formula.covariates, *formula.outcomes, *derived)
            rows = np.arange(len(donors)) if formula.event else target.rows
            self.analysis = Analysis(formula, self._state, target._replace(rows=rows), self.rng(CHOICE))
        self.choose(self.incomplete)
        if formula is None and grouping.groups is None and len(self.basis.owners) <= _MOST_SEARCHED_TERMS:
            self._find_outcomes()
        if self._is_irregular(2):
            self.models |= {
                at: m.made_flexible() for at, m in self.models.items() if isinstance(m, ColumnModel)
            }

    def rng(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([*self._seed, len(key), *key])

    def start(self, number: int) -> tuple[Start, State]:
        rng = self.rng(START, number)
        start = Start(self.donors, self.margins, rng, jointly=not self._is_very_wide)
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

    def _choose(self, column: int) -> ColumnModel | LeafDonors | Passive:
        target, rng = self._target(column), self.rng(CHOICE, column)
        if self._formula and self.is_covariate(column):
            if target.delta:
                raise ImputeError(
                    f"a delta on {target.attribute.name!r}, a covariate of the analysis, would add up from "
                    "one iteration to the next: leave out the delta or the analysis"
                )
            target = self._proposing(column, self._formula.outcomes)
        model = choose_model(self._state, target, rng)
        if derived := [at for at, inputs in self._derived.items() if column in inputs]:
            return Passive(
                model, choose_model(self._state, target.without(self._state, *derived), rng), derived
            )
        return model

    def _proposing(self, column: int, outcomes: Collection[int]) -> Target:
        """Without its outcome, a column is no longer missing at random. So its drawn rows count too."""
        target = self._target(column, np.arange(len(self.donors)))
        return target.without(self._state, *outcomes)._replace(simple=True, proposes=True)

    def _find_outcomes(self) -> None:
        """Where a column is a curve in an incomplete one, or holds its interaction, draw that compatibly."""
        state, request, owners = self._state, self.request, self.basis.owners
        settled = {*request.models, *request.predictors, *request.deltas}
        ruled = {at for column, inputs in self._derived.items() for at in (column, *inputs)}
        free = [
            at
            for at, name in enumerate(self.donors.names)
            if name not in settled and at not in ruled and self.margins[at].n_levels <= 10
        ]
        nonlinear = {}
        for at in free:
            target = self._target(at)._replace(simple=True)
            model = self.models.get(at) or choose_model(state, target, self.rng(CHOICE, at))
            nonlinear[at] = (
                set.union(*model.nonlinear_in(self.basis)) if isinstance(model, ColumnModel) else set()
            )
        replaced: set[int] = set()
        many = self._is_irregular(3)
        for column in (at for at in self.incomplete if at in free):
            target, model = self._target(column), self.models[column]
            if column in replaced or not isinstance(model, ColumnModel):
                continue
            related = owners[
                target.terms[by_strength(state.terms[target.terms], state.terms[self.basis.span(column)])]
            ]
            others = [at for at in dict.fromkeys(related.tolist()) if at in free and at not in self.outcomes]
            tried = [at for at in others if column in nonlinear[at]][:2]
            if not (
                tried or model.has_forest or self.margins[column].scale.power or (model.flexible and many)
            ):
                tried = others[:2]
            # Where donors can stand in, only a whole parametric account is worth giving them up for.
            if model.flexible:
                tried = [at for at in tried if not (at in self.models and self.models[at].has_forest)]
            rng = self.rng(CHOICE, column, 0)
            if found := [
                result
                for at in tried
                if (result := as_outcome(state, target, self._target(at), model.is_plain, rng))
            ]:
                outcome = max(found, key=lambda result: result[0])[1]
                proposal = choose_model(state, self._proposing(column, [outcome.column]), rng)
                if model.flexible and many and "curves" in proposal.description:
                    continue
                self.outcomes[column], self.models[column] = outcome, proposal
                if outcome.column not in replaced:
                    self.models[outcome.column] = outcome.model
                    replaced.add(outcome.column)

    def _is_irregular(self, fewest: int) -> bool:
        """Whether many numeric columns defy a plain regression. That others pass is then a lack of evidence."""
        irregular = [not m.is_plain for m in self.models.values() if isinstance(m, ColumnModel) and m.amount]
        return sum(irregular) >= max(fewest, _IRREGULAR_SHARE * len(irregular))

    def _target(self, column: int, rows: Ints | None = None) -> Target:
        donors, grouping, basis, name = self.donors, self.grouping, self.basis, self.donors.names[column]
        allowed = self.request.predictors.get(name)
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
        rows = np.flatnonzero(~self.gaps[:, column]) if rows is None else rows
        per_group = column in grouping.constant
        multilevel = grouping.groups is not None and not per_group and column not in grouping.keys
        if per_group:
            rows, terms = np.unique(self._state.leaders(rows)), terms + len(basis.owners)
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
            self.request.models.get(name),
            self.request.deltas.get(name, 0.0),
            simple=per_group or (screened and len(rows) < _FOREST_ROWS_IF_WIDE),
            among=len(basis.owners) * screened,
            restricted=per_group or allowed is not None,
        )
