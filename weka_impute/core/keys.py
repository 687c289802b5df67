"""What places a row in time or in a group without being filled: a frame's index, and dates held as text."""

from collections.abc import Collection, Sequence

import numpy as np

from weka_impute.common.recoding import label_codes, recode
from weka_impute.core.layout import CLASS, IGNORED, Column, survey
from weka_impute.io.times import date_attribute, text_dates
from weka_impute.table import Attribute, Floats, Kind, Table


def find_keys(table: Table, columns: Sequence[Column], named: Collection[str]) -> tuple[Attribute, ...]:
    """The levels of the table's index that are no identifiers, and its columns of dates as text."""
    keys = []
    for index, column in enumerate(columns):
        if column.unusable not in (CLASS, IGNORED) and (dates := _dates(table, index)) is not None:
            keys.append(date_attribute(table.names[index], dates))
    if table.index is not None:
        for index, level in enumerate(survey(table.index, (), keys=named)):
            if (dates := _dates(table.index, index)) is not None:
                keys.append(date_attribute(level.attribute.name, dates))
            elif level.varies and not level.unusable:
                keys.append(level.attribute)
    return tuple(keys)


def read_keys(table: Table, keys: Sequence[Attribute]) -> Table | None:
    """The fitted keys of any table, from its index or its columns. One that it lacks is all gaps."""
    if not keys:
        return None
    return Table(np.array([_read_key(table, key) for key in keys]).T, tuple(keys))


def _read_key(table: Table, key: Attribute) -> Floats:
    places = [
        (part, part.names.index(key.name)) for part in (table.index, table) if part and key.name in part.names
    ]
    if (
        table.index is not None and key.kind is Kind.DATE
    ):  # a lone date index may have lost or gained its name
        dated = [index for index, level in enumerate(table.index.attributes) if level.kind is Kind.DATE]
        places += [(table.index, dated[0])] if len(dated) == 1 else []
    for part, index in places:
        attribute, values = part.attributes[index], part.cells[:, index]
        if key.is_nominal and not attribute.is_quantity:
            return recode(values, label_codes(attribute.labels, key.labels))
        if attribute.kind is key.kind:
            return np.where(np.isinf(values), np.nan, values)
        if key.kind is Kind.DATE and (dates := _dates(part, index)) is not None:
            return dates
    return np.full(len(table), np.nan)


def _dates(table: Table, index: int) -> Floats | None:
    dates = text_dates(table.attributes[index].labels)
    return None if dates is None else recode(table.cells[:, index], dates)
