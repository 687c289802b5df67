"""Parquet to a Table."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from weka_impute.common import limits
from weka_impute.common.recoding import label_codes, recode
from weka_impute.errors import ImputeError
from weka_impute.io import sources
from weka_impute.io.adjusting import adjust
from weka_impute.io.parquet import columns, int96
from weka_impute.io.parquet.sizes import unpacked_size
from weka_impute.io.parquet.source import OURS, ParquetSource
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Attribute, Floats, Kind, Source, Table

_CODECS = {"UNCOMPRESSED": "none", "GZIP": "gzip", "BROTLI": "brotli", "ZSTD": "zstd", "LZ4": "lz4"}


def read_table(data: bytes, name: str, options: ReadOptions) -> Table:
    with naming_damage(name):
        file = open_file(pa.BufferReader(data), name)
        limits.check_unpacked(unpacked_size(pa.BufferReader(data), file), name)
        file = int96.unwrapped(pa.BufferReader(data), file, name)
        arrow = file.read(use_threads=False)
    return from_arrow(arrow, file, name, options)


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise ImputeError(f"{name} is not a Parquet file, or is damaged or cut short: {error}") from None


def open_file(content: Any, name: str) -> Any:
    file = int96.opened(content)
    limits.check_columns(file.metadata.num_columns, name)
    return file


def from_arrow(arrow: Any, file: Any, name: str, options: ReadOptions) -> Table:
    """Rows that were read from the file."""
    names = sources.unique_names(arrow.column_names)
    index = {
        column for column in _metadata(arrow, b"pandas").get("index_columns", ()) if isinstance(column, str)
    }
    ours = _metadata(arrow, OURS)
    cells = np.empty((len(arrow), len(names)), order="F")
    attributes = []
    for place, column in enumerate(names):
        read = columns.as_text if column in index else columns.to_cells
        try:
            attribute, values = read(column, columns.whole(arrow.column(place)))
        except (UnicodeDecodeError, OverflowError, pa.ArrowInvalid) as error:
            raise ImputeError(
                f"{name}, column {column!r} cannot be read ({error}): correct or drop it"
            ) from None
        attribute, cells[:, place] = _as_declared(attribute, values, ours.get("columns", {}).get(column))
        attributes.append(attribute)
    class_index = names.index(ours["class"]) if ours.get("class") in names else None
    table = Table(
        cells, tuple(attributes), None, class_index, ours.get("relation", sources.relation_name(name))
    )
    first = file.metadata.row_group(0) if file.metadata.num_row_groups and names else None
    compression = _CODECS.get(first.column(0).compression if first else "", "snappy")
    settings = {"compression": compression, "use_deprecated_int96_timestamps": int96.is_the_rule(file)}
    source = ParquetSource(table, arrow, settings)
    table = adjust(replace(table, source=source), options)
    source = replace(source, table=replace(table, source=Source()))
    return sources.weights_from_column(replace(table, source=source))


def _metadata(arrow: Any, key: bytes) -> dict[str, Any]:
    try:
        found = json.loads((arrow.schema.metadata or {}).get(key, b"{}"))
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _as_declared(
    attribute: Attribute, values: Floats, declared: dict[str, Any] | None
) -> tuple[Attribute, Floats]:
    """Restore what we wrote of the column, as far as it still holds: another program may have changed it."""
    if declared is None:
        return attribute, values
    attribute = replace(attribute, weight=declared["weight"])
    if attribute.kind == declared["kind"] == Kind.DATE:
        return replace(attribute, date_format=declared["format"]), values
    if not attribute.is_quantity and declared["kind"] in (Kind.STRING, Kind.RELATIONAL):
        return replace(attribute, kind=Kind.STRING), values
    if not attribute.is_quantity and declared["kind"] == Kind.NOMINAL:
        labels = tuple(dict.fromkeys([*declared["labels"], *attribute.labels]))
        values = recode(values, label_codes(attribute.labels, labels))
        return replace(attribute, kind=Kind.NOMINAL, labels=labels), values
    return attribute, values
