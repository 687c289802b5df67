"""The effect of `--type` and `--na` on a table whose format declares its own types."""

import shlex
from dataclasses import replace

import numpy as np

from weka_impute.common.recoding import label_codes, number_codes, number_label, recode
from weka_impute.errors import ImputeError
from weka_impute.io.dates import parse_dates
from weka_impute.io.read_options import KINDS, ColumnOptions, ReadOptions, as_number
from weka_impute.io.times import date_attribute, text_dates
from weka_impute.table import Attribute, Floats, Ints, Kind, Source, Table


def adjust(table: Table, options: ReadOptions) -> Table:
    """Apply the named gap markers and types to a table from a format that declares its own."""
    if not options.types and not options.names_gaps:
        return table
    cells, attributes = table.cells.copy(order="F"), list(table.attributes)
    for index, own in enumerate(options.by_column(table.names)):
        attribute, values = attributes[index], _blanked(attributes[index], cells[:, index], own)
        if own.type == "date" and attribute.kind in (Kind.NOMINAL, Kind.STRING):
            attribute, values = _as_dates(attribute, values, own)
        elif own.type:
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


def _blanked(attribute: Attribute, values: Floats, own: ColumnOptions) -> Floats:
    markers = own.notation.na_values
    if not markers:
        return values
    if attribute.kind is Kind.NUMERIC:
        # A column that has been through float32 holds -99.9000015 for -99.9.
        codes = [*own.gap_numbers, *(float(np.float32(n)) for n in own.gap_numbers if abs(n) < 3e38)]
    elif attribute.kind is Kind.DATE:
        codes = [iso[0] for marker in markers if (iso := text_dates([marker], "ymd")) is not None]
        codes += list(parse_dates(markers, attribute.date_format)) if attribute.date_format else []
    else:
        codes = [code for code, label in enumerate(attribute.labels) if label.strip() in markers]
    return np.where(np.isin(values, codes), np.nan, values)


def _retype(attribute: Attribute, values: Floats, wanted: str, source: Source) -> tuple[Attribute, Floats]:
    kind, flag = KINDS[wanted], f"--type {attribute.name}={wanted}"
    if kind is attribute.kind is Kind.DATE:
        return attribute, values
    if {kind, attribute.kind} & {Kind.DATE, Kind.RELATIONAL}:
        raise ImputeError(
            f"{flag}: the column is declared as {attribute.kind}, and cannot be made {wanted} here: "
            "convert it where the table is made"
        )
    if kind is Kind.NUMERIC:
        if attribute.kind is not Kind.NUMERIC:
            values = _as_numbers(attribute.labels, values, flag)
        if wanted == "integer" and len(broken := values[values > np.floor(values)]):
            raise ImputeError(f"{flag}: {broken[0]} is not a whole number")
        return Attribute(attribute.name, integer=wanted == "integer", weight=attribute.weight), values
    if attribute.kind is not Kind.NUMERIC:
        return replace(attribute, kind=kind), values
    labels, codes = _as_labels(values, source.exact_text(attribute.name))
    return Attribute(attribute.name, kind, labels, weight=attribute.weight), codes


def _as_dates(attribute: Attribute, codes: Floats, own: ColumnOptions) -> tuple[Attribute, Floats]:
    """Texts of one layout, which becomes the column's format."""
    from weka_impute.io.arrow_arrays import to_texts
    from weka_impute.io.delimited.dates import order_of, readings

    used, positions = number_codes(codes)
    texts = [str(attribute.labels[int(code)]) for code in used]
    if not texts:
        return date_attribute(attribute.name, codes), codes
    layouts = {
        order: dates
        for order, dates in readings(to_texts(texts)).items()
        if dates.valid.all() and (parse_dates(texts, dates.style.java_pattern) == dates.values).all()
    }
    fitted_order = order_of(own.like.date_format or "") if own.like else ""
    if (order := own.notation.date_order or fitted_order) in layouts:
        layouts = {order: layouts[order]}
    if len(layouts) != 1:
        problem = "do not show which number is the day" if layouts else "are not all full dates of one layout"
        raise ImputeError(
            f"--type {attribute.name}=date: its texts, such as {texts[0]!r}, {problem}: convert the column "
            "where the table is made, as with pandas.to_datetime"
        )
    (dates,) = layouts.values()
    dated = Attribute(
        attribute.name, Kind.DATE, date_format=dates.style.java_pattern, weight=attribute.weight
    )
    return dated, recode(positions, dates.values)


def _as_numbers(labels: tuple[str, ...], codes: Floats, flag: str) -> Floats:
    numbers = list(map(as_number, labels))
    for code in np.unique(codes[~np.isnan(codes)]).astype(np.intp):
        if numbers[code] is None:
            raise ImputeError(f"{flag}: {labels[code]!r} is not a number. If it is a gap, name it with --na")
    return recode(codes, np.array(numbers, dtype=np.float64))


def _as_labels(numbers: Floats, exact: tuple[Ints, list[str]] | None) -> tuple[tuple[str, ...], Floats]:
    """Long numbers that are one and the same in float64 get a label each, from their `exact` text."""
    distinct, codes = number_codes(numbers)
    labels = {number_label(number): code for code, number in enumerate(distinct)}
    for row, text in zip(*exact or ((), ()), strict=True):
        if not np.isnan(codes[row]):
            codes[row] = labels.setdefault(text, len(labels))
    (used, codes), texts = number_codes(codes), list(labels)
    return tuple(texts[int(code)] for code in used), codes
