"""What a method is about to take, said before it starts.

The figures are fitted to runs of `python -m benchmarks.scale estimates`.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from weka_impute.common import limits
from weka_impute.errors import ImputeError, ImputeWarning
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
