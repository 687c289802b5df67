"""Stata and SPSS files, through pyreadstat, with their value labels and missing codes."""

import io
import re
import tempfile
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from weka_impute.common import limits, progress
from weka_impute.common.recoding import number_label
from weka_impute.common.wording import listed
from weka_impute.errors import ImputeError
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io import sources, spss_weight
from weka_impute.io.adjusting import adjust
from weka_impute.io.dates import format_dates
from weka_impute.io.labels import labels_for
from weka_impute.io.read_options import ReadOptions, as_number
from weka_impute.io.times import date_attribute, time_cells
from weka_impute.table import DAY, Attribute, Floats, Kind, Table

try:
    import pyreadstat
except ImportError:
    raise ImputeError("Stata and SPSS files need pyreadstat: run `pip install pyreadstat`") from None

_ERRORS = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError)
_PROGRAMS = {"dta": "Stata", "sav": "SPSS"}
_EPOCHS = {"dta": -3653 * DAY, "sav": -141_428 * DAY}  # 1960, and the eve of the Gregorian calendar
_DATE_UNITS = {r"%-?t?d": DAY, r"%-?t[cC]": 1, r"[AEJS]?DATE|YMDHMS|MOYR|QYR": 1000}  # by display format
_MONTH = 30.436875 * DAY  # on average
_MONTHS_IN_UNIT = {"%-?tm": 1, "%-?tq": 3, "%-?th": 6}

# The unit and the display format of a new column of days, and of one with times.
_NEW_DATES = {"dta": ((DAY, "%td"), (1, "%tc")), "sav": ((1000, "SDATE10"), (1000, "DATETIME20"))}
_MOST_STRAY = 0.2
_NAME_BYTES = {"dta": 32, "sav": 64}
_RESERVED = {
    "dta": "byte|double|float|if|in|int|long|strL|str[0-9]+|using|with",
    "sav": "(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
}


@dataclass(frozen=True, eq=False)
class _Source(sources.TableSource):
    frame: Any  # with the codes, the missing codes too, and dates as the file counts them
    metadata: Any
    weight: str | None  # the variable of SPSS's WEIGHT BY


def read_table(data: bytes, name: str, format: str, options: ReadOptions) -> Table:
    """A column of labelled values is nominal. Missing codes are gaps."""

    def read(**settings: bool) -> Any:
        reader = pyreadstat.read_dta if format == "dta" else pyreadstat.read_sav
        return reader(
            io.BytesIO(data), encoding=options.encoding, disable_datetime_conversion=True, **settings
        )

    try:
        declared = read(metadataonly=True)[1]
        limits.check_unpacked(8 * (declared.number_rows or 0) * declared.number_columns, name)
        (frame, metadata), observed = read(user_missing=True), read()[0]
        if not all(isinstance(column, str) for column in frame):
            raise pyreadstat.ReadstatError("a variable has no name")
    except _ERRORS as error:
        raise ImputeError(
            f"{name} is no {_PROGRAMS[format]} file, or is damaged or needs --encoding: {error}"
        ) from None
    like = {attribute.name: attribute for attribute in options.like}
    columns = [_column(observed[column], metadata, format, like.get(column)) for column in observed]
    cells = np.array([values for _, values in columns]).reshape(len(columns), len(frame)).T
    table = Table(cells, tuple(attribute for attribute, _ in columns), relation=sources.relation_name(name))
    table = adjust(table, options)
    weight = spss_weight.weight_of(data, metadata) if format == "sav" else None
    return replace(table, source=_Source(table, frame, metadata, weight, format=format))


def _column(values: Any, metadata: Any, format: str, like: Attribute | None) -> tuple[Attribute, Floats]:
    name = values.name
    if is_string := metadata.readstat_variable_types[name] == "string":
        values = values.mask(values == "")
    elif months := _date_unit(metadata, name, _MONTHS_IN_UNIT):
        cells = time_cells((values.to_numpy(np.float64) * months - 120).astype("datetime64[M]"))  # from 1960
        return date_attribute(name, cells), cells
    elif unit := _date_unit(metadata, name, _DATE_UNITS):
        cells = values.to_numpy(np.float64) * unit + _EPOCHS[format]
        return date_attribute(name, cells), cells
    labels, seen = _value_labels(metadata, name), values.dropna().unique().tolist()
    is_labelled = like.is_nominal if like else _is_labelled(values, seen, labels)
    if not is_string and not is_labelled:
        is_single = metadata.readstat_variable_types[name] == "float"  # whose 1.1 is 1.100000023841858
        cells = (values.to_numpy(np.float32).astype(str) if is_single else values.to_numpy()).astype(
            np.float64
        )
        return Attribute(name, integer=bool(seen) and not (np.array(seen) % 1).any()), cells
    codes = sorted(seen)
    texts = [labels.get(code, code if is_string else number_label(float(code))) for code in codes]
    is_prose = is_string and bool(texts) and arrays.is_free_text(arrays.to_texts(texts), int(values.count()))
    ordered = metadata.variable_measure.get(name) == "ordinal"
    positions = pd.Index(codes).get_indexer(values)
    attribute = Attribute(name, Kind.STRING if is_prose else Kind.NOMINAL, labels_for(texts), ordered=ordered)
    return attribute, np.where(positions < 0, np.nan, positions)


def _is_labelled(values: Any, seen: list[Any], labels: dict[Any, str]) -> bool:
    """Whether all values have labels, or all but some stray codes."""
    strays = [code for code in seen if code not in labels]
    return 2 * len(strays) < len(seen) and values.isin(strays).sum() <= _MOST_STRAY * values.count()


def _value_labels(metadata: Any, name: str) -> dict[Any, str]:
    """By their codes. Two codes may have one text, which would merge them."""
    labels = metadata.variable_value_labels.get(name, {})
    return dict(zip(labels, labels_for(labels.values()), strict=True))


def _date_unit(metadata: Any, name: str, units: dict[str, int]) -> int:
    shown = metadata.original_variable_types.get(name) or ""
    return next((unit for start, unit in units.items() if re.match(start, shown)), 0)


def write_table(table: Table, stream: BinaryIO, format: str, decimals: int | None) -> None:
    table, own = sources.weights_as_column(table), table.source
    source = (
        own if isinstance(own, _Source) and own.format == format and len(own.table) == len(table) else None
    )
    settings: dict[str, Any] = {"variable_value_labels": {}, "variable_format": {}, "column_labels": {}}
    settings |= _settings(source.metadata, format) if source else {}
    columns, renamed = dict[str, Any](), []
    for index, attribute in enumerate(table.attributes):
        name, cells = attribute.name, sources.rounded(table, index, decimals)
        if source and name in source.positions:
            columns[name] = _refilled(source, attribute, cells, settings["variable_value_labels"])
            continue
        legal = _legal_name(name, format, {*columns, *table.names[index + 1 :]})
        if legal != name:
            settings["column_labels"][legal] = name
            renamed.append(f"{name} is {legal}")
        columns[legal] = _afresh(table, index, legal, cells, format, settings)
    if renamed:
        progress.report(f"In {_PROGRAMS[format]}, {listed(renamed, 3, 140)}; the old names are the labels.")
    with tempfile.TemporaryDirectory() as folder:  # pyreadstat writes only to a path
        try:
            writer = pyreadstat.write_dta if format == "dta" else pyreadstat.write_sav
            writer(pd.DataFrame(columns), path := Path(folder, "table"), **settings)
        except _ERRORS as error:
            raise ImputeError(
                f"{_PROGRAMS[format]} cannot hold the table: {error}. Correct that, or write CSV"
            ) from None
        data = path.read_bytes()
    if source and source.weight:
        written = pyreadstat.read_sav(io.BytesIO(data), metadataonly=True)[1]
        data = spss_weight.weighted_by(source.weight, data, written)
    stream.write(data)


def _legal_name(name: str, format: str, taken: set[str]) -> str:
    """
    >>> _legal_name("net pay (€)", "dta", set()), _legal_name("2024", "sav", {"v2024"})
    ('net_pay', 'v2024_2')
    """
    legal = re.sub(r"[^\w.]+" if format == "sav" else r"\W+", "_", name).strip("_.")
    if not legal[:1].isalpha() or re.fullmatch(_RESERVED[format], legal):
        legal = f"v{legal}"
    fold = str.casefold if format == "sav" else str
    suffixes, others = chain([""], map("_{}".format, count(2))), set(map(fold, taken))
    names = (legal.encode()[: _NAME_BYTES[format] - len(s)].decode(errors="ignore") + s for s in suffixes)
    return next(name for name in names if fold(name) not in others)


def _settings(metadata: Any, format: str) -> dict[str, Any]:
    settings = {
        "file_label": metadata.file_label or "",
        "column_labels": dict(metadata.column_names_to_labels),
        "variable_value_labels": dict(metadata.variable_value_labels),
        "variable_format": {
            name: shown
            for name, shown in metadata.original_variable_types.items()
            if shown and metadata.readstat_variable_types[name] != "string"
        },
    }
    if format == "dta":
        return settings | {"missing_user_values": metadata.missing_user_values}
    return settings | {
        "note": metadata.notes or None,
        "missing_ranges": metadata.missing_ranges,
        "variable_display_width": metadata.variable_display_width,
        "variable_measure": metadata.variable_measure,
    }


def _refilled(source: _Source, attribute: Attribute, cells: Floats, value_labels: dict[str, Any]) -> Any:
    name, metadata = attribute.name, source.metadata
    values, stored = source.frame[name].to_numpy(object, copy=True), metadata.readstat_variable_types[name]
    rows = source.changed_rows(attribute, cells)
    values[rows] = "" if stored == "string" else np.nan
    rows = rows[~np.isnan(cells[rows])]
    is_spelled = attribute.kind is Kind.DATE and not _date_unit(metadata, name, _DATE_UNITS | _MONTHS_IN_UNIT)
    if attribute.is_quantity and not is_spelled:
        numbers = _as_counted(cells[rows], source, name)
        fills = numbers.astype(np.float32 if stored == "float" else np.float64).tolist()  # to equal its like
        values[rows] = list(map(number_label, fills)) if stored == "string" else fills
    else:
        if is_spelled:  # text that was typed as dates
            labels = format_dates(cells[rows], attribute.date_format or "")
        else:
            labels = [attribute.labels[int(code)] for code in cells[rows]]
        codes = {label: code for code, label in _value_labels(metadata, name).items()}
        for label in dict.fromkeys(labels):
            if stored != "string" and label not in codes and as_number(label) is None:  # a label from a model
                codes[label] = _free_code([*codes.values(), *values])
                value_labels[name] = value_labels.get(name, {}) | {codes[label]: label}
        values[rows] = [
            codes.get(label, label if stored == "string" else as_number(label)) for label in labels
        ]
    if stored.startswith("int") and not any(isinstance(x, float) and x % 1 > 0 for x in values):
        values[:] = [int(x) if isinstance(x, float) and x == x else x for x in values]
    elif stored != "string":
        values[:] = [float(x) if isinstance(x, int) else x for x in values]
    return pd.Series(values, dtype=object)


def _as_counted(cells: Floats, source: _Source, name: str) -> Floats:
    """A column's dates as the file counts them, and other numbers as they are."""
    elapsed = cells - _EPOCHS[source.format]
    if months := _date_unit(source.metadata, name, _MONTHS_IN_UNIT):
        return np.rint(elapsed / (months * _MONTH))
    return elapsed / unit if (unit := _date_unit(source.metadata, name, _DATE_UNITS)) else cells


def _free_code(used: list[Any]) -> int:
    return int(max((code for code in used if not isinstance(code, str) and code == code), default=0)) + 1


def _afresh(table: Table, index: int, name: str, cells: Floats, format: str, settings: dict[str, Any]) -> Any:
    """Labels get the codes from 1 on."""
    attribute, gaps = table.attributes[index], np.isnan(cells)
    if attribute.kind is Kind.DATE:
        has_times = bool((cells[~gaps] % DAY).any())
        unit, shown = _NEW_DATES[format][has_times]
        settings["variable_format"][name] = shown
        return (cells - _EPOCHS[format]) / unit
    if attribute.is_quantity:
        if exact := sources.exact_cells(table, index)[1]:
            raise ImputeError(
                f"{_PROGRAMS[format]} cannot hold every digit of {exact[0]} in column {attribute.name!r}: "
                "read it as text with --type"
            )
        return cells
    if attribute.is_text:
        return [
            "" if gap else str(attribute.labels[int(code)]) for code, gap in zip(cells, gaps, strict=True)
        ]
    settings["variable_value_labels"][name] = dict(enumerate(map(str, attribute.labels), 1))
    if format == "sav":
        settings.setdefault("variable_measure", {})[name] = "ordinal" if attribute.ordered else "nominal"
    return pd.array(cells + 1, "Int32")
