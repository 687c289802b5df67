"""Iterative robust semi-supervised imputation."""

from collections.abc import Sequence
from typing import Literal

from weka_impute.algorithms.chained import Loop, SelfTraining, Visit
from weka_impute.core.cost import Cost
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Model
from weka_impute.imputers.base.chained import ChainedImputer
from weka_impute.imputers.base.engines import FOREST, LINEAR, MODEL_TREE
from weka_impute.learners.sampling import sample_rows
from weka_impute.options import option
from weka_impute.table import Table

_NATIVE_RECIPE = 2  # raise it with any change that moves the fills of a saved model
_NATIVE_ROWS = 20_000


class IRSSIImputer(ChainedImputer):
    """Iterative semi-supervised imputation, as in the authors' WEKA package.

    1. Fill every gap with its column's median or mode.
    2. Visit each column with gaps. Learn it from the rows that have it, give the surest tenth of the
       other rows their predictions, learn from those too, and repeat ten times. A label is as sure as
       the forest says; a number is the mean of three regressors, and as sure as they agree.
    3. Repeat for up to `epochs`, leaving out the columns whose fills changed by less than `epsilon`.
    4. Fill a row from each column's last model, left to right.

    The paper keeps the values of step 3. Step 4, the package's way, lets a row get the same fill in any
    batch. Unless `as_original` is set, each numeric column has regressors of its own (the package shares
    one set among all), and they are kept inside its observed range. On WEKA's learners it takes up to a
    minute for a thousand rows. Its linear learners are weak where columns obey an exact rule, such as a sum.

    Fazakis, Kostopoulos, Kotsiantis and Mporas (2020). Iterative Robust Semi-Supervised Missing Data
    Imputation. IEEE Access 8.

    >>> nan = float("nan")
    >>> rows = [[x, 2 * x] for x in range(20)] + [[10, nan]]
    >>> round(IRSSIImputer().fit_transform(rows)[-1][1])
    20
    """

    name = "irssi"
    weka_scheme = "IRSSI"

    regressors: Sequence[str] = option(
        default=(LINEAR, MODEL_TREE, FOREST),
        role="learner",
        cli="--regressor",
        weka="-B",
        help="A WEKA learner for numeric columns, with its options. Give it once for each regressor.",
    )
    nominal_classifier: str = option(
        default=FOREST, role="learner", help="The WEKA learner for nominal columns, with its options."
    )
    share: float = option(
        default=0.1,
        minimum=0,
        maximum=1,
        help="Rows labelled in each self-training round, as a share of the column's gaps (in the paper's "
        "procedure, of its observed cells); at least one row.",
    )
    rounds: int = option(default=10, minimum=1, help="The most self-training rounds in one visit.")
    procedure: Literal["package", "paper"] = option(
        default="package",
        help="Whom to follow where they differ. The paper visits the column with the fewest gaps first, and "
        "ends a visit by predicting every gap again.",
    )
    max_rows: int | None = option(
        default=None,
        minimum=2,
        help="Learn from about this many random rows; by default all on WEKA's learners, and 20,000 on "
        "native ones.",
    )

    def check_options(self) -> None:
        super().check_options()
        if self.as_original and self.procedure == "paper":
            raise ImputeError("as_original follows the package, not the paper: choose one of the two")

    @property
    def recipe(self) -> int | None:
        return _NATIVE_RECIPE if self.engine == "native" else None

    def _cost(self, table: Table) -> Cost:
        return super()._cost(self._sample(table))

    def _learn(self, table: Table) -> Model:
        return super()._learn(self._sample(table))

    def _sample(self, table: Table) -> Table:
        most = self.max_rows or (_NATIVE_ROWS if self.engine == "native" else len(table))
        return table if len(table) <= most else table.take(sample_rows(table, most, self._seed))

    def _loop(self, table: Table) -> Loop:
        paper = self.procedure == "paper"
        return Loop(
            self._committee(self.nominal_classifier, self.regressors, self.as_original),
            SelfTraining(self.rounds, self.share, "observed" if paper else "gaps", relabel=paper),
            self.epochs,
            self.epsilon,
            fewest_gaps_first=paper,
            raw_units=self.as_original,
        )

    def _sources(self, table: Table, visits: list[Visit]) -> dict[int, int]:
        numeric = [visit.column for visit in visits if table.attributes[visit.column].is_quantity]
        shared = {column: numeric[-1] for column in numeric if self.as_original}
        return super()._sources(table, visits) | shared
