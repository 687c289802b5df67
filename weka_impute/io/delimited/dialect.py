"""How a file writes its cells. It is inferred once from all rows, and every piece is then read by it."""

import re
from collections import Counter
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
_LOOKS_AND_SHARES = {"NA": ("(?!YES|NO$)[A-Z]{2,5}", 0.2), "None": (r"[A-Z][a-z]+\b.*", 0.0)}
# Where NA is North America or Namibia: a column's name, and other labels that are no states of the US.
_PLACE_NAME = re.compile("region|countr|continent|nation|market|territor|geo|iso", re.IGNORECASE)
_PLACES = re.compile(
    "EUR?|EMEA|APAC|APJ|LATAM|MEA|ASIA|AF|OC|SA|UK|GB|FR|IT|ES|JP|CN|BR|ZA|BW|ZM|ZW|AO|KE|NG"
)
# A word for gaps stands about as often among numbers as among labels, so one that is far commoner among a
# column's few labels may be one of them. Fewer cells show nothing.
_FAR_COMMONER, _FEW_CELLS, _FEW_LABELS = 4, 5, 8
_UNKNOWN = Notation()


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
        is_fitted = any(column.like for column in self.columns)
        shown: set[str] = set()  # the marks and orders of the columns that leave no doubt
        most, total = Counter[str](), Counter[str]()  # of each gap marker among numbers and dates
        for at, reading in readings.items():
            if reading.choices and (self.columns[at].like or not is_fitted):
                if len(choices[at]) == 1 and "MMM" not in (reading.attribute.date_format or ""):
                    shown |= choices[at] - {"ymd"}
                most |= reading.gaps
                total += reading.gaps

        def notation(at: int, reading: Reading) -> Notation:
            own = reading.attribute.notation
            if reading.attribute.kind is Kind.NUMERIC:
                return self._with_mark(at, reading, choices[at], shown & {".", ","})
            if reading.choices:
                return replace(own, date_order=self._date_order(at, reading, choices[at], shown))
            labels = (word for word in reading.doubtful if _is_label(word, reading, most[word], total, rows))
            return replace(own, not_na=(*own.not_na, *labels))

        return replace(
            self,
            columns=[
                replace(own, notation=notation(at, readings[at])) for at, own in enumerate(self.columns)
            ],
        )

    def _fitted(self, at: int) -> Notation:
        return like.notation if (like := self.columns[at].like) else _UNKNOWN

    def _own_choices(self, at: int, reading: Reading) -> set[str]:
        """Without the unusual ones: 2031 for 31/01/24, and 1234 for 1.234 between commas."""
        choices, fitted = set(reading.choices), self._fitted(at)
        if reading.attribute.kind is Kind.DATE:
            is_plain = not (fitted.date_order == "ymd" and fitted.first_year)
        else:
            is_plain = bool(reading.question) and self.separator == "," and fitted.decimal_mark != ","
        return (is_plain and choices - reading.unusual) or choices

    def _with_mark(self, at: int, reading: Reading, choices: set[str], shown: set[str]) -> Notation:
        notation, fitted = reading.attribute.notation, self._fitted(at)
        if not reading.choices:  # a column of gaps is filled in the fitted unit
            notation = replace(
                notation,
                prefix=fitted.prefix,
                suffix=fitted.suffix,
                clock=fitted.clock,
                day_start=fitted.day_start,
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

    def _date_order(self, at: int, reading: Reading, choices: set[str], shown: set[str]) -> str:
        like = self.columns[at].like
        for known in (choices, {dates.order_of(like.date_format or "")} if like else set(), shown):
            if len(orders := known & choices) == 1:
                return orders.pop()
        raise ImputeError(reading.question)


def _is_label(word: str, column: Reading, elsewhere: int, gaps: Counter[str], rows: int) -> bool:
    """Whether NA or None among labels is one of them.

    `elsewhere` is the most that a column of numbers or dates has of it, and `gaps` are all of theirs.
    """
    count, labels = column.gaps[word], column.attribute.labels[:1000]
    shape, usual_share = _LOOKS_AND_SHARES[word]
    is_alike = sum(re.fullmatch(shape, label) is not None for label in labels) > 0.8 * len(labels)
    is_common = count >= _FEW_CELLS and count > usual_share * rows + _FAR_COMMONER * elsewhere
    if elsewhere and word == "NA":  # which R writes for every gap, also among codes and in sparse notes
        are_places = _PLACE_NAME.search(column.attribute.name) or any(map(_PLACES.fullmatch, labels))
        is_alike &= bool(are_places) or count > _FAR_COMMONER * elsewhere
        is_common &= is_alike or (len(labels) <= _FEW_LABELS and rows - count >= 2 * len(labels))
    if elsewhere and not (column.attribute.is_nominal and (is_alike or is_common)):
        return False
    written_otherwise = gaps.total() + column.gaps.total() - gaps[word] - count
    if is_alike and is_common and written_otherwise >= _FEW_CELLS + _FAR_COMMONER * elsewhere:
        return True
    raise ImputeError(column.doubtful[word])


def joined(above: Reading, below: Reading, place: str) -> Reading:
    """What two pieces of a column show together."""
    gaps = above.gaps + below.gaps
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
