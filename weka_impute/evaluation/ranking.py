"""`rank`: which of several methods is best over many data sets, and whether that is more than chance."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from weka_impute.common.columns import Columns, find_column, find_columns
from weka_impute.common.svg import Svg
from weka_impute.common.wording import count, listed, printable
from weka_impute.errors import ImputeError
from weka_impute.evaluation.results import Result, Sheet
from weka_impute.io import containers
from weka_impute.table import Floats, Kind, Table

_FEW_DATA_SETS = 5
_WEAK_LI = 0.9  # with a p-value above this, Li's adjustment multiplies the small ones by ten or more
_ROW_NAMES = ("", "dataset", "datasets", "data set", "data_set", "data", "id", "name", "fold", "run", "seed")


@dataclass(frozen=True)
class FriedmanTest:
    chi_square: float
    chi_square_p: float
    f: float  # Iman and Davenport's, which many papers print as "the Friedman statistic"
    f_p: float
    degrees: tuple[int, int]  # of F; the first is also that of chi-square


def friedman_test(mean_ranks: Floats, data_sets: int) -> FriedmanTest:
    """Friedman's chi-square, without a correction for ties, and Iman and Davenport's F.

    If all data sets rank the methods alike, F is infinite, and its p-value is the exact chance of that.
    """
    from scipy.special import chdtrc, fdtrc

    methods = len(mean_ranks)
    degrees = (methods - 1, (methods - 1) * (data_sets - 1))
    spread = float(((mean_ranks - (methods + 1) / 2) ** 2).sum())
    chi_square = 12 * data_sets * spread / (methods * (methods + 1))
    largest = data_sets * (methods - 1)
    if math.isclose(chi_square, largest, rel_tol=1e-12):
        f, f_p = math.inf, math.exp(-(data_sets - 1) * math.lgamma(methods + 1))
    else:
        f = (data_sets - 1) * chi_square / (largest - chi_square)
        f_p = float(fdtrc(*degrees, f))
    return FriedmanTest(chi_square, float(chdtrc(degrees[0], chi_square)), f, f_p, degrees)


def rank_error(methods: int, data_sets: int) -> float:
    """The standard error of a difference of mean ranks, if no method is better."""
    return math.sqrt(methods * (methods + 1) / (6 * data_sets))


def two_sided(z: Floats) -> Floats:
    return np.array([math.erfc(abs(value) / math.sqrt(2)) for value in z])


def li_adjusted(p_values: Floats) -> Floats:
    """Li's (2008) two-step adjustment: p / (p + 1 - the largest p).

    >>> li_adjusted(np.array([0.01, 0.5])).round(4).tolist()
    [0.0196, 0.5]
    """
    total = p_values + (1 - p_values.max())
    return np.divide(p_values, total, out=np.ones(len(p_values)), where=total > 0)


def holm_adjusted(p_values: Floats) -> Floats:
    """Holm's step-down adjustment.

    >>> holm_adjusted(np.array([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def critical_difference(methods: int, data_sets: int, alpha: float = 0.05) -> float:
    """Nemenyi's: the least difference of mean ranks that is significant when all pairs are compared."""
    from scipy.stats import studentized_range

    quantile = float(studentized_range.ppf(1 - alpha, methods, np.inf))
    return quantile / math.sqrt(2) * rank_error(methods, data_sets)


@dataclass(frozen=True)
class RankedMethod:
    """The last five fields compare the method with the control, and are None for the control itself."""

    name: str
    mean_rank: float
    mean_score: float
    wins: int  # data sets on which no method is better
    z: float | None = None
    p: float | None = None
    li_p: float | None = None
    holm_p: float | None = None
    differs: bool | None = None  # by Li's test


@dataclass(frozen=True, repr=False)
class Ranking(Result):
    """What `rank` returns. `ranking[name]` is one of its `methods`."""

    methods: tuple[RankedMethod, ...]  # the best first
    control: str
    data_sets: int
    higher_is_better: bool
    alpha: float
    friedman: FriedmanTest
    critical_difference: float  # Nemenyi's
    left_out: tuple[str, ...]  # columns that were taken for the names of the data sets

    def __getitem__(self, name: str) -> RankedMethod:
        return {method.name: method for method in self.methods}[name]

    def findings(self) -> list[str]:
        best = [method.name for method in self.methods if method.mean_rank == self.methods[0].mean_rank]
        found = [
            f"{count(len(self.methods), 'method')} on {count(self.data_sets, 'data set')}; "
            f"{'higher' if self.higher_is_better else 'lower'} is better. Best mean rank: {listed(best)}.",
            self._conclusion(),
        ]
        if self.left_out:
            found.append(f"Taken for the names of the data sets, and not ranked: {listed(self.left_out)}.")
        if self.data_sets < _FEW_DATA_SETS:
            found.append(f"With fewer than {_FEW_DATA_SETS} data sets the p-values are rough.")
        return found

    def sheets(self) -> dict[str, Sheet]:
        test = self.friedman
        headers = ("method", "mean rank", "mean score", "wins", "z", "p", "Li p", "Holm p", "differs")
        formats = {"mean rank": ".5f", "mean score": ".5g", "z": ".5f", "statistic": ".5f"}
        formats |= dict.fromkeys(("p", "Li p", "Holm p"), "p")
        note = f"Nemenyi's critical difference, for any two mean ranks, is {self.critical_difference:.5f}."
        if len(self.methods) > 2 and any((method.p or 0) > _WEAK_LI for method in self.methods):
            note += " Li's test has little power when a method ties with the control, as here: see Holm's."
        tests = [
            ("Friedman chi-square", test.chi_square, test.degrees[0], None, test.chi_square_p),
            ("Iman-Davenport F", test.f, *test.degrees, test.f_p),
        ]
        title = f"Ranks, and Li's post hoc test against {printable(self.control)}"
        return {
            "methods": Sheet(title, headers, [astuple(method) for method in self.methods], formats, note),
            "tests": Sheet("Do the methods differ?", ("test", "statistic", "df", "df2", "p"), tests, formats),
        }

    def plot(self) -> Svg:
        """The critical-difference diagram."""
        from weka_impute.evaluation.report.plots import critical_difference_plot

        return critical_difference_plot(self)

    def _conclusion(self) -> str:
        level = f"At the {100 * self.alpha:g}% level"
        if self.friedman.f_p > self.alpha:
            return f"{level} there is no evidence that the methods differ."
        differing = listed([method.name for method in self.methods if method.differs]) or "none of them"
        return f"{level} the methods differ. Li's test sets {printable(self.control)} apart from {differing}."


def rank(
    scores: Any,
    methods: Sequence[str] | None = None,
    *,
    higher_is_better: bool = True,
    control: str | None = None,
    alpha: float = 0.05,
    ignore: Columns | None = None,
) -> Ranking:
    """Rank methods over data sets, with the Friedman, Iman-Davenport and Li tests.

    `scores` has a row for each data set and a column for each method: any table, or a dict from a method to
    its scores. `methods` names the columns of an array. Columns of text, a first column with a name such as
    "dataset" or "fold", and those in `ignore` name the data sets, and are not ranked.

    1. Each data set ranks the methods from 1, the best; ties share their mean rank.
    2. Friedman's chi-square and Iman and Davenport's F test whether the mean ranks differ.
    3. Each method is compared with `control`, by default the best, and Li's (2008) procedure adjusts the
       p-values. It loses its power if a method ties with the control, so Holm's stands beside it.

    >>> ranking = rank({"a": [9, 8, 9, 7, 9], "b": [7, 9, 8, 6, 8], "c": [1, 2, 3, 2, 1]})
    >>> ranking.control, ranking["b"].mean_rank, round(ranking.friedman.f, 5), ranking["c"].differs
    ('a', 1.8, 21.0, True)
    """
    from scipy.stats import rankdata

    if not 0 < alpha < 1:
        raise ImputeError(f"alpha must be between 0 and 1, not {alpha!r}")
    names, values, left_out = _read_scores(scores, methods, ignore)
    oriented = values if higher_is_better else -values
    mean_ranks = rankdata(-oriented, axis=1).mean(axis=0)
    wins = (oriented == oriented.max(axis=1, keepdims=True)).sum(axis=0)
    order = np.argsort(mean_ranks, kind="stable").tolist()
    base = order[0] if control is None else find_column(control, names)
    against = _against(base, mean_ranks, len(values), alpha)
    ranked = tuple(
        RankedMethod(
            names[at], float(mean_ranks[at]), float(values[:, at].mean()), int(wins[at]), *against.get(at, ())
        )
        for at in order
    )
    friedman = friedman_test(mean_ranks, len(values))
    difference = critical_difference(len(names), len(values), alpha)
    return Ranking(ranked, names[base], len(values), higher_is_better, alpha, friedman, difference, left_out)


def _against(control: int, mean_ranks: Floats, data_sets: int, alpha: float) -> dict[int, tuple[Any, ...]]:
    others = [at for at in range(len(mean_ranks)) if at != control]
    z = (mean_ranks[others] - mean_ranks[control]) / rank_error(len(mean_ranks), data_sets)
    p = two_sided(z)
    li = li_adjusted(p)
    columns = (column.tolist() for column in (z, p, li, holm_adjusted(p), li <= alpha))
    return dict(zip(others, zip(*columns, strict=True), strict=True))


def _read_scores(
    scores: Any, methods: Sequence[str] | None, ignore: Columns | None
) -> tuple[list[str], Floats, tuple[str, ...]]:
    table = containers.to_table(scores)
    names = list(table.names if methods is None else map(str, methods))
    if len(names) != len(table.names) or len(set(names)) < len(names):
        raise ImputeError(f"give {len(table.names)} different names for the columns, not {listed(names)}")
    ignored = [] if ignore is None else find_columns(ignore, names)
    ranked = [at for at in range(len(names)) if at not in ignored and _holds_scores(table, at, names[at])]
    if len(ranked) < 2 or len(table) < 2:
        raise ImputeError(
            "ranking needs at least 2 data sets (rows) and 2 methods (columns of numbers), "
            f"not {len(table)} and {len(ranked)}"
        )
    values = table.cells[:, ranked]
    for row, at in np.argwhere(np.isnan(values)):
        raise ImputeError(
            f"{names[ranked[at]]!r} has no score for data set {row + 1}: "
            "give it one, remove the row, or leave the method out with --ignore"
        )
    left_out = tuple(name for at, name in enumerate(names) if at not in ranked and at not in ignored)
    return [names[at] for at in ranked], values, left_out


def _holds_scores(table: Table, index: int, name: str) -> bool:
    attribute = table.attributes[index]
    if attribute.kind is Kind.NUMERIC:
        return index > 0 or name.strip().lower() not in _ROW_NAMES
    # One typing slip turns a column of scores into text, which must not drop the method unnoticed.
    starts = Counter(label.lstrip("+-. ")[:1].isdigit() for label in attribute.labels)
    if index > 0 and starts[True] and starts[True] >= starts[False]:
        odd = next((label for label in attribute.labels if not _is_number(label)), attribute.labels[0])
        raise ImputeError(
            f"column {name!r} holds the text {odd!r}: make it a number, or leave the column out with --ignore"
        )
    return False


def _is_number(text: str) -> bool:
    return text.lstrip("+-").replace(".", "", 1).replace(",", "", 1).isdigit()
