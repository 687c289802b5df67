"""The default method: rules, neighbours, mixture models and forests, stacked for each column."""

import math
from copy import copy
from dataclasses import dataclass, replace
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
from weka_impute.imputers.base.keyed import Keyed
from weka_impute.io import containers
from weka_impute.learners.blas import one_blas_thread
from weka_impute.learners.sampling import sample_rows
from weka_impute.options import option
from weka_impute.table import Floats, Mask, Table

RECIPE = 2  # raise it with any change that moves the fills of a saved model
_FEW_GROUPS, _LARGE_GROUP, _WIDE = 40, 500, 200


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
        return self._filler(jobs).fill(table, jobs)

    def confidence(self, table: Table, tolerance: float, jobs: int) -> Floats:
        return self._filler(jobs).confidence(table, tolerance, jobs)

    @property
    def reads_batch(self) -> bool:
        return self.named

    def given(self, batch: Table, jobs: int) -> "AutoModel":
        filler, model = self._filler(jobs).given(batch, alone=self.time == (ROW,)), copy(self)
        vars(model).update(_pipeline=self._learnt(jobs), _fills_by=filler)
        return model

    @property
    def clips(self) -> bool:
        return False

    @property
    def deduces(self) -> bool:
        return bool(self._learnt(1).rules) and not self.past_only  # whose rules are those of each row's past

    def deduce(self, table: Table) -> Floats:
        return self._learnt(1).rules.deduce(table.cells)

    @property
    def leaves_gaps(self) -> bool:
        return self.inapplicable == "leave"

    def leaves(self, table: Table) -> Mask:
        filler, cells = self._filler(1), self._learnt(1).inapplicable(table)
        return cells | filler.without_past(table) if isinstance(filler, Backtest) else cells

    def findings(self, has_gaps: Mask, jobs: int) -> Training:
        pipeline, filler, names = self._learnt(jobs), self._filler(jobs), self.rows.names
        conditions: dict[str, list[str]] = {}
        for condition in sorted(pipeline.conditions):
            conditions.setdefault(names[condition.column], []).append(condition.text)
        if isinstance(filler, Backtest):
            for column in np.flatnonzero(filler.without_past(self.rows).any(axis=0) & self._settings.wanted):
                conditions.setdefault(names[column], []).append("it has no earlier value")
        return Training(
            chosen={"further groups": ", ".join(self.clusters)} if self.clusters else {},
            errors=pipeline.errors(has_gaps, jobs),
            time=", ".join(self.time) or None,
            group=", ".join(self.group) or None,
            rules=pipeline.rules.describe(),
            inapplicable={name: " or ".join(texts) for name, texts in conditions.items()},
        )

    @property
    def _settings(self) -> Settings:
        keys = (Keys(self.time, self.group), *(Keys(group=(name,)) for name in self.clusters))
        wanted, plausible = np.isin(self.rows.names, self.columns), self.fills == "plausible"
        return Settings(
            wanted,
            tuple(filter(None, keys)),
            self.past_only,
            self.rules,
            plausible,
            self.effort == "high",
            self.seed,
        )

    @one_blas_thread()
    def _learnt(self, jobs: int) -> Pipeline:
        if "_pipeline" not in vars(self):
            vars(self)["_pipeline"] = Pipeline(self.rows, self._settings, jobs)
        pipeline: Pipeline = vars(self)["_pipeline"]
        return pipeline

    def _filler(self, jobs: int) -> Pipeline | Backtest:
        if "_fills_by" not in vars(self):
            whole = self._learnt(jobs)
            vars(self)["_fills_by"] = Backtest(self.rows, self._settings, whole) if self.past_only else whole
        filler: Pipeline | Backtest = vars(self)["_fills_by"]
        return filler


class AutoImputer(Keyed, Drawing):
    """Finds a table's time, groups and rules, and blends models by their errors on unseen cells.

    1. A cell that follows from a rule, such as a sum or a key that determines a column, gets that value.
    2. Mixtures of multivariate t distributions, fitted by EM, complete each row with one column hidden, and
       extremely randomised trees learn the column from these completions.
    3. Where there is a time or a group, kriging adds the column's own neighbours, its seasons, and the
       changes of related columns and entities.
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
        keys, clusters = find_keys(table, *self._given_keys(table))
        if not keys.time and not self._named_keys():
            groups = tuple(group for group in (keys, *clusters) if _is_worth_a_panel(group, table))
            keys, clusters = groups[0] if groups else Keys(), groups[1:]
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
            clusters=()
            if self.past_only
            else tuple(other.group[0] for other in clusters),  # they have no past
            named=bool(self._named_keys()),
            past_only=self.past_only,
            rules=tuple(self.rules or ()),
            fills=self.fills,
            inapplicable=self.inapplicable,
        )
        fitted = replace(model, training=model.findings(table.has_gaps, self._jobs))
        vars(fitted).update(vars(model) | vars(fitted))  # with all that was learnt on the way
        return fitted


def _is_worth_a_panel(keys: Keys, table: Table) -> bool:
    """A few groups are used as plain labels where a panel costs most: in a long or a wide table."""
    if (
        not keys
        or keys.group[0] not in table.names
        or not table.attributes[table.names.index(keys.group[0])].is_nominal
    ):
        return bool(keys)
    count = table.label_counts[table.names.index(keys.group[0])]
    return bool(count > _FEW_GROUPS or (len(table) < _LARGE_GROUP * count and len(table.names) < _WIDE))
