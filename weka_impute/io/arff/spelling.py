"""Turns the numbers that a Table holds into the words of cells."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io.arff import numbers
from weka_impute.io.arff.words import quote
from weka_impute.io.dates import format_spans
from weka_impute.io.spans import Positions, Spans
from weka_impute.table import Attribute, Floats, Kind, Mask

MANY_NUMBERS = 3000  # in one block; from here on, Arrow's formatter is used if the table is large
MANY_LABELS = 5000  # from here on, a label is quoted only when a cell needs it
MANY_CELLS = 100_000

_NOT_FINITE = Spans.of(["?", "Infinity", "-Infinity"])


class Speller:
    def __init__(self, attributes: Sequence[Attribute], rows: int) -> None:
        self.attributes = attributes
        self.many = rows * len(attributes) > MANY_CELLS
        self.is_number = np.array([a.kind is Kind.NUMERIC for a in attributes])
        self.is_text = np.array([a.is_text for a in attributes])
        self.is_labelled = np.array([not a.is_quantity for a in attributes])
        self.label_counts = np.array([len(a.labels) for a in attributes])
        self.first_label = np.cumsum(self.label_counts) - self.label_counts
        self.labels = [label for a in attributes for label in a.labels]
        self.quoted = self._quote(range(len(self.labels))) if len(self.labels) <= MANY_LABELS else None
        formats = [a.date_format if a.kind is Kind.DATE else None for a in attributes]
        self.dates = {
            pattern: np.array([f == pattern for f in formats]) for pattern in set(formats) if pattern
        }
        # What leads up to a cell: in a dense row entry 0, and in a sparse row the column's number plus 1.
        self.leads = Spans.of([",", *(f",{column} " for column in range(len(attributes)))])

    def must_write(self, cells: Floats, sparse: Mask) -> Mask:
        """A sparse row omits its zeros, but never a string: readers disagree on what that would mean."""
        return (cells != 0) | self.is_text | ~sparse[:, None]

    def words(self, values: Floats, columns: Positions) -> Spans:
        return Spans.placed(len(values), self._parts(values, columns))

    def lead(self, columns: Positions, sparse: Mask, first: Mask) -> Spans:
        """The comma before each cell that is not the `first` of its row, and the index of a `sparse` one."""
        leads = self.leads.take((columns + 1) * sparse)
        return Spans(leads.buffer, leads.starts + first, leads.lengths - first)

    def _parts(self, values: Floats, columns: Positions) -> Iterator[tuple[Positions, Spans]]:
        finite = np.isfinite(values)
        cells = np.flatnonzero(~finite)
        self._refuse(np.isinf(values[cells]) & ~self.is_number[columns[cells]], values[cells], columns[cells])
        yield cells, _NOT_FINITE.take((values[cells] > 0) + 2 * (values[cells] < 0))
        cells = np.flatnonzero(finite & self.is_number.take(columns))
        many = self.many and len(cells) > MANY_NUMBERS
        yield cells, (numbers.format_many if many else numbers.format_few)(values[cells])
        cells = np.flatnonzero(finite & self.is_labelled.take(columns))
        yield cells, self._labels(values[cells], columns[cells])
        for pattern, wanted in self.dates.items():
            if len(cells := np.flatnonzero(finite & wanted.take(columns))):
                yield cells, _quoted_dates(format_spans(values[cells], pattern))

    def _labels(self, values: Floats, columns: Positions) -> Spans:
        unknown = (values < 0) | (values >= self.label_counts.take(columns)) | (values != np.floor(values))
        self._refuse(unknown, values, columns)
        positions = self.first_label.take(columns) + values.astype(np.intp)
        if self.quoted is not None:
            return self.quoted.take(positions)
        needed, inverse = np.unique(positions, return_inverse=True)
        return self._quote(needed.tolist()).take(inverse)

    def _quote(self, positions: Iterable[int]) -> Spans:
        return Spans.of(quote(self.labels[position]) for position in positions)

    def _refuse(self, wrong: Mask, values: Floats, columns: Positions) -> None:
        if wrong.any():
            attribute = self.attributes[columns[wrong.argmax()]]
            wanted = "a finite date" if attribute.is_quantity else "the position of one of its labels"
            raise ImputeError(
                f"column {attribute.name!r} holds {values[wrong.argmax()]}: a cell must be {wanted}"
            )


def _quoted_dates(dates: Spans) -> Spans:
    """Only the pattern's literals can need quotes, so the first date shows what all of them need."""
    (sample,) = dates.take(slice(1)).texts()
    if quote(sample) == sample:
        return dates
    if quote(sample) == f"'{sample}'":
        mark = Spans.repeated("'", len(dates))
        return Spans.beside(mark, dates, mark)
    return Spans.of(map(quote, dates.texts()))
