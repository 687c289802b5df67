"""How a file writes its cells. It is inferred once from all rows, and every piece is then read by it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from weka_impute.common.parallel import thread_map
from weka_impute.errors import ImputeError
from weka_impute.io.delimited import dates, numbers
from weka_impute.io.delimited.columns import GAPS_AMONG_VALUES, Column, Reading
from weka_impute.io.delimited.fields import Grid, texts_of, trimmed, unquoted
from weka_impute.io.delimited.layout import Layout
from weka_impute.io.delimited.separators import SAMPLE_LINES
from weka_impute.io.labels import unique_names
from weka_impute.io.read_options import ColumnOptions, ReadOptions
from weka_impute.table import Floats, Ints, Kind, Notation

_ROWS_WORTH_THREADS = 10_000
# The labels that each word looks like (EU, APAC; Minor), and the share of gaps that is no surprise.
_LOOKS_AND_SHARES = {"NA": ("(?!YES|NO$)[A-Z]{2,5}", 0.15), "None": (r"[A-Z][a-z]+\b.*", 0.0)}
_FAR_COMMONER, _FEW_CELLS = 4, 5


@dataclass(frozen=True)
class Dialect:
    """Each column's `notation` goes into its attribute, and so into a saved model."""

    file_name: str
    separator: str
    quotes_text: bool  # quotes set text apart from numbers and gaps
    names: Sequence[str]
    columns: Sequence[ColumnOptions]

    @classmethod
    def given(cls, layout: Layout, options: ReadOptions, file_name: str) -> "Dialect":
        """As far as the options and the first lines tell."""
        names, separator = unique_names(layout.names), layout.grid.fields.separator
        return cls(file_name, separator, _quotes_text(layout), names, options.by_column(names))

    def read(self, grid: Grid, indices: Sequence[int], out: Floats, jobs: int) -> dict[int, Reading]:
        """Read some columns, whose values go to their places in `out`."""

        def read(at: int) -> Reading:
            column = Column(grid, at, self.names[at], self.columns[at], self.quotes_text, self.file_name)
            return column.read(out[:, at])

        found = thread_map(read, indices, jobs if len(grid) >= _ROWS_WORTH_THREADS else 1)
        return dict(zip(indices, found, strict=True))

    def settled(self, readings: dict[int, Reading], rows: int) -> "Dialect":
        """With every choice made: by a column's own cells, by the other columns, or as it was at fit."""
        choices = {at: self._own_choices(at, reading) for at, reading in readings.items()}
        fitted = any(column.like for column in self.columns)
        evidence = {
            at: r for at, r in readings.items() if r.choices and (self.columns[at].like or not fitted)
        }
        shown = {
            choices[at][0]
            for at, reading in evidence.items()
            if len(choices[at]) == 1 and "MMM" not in (reading.attribute.date_format or "")
        }
        columns = list(self.columns)
        for at, reading in readings.items():
            notation = reading.attribute.notation
            if reading.attribute.kind is Kind.NUMERIC:
                notation = self._with_mark(at, reading, choices[at], shown & {".", ","})
            elif reading.choices:
                notation = replace(
                    notation, date_order=self._date_order(at, reading, choices[at], shown - {"ymd"})
                )
            labels = [
                word for word in reading.doubtful if _is_label(word, reading, list(evidence.values()), rows)
            ]
            notation = replace(notation, not_na=(*notation.not_na, *labels))
            columns[at] = replace(columns[at], notation=notation)
        return replace(self, columns=columns)

    def _fitted(self, at: int) -> Notation:
        return like.notation if (like := self.columns[at].like) else Notation()

    def _own_choices(self, at: int, reading: Reading) -> list[str]:
        """Only commas between the cells make 1.234 a fraction whatever the other columns say."""
        is_plain = reading.question and self.separator == "," and self._fitted(at).decimal_mark != ","
        if is_plain or reading.attribute.kind is Kind.DATE:
            return [choice for choice in reading.choices if choice not in reading.unusual] or [
                *reading.choices
            ]
        return list(reading.choices)

    def _with_mark(self, at: int, reading: Reading, choices: list[str], shown: set[str]) -> Notation:
        notation, fitted = reading.attribute.notation, self._fitted(at)
        if not reading.choices:  # a column of gaps is filled in the fitted unit
            notation = replace(
                fitted,
                na_values=notation.na_values,
                not_na=notation.not_na,
                decimal_mark=notation.decimal_mark,
            )
        only_points = bool(reading.question and reading.unusual)
        remembered = "" if only_points and self.separator == "," else fitted.decimal_mark
        usual = "." * (only_points and not shown and self.separator not in ",;")
        for marks in (notation.decimal_mark, choices, shown, remembered, usual):
            if len(marks) == 1:
                return replace(notation, decimal_mark="".join(marks))
        if reading.question:
            raise ImputeError(reading.question)
        return notation

    def _date_order(self, at: int, reading: Reading, choices: list[str], shown: set[str]) -> str:
        like = self.columns[at].like
        for known in (set(choices), {dates.order_of(like.date_format or "")} if like else set(), shown):
            if len(orders := known.intersection(choices)) == 1:
                return orders.pop()
        raise ImputeError(reading.question)


def _is_label(word: str, column: Reading, quantities: list[Reading], rows: int) -> bool:
    """Whether NA or None among labels is one of them, from how the numbers and dates write their gaps."""
    count, labels = column.gaps[word], column.attribute.labels[:1000]
    elsewhere = max((reading.gaps.get(word, 0) for reading in quantities), default=0)
    shape, usual_share = _LOOKS_AND_SHARES[word]
    is_alike = sum(re.fullmatch(shape, label) is not None for label in labels) > 0.8 * len(labels)
    is_common = count >= _FEW_CELLS and count > usual_share * rows + _FAR_COMMONER * elsewhere
    if elsewhere and not (column.attribute.is_nominal and (is_alike or is_common)):
        return False
    otherwise = sum(
        gaps for reading in (column, *quantities) for own, gaps in reading.gaps.items() if own != word
    )
    if is_alike and is_common and otherwise >= _FEW_CELLS + _FAR_COMMONER * elsewhere:
        return True
    raise ImputeError(column.doubtful[word])


def joined(above: Reading, below: Reading, place: str) -> Reading:
    """What two pieces of a column show together."""
    gaps = {word: above.gaps.get(word, 0) + below.gaps.get(word, 0) for word in above.gaps | below.gaps}
    if not (above.choices and below.choices):
        return replace(above if above.choices else below, gaps=gaps)
    choices = tuple(choice for choice in above.choices if choice in below.choices)
    units = {(own.attribute.notation.unit, own.attribute.notation.clock) for own in (above, below)}
    if not choices or len(units) > 1:
        raise ImputeError(
            f"{place}: column {above.attribute.name!r} is written in another way than above; keep to one"
        )
    unusual, question = above.unusual & below.unusual, above.question or below.question
    return replace(above, gaps=gaps, choices=choices, unusual=unusual, question=question)


def _quotes_text(layout: Layout) -> bool:
    """Whether the file leaves some things unquoted, so that quotes around a number or NA mean something."""
    fields = layout.grid.fields

    def cells(lines: Sequence[int] | Ints) -> tuple[list[str], list[str]]:
        spans, quoted = unquoted(trimmed(fields.lines(np.array(lines, np.intp))))
        return texts_of(spans).to_pylist(), texts_of(spans.take(~quoted)).to_pylist()

    if not fields.has_quotes:
        return False
    texts, bare = cells(layout.grid.lines[:SAMPLE_LINES])
    if not GAPS_AMONG_VALUES.issuperset(bare):
        return True
    has_fractions = any("." in text and numbers.looks_numeric(text) for text in texts)
    return not has_fractions and any(cells(layout.header)[1])
