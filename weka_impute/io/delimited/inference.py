"""Decides what a column holds: numbers if it can, else dates, else labels."""

import numpy as np

from weka_impute.io.delimited import numbers
from weka_impute.io.delimited.cells import Cells
from weka_impute.io.delimited.date_columns import as_dates
from weka_impute.io.delimited.evidence import Habits, Typed
from weka_impute.io.delimited.label_columns import as_labels
from weka_impute.io.delimited.number_columns import are_labels, as_numbers, choose_mark, refuse_stray_words
from weka_impute.io.delimited.numbers import NumberStyle
from weka_impute.table import Attribute, Floats, Kind


def infer(cells: Cells, habits: Habits, out: Floats) -> Typed:
    """The column's type. Its values go to `out`."""
    kind = cells.wishes.kind
    rows = cells.rows_without(cells.markers)
    texts = cells.texts(rows)
    out[:] = np.nan
    as_text = habits.quotes_text and bool(cells.quoted[rows].all())
    if not len(rows) and kind is None:
        if as_text and any(cells.quoted[where].any() for marker, where in cells.markers.items() if marker):
            return as_labels(cells, rows, texts, habits, out)
        return Typed(Attribute(cells.name, inferred=True), NumberStyle())
    if kind in (None, Kind.NUMERIC):
        found = numbers.readings(texts)
        if found and (kind or not are_labels(cells, texts, found[0], as_text)):
            return as_numbers(cells, rows, choose_mark(cells, rows, found, habits), out)
        if not found and (kind or not as_text):
            refuse_stray_words(cells, rows, texts)
    if kind in (None, Kind.DATE) and (typed := as_dates(cells, rows, texts, habits, out)):
        return typed
    return as_labels(cells, rows, texts, habits, out)
