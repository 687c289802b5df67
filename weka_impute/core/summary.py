"""What an imputer did, as data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from weka_impute.common.wording import count
from weka_impute.core.layout import CLASS, NOT_CHOSEN
from weka_impute.stored import Stored
from weka_impute.table import Table


@dataclass(frozen=True)
class Training(Stored):
    """How the fit went. Methods leave out what does not apply to them."""

    rounds: int = 0
    convergence: tuple[float, ...] = ()  # the method's own measure of change or loss, round by round
    chosen: dict[str, str | float] = field(default_factory=dict)  # settings picked from the data
    # Per column, the estimated error of the fills and that of mean/mode: RMSE, or the share of wrong labels.
    errors: dict[str, tuple[float, float]] = field(default_factory=dict)
    time: str | None = None  # the column that orders the rows
    group: str | None = None  # the column that names each row's entity or cluster
    rules: tuple[str, ...] = ()  # those that the fills obey, in words
    # Per column, the condition under which it is never observed, so that its gaps may mean "not applicable".
    inapplicable: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary(Stored):
    """The outcome for one table."""

    method: str
    rows: int
    class_column: str | None
    filled: dict[str, int]  # cells filled, for each column that had any
    skipped: dict[str, str]  # columns that pass through, and why
    left: dict[str, int]  # gaps that remain in those columns
    training: Training


def added(parts: Sequence[Summary], names: Sequence[str]) -> Summary:
    """The outcome for a table with these columns, from those for its parts."""

    def total(counts: list[dict[str, int]]) -> dict[str, int]:
        return {name: gaps for name in names if (gaps := sum(part.get(name, 0) for part in counts))}

    if len(parts) == 1:
        return parts[0]
    filled, left = total([part.filled for part in parts]), total([part.left for part in parts])
    return replace(parts[0], rows=sum(part.rows for part in parts), filled=filled, left=left)


def complaints(summary: Summary) -> list[str]:
    """A sentence for each column that keeps gaps which the user would expect to be filled."""
    return [
        f"{name!r} keeps its {count(gaps, 'gap')}, since {summary.skipped[name]}"
        for name, gaps in summary.left.items()
        if summary.skipped[name] not in (CLASS, NOT_CHOSEN)
    ]


def tally(summary: Summary, names: tuple[str, ...], table: Table) -> Summary:
    """The summary with the counts of this table, whose columns go by these names."""
    counts = (int(np.count_nonzero(np.isnan(column))) for column in table.cells.T)
    gaps = {name: number for name, number in zip(names, counts, strict=True) if number}
    left = {name: number for name, number in gaps.items() if name in summary.skipped}
    filled = {name: number for name, number in gaps.items() if name not in left}
    return replace(summary, rows=len(table), filled=filled, left=left)
