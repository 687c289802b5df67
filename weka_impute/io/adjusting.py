"""The effect of `--type` and `--na` on a table whose format declares its own types."""

import shlex
from dataclasses import replace

import numpy as np

from weka_impute.common.recoding import label_codes, number_codes, number_label, recode
from weka_impute.errors import ImputeError
from weka_impute.io.read_options import KINDS, ColumnOptions, ReadOptions, as_number
from weka_impute.table import Attribute, Floats, Kind, Source, Table


def adjust(table: Table, options: ReadOptions) -> Table:
    """Apply the named gap markers and types to a table from a format that declares its own."""
    if not options.types and not options.names_gaps:
        return table
    cells, attributes = table.cells.copy(order="F"), list(table.attributes)
    for index, own in enumerate(options.by_column(table.names)):
        attribute, values = _blank(attributes[index], cells[:, index], own)
        if own.type:
            attribute, values = _retype(attribute, values, own.type, table.source)
        if own.type == "ordinal":
            attribute, values = in_order(attribute, values, own.order, table.attributes[index].is_nominal)
        attributes[index], cells[:, index] = replace(attribute, notation=own.notation), values
    return replace(table, cells=cells, attributes=tuple(attributes))


def in_order(
    attribute: Attribute, values: Floats, order: tuple[str, ...], declared: bool
) -> tuple[Attribute, Floats]:
    """Labels in the order that is given, else in the `declared` one, else by their numbers."""
    name, labels = attribute.name, attribute.labels
    if order:
        used = (labels[int(code)] for code in np.unique(values[~np.isnan(values)]))
        if absent := [label for label in used if label not in order]:
            raise ImputeError(
                f"--type {name}=ordinal: the order lacks {absent[0]!r}; add it, or name it with --na"
            )
    elif declared:
        order = labels
    elif None not in map(as_number, labels):
        order = tuple(sorted(labels, key=float))
    else:
        flag = shlex.quote(f"{name}=ordinal:{','.join(labels[:12])}")
        raise ImputeError(
            f"the labels of {name!r} show no order: list them from low to high, as in --type {flag}"
        )
    return replace(attribute, labels=order, ordered=True), recode(values, label_codes(labels, order))


def _blank(attribute: Attribute, values: Floats, own: ColumnOptions) -> tuple[Attribute, Floats]:
    if attribute.kind is Kind.NUMERIC:
        return attribute, np.where(np.isin(values, own.gap_numbers), np.nan, values)
    if attribute.kind in (Kind.NOMINAL, Kind.STRING):
        codes = [
            code for code, label in enumerate(attribute.labels) if label.strip() in own.notation.na_values
        ]
        return attribute, np.where(np.isin(values, codes), np.nan, values)
    return attribute, values


def _retype(attribute: Attribute, values: Floats, wanted: str, source: Source) -> tuple[Attribute, Floats]:
    kind, values = KINDS[wanted], values.copy()
    flag = f"--type {attribute.name}={wanted}"
    observed = ~np.isnan(values)
    if kind is attribute.kind is Kind.DATE:
        return attribute, values
    if {kind, attribute.kind} & {Kind.DATE, Kind.RELATIONAL}:
        raise ImputeError(f"{flag}: the file declares this column as {attribute.kind}, which cannot change")
    if kind is Kind.NUMERIC:
        if attribute.kind is not Kind.NUMERIC:
            used, codes = np.unique(values[observed].astype(np.intp), return_inverse=True)
            numbers = {label: as_number(label) for label in (attribute.labels[code] for code in used)}
            if words := [label for label, number in numbers.items() if number is None]:
                raise ImputeError(f"{flag}: {words[0]!r} is not a number. If it is a gap, name it with --na")
            values[observed] = np.array([numbers[attribute.labels[code]] for code in used])[codes]
        if wanted == "integer" and len(broken := values[observed & (values != np.round(values))]):
            raise ImputeError(f"{flag}: {broken[0]} is not a whole number")
        return Attribute(attribute.name, integer=wanted == "integer", weight=attribute.weight), values
    if attribute.kind is not Kind.NUMERIC:
        return replace(attribute, kind=kind), values
    distinct, values = number_codes(values)
    labels = {number_label(number): code for code, number in enumerate(distinct)}
    if exact := source.exact_text(attribute.name):
        for row, text in zip(*exact, strict=True):
            if observed[row]:
                values[row] = labels.setdefault(text, len(labels))
        used, values[observed] = np.unique(values[observed], return_inverse=True)
        labels = dict.fromkeys(np.array(list(labels), dtype=object)[used.astype(np.intp)], 0)
    return Attribute(attribute.name, kind, tuple(labels), weight=attribute.weight), values
