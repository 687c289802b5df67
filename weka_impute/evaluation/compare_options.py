"""The options of `compare`, in Python and on the command line."""

from collections.abc import Sequence
from typing import Literal

from weka_impute.common.columns import Columns, class_option
from weka_impute.options import Configurable, option


class CompareOptions(Configurable):
    """The options of `compare`."""

    class_column: str | int | None = class_option("is not hidden and is no predictor of fills")
    columns: Columns | None = option(
        default=None,
        role="columns",
        help="The columns in which cells are hidden. By default those with gaps, or all if none has any.",
    )
    ignore: Columns | None = option(default=None, role="columns", help="Columns to leave out altogether.")
    ratio: float = option(
        default=0.2, minimum=0.001, maximum=0.95, help="The share of those columns' known cells to hide."
    )
    mechanism: Literal["mcar", "mar", "mnar", "monotone"] = option(
        default="mcar", help="How the cells are chosen, as in inject."
    )
    repeats: int = option(default=5, minimum=1, help="How often cells are hidden afresh.")
    classifiers: Sequence[str] | None = option(
        default=None,
        role="learner",
        cli="--classifier",
        help='Also rank by the accuracy of this WEKA classifier: JRip, RotationForest, "J48 -M 5" or any '
        "other, or none. Give it once for each. By default JRip, if there is a nominal class.",
    )
    folds: int = option(default=5, minimum=2, help="Folds of the cross-validation of a classifier.")
    max_rows: int | None = option(
        default=None,
        minimum=0,
        help="Use a random sample of this many rows, or with 0 all rows. "
        "By default 500 to 5,000, by the number of columns, and at most 1,000 for classifiers.",
    )
    random_state: int | None = option(
        default=0, minimum=0, maximum=2**32 - 1, cli="--seed", help="Seed of every random choice."
    )
    n_jobs: int | None = option(default=None, cli="--jobs", help="Number of threads; all cores by default.")
