"""Iterative robust model-based imputation."""

from dataclasses import replace

from weka_impute.algorithms.chained import Loop, Refitting, SelfTraining
from weka_impute.bridge.learner import LOGISTIC, RIDGE_LOGISTIC
from weka_impute.errors import ImputeError
from weka_impute.imputers.base.chained import ChainedImputer
from weka_impute.imputers.base.engines import LINEAR
from weka_impute.learners.linear import RobustLearner
from weka_impute.options import option
from weka_impute.table import Table

# Columns and labels. Beyond it the package's loop can take minutes, and do worse than the mode.
_WIDEST_FOR_THE_PACKAGE = 40


class IRMIImputer(ChainedImputer):
    """Chained regressions: IRSSI's loop without self-training.

    1. Fill every gap with its column's median or mode.
    2. Visit each column with gaps: learn it from the rows that have it, and predict the others.
    3. Repeat for up to `epochs`, leaving out a column once its fills change by less than `epsilon`, or
       their change no longer falls.
    4. Fill a row by taking it through every visit, which gives the paper's fills in any batch.

    The original WEKA package goes on while a change rises, and fills a row from each column's last model
    alone, which can be worse than the mean. The weka engine does so too with `as_original`, and where only
    labels are missing in a table of at most 40 columns and labels. Elsewhere it gives WEKA's Logistic a
    ridge, unless that has options, since it can take minutes without one.

    The paper's regressions are robust. The original WEKA package uses least squares, and so does this by
    default; `robust` discounts outliers. Its default learners miss every relation that is not linear.

    Templ, Kowarik and Filzmoser (2011). Iterative stepwise regression imputation using standard and robust
    methods. Computational Statistics & Data Analysis 55.

    >>> nan = float("nan")
    >>> rows = [[x, 2 * x] for x in range(19)] + [[19, 2000], [10, nan]]
    >>> round(IRMIImputer(robust=True).fit_transform(rows)[-1][1])
    20
    """

    name = "irmi"
    weka_scheme = "IRMI"

    numeric_classifier: str = option(
        default=LINEAR, role="learner", help="The WEKA learner for numeric columns, with its options."
    )
    nominal_classifier: str = option(
        default=LOGISTIC, role="learner", help="The WEKA learner for nominal columns, with its options."
    )
    epochs: int = option(default=100, minimum=0, weka="-num-epochs", help="The most passes over the columns.")
    robust: bool = option(
        default=False, help="Model numeric columns by a regression that discounts outliers."
    )

    def check_options(self) -> None:
        super().check_options()
        if self.robust and (self.as_original or self.numeric_classifier != LINEAR):
            other = "as_original" if self.as_original else "numeric_classifier"
            raise ImputeError(f"robust and {other} both choose the numeric learner: give only one")

    def _loop(self, table: Table) -> Loop:
        wide = table.encoded_width > _WIDEST_FOR_THE_PACKAGE
        only_labels = table.label_counts[table.gaps.any(axis=0)].all()
        follows_package = self.as_original or (self.engine == "weka" and only_labels and not wide)
        nominal = self.nominal_classifier
        if nominal == LOGISTIC and self.engine == "weka" and not follows_package:
            nominal = RIDGE_LOGISTIC
        committee = self._committee(nominal, [self.numeric_classifier], self.as_original)
        if self.robust:
            committee = replace(committee, numeric=(RobustLearner(),))
        if follows_package:
            plain = SelfTraining(rounds=0, relabel=True)
            return Loop(committee, plain, self.epochs, self.epsilon, raw_units=self.as_original)
        return Loop(committee, Refitting(), self.epochs, self.epsilon, stop_on_rise=True)
