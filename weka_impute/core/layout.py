"""What is learnt about a table's columns at fit, whatever the method: which are usable, and what is legal."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from weka_impute.stored import Stored
from weka_impute.table import DAY, Attribute, Floats, Ints, Kind, Table

CLASS = "it is the class"
EMPTY = "it has no observed value"
TEXT = "it is free text"
NESTED = "it is a nested table"
IDENTIFIER = "it looks like an identifier"
IGNORED = "it is ignored"
NOT_CHOSEN = "it is not among the columns to fill"

_IDENTIFIER_LABELS = 100
_IDENTIFIER_SHARE = 0.9
# Milliseconds in a day, an hour, a minute and a second, with the pattern letters that show each.
_DATE_UNITS = {DAY: "", 3_600_000: "HhKk", 60_000: "m", 1000: "s", 1: "S"}


@dataclass(frozen=True, eq=False)
class Column(Stored):
    """One column's observed, finite values in brief."""

    attribute: Attribute
    unusable: str | None  # why it is neither filled nor a predictor
    low: float = 0.0
    high: float = 0.0
    centre: float = 0.0  # the weighted mean, or the mode with the lowest index
    seen: Ints | None = None  # the labels that occur
    date_step: int = 1

    def __post_init__(self) -> None:
        if self.seen is not None and not (
            self.seen.ndim == 1 and ((self.seen >= 0) & (self.seen < len(self.attribute.labels))).all()
        ):
            raise ValueError(f"column {self.attribute.name!r} holds labels that it does not declare")
        if self.date_step < 1:
            raise ValueError(f"column {self.attribute.name!r} has no step between its dates")

    @property
    def varies(self) -> bool:
        return self.low < self.high

    def legalize(self, values: Floats, whole: bool) -> Floats:
        """The nearest values that the column may hold; the centre stands in where there is no value."""
        if self.seen is not None:
            return np.where(np.isin(values, self.seen), values, self.centre)
        values = np.where(np.isnan(values), self.centre, values).clip(self.low, self.high)
        if self.attribute.kind is Kind.DATE:
            # Cut off, not rounded, as WEKA does when it writes a date.
            return self.low + (values - self.low) // self.date_step * self.date_step
        if whole and np.ceil(self.low) <= self.high:
            return np.clip(np.round(values), np.ceil(self.low), np.floor(self.high)) + 0.0
        return values


def survey(table: Table, ignored: Collection[int], keys: Collection[str] | None = None) -> tuple[Column, ...]:
    """Describe every column of the table.

    For a method that uses keys, `keys` names those that the user gave, which are never identifiers. Text that
    recurs is then described as labels, though it is still not filled.
    """
    excluded: dict[int | None, str] = dict.fromkeys(ignored, IGNORED) | {table.class_index: CLASS}
    return tuple(
        _survey_column(attribute, table.cells[:, index], table.weights, excluded.get(index), keys)
        for index, attribute in enumerate(table.attributes)
    )


def _survey_column(
    attribute: Attribute,
    cells: Floats,
    weights: Floats | None,
    excluded: str | None,
    keys: Collection[str] | None,
) -> Column:
    named = attribute.name in (keys or ())
    if attribute.kind is Kind.STRING and keys is not None and not excluded:
        codes = cells[~np.isnan(cells)].astype(np.intp)
        counts = np.bincount(codes, minlength=len(attribute.labels))
        kept = np.flatnonzero(
            counts >= (1 if named else 2)
        )  # a text that stands once is no key, and may be private
        if counts[kept].sum() > len(codes) / 2:
            key = Attribute(attribute.name, Kind.NOMINAL, tuple(attribute.labels[code] for code in kept))
            return Column(key, TEXT, 0, len(kept) - 1, seen=np.arange(len(kept)))
    if attribute.is_text:
        # Its texts are users' data, which a model has no need to keep.
        return Column(replace(attribute, labels=()), excluded or (NESTED if attribute.children else TEXT))
    cells = np.ascontiguousarray(cells)
    observed = np.isfinite(cells)
    values = cells.compress(observed)
    if not len(values):
        return Column(attribute, excluded or EMPTY)
    weights = weights[observed] if weights is not None and weights[observed].sum() > 0 else None
    low, high = float(values.min()), float(values.max())
    if attribute.is_quantity:
        step = _date_step(attribute, values - low) if attribute.kind is Kind.DATE else 1
        return Column(attribute, excluded, low, high, _mean(values, weights), date_step=step)
    codes = values.astype(np.intp)
    seen = np.flatnonzero(np.bincount(codes))
    if not named and len(seen) > _IDENTIFIER_LABELS and len(seen) > _IDENTIFIER_SHARE * len(values):
        excluded = excluded or IDENTIFIER
    return Column(attribute, excluded, low, high, float(np.bincount(codes, weights).argmax()), seen)


def _mean(values: Floats, weights: Floats | None) -> float:
    # Summed in row order, as WEKA does, so that the last digit is the same too. NumPy adds in pairs, but it
    # subtracts in order.
    total = len(values) if weights is None else weights.sum()
    with np.errstate(over="ignore", invalid="ignore"):
        mean = (
            0.0 - np.subtract.reduce(values if weights is None else values * weights, initial=0.0)
        ) / total
    if np.isfinite(mean):
        return float(mean)
    return float((values * ((1 if weights is None else weights) / total)).sum())


def _date_step(attribute: Attribute, offsets: Floats) -> int:
    """The finest unit that the column's format shows or its values use."""
    letters = set(re.sub("'[^']*'", "", attribute.date_format or ""))
    shown = min(unit for unit, shows in _DATE_UNITS.items() if not shows or letters & set(shows))
    return next((unit for unit in _DATE_UNITS if unit <= shown and not (offsets % unit).any()), 1)
