"""What rules know about a column, and how they spell its name and values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.algorithms.support import Support, tally
from weka_impute.common.recoding import number_label
from weka_impute.table import DAY, Attribute, Floats, Ints, Kind, Mask

NAME = r"[^\W\d][\w.]*"
WORDS = frozenset({"and", "or", "not", "in", "if", "then", "only", "determines"})

Cells = dict[int, Floats]  # some columns of some rows, by the columns' positions


class Rows(Cells):
    """Some rows of `whole`. A column is copied when it is first read, as a rule reads few."""

    def __init__(self, whole: Mapping[int, Floats] | Floats, rows: Ints | Mask | slice) -> None:
        self._whole, self._rows = whole, rows

    def __missing__(self, column: int) -> Floats:
        values = self._whole[column][self._rows]
        self[column] = values.copy() if isinstance(self._rows, slice) else values
        return self[column]


@dataclass(frozen=True, eq=False)
class Column:
    at: int
    attribute: Attribute
    support: Support
    sample: Floats  # its cells in a sample of the rows, with gaps

    @cached_property
    def is_label(self) -> bool:
        return self.attribute.is_nominal

    @property
    def is_date(self) -> bool:
        return self.attribute.kind is Kind.DATE

    @property
    def unit(self) -> float:
        """What 1 in a formula is in the cells: formulas count dates in days."""
        return DAY if self.is_date else 1.0

    @property
    def is_exact(self) -> bool:
        """Counts and codes of few values, which are no rounded measurements."""
        return self.is_label or (self.support.is_whole and len(self.frequencies[0]) <= 12)

    @cached_property
    def observed(self) -> Floats:
        return self.sample[~np.isnan(self.sample)]

    @cached_property
    def frequencies(self) -> tuple[Floats, Floats]:
        """The sample's different values in order, and the share of each."""
        values, counts = tally(self.sample)
        return values, counts / max(len(self.observed), 1)

    @cached_property
    def mode(self) -> float:
        values, shares = self.frequencies
        return float(values[shares.argmax()]) if len(values) else np.nan

    @cached_property
    def levels(self) -> Floats | None:
        """All the values that it takes, if they are labels or few."""
        return np.arange(float(len(self.attribute.labels))) if self.is_label else self.support.values

    @cached_property
    def spread(self) -> float:
        """A standard deviation that wild cells do not move, and that a spike does not bring to zero."""
        values = self.frequencies[0]
        trimmed = len(values) // 6
        return float(values[-1 - trimmed] / 2 - values[trimmed] / 2) if len(values) > 1 else 1.0

    def shares(self, values: Floats) -> Floats:
        """How common each value is; one that the sample lacks counts as seen once."""
        seen, shares = self.frequencies
        if not len(seen):
            return np.ones(np.shape(values))
        at = np.searchsorted(seen, values).clip(max=len(seen) - 1)
        return np.where(seen[at] == values, shares[at], 1 / len(self.observed))

    def __str__(self) -> str:
        name = self.attribute.name
        return name if re.fullmatch(NAME, name) and name not in WORDS else quoted(name, "`")

    def spell(self, value: float) -> str:
        if self.is_label:
            return quoted(self.attribute.labels[int(value)], '"')
        if self.is_date:
            return quoted(np.datetime_as_string(np.datetime64(int(value), "ms"), unit="auto"), '"')
        rounded = float(self.support.round(np.array(value)))  # without the noise of float32
        return number_text(rounded if abs(rounded - value) <= self.support.noise * abs(value) else value)


def quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark


def number_text(value: float) -> str:
    return number_label(float(value) + 0.0)
