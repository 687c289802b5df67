"""Reads a column as numbers, if it is one."""

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.delimited import numbers, quoting
from weka_impute.io.delimited.cells import Cells
from weka_impute.io.delimited.evidence import Habits, Typed, Undecided, some, stray
from weka_impute.io.delimited.numbers import Numbers, NumberStyle
from weka_impute.table import Attribute, Floats, Ints, Kind, Mask

_FEW_CODES = 10


def are_labels(cells: Cells, texts: arrays.Texts, found: Numbers, as_text: bool) -> bool:
    if as_text and not quoting.holding(texts, cells.grid.fields.separator).any():
        return found.style == NumberStyle() or len(texts.unique()) <= _FEW_CODES
    if found.style == NumberStyle(",") and cells.grid.fields.separator == ",":
        return b"," not in arrays.bytes_of(texts)  # 192.168.100.200
    return numbers.are_codes(found)


def choose_mark(cells: Cells, rows: Ints, found: list[Numbers], habits: Habits) -> Numbers:
    marks = {habits.mark_given} if habits.mark_given else habits.marks
    if len(found) == 1:
        if habits.mark_given and found[0].style.mark not in (None, habits.mark_given):
            texts = cells.texts(rows)
            row = rows[arrays.matches(texts, "[.,]").argmax()]
            raise ImputeError(f"{cells.quote(row)} does not suit --decimal-mark {habits.mark_given!r}")
        return found[0]
    point, comma = found
    has_commas = b"," in arrays.bytes_of(cells.texts(rows))
    if not habits.mark_given and not has_commas and cells.grid.fields.separator == ",":
        return point
    if len(marks) == 1:
        return point if marks == {"."} else comma
    if habits.complete and not marks and not has_commas and cells.grid.fields.separator != ";":
        return point
    at = int((point.values != comma.values).argmax())
    raise Undecided(
        f"{cells.quote(rows[at])} may be {point.values[at]:.15g} or {comma.values[at]:.15g}: give "
        "--decimal-mark . for the first or --decimal-mark , for the second"
    )


def as_numbers(cells: Cells, rows: Ints, found: Numbers, out: Floats) -> Typed:
    values, wishes = found.values, cells.wishes
    if wishes.gaps:
        values = np.where(np.isin(values, wishes.gap_numbers), np.nan, values)
    out[rows] = values
    broken = values > np.floor(values)
    if wishes.type == "integer" and broken.any():
        raise ImputeError(f"{cells.quote(rows[broken.argmax()])} is not whole, as --type says it is")
    integer = wishes.type == "integer" if wishes.type else bool(len(values) and not broken.any())
    return Typed(Attribute(cells.name, integer=integer, inferred=not wishes.type), found.style)


def refuse_stray_words(cells: Cells, rows: Ints, texts: arrays.Texts) -> None:
    """Stop at measurements with a word among them. Codes such as 2, 3, 4 and 5more are labels."""
    required = cells.wishes.kind is Kind.NUMERIC
    if not required and not some(texts, numbers.looks_numeric):
        return
    labels, codes = arrays.distinct(texts)
    counts = np.bincount(codes)
    numeric = numbers.which_are_numbers(labels, counts)
    if required or _are_measurements(labels, counts, numeric):
        raise stray(cells, rows[numeric[codes].argmin()], "a number")


def _are_measurements(labels: arrays.Texts, counts: Ints, numeric: Mask) -> bool:
    """Whether a column of numbers and words is meant as numbers, from its distinct texts and their counts."""
    data = arrays.bytes_of(labels)
    if b"." in data and b"," in data and arrays.matches(labels, r"^[-+]?\d+[.,]?\d*$").all():
        return True  # typed with both decimal marks
    spelled = arrays.take(labels, np.flatnonzero(numeric))
    words, word_share = len(labels) - len(spelled), counts[~numeric].sum() / counts.sum()
    few_words = words <= max(3, counts.sum() // 20)
    if arrays.matches(spelled, "[.,]").any():
        return bool(word_share < 0.2 or (few_words and (word_share < 0.5 or words < len(spelled))))
    repeated = len(spelled) <= min(_FEW_CODES, counts[numeric].sum() / 2)
    coded = repeated and counts[~numeric].sum() > 1 and word_share >= 0.05
    return bool(few_words and word_share < 0.5 and not coded and not arrays.matches(spelled, r"^0\d").any())
