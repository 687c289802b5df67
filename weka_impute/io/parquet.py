"""Parquet files. Written back, a file keeps its schema, its metadata and every cell that was not filled."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from weka_impute import limits
from weka_impute.errors import ImputeError
from weka_impute.io import arrow_columns, sources
from weka_impute.io.parquet_sizes import unpacked_size
from weka_impute.io.read_options import ReadOptions, adjust
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

_OURS = b"weka_impute"  # metadata for what ARFF declares and Arrow's types cannot
_CODECS = {"UNCOMPRESSED": "none", "GZIP": "gzip", "BROTLI": "brotli", "ZSTD": "zstd", "LZ4": "lz4"}


@dataclass(frozen=True, eq=False)
class ParquetSource(sources.TableSource):
    format: ClassVar[str] = "parquet"

    arrow: Any
    compression: str

    def exact_text(self, name: str) -> tuple[Ints, list[str]] | None:
        """The rows and texts of a numeric column's cells that float64 cannot hold."""
        return arrow_columns.exact_text(self.column(name)) if name in self.positions else None

    def nanoseconds(self, name: str) -> Ints | None:
        """What a date column's cells have beyond their milliseconds."""
        return arrow_columns.nanoseconds(self.column(name)) if name in self.positions else None

    def column(self, name: str) -> Any:
        return arrow_columns.whole(self.arrow.column(self.positions[name]))


def read_table(data: bytes, name: str, options: ReadOptions) -> Table:
    with naming_damage(name):
        file = open_file(pa.BufferReader(data), name)
        limits.check_unpacked(unpacked_size(pa.BufferReader(data), file), name)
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
    file = pq.ParquetFile(content, buffer_size=1 << 16, pre_buffer=False)
    limits.check_columns(file.metadata.num_columns, name)
    return file


def from_arrow(arrow: Any, file: Any, name: str, options: ReadOptions) -> Table:
    """Rows that were read from the file."""
    names = sources.unique_names(arrow.column_names)
    index = {
        column for column in _metadata(arrow, b"pandas").get("index_columns", ()) if isinstance(column, str)
    }
    ours = _metadata(arrow, _OURS)
    cells = np.empty((len(arrow), len(names)), order="F")
    attributes = []
    for place, column in enumerate(names):
        read = arrow_columns.as_text if column in index else arrow_columns.to_cells
        attribute, values = read(column, arrow_columns.whole(arrow.column(place)))
        attribute, cells[:, place] = _as_declared(attribute, values, ours.get("columns", {}).get(column))
        attributes.append(attribute)
    class_index = names.index(ours["class"]) if ours.get("class") in names else None
    table = Table(
        cells, tuple(attributes), None, class_index, ours.get("relation", sources.relation_name(name))
    )
    first = file.metadata.row_group(0) if file.metadata.num_row_groups and names else None
    compression = _CODECS.get(first.column(0).compression if first else "", "snappy")
    source = ParquetSource(table, arrow, compression)
    table = adjust(replace(table, source=source), options)
    source = replace(source, table=replace(table, source=None))
    return sources.weights_from_column(replace(table, source=source))


def _metadata(arrow: Any, key: bytes) -> dict[str, Any]:
    try:
        found = json.loads((arrow.schema.metadata or {}).get(key, b"{}"))
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _declaration(attribute: Attribute) -> dict[str, Any]:
    labels = attribute.labels if attribute.is_nominal else ()
    return {
        "kind": attribute.kind,
        "labels": labels,
        "format": attribute.date_format,
        "weight": attribute.weight,
    }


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
        codes = {
            label: code for code, label in enumerate(dict.fromkeys([*declared["labels"], *attribute.labels]))
        }
        recoded = np.array([*(codes[label] for label in attribute.labels), np.nan])
        values = recoded[np.nan_to_num(values, nan=-1).astype(np.intp)]
        return replace(attribute, kind=Kind.NOMINAL, labels=tuple(codes)), values
    return attribute, values


def write_table(table: Table, stream: BinaryIO, *, decimals: int | None = None) -> None:
    arrow = to_arrow(table, decimals)
    compression = table.source.compression if isinstance(table.source, ParquetSource) else "snappy"
    # A buffer of its own, since pyarrow asks a stream for its position, which a pipe cannot tell.
    sink = pa.BufferOutputStream()
    pq.write_table(arrow, sink, compression=compression)
    stream.write(sink.getvalue())


def to_arrow(table: Table, decimals: int | None) -> Any:
    table = sources.weights_as_column(table)
    source = table.source if isinstance(table.source, ParquetSource) else None
    if source and len(source.table) != len(table):
        source = None
    fields, columns = [], []
    for index, attribute in enumerate(table.attributes):
        values = sources.rounded(table, index, decimals)
        if source and attribute.name in source.positions:
            field, column = _refill(source, attribute, values)
        else:
            column = arrow_columns.from_table(table, index, values)
            field = pa.field(attribute.name, column.type)
        fields.append(field)
        columns.append(column)
    schema = pa.schema(fields, source.arrow.schema.metadata if source else _our_metadata(table))
    return pa.Table.from_arrays(columns, schema=schema)


def _our_metadata(table: Table) -> dict[bytes, str]:
    declared = {
        "relation": table.relation,
        "class": None if table.class_index is None else table.names[table.class_index],
        "columns": {attribute.name: _declaration(attribute) for attribute in table.attributes},
    }
    return {_OURS: json.dumps(declared)}


def _refill(source: ParquetSource, attribute: Attribute, values: Floats) -> tuple[Any, Any]:
    """A column of the file with the cells that have changed, and its field."""
    place = source.positions[attribute.name]
    field, rows = source.arrow.field(place), source.changed_rows(attribute, values)
    if not len(rows):
        return field, source.arrow.column(place)
    column = arrow_columns.with_cells(source.column(attribute.name), rows, attribute, values[rows])
    return field.with_type(column.type).with_nullable(field.nullable or column.null_count > 0), column
