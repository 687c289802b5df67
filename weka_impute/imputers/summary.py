"""What an imputer did, as data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from weka_impute.stored import Stored


@dataclass(frozen=True)
class Training(Stored):
    """How the fit went. Methods leave out what does not apply to them."""

    rounds: int = 0
    convergence: tuple[float, ...] = ()  # the method's own measure of change or loss, round by round
    chosen: dict[str, str | float] = field(default_factory=dict)  # settings picked from the data
    # Per column, the estimated error of the fills and that of mean/mode: RMSE, or the share of wrong labels.
    errors: dict[str, tuple[float, float]] = field(default_factory=dict)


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
        return {name: count for name in names if (count := sum(part.get(name, 0) for part in counts))}

    if len(parts) == 1:
        return parts[0]
    filled, left = total([part.filled for part in parts]), total([part.left for part in parts])
    return replace(parts[0], rows=sum(part.rows for part in parts), filled=filled, left=left)
