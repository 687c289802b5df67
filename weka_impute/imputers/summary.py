"""What an imputer did, as data."""

from dataclasses import dataclass, field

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
