"""Counts a table's gaps, wild cells and unseen values for its summary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from weka_impute.common.recoding import is_among, number_label
from weka_impute.core.layout import Column, as_labels
from weka_impute.core.summary import MOST_VALUES, OddCells, Summary
from weka_impute.core.view import View
from weka_impute.table import Attribute, Floats, Kind, Mask, Table


def tally(summary: Summary, names: Sequence[str], table: Table, is_wild: Mask) -> Summary:
    """The summary with the gaps and wild cells of this table, whose columns go by these names."""
    counts = (int(np.count_nonzero(np.isnan(column))) for column in table.cells.T)
    gaps = {name: number for name, number in zip(names, counts, strict=True) if number}
    left = {name: number for name, number in gaps.items() if name in summary.skipped}
    filled = {name: number for name, number in gaps.items() if name not in left}
    wild = {
        names[at]: _odd_cells(table.attributes[at], table.cells[:, at][is_wild[:, at]])
        for at in np.flatnonzero(is_wild.any(axis=0)).tolist()
    }
    words = table.source.gap_words
    return replace(summary, rows=len(table), filled=filled, left=left, wild=wild, gap_words=words)


def tally_later(summary: Summary, view: View, names: Sequence[str], table: Table) -> Summary:
    """`tally` for a table other than the fitted one, with what the fit has not seen."""
    fitted = {column.attribute.name: index for index, column in enumerate(view.columns)}
    used = {at: fitted[name] for at, name in enumerate(names) if name in fitted}
    is_wild = view.wild_cells(table, used)
    summary = tally(summary, names, table, is_wild)
    low, high = np.fmin.reduce(table.cells, initial=np.inf), np.fmax.reduce(table.cells, initial=-np.inf)
    unseen = {}
    for at, index in used.items():
        column, values = view.columns[index], table.cells[:, at]
        is_range = column.seen is None and column.codes is None
        if not (column.unusable or (is_range and column.low <= low[at] and high[at] <= column.high)):
            tame = values[~is_wild[:, at]] if names[at] in summary.wild else values
            unseen[names[at]] = _unseen(column, table.attributes[at], tame)
    return replace(summary, unseen={name: odd for name, odd in unseen.items() if odd.cells})


def added(parts: Sequence[Summary], names: Sequence[str]) -> Summary:
    """The outcome for a table with these columns, from those for its parts."""

    def total(key: str) -> dict[str, Any]:
        found = {name: [own[name] for part in parts if name in (own := getattr(part, key))] for name in names}
        return {name: sum(own[1:], own[0]) for name, own in found.items() if own}

    totals: dict[str, Any] = {key: total(key) for key in ("filled", "left", "wild", "unseen")}
    totals["gap_words"] = tuple(sorted({word for part in parts for word in part.gap_words}))
    return replace(parts[0], rows=sum(part.rows for part in parts), **totals)


def _unseen(column: Column, attribute: Attribute, values: Floats) -> OddCells:
    if column.seen is not None:
        if attribute.kind is Kind.NUMERIC:
            attribute, values = as_labels(attribute.name, values, column.attribute)
        known = {column.attribute.labels[code] for code in column.seen}
        new = [code for code, label in enumerate(attribute.labels) if label not in known]
        return _odd_cells(attribute, values[np.isin(values, new)] if new else values[:0])
    if attribute.kind is not column.attribute.kind:
        return OddCells(0, ())
    if column.codes is not None:
        return _odd_cells(attribute, values[~is_among(values, column.codes) & ~np.isnan(values)])
    own = column.unpack(values)
    return _odd_cells(attribute, values[((own < column.low) | (own > column.high)) & ~np.isinf(own)])


def _odd_cells(attribute: Attribute, values: Floats) -> OddCells:
    distinct = np.unique(values).tolist()
    if not attribute.is_quantity:
        texts = [str(attribute.labels[int(code)]) for code in distinct]
    elif attribute.kind is Kind.DATE:
        texts = [str(np.datetime_as_string(np.datetime64(int(value), "ms"), "auto")) for value in distinct]
    else:
        texts = list(map(number_label, distinct))
    return OddCells(len(values), tuple(sorted(texts)[:MOST_VALUES]))
