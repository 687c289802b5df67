"""`describe`: where a table's gaps are, and what they go with."""

from dataclasses import astuple, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from weka_impute.common.columns import with_class
from weka_impute.common.svg import Svg
from weka_impute.common.wording import count, listed
from weka_impute.core.layout import CLASS, survey
from weka_impute.errors import spoken
from weka_impute.evaluation.dependence import MOST_PER_COLUMN, Dependences, find_dependences
from weka_impute.evaluation.results import Result, Sheet
from weka_impute.io import containers
from weka_impute.learners.patterns import common_patterns
from weka_impute.table import Mask

_MOST_PATTERNS = 100
_SHOWN_PATTERNS = 10
_SHOWN_COLUMNS = 40


@dataclass(frozen=True)
class ColumnGaps:
    name: str
    kind: str
    gaps: int
    share: float
    not_filled: str | None  # why imputers would pass the column through


@dataclass(frozen=True)
class Pattern:
    missing: tuple[str, ...]
    rows: int


@dataclass(frozen=True, repr=False)
class Description(Result):
    """What `describe` returns."""

    rows: int
    gaps: int
    complete_rows: int
    columns: tuple[ColumnGaps, ...]  # in the table's order
    patterns: tuple[Pattern, ...]  # the commonest hundred
    distinct_patterns: int
    monotone: bool  # in some order of the columns, a gap is always followed by gaps
    dependences: Dependences

    def findings(self) -> list[str]:
        shape = f"{count(self.rows, 'row')}, {count(len(self.columns), 'column')}"
        if not self.gaps:
            return [spoken(f"{shape}, no gaps. If a code such as -999 stands for a gap, give --na -999.")]
        incomplete = sum(column.gaps > 0 for column in self.columns)
        found = [
            f"{shape}. {count(self.gaps, 'gap')} ({self.gaps / self.rows / len(self.columns):.1%} of the "
            f"cells) in {count(incomplete, 'column')}; "
            f"{count(self.complete_rows, 'complete row')} ({self.complete_rows / self.rows:.1%}).",
            self._conclusion(),
        ]
        if self.monotone:
            found.append("The pattern is monotone: a row that lacks a column lacks all those with more gaps.")
        if (tested := self.dependences).rows < self.rows:
            found.append(f"The tests used a random {tested.rows:,} rows.")
        if tested.columns_untested:
            found.append(f"Only the {tested.columns:,} columns with the most gaps were tested.")
        return found

    def sheets(self) -> dict[str, Sheet]:
        found = self.dependences
        formats = {"there": ".1%", "elsewhere": ".1%", "p": "p", "commoner where": "48w"}
        formats |= {"gaps of": "30", "depend on": "30"}
        note = (
            f"Up to {MOST_PER_COLUMN} a column, the strongest first. Fisher's exact test; p is corrected for "
            f"{count(found.tests, 'test')}."
        )
        sheets = {"columns": self._column_sheet(), "patterns": self._pattern_sheet()}
        for key, title, kind, most in (
            ("values", "Gaps that depend on values", found.on_values, 24),
            ("gaps", "Gaps that depend on other gaps", found.on_gaps, 12),
        ):
            headers = ("gaps of", "depend on", "commoner where", "there", "elsewhere", "p")
            sheets[key] = Sheet(title, headers, list(map(astuple, kind)), formats, note, most)
        return sheets

    def plot(self) -> Svg:
        """The share of gaps in the columns that have the most."""
        from weka_impute.evaluation.report.table_plots import shares_plot

        columns = sorted(self.columns, key=lambda column: -column.gaps)[:_SHOWN_COLUMNS]
        return shares_plot({column.name: column.share for column in columns}, "cells missing")

    def _conclusion(self) -> str:
        found = self.dependences
        if not found.tests:
            return "There is no other column to test the gaps against."
        if dependent := list(dict.fromkeys(dependence.column for dependence in found.on_values)):
            return (
                f"The gaps of {listed(dependent, 4)} depend on other columns' values, so they are not "
                "missing completely at random: dropping rows or filling with means can bias results."
            )
        together = ", but some depend on other columns' gaps" if found.on_gaps else " or gaps"
        return (
            f"No column's gaps were found to depend on other columns' values{together}. "
            "No test can tell whether they depend on the missing values themselves."
        )

    def _column_sheet(self) -> Sheet:
        ordered = sorted(self.columns, key=lambda column: -column.gaps)
        incomplete = sum(column.gaps > 0 for column in ordered)
        headers = ("column", "type", "gaps", "share", "note")
        rows = [
            (c.name, c.kind, c.gaps, c.share, f"not filled: {c.not_filled}" if c.not_filled else "")
            for c in ordered
        ]
        rest = "The other columns have no gaps." if incomplete <= _SHOWN_COLUMNS else ""
        return Sheet(
            "Gaps by column", headers, rows, {"share": ".1%"}, "", min(incomplete, _SHOWN_COLUMNS), rest
        )

    def _pattern_sheet(self) -> Sheet:
        rows = [
            (p.rows, p.rows / self.rows, len(p.missing), ", ".join(p.missing) or "(none)")
            for p in self.patterns
        ]
        title = f"Commonest patterns ({self.distinct_patterns:,} in all)"
        formats = {"share": ".1%", "missing": "72w"}
        most = _SHOWN_PATTERNS if self.gaps else 0
        listed = "them all" if len(rows) == self.distinct_patterns else f"the first {len(rows)}"
        rest = f"CSV and JSON list {listed}."
        return Sheet(title, ("rows", "share", "gaps", "missing"), rows, formats, "", most, rest)


def describe(data: Any, *, class_column: str | int | None = None) -> Description:
    """The gaps of each column, their commonest patterns, and which columns' gaps depend on others.

    Each column's gaps are tested against every other column's values and gaps, with Fisher's exact test and
    Bonferroni's correction: on gaps that are missing completely at random, the chance of any finding is at
    most 5%. The tests look at two columns at a time, so a column that is merely correlated with the cause of
    the gaps shows up too, usually below it.

    >>> found = describe([[age, None if age > 60 else 1.0] for age in range(20, 80)])
    >>> found.gaps, found.dependences.on_values[0].where
    (19, 'x0 > 61')
    """
    table = with_class(containers.to_table(data), class_column)
    gaps, surveyed = table.gaps, survey(table, ())
    counts = gaps.sum(axis=0).tolist()
    columns = tuple(
        ColumnGaps(attribute.name, str(attribute.kind), number, number / max(len(table), 1), column.unusable)
        for attribute, number, column in zip(table.attributes, counts, surveyed, strict=True)
    )
    incomplete = np.flatnonzero(counts)
    kinds, sizes = common_patterns(gaps[:, incomplete])
    patterns = tuple(
        Pattern(tuple(table.names[index] for index in incomplete[kind]), int(size))
        for kind, size in zip(kinds[:_MOST_PATTERNS], sizes, strict=False)
    )
    predictors = {
        at for at, column in enumerate(surveyed) if column.unusable in (None, CLASS) and column.varies
    }
    return Description(
        rows=len(table),
        gaps=sum(counts),
        complete_rows=int(sizes[~kinds.any(axis=1)].sum()),
        columns=columns,
        patterns=patterns,
        distinct_patterns=len(sizes),
        monotone=_is_monotone(kinds),
        dependences=find_dependences(table, predictors),
    )


def _is_monotone(kinds: Mask) -> bool:
    """Whether two or more patterns with gaps each hold all smaller ones."""
    sizes = kinds.sum(axis=1)
    if np.count_nonzero(sizes) < 2 or len(kinds) > kinds.shape[1] + 1:
        return False
    return all((smaller <= larger).all() for smaller, larger in pairwise(kinds[np.argsort(sizes)]))
