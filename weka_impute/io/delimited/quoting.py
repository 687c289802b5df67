"""Text to a field and back, so that it is never taken for a separator, a gap or a spreadsheet formula."""

import re

import numpy as np
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.table import Mask

# A spreadsheet evaluates what starts like this, unless it is a plain number or signs alone.
_FORMULA = r"^'*[\t\r\n ]*(?:[=@](?s:.)|[+-])"
_HARMLESS = r"^'*(?:[+-]+|[+-](?:\d+[.,]?\d*|\.\d+)(?:[eE][+-]?\d+)?%?)$"


def _is_formula(texts: Texts) -> Mask:
    return arrays.matches(texts, _FORMULA) & ~arrays.matches(texts, _HARMLESS)


def quote(texts: Texts, which: Mask) -> Texts:
    rows = np.flatnonzero(which)
    if not len(rows):
        return texts
    escaped = pc.replace_substring(arrays.take(texts, rows), '"', '""')
    return arrays.put(texts, rows, arrays.join('"', escaped, '"'))


def holding(texts: Texts, separator: str) -> Mask:
    if separator.encode() not in arrays.bytes_of(texts):
        return np.zeros(len(texts), dtype=bool)
    return arrays.to_mask(pc.match_substring(texts, separator))


def opens_quote(fields: Texts) -> Mask:
    """The fields that start with a quote which stands for itself. Elsewhere, a later one might close it."""
    if b'"' not in arrays.bytes_of(fields):
        return np.zeros(len(fields), dtype=bool)
    return arrays.matches(fields, '^ *"') & ~arrays.matches(fields, '^ *"(?:[^"]|"")*" *$')


def to_fields(texts: Texts, separator: str, always: Mask | bool = False) -> Texts:
    """Labels as fields. An apostrophe goes before what a spreadsheet would evaluate.

    >>> to_fields(arrays.to_texts(["a", "a,b", "=cmd", "-5", "+"]), ",").to_pylist()
    ['a', '"a,b"', '"\\'=cmd"', '-5', '+']
    """
    formulas = _is_formula(texts)
    rows = np.flatnonzero(formulas)
    texts = arrays.put(texts, rows, arrays.join("'", arrays.take(texts, rows)))
    # Any usual separator, since spreadsheets and our own reader choose theirs by themselves.
    special = arrays.matches(texts, rf'["\r\n\t,;|{re.escape(separator.strip())}]|^[ #]| $')
    return quote(texts, special | formulas | holding(texts, separator) | always)


def from_fields(texts: Texts, quoted: Mask) -> Texts:
    """The labels of fields whose outer quotes, where `quoted`, have been taken off."""
    if not quoted.any():
        return texts
    data = arrays.bytes_of(texts)
    if b'""' in data:
        rows = np.flatnonzero(quoted)
        texts = arrays.put(texts, rows, pc.replace_substring(arrays.take(texts, rows), '""', '"'))
    if b"'" in data:
        rows = np.flatnonzero(quoted & arrays.to_mask(pc.starts_with(texts, "'")))
        rows = rows[_is_formula(arrays.take(texts, rows))]
        texts = arrays.put(
            texts, rows, pc.replace_substring_regex(arrays.take(texts, rows), "^'((?s:.)*)", r"\1")
        )
    return texts
