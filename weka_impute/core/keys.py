"""What places a row in time or in a group without being filled: a frame's index, and dates held as text."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from weka_impute.common.recoding import label_codes, recode
from weka_impute.core.layout import CLASS, IGNORED, Column, as_labels, survey
from weka_impute.io.times import date_attribute, text_date_order, text_dates, unpack_dates
from weka_impute.table import Attribute, Floats, Kind, Notation, Table

ROW = "row"  # the key that holds each row's position, unless the table has a column of that name


def key_attributes(table: Table, columns: Sequence[Column], named: Collection[str]) -> tuple[Attribute, ...]:
    """The index levels that are no identifiers, the columns of dates as text, and the `named` columns."""
    keys = {}
    for part in (table,) if table.index is None else (table, table.index):
        for index, column in enumerate(columns if part is table else survey(part, (), named, original=True)):
            attribute = part.attributes[index]
            if column.unusable in (CLASS, IGNORED) and attribute.name not in named:
                continue
            wanted = attribute.name in named or (part is not table and column.varies and not column.unusable)
            order = "ymd" if wanted and column.packed else text_date_order(attribute.labels)
            if order and (dates := _dates(part, index, order)) is not None:
                key = date_attribute(attribute.name, dates)
                keys[key.name] = replace(key, notation=Notation(date_order=order))
            elif wanted:
                keys[attribute.name] = (
                    replace(attribute, kind=Kind.NOMINAL) if attribute.is_text else attribute
                )
    if ROW in named:
        keys.setdefault(ROW, Attribute(ROW))
    return tuple(keys.values())


def read_keys(table: Table, keys: Sequence[Attribute]) -> Table | None:
    """The fitted keys of any table, from its index or its columns. One that it lacks is all gaps.

    Labels that are new get the codes after the fitted ones, so that new entities can be told apart.
    """
    if not keys:
        return None
    return Table(np.array([_read_key(table, key) for key in keys]).T, tuple(keys))


def _read_key(table: Table, key: Attribute) -> Floats:
    parts = filter(None, (table.index, table))
    places = [(part, part.names.index(key.name)) for part in parts if key.name in part.names]
    if table.index and key.kind is Kind.DATE:  # a lone date index may have lost or gained its name
        dated = [index for index, level in enumerate(table.index.attributes) if level.kind is Kind.DATE]
        places += [(table.index, dated[0])] if len(dated) == 1 else []
    for part, index in places:
        attribute, values = part.attributes[index], part.cells[:, index]
        if key.is_nominal:
            if attribute.is_quantity:
                attribute, values = as_labels(key.name, values, key)
            labels = tuple(dict.fromkeys([*key.labels, *attribute.labels]))
            return recode(values, label_codes(attribute.labels, labels))
        if attribute.kind is key.kind:
            return np.where(np.isinf(values), np.nan, values)
        if (
            key.kind is Kind.DATE
            and (dates := _dates(part, index, key.notation.date_order or "ymd")) is not None
        ):
            return dates
    return np.arange(len(table), dtype=np.float64) if key.name == ROW else np.full(len(table), np.nan)


def _dates(table: Table, index: int, order: str) -> Floats | None:
    if table.attributes[index].is_quantity:
        return unpack_dates(table.cells[:, index])
    dates = text_dates(table.attributes[index].labels, order)
    return None if dates is None else recode(table.cells[:, index], dates)
