"""JSON lines: one object a line. Written back, a file changes only in the values of its gaps."""

import json
import math
import re
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, BinaryIO

from weka_impute.common import limits
from weka_impute.errors import ImputeError
from weka_impute.io import sources
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.rows import changes, column_values, own_source, read_rows
from weka_impute.io.text import decode
from weka_impute.io.times import is_zoned
from weka_impute.table import Table

_DECODER = json.JSONDecoder(parse_float=Decimal)
_BOOLEANS = {"true": True, "false": False}
_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]++|\\.)*+")\s*:\s*')
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_name = lru_cache(maxsize=4096)(json.loads)  # of a key


def read_table(data: bytes, name: str, options: ReadOptions, jobs: int) -> Table:
    """A key that an object lacks is a gap, as null is. Lists and objects pass through."""
    data = decode(data, options.encoding, name)[0].encode()
    lines = enumerate(data.splitlines(), 1)
    records = {number: _record(line, f"{name}, line {number}") for number, line in lines if line.strip()}
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    fitted = [attribute.name for attribute in options.like]
    if keys and set(keys) < set(fitted):  # an unknown key might misspell the absent one
        keys += [key for key in fitted if key not in keys]
    items = (item for record in records.values() for item in record.items())
    nested = {key for key, value in items if type(value) in (list, dict)}
    if len(nested) == len(keys):
        raise ImputeError(
            f"{name} holds no table: write one object a line, with a number or text for each key"
        )
    limits.check_columns(len(keys), name)
    limits.check_unpacked(8 * len(keys) * len(records), name)
    rows: list[list[Any]] = [keys, *([record.get(key) for key in keys] for record in records.values())]
    types = (*(f"{key}=string" for key in keys if key and key in nested), *options.types)
    options = replace(options, header_line=1, header_rows=1, types=types)
    return read_rows(rows, [1, *records], name, options, jobs, typed=True, format="jsonl", data=data)


def _record(line: bytes, place: str) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line.decode())
        if b"\\ud" in line.lower():
            _ENCODER.encode(record).encode()  # half of a pair is no text
    except (ValueError, RecursionError) as error:
        raise ImputeError(f"{place} is not valid JSON ({str(error).partition(':')[0]}): correct it") from None
    if not isinstance(record, dict):
        raise ImputeError(f'{place} is no JSON object: write each row as {{"name": value, ...}}')
    return record


def write_table(table: Table, stream: BinaryIO, decimals: int | None) -> None:
    table = sources.weights_as_column(table)
    zoned = {attribute.name for attribute in table.attributes if is_zoned(attribute)}
    if (source := own_source(table, "jsonl")) is None:
        keys = [f"{_text(name)}:" for name in table.names]
        columns = [
            [_text(value, name in zoned) for value in _values(table, at, decimals)]
            for at, name in enumerate(table.names)
        ]
        stream.writelines(
            f"{{{','.join(map(str.__add__, keys, row))}}}\n".encode() for row in zip(*columns, strict=True)
        )
        return
    patches: dict[int, dict[str, str]] = {}
    for name, values in changes(table, source, decimals):
        key = source.rows[0][source.positions[name]] if name in source.positions else name
        for row, value in values.items():
            patches.setdefault(source.layout.grid.fields.line_number(row), {})[key] = _text(
                value, name in zoned
            )
    for number, line in enumerate(source.data.splitlines(keepends=True), 1):
        stream.write(_patched(line.decode(), patches[number]).encode() if number in patches else line)


def _values(table: Table, index: int, decimals: int | None) -> list[Any]:
    values, attribute = column_values(table, index, decimals), table.attributes[index]
    is_boolean = attribute.is_nominal and set(attribute.labels) <= _BOOLEANS.keys()
    return [_BOOLEANS.get(value, value) for value in values] if is_boolean else values


def _patched(line: str, texts: dict[str, str]) -> str:
    """The line with other values for some keys. Those that it lacks go last."""
    parts, absent, end = list[str](), dict(texts), 0
    while key := _KEY.match(line, end):
        name, end = _name(key[1]), _DECODER.raw_decode(line, key.end())[1]
        parts += key[0], texts.get(name, line[key.end() : end])
        absent.pop(name, None)
    blank = " " * any(part.endswith(" ") for part in parts[:1])
    added = [f"{_text(name)}:{blank}{text}" for name, text in absent.items()]
    if not parts:
        return line.replace("{", "{" + ",".join(added), 1)
    return f",{blank}".join(["".join(parts), *added]) + line[end:]


def _text(value: Any, zoned: bool = False) -> str:
    if isinstance(value, float) and math.isinf(value):
        return "-1e999" if value < 0 else "1e999"  # JSON has no word for it
    if type(value) in (float, int, Decimal):
        return str(value)
    if isinstance(value, date):
        value = value.isoformat() + "T00:00:00" * (zoned and not isinstance(value, datetime)) + "Z" * zoned
    return _ENCODER.encode(value.total_seconds() if isinstance(value, timedelta) else value)
