"""What IRSSI and IRMI share: their common options, and how a fitted chain fills a row."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weka_impute.algorithms.chained import Loop, Visit, first_guess, starting_values
from weka_impute.common.parallel import thread_map
from weka_impute.core.cost import Cost
from weka_impute.core.layout import IDENTIFIER, TEXT_DATES
from weka_impute.core.summary import Training
from weka_impute.core.view import Scope, View
from weka_impute.errors import ImputeError, ImputeWarning
from weka_impute.imputers.base import Model
from weka_impute.imputers.base.engines import ColumnModels, LearnerImputer
from weka_impute.imputers.base.learner_costs import committee_cost
from weka_impute.imputers.base.options import as_original_option
from weka_impute.learners.committee import ColumnModel
from weka_impute.options import option
from weka_impute.table import Floats, Table


@dataclass(frozen=True, eq=False)
class Chain(ColumnModels):
    """The fitted table and every visit made to it.

    A chain that replays makes every visit again for each row. Any other column is filled by one model, that
    of its last visit, and before them.
    """

    visits: tuple[Visit, ...]
    # The columns to fill, in order, each with the column whose model does it.
    plan: tuple[tuple[int, int], ...]
    recipe: int | None = None  # see `ChainedImputer.recipe`
    replays: bool = False

    def predict(self, table: Table, jobs: int) -> Floats:
        gaps = table.gaps
        wanted = set(np.flatnonzero(gaps.any(axis=0)).tolist())
        numbers = [n for n, visit in enumerate(self.visits) if self.replays and visit.column in wanted]
        visit_models = thread_map(self._visit_model, numbers, jobs)
        kept = [(self.visits[n].column, model) for n, model in zip(numbers, visit_models, strict=True)]
        replayed = sorted({column for column, _ in kept})
        others = wanted.difference(replayed)
        plan = [(column, source) for column, source in self.plan if column in others]
        models = self.models(sorted({source for _, source in plan}), jobs)
        cells = table.cells.copy()

        def fill(column: int, model: ColumnModel) -> None:
            cells[gaps[:, column], column] = model.predict(cells[gaps[:, column]], column)

        for column, source in plan:
            fill(column, models[source])
        for column in replayed:
            cells[gaps[:, column], column] = self._starting_values[column]
        for column, model in kept:
            fill(column, model)
        return cells

    def training_rows(self, column: int) -> Table:
        """The labelled rows at the end of the column's last visit, or if it had none, of the whole loop."""
        last = max((n for n, visit in enumerate(self.visits) if visit.column == column), default=None)
        gaps, cells = self.table.gaps, self._cells_before(last)
        rows = np.flatnonzero(~gaps[:, column])
        if last is not None:
            cells[self.visits[last].adopted, column] = self.visits[last].labels
            rows = np.concatenate([rows, self.visits[last].adopted])
        if self.committee.native:
            # The model will be asked about rows with gaps, so it must learn from such rows.
            gaps[:, column] = False
            cells[gaps] = np.nan
        return self.table.with_cells(cells).take(rows)

    def _visit_model(self, number: int) -> ColumnModel:
        """WEKA's models cannot be saved, so a loaded chain trains them again."""
        visit = self.visits[number]
        if number not in self._visit_models:
            rows = self.table.with_cells(self._cells_before(number)).take(~self.table.gaps[:, visit.column])
            self._visit_models[number] = self.committee.train(rows, visit.column, 1)
        return self._visit_models[number]

    def _cells_before(self, number: int | None) -> Floats:
        gaps, cells = self.table.gaps, self._first_guess.copy()
        for visit in self.visits[:number]:
            cells[gaps[:, visit.column], visit.column] = visit.values
        return cells

    @cached_property
    def _visit_models(self) -> dict[int, ColumnModel]:
        return {number: visit.model for number, visit in enumerate(self.visits) if visit.model}

    @cached_property
    def _first_guess(self) -> Floats:
        return first_guess(self.table)

    @cached_property
    def _starting_values(self) -> Floats:
        return starting_values(self.table)


class ChainedImputer(LearnerImputer):
    epochs: int = option(default=10, minimum=0, weka="-num-epochs", help="The most passes over the columns.")
    epsilon: float = option(
        default=5.0,
        minimum=0,
        help="A column is stable once a visit changes its fills by less than this sum of squares, in "
        "standard deviations or label positions.",
    )
    as_original: bool = as_original_option()

    @property
    def recipe(self) -> int | None:
        """The number of today's way to learn, if a model that was saved under another must learn again."""
        return None

    def _loop(self, table: Table) -> Loop:
        raise NotImplementedError

    def _sources(self, table: Table, visits: list[Visit]) -> dict[int, int]:
        """For each visited column, the column whose model fills it."""
        return {visit.column: visit.column for visit in visits}

    def check_options(self) -> None:
        super().check_options()
        if self.as_original and self.engine != "weka":
            raise ImputeError("as_original needs WEKA's own learners: leave the engine at weka")

    def _scope(self) -> Scope:
        if self.as_original:
            return Scope.RAW
        return Scope.HEADER if self.engine == "weka" else Scope.COMPACT

    def _cost(self, table: Table) -> Cost:
        loop = self._loop(table)
        rounds = loop.self_training.rounds
        # The native engine learns again only when the labelled rows have grown by a tenth.
        each_visit = (min(rounds, 0.5) if loop.committee.native else rounds) + loop.self_training.relabel
        epochs = min(loop.epochs, 15 if rounds else 5)  # after which most columns are stable
        return committee_cost(loop.committee, table, epochs * each_visit + bool(epochs))

    def _learn(self, table: Table) -> Model:
        loop = self._loop(table)
        visits, changes = loop.run(table, self._jobs)
        counts = table.gaps.sum(axis=0)
        known = [c for c in range(len(counts)) if c != table.class_index and counts[c] < len(table)]
        sources = {column: column for column in known} | self._sources(table, visits)
        incomplete = [column for column in known if counts[column]]
        # Columns that were complete come last, so that filling them changes no cell that the original fills.
        complete = [] if self.as_original else [column for column in known if not counts[column]]
        plan = tuple((column, sources[column]) for column in incomplete + complete if loop.epochs)
        training = Training(rounds=len(changes), convergence=tuple(changes))
        models = {number: visit.model for number, visit in enumerate(visits) if visit.model}
        saved = tuple(visit if loop.committee.native else replace(visit, model=None) for visit in visits)
        committee = loop.committee.prepared(table)
        chain = Chain(committee, table, saved, plan, self.recipe, bool(models), training=training)
        chain._visit_models.update(models)
        chain.keep_models(sorted({visit.column for visit in visits if not visit.model}), self._jobs)
        if borrowed := [repr(table.names[column]) for column, source in plan if source != column]:
            source = next(source for column, source in plan if source != column)
            warnings.warn(
                f"as the original does, {', '.join(borrowed)} will be filled with estimates of "
                f"{table.names[source]!r}. These values are wrong: use as_original only to reproduce results",
                ImputeWarning,
                stacklevel=3,
            )
        return chain

    def _unfilled(self, view: View, model: Model) -> dict[int, str]:
        unusable = super()._unfilled(view, model)
        if not self.epochs:
            return dict.fromkeys(range(len(view.columns)), "the number of epochs is 0") | unusable
        if not self.as_original:
            return unusable
        planned = dict(model.plan) if isinstance(model, Chain) else {}
        reason = "the original has no model for a column that was complete"
        # To the original an identifier is a column like any other.
        unusable = {index: why for index, why in unusable.items() if why not in (IDENTIFIER, TEXT_DATES)}
        return {
            index: unusable.get(index, reason) for index in range(len(view.columns)) if index not in planned
        }
