"""What `compare` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weka_impute.common.svg import Svg
from weka_impute.common.wording import count, listed, printable
from weka_impute.errors import ImputeError
from weka_impute.evaluation.results import Cell, Result, Sheet

_LEVEL = 0.05
_NO_GAIN = 0.995


@dataclass(frozen=True)
class Spread:
    mean: float
    deviation: float | None  # the standard deviation of the values, if there are two or more
    values: tuple[float, ...]

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(
            float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None, (*values,)
        )


@dataclass(frozen=True)
class ComparedMethod:
    name: str
    error: Spread  # relative error, over the repeats
    seconds: float  # of one core, for one fit and fill: the median
    columns: dict[str, float | None]  # each column's error over that of its mean or mode


@dataclass(frozen=True)
class Accuracy:
    classifier: str
    method: str | None  # None with the gaps left open
    share: Spread  # of the test rows that are classified right, over the folds

    @property
    def label(self) -> str:
        return self.method or "(gaps left open)"


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """What `compare` returns. `comparison[name]` is one of its `methods`."""

    methods: tuple[ComparedMethod, ...]  # the least error first
    accuracies: tuple[Accuracy, ...]  # for each classifier, the highest first
    failures: dict[str, str]
    rows: int  # that were used
    columns: tuple[str, ...]  # in which cells were hidden
    notes: tuple[str, ...]  # how the comparison was made

    def __getitem__(self, name: str) -> ComparedMethod:
        return {method.name: method for method in self.methods}[name]

    @property
    def best(self) -> str | None:
        return self.methods[0].name if self.methods else None

    def findings(self) -> list[str]:
        failures = [f"Failed: {name}: {reason.rstrip('.')}." for name, reason in self.failures.items()]
        return [*self._conclusion(), *self.notes, *failures]

    def sheets(self) -> dict[str, Sheet]:
        sheets = {"methods": self._method_sheet(), "accuracy": self._accuracy_sheet()}
        return sheets | {"columns": self._column_sheet()}

    def plot(self) -> Svg:
        """Each method's relative error, with that of every repeat."""
        from weka_impute.evaluation.report.table_plots import spread_plot

        if not self.methods:
            raise ImputeError("there is nothing to plot, since every method failed")
        errors = {method.name: method.error for method in self.methods}
        return spread_plot(errors, "relative error, lower is better (small dots: repeats)", 1)

    def _conclusion(self) -> list[str]:
        if not self.methods:
            return []
        best, *others = self.methods
        if best.error.mean > _NO_GAIN and others:
            return ["None of these methods beats filling with the mean and mode."]
        conclusion = f"Best: {printable(best.name)}, with {best.error.mean:.3f} times the error of mean/mode."
        if close := [other.name for other in others if _within_chance(best.error, other.error)]:
            conclusion += f" Within chance of it: {listed(close, 12)}."
        return [conclusion]

    def _method_sheet(self) -> Sheet:
        errors = np.array([method.error.values for method in self.methods], ndmin=2)
        wins = (errors <= errors.min(axis=0, initial=np.inf) + 1e-12).sum(axis=1).tolist()
        rows = [
            (place, method.name, method.error.mean, method.error.deviation, won, method.seconds)
            for place, (method, won) in enumerate(zip(self.methods, wins, strict=False), start=1)
        ]
        note = (
            "Relative error: 0 is perfect, 1 is no better than mean/mode. "
            f"sd and wins are over {count(errors.shape[1], 'repeat')}; seconds are one core's, for one fill."
        )
        headers = ("rank", "method", "relative error", "sd", "wins", "seconds")
        formats = {"relative error": ".3f", "sd": ".3f", "seconds": ".3f"}
        return Sheet("Error on the hidden cells", headers, rows, formats, note)

    def _accuracy_sheet(self) -> Sheet:
        rows = [(a.classifier, a.label, a.share.mean, a.share.deviation) for a in self.accuracies]
        folds = len(self.accuracies[0].share.values) if rows else 0
        note = (
            f"sd is over {folds} folds. Each imputer is fitted on the training folds alone. "
            "Differences below sd may well be chance."
        )
        headers, formats = ("classifier", "method", "accuracy", "sd"), {"accuracy": ".1%", "sd": ".1%"}
        return Sheet("Accuracy after filling", headers, rows, formats, note, most=100)

    def _column_sheet(self) -> Sheet:
        rows: list[tuple[Cell, ...]] = []
        for column in self.columns if self.methods else ():
            ratios = {m.name: ratio for m in self.methods if (ratio := m.columns.get(column)) is not None}
            best = min(ratios, key=ratios.__getitem__, default=None)
            rows.append((column, self.methods[0].columns.get(column), best, ratios[best] if best else None))
        headers = ("column", f"with {printable(self.best or '', 30)}", "best for the column", "its error")
        formats = dict.fromkeys(headers[1::2], ".3f")
        return Sheet("Relative error by column", headers, rows, formats, most=20)


def _within_chance(best: Spread, other: Spread) -> bool:
    """By a paired t-test over the repeats."""
    from scipy.special import stdtrit

    differences = np.subtract(other.values, best.values)
    if len(differences) < 2:
        return False
    error = differences.std(ddof=1) / math.sqrt(len(differences))
    return bool(differences.mean() <= stdtrit(len(differences) - 1, 1 - _LEVEL / 2) * error)
