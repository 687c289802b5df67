"""What a member of the stack is given, and what it gives back.

A member is a module of `members/` with a function `learn(training)`, which returns any number of base
learners for one column.
"""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weka_impute.learners.encoding import Encoding
from weka_impute.learners.forest_bins import Codes
from weka_impute.learners.mixtures import Singles
from weka_impute.learners.rowwise import row_sums
from weka_impute.table import Floats, Ints, Mask, Table

if TYPE_CHECKING:
    from weka_impute.algorithms.series.context import Context
    from weka_impute.algorithms.stacking.plan import Plan

_COMPARED_SCORES = 2**19  # rows times labels on which learners are compared
_FEWEST_COMPARED = 50


@dataclass(frozen=True, eq=False)
class Target:
    """A column as its learners predict it: by scores, which are a scaled number or labels' probabilities."""

    encoding: Encoding  # of this column alone
    n_labels: int  # 0 for a number
    mean: Floats  # the scores of a learner that knows nothing
    low: float  # the range of the scores
    high: float

    @classmethod
    def of(cls, encoding: Encoding, column: int, values: Floats, weights: Floats) -> "Target":
        own, total = encoding.select([column]), weights.sum()
        if n_labels := int(own.label_counts[0]):
            return cls(own, n_labels, np.bincount(values.astype(np.intp), weights, n_labels) / total, 0, 1)
        scaled = own.scaled(values)
        return cls(own, 0, (scaled * weights).sum(keepdims=True) / total, scaled.min(), scaled.max())

    def scaled(self, values: Floats) -> Floats:
        """Label codes, or scaled numbers."""
        return values if self.n_labels else self.encoding.scaled(values)

    def scores(self, coordinates: Singles | Floats) -> Floats:
        if not self.n_labels:
            return self.clipped(coordinates.astype(np.float64))
        scores = np.maximum(self.encoding.expand(coordinates.astype(np.float64)), 0)
        return np.asarray(scores / row_sums(scores))

    def clipped(self, scores: Floats) -> Floats:
        return np.minimum(np.maximum(scores, self.low), self.high)

    def exact(self, truth: Floats) -> Floats | Mask:
        """The scores of a learner that knows everything."""
        return truth[:, None] == np.arange(self.n_labels) if self.n_labels else truth[:, None]

    def decode(self, scores: Floats) -> Floats:
        if self.n_labels:
            return scores.argmax(axis=1).astype(np.float64)
        return self.encoding.unscaled(scores)[:, 0]


class Batch(NamedTuple):
    """Rows of the whole table."""

    table: Table
    contexts: tuple["Context", ...] = ()  # the rows around them in time or in a group, for each such key


class Inputs(NamedTuple):
    """Some rows in which a column is to be predicted. Nothing but the batch holds the column's own cells."""

    batch: Batch
    rows: Ints  # their positions in the batch
    guesses: dict[str, Singles]  # the column's coordinates, by each set of mixtures and any wide model
    codes: dict[str, Codes]  # whole rows as bytes, completed by the mixtures that feed a forest
    completed: Singles  # whole rows as coordinates, completed by the fine mixtures; the column's own are 0
    shared: dict[Any, Any]  # for what several learners work out of these rows


class TrainingSet(NamedTuple):
    """The training rows in which a column is observed, as they would look if it were not."""

    column: int  # in the whole table
    target: Target
    truth: Floats  # label codes, or scaled numbers
    coordinates: Singles  # the same as the mixtures see it
    weights: Floats
    relevance: Floats  # how much each row resembles those to be filled
    units: Ints  # related rows have the same, and must be left out together
    inputs: Inputs
    predictors: Ints  # the other columns of its block
    further: Mask | None  # their cells to hide, so that they are missing as often as beside the true gaps
    chances: NDArray[np.float32]  # how likely a tree is to try each lane of the codes, relative to the others
    plan: "Plan"
    seed: int

    @property
    def n_compared(self) -> int:
        """Out-of-fold scores are needed for so many of the first rows."""
        return min(len(self.truth), max(_FEWEST_COMPARED, _COMPARED_SCORES // len(self.target.mean)))


class Prediction(NamedTuple):
    scores: Floats  # by row and output
    # How much the learner knows of each row, from 0 for most. The stacker weighs every level apart.
    levels: Ints | None = None


@dataclass(frozen=True, eq=False)
class BaseLearner:
    name: str
    out_of_fold: Prediction  # for at least the compared rows, each from a model that did not see it
    predict: Callable[[Inputs], Prediction]  # a row's result must not depend on the rows beside it
    excess: float = 0.0  # the part of the out-of-fold mean squared error that new rows are spared
    level_shares: Floats = field(default_factory=lambda: np.ones(1))  # of the true gaps, if it gives levels
    is_contextual: bool = False  # it needs other rows, so it starts with no weight at the last level


Member = Callable[[TrainingSet], Sequence[BaseLearner]]


@cache
def members() -> list[Member]:
    package = import_module(f"{__package__}.members")
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return [import_module(name).learn for name in sorted(module.name for module in modules)]
