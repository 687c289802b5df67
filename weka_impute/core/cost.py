"""What a method is about to take, said before it starts.

The figures are fitted to runs of `python -m benchmarks.scale estimates`.
"""

import re
import warnings
from dataclasses import dataclass, replace

import numpy as np

from weka_impute.bridge.learner import DEFAULT_LOGISTICS, MANY_LABELS, RIDGE_LOGISTIC, WekaLearner
from weka_impute.common import limits
from weka_impute.errors import ImputeError, ImputeWarning
from weka_impute.learners.committee import Committee
from weka_impute.learners.interface import Learner
from weka_impute.learners.linear import LinearLearner, RobustLearner
from weka_impute.learners.voting import ForestLearner
from weka_impute.table import Table

LONG_SECONDS = 1800  # an estimate may be three times too low, so this is where hours begin


@dataclass(frozen=True)
class Cost:
    """A rough estimate for fitting and filling one table, on one core of an AMD EPYC."""

    seconds: float = 0.0
    memory: float = 0.0  # the bytes that it needs at the least
    faster: str = ""  # an option that makes this method cheaper, ready for a sentence
    threads: int | None = None  # the most that it keeps busy


def search_cost(table: Table, max_donors: int | None) -> Cost:
    """For comparing each row that has gaps with each donor."""
    pairs = float(table.gaps.any(axis=1).sum()) * min(len(table), max_donors or len(table))
    return Cost(6e-11 * pairs * (len(table.attributes) + 5), faster="search a sample with --max-donors 50000")


def covariance_cost(table: Table, decompositions: float, conditions: bool = False) -> Cost:
    """For a square matrix of all columns and dummies. With `conditions`, each row is solved for its gaps."""
    dummies = np.clip(table.label_counts - 1, 1, 8)
    width = float(dummies.sum())
    if width < 200:
        return Cost()
    missing = np.count_nonzero(table.gaps, axis=1) * dummies.mean() * conditions
    solving = 2e-10 * (np.minimum(missing, width - missing) ** 3 + 10 * missing * width).sum()
    seconds = 2e-10 * decompositions * width**3 + solving
    return Cost(seconds, 32 * width**2, "leave columns out with --ignore", threads=2)


def committee_cost(committee: Committee, table: Table, trainings: float) -> Cost:
    """For training each column that has gaps so many times."""
    seconds, memory = 0.0, 0.0
    labels, counts = np.unique(table.label_counts[table.gaps.any(axis=0)], return_counts=True)
    for n_labels, columns in zip(labels.tolist(), counts.tolist(), strict=True):
        for learner in (committee.nominal,) if n_labels else committee.numeric:
            once = (_weka if isinstance(learner, WekaLearner) else _native)(learner, table, n_labels)
            seconds, memory = seconds + once.seconds * columns * trainings, max(memory, once.memory)
    faster = "fit on some of the rows and apply that model" if committee.native else "use --engine native"
    return Cost(seconds, memory, faster, threads=4)


def _weka(learner: Learner, table: Table, n_labels: int) -> Cost:
    """A learner that is not known here counts as one tree, which few undercut."""
    assert isinstance(learner, WekaLearner)
    (rows, columns), name, text = table.cells.shape, learner.spec.short_name, learner.spec.text
    dummies = np.maximum(table.label_counts, 1)
    if not learner.as_original:
        dummies = np.where(dummies > MANY_LABELS, MANY_LABELS // 2, dummies)  # rare labels are pooled
        name = "RandomForest" if text in DEFAULT_LOGISTICS and n_labels > MANY_LABELS else name
    width, sorting = float(dummies.sum()), rows * np.log2(rows + 1)
    equation = Cost(width * (1e-7 * rows + 1e-9 * width * (rows + width)), 8 * width * (rows + width))
    selecting = replace(equation, seconds=equation.seconds * (1 + width / 50))
    if name == "LinearRegression":
        return equation if "-S 1" in text else selecting
    if name == "M5P":
        return replace(selecting, seconds=selecting.seconds + 2e-7 * sorting * width)
    if name == "Logistic":
        weights = width * max(n_labels - 1, 1)
        if text == RIDGE_LOGISTIC:
            return Cost(5e-7 * weights * rows, equation.memory)
        return Cost(
            1e-8 * weights * (rows * min(weights, 200) + 5 * weights**2), equation.memory + 8 * weights**2
        )
    given = re.search(r"-I (\d{1,9})\b", text)
    trees = (int(given[1]) if given else 100) if name == "RandomForest" else 1
    # A tree has about a node for each row, of a hundred bytes or more.
    return Cost(6e-8 * trees * sorting * (np.log2(columns) + 1) * (1 + n_labels / 25), 50.0 * trees * rows)


def _native(learner: Learner, table: Table, n_labels: int) -> Cost:
    (rows, columns), width = table.cells.shape, table.encoded_width
    if isinstance(learner, ForestLearner):
        return Cost(1.5e-9 * learner.n_trees * rows * np.log2(rows + 1) * columns**0.5 * (1 + n_labels / 25))
    nodes = 2 ** (learner.depth + 1) - 1 if isinstance(learner, LinearLearner) else 1
    steps = 40 if isinstance(learner, RobustLearner) else 3 * n_labels or 1
    seconds = steps * nodes * width * (4e-9 * rows + 5e-11 * width * (rows + width))
    return Cost(seconds, 8 * width * (nodes * width + (nodes + 1) * rows / 2))


def announce(cost: Cost, method: str, table: Table, jobs: int) -> None:
    """Refuse what cannot fit into memory, and warn of what takes hours."""
    seconds = cost.seconds / min(jobs, cost.threads or jobs)
    if seconds < LONG_SECONDS and cost.memory < 1e8:
        return
    shape = f"{len(table):,} rows of {len(table.attributes):,} columns"
    if table.label_counts.max() >= 100:
        shape += f" ({table.names[table.label_counts.argmax()]!r} has {table.label_counts.max():,} labels)"
    remedy = ", or ".join(filter(None, [cost.faster, "choose the method auto"]))
    if cost.memory > (available := limits.memory()):
        raise ImputeError(
            f"{method} needs at least {limits.size_text(cost.memory)} of memory for {shape}, and there is "
            f"{limits.size_text(available)}: {remedy}"
        )
    if seconds >= LONG_SECONDS:
        warnings.warn(
            f"{method} will take about {duration_text(seconds)} on {shape}. To be quicker, {remedy}",
            ImputeWarning,
            stacklevel=5,
        )


def duration_text(seconds: float) -> str:
    """
    >>> duration_text(2000), duration_text(20_000), duration_text(2e6)
    ('30 minutes', '6 hours', '23 days')
    """
    if seconds < 5400:
        return f"{round(seconds / 60, -1):.0f} minutes"
    return f"{seconds / 3600:.0f} hours" if seconds < 172_800 else f"{seconds / 86_400:,.0f} days"
