"""The default method: rules, neighbours, mixture models and forests, stacked for each column."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np

from weka_impute.algorithms.rules import check_rules
from weka_impute.algorithms.series.finding import find_keys
from weka_impute.algorithms.series.keys import Keys, Names, order_rows
from weka_impute.algorithms.stacking.backtest import Backtest
from weka_impute.algorithms.stacking.pipeline import Pipeline, Settings
from weka_impute.algorithms.stacking.plan import sample_size
from weka_impute.core.alignment import Alignment
from weka_impute.core.damage import blaming_the_file
from weka_impute.core.filling import model_for, open_gaps
from weka_impute.core.keys import ROW
from weka_impute.core.summary import Training
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Fitted, Model
from weka_impute.imputers.base.drawing import Drawing
from weka_impute.io import containers
from weka_impute.learners.blas import one_blas_thread
from weka_impute.learners.sampling import sample_rows
from weka_impute.options import option
from weka_impute.table import Floats, Mask, Table

RECIPE = 3  # raise it with any change that moves the fills of a saved model


@dataclass(eq=False)
class _Learnt:
    """What is learnt from a model's rows, each part on first need."""

    rows: Table
    settings: Settings
    _pipeline: Pipeline | None = None
    _filler: Pipeline | Backtest | None = None

    @one_blas_thread()
    def pipeline(self, jobs: int) -> Pipeline:
        self._pipeline = self._pipeline or Pipeline(self.rows, self.settings, jobs)
        return self._pipeline

    def filler(self, jobs: int) -> Pipeline | Backtest:
        if self._filler is None:
            whole = self.pipeline(jobs)
            self._filler = Backtest(self.rows, self.settings, whole) if self.settings.past_only else whole
        return self._filler

    def given(self, batch: Table, alone: bool, jobs: int) -> "_Learnt":
        filler = self.filler(jobs).given(batch, alone)
        return replace(self, _filler=filler)


@dataclass(frozen=True, eq=False)
class AutoModel(Model):
    """Only rows and options are kept. What is learnt is many times larger, and quick to learn again."""

    rows: Table
    columns: tuple[str, ...]  # those to fill
    effort: str = "normal"
    seed: int = 0
    recipe: int = RECIPE
    time: Names = ()
    group: Names = ()
    clusters: Names = ()  # further columns that gather like rows
    named: bool = False  # the user named the time or the group
    past_only: bool = False
    rules: tuple[str, ...] = ()  # as the user stated them
    fills: str = "plausible"
    inapplicable: str = "fill"

    def predict(self, table: Table, jobs: int) -> Floats:
        return self._learnt.filler(jobs).fill(table, jobs)

    def confidence(self, table: Table, tolerance: float, jobs: int) -> Floats:
        return self._learnt.filler(jobs).confidence(table, tolerance, jobs)

    @property
    def reads_batch(self) -> bool:
        return self.named

    def given(self, batch: Table, jobs: int) -> "AutoModel":
        return self._knowing(self._learnt.given(batch, self.time == (ROW,), jobs))

    @property
    def clips(self) -> bool:
        return False

    @property
    def deduces(self) -> bool:
        # With `past_only`, the rules are those of each row's past.
        return bool(self._learnt.pipeline(1).rules) and not self.past_only

    def deduce(self, table: Table) -> Floats:
        return self._learnt.pipeline(1).rules.deduce(table.cells)

    @property
    def leaves_gaps(self) -> bool:
        return self.inapplicable == "leave"

    def leaves(self, table: Table) -> Mask:
        filler, cells = self._learnt.filler(1), self._learnt.pipeline(1).inapplicable(table)
        return cells | filler.without_past(table) if isinstance(filler, Backtest) else cells

    def findings(self, has_gaps: Mask, jobs: int) -> Training:
        pipeline, filler, names = self._learnt.pipeline(jobs), self._learnt.filler(jobs), self.rows.names
        conditions: dict[str, list[str]] = {}
        for condition in sorted(pipeline.conditions):
            conditions.setdefault(names[condition.column], []).append(condition.text)
        if isinstance(filler, Backtest):
            for column in np.flatnonzero(
                filler.without_past(self.rows).any(axis=0) & self._learnt.settings.wanted
            ):
                conditions.setdefault(names[column], []).append("it has no earlier value")
        return Training(
            errors=pipeline.errors(has_gaps, jobs),
            time=", ".join(self.time) or None,
            group=", ".join(self.group) or None,
            further_groups=self.clusters,
            rules=pipeline.rules.describe(),
            inapplicable={name: " or ".join(texts) for name, texts in conditions.items()},
        )

    def with_findings(self, has_gaps: Mask, jobs: int) -> "AutoModel":
        return self._knowing(self._learnt, training=self.findings(has_gaps, jobs))

    @cached_property
    def _learnt(self) -> _Learnt:
        keys = (Keys(self.time, self.group), *(Keys(group=(name,)) for name in self.clusters))
        settings = Settings(
            wanted=np.isin(self.rows.names, self.columns),
            keys=tuple(filter(None, keys)),
            past_only=self.past_only,
            rules=self.rules,
            plausible=self.fills == "plausible",
            high=self.effort == "high",
            seed=self.seed,
        )
        return _Learnt(self.rows, settings)

    def _knowing(self, learnt: _Learnt, **changes: Any) -> "AutoModel":
        """A copy that need not learn again."""
        model = replace(self, **changes)
        object.__setattr__(model, "_learnt", learnt)
        return model


class AutoImputer(Drawing):
    """Finds a table's time, groups and rules, and blends models by their errors on unseen cells.

    1. A cell that follows from a rule, such as a sum or a key that determines a column, gets that value.
    2. Mixtures of multivariate t distributions, fitted by EM, complete each row with one column hidden, and
       extremely randomised trees learn the column from these completions, and so does a ridge regression.
    3. Where there is a time or a group, kriging adds the column's own neighbours, its seasons, and the
       changes of related columns and entities. In a factorial design, a row gets a combination that is free.
    4. These get the weights with the least squared error on cells that they did not see (stacking). That
       error is reported in `summary_.training.errors`.
    5. A row's fills are made to agree with the rules, and to look like their columns.

    A fill is a best guess, so filled columns vary less than true ones. Gaps that depend on their own hidden
    value bias both the fills and the estimated errors. The model holds training rows.

    >>> rows = [[x, 2.0 * x] for x in range(50)] + [[20.5, None]]
    >>> round(AutoImputer().fit_transform(rows)[-1][1])
    41
    """

    name = "auto"
    min_columns = 1

    effort: Literal["normal", "high"] = option(
        default="normal",
        help="With high, more models are blended: slightly better fills, several times slower.",
    )
    fills: Literal["plausible", "mean"] = option(
        default="plausible",
        help="Plausible fills look like their column: whole, rounded, a recurring value or zero. With mean "
        "they are the unrounded guesses with the least squared error.",
    )
    inapplicable: Literal["fill", "leave"] = option(
        default="fill",
        help="What becomes of gaps that may mean 'not applicable', since no row like theirs has a value.",
    )

    def confidence(self, X: Any, tolerance: float = 0.25) -> Any:
        """For each gap of `X`, the estimated probability that `transform` fills it rightly.

        A label is right if it is the true one, and a number or date if it is within `tolerance` standard
        deviations of the truth. The result has the rows and columns of `X`: a frame for a frame, an array for
        an array or a list, and else a Table. It is NaN at observed cells, at gaps that stay, and where there
        is no model to judge: in a constant column, or at a gap that may mean "not applicable".
        """
        if not isinstance(tolerance, Real) or not 0 < float(tolerance) < math.inf:
            raise ImputeError(
                f"tolerance must be a positive number of standard deviations, not {tolerance!r}"
            )
        table = self._read(X)
        with blaming_the_file(self._fitted):
            chances = self._confidence(X, table, tolerance)
        return containers.numbers_like(X, table, chances)

    def _confidence(self, X: Any, table: Table, tolerance: float) -> Floats:
        view = self._fitted.view
        aligned = Alignment(table, view, self._matches_by_name(X, table))
        columns = [index for index in open_gaps(aligned, self._fitted) if index in view.positions]
        chances = np.full(table.cells.shape, np.nan)
        if columns and isinstance(model := model_for(aligned, self._fitted, self._jobs), AutoModel):
            rows = aligned.rows_with_gaps(columns)
            with one_blas_thread():
                found = model.confidence(aligned.view_of(rows), tolerance, self._jobs)
            for index in columns:
                chances[rows, aligned.positions[index]] = found[:, view.positions[index]]
        # An infinity or an unknown label is a gap to the model, but is not filled.
        return np.where(aligned.gaps, chances, np.nan)

    def _whole_view(self, table: Table, fitted: Fitted) -> tuple[Table, Keys]:
        if isinstance(model := fitted.model, AutoModel):
            return model.rows, Keys(model.time, model.group)
        return super()._whole_view(table, fitted)

    def _learn(self, table: Table) -> Model:
        check_rules(table, self.rules or ())
        found = find_keys(table, *self._given_keys(table))
        keys, clusters = found if self._named_keys() else found.worth_panels(table)
        if self.past_only and not (keys.time and len(order_rows(keys.places(table)))):
            raise ImputeError(
                "past_only needs a time, and none was found: name it with --time, which "
                "takes row for the order of the rows"
            )
        # Any row may be a neighbour, or break a stated rule.
        size = len(table) if keys or self.rules else sample_size(len(table.names), self.effort == "high")
        model = AutoModel(
            table if len(table) <= size else table.take(sample_rows(table, size, self._seed)),
            tuple(name for name in table.names if name in self._targets),
            self.effort,
            self._seed,
            time=keys.time,
            group=keys.group,
            clusters=tuple(other.group[0] for other in clusters if not self.past_only),  # they have no past
            named=bool(self._named_keys()),
            past_only=self.past_only,
            rules=tuple(self.rules or ()),
            fills=self.fills,
            inapplicable=self.inapplicable,
        )
        return model.with_findings(table.has_gaps, self._jobs)
