"""A Table to Parquet."""

import json
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from weka_impute.io import sources
from weka_impute.io.parquet import columns
from weka_impute.io.parquet.source import OURS, ParquetSource
from weka_impute.table import Attribute, Floats, Table


def write_table(table: Table, stream: BinaryIO, *, decimals: int | None = None) -> None:
    arrow = to_arrow(table, decimals)
    settings = table.source.settings if isinstance(table.source, ParquetSource) else {}
    # A buffer of its own, since pyarrow asks a stream for its position, which a pipe cannot tell.
    sink = pa.BufferOutputStream()
    pq.write_table(arrow, sink, **settings)
    stream.write(sink.getvalue())


def to_arrow(table: Table, decimals: int | None) -> Any:
    table = sources.weights_as_column(table)
    source = table.source if isinstance(table.source, ParquetSource) else None
    if source and len(source.table) != len(table):
        source = None
    fields, arrays = [], []
    for index, attribute in enumerate(table.attributes):
        values = sources.rounded(table, index, decimals)
        if source and attribute.name in source.positions:
            field, column = _refill(source, attribute, values)
        else:
            column = columns.from_table(table, index, values)
            field = pa.field(attribute.name, column.type)
        fields.append(field)
        arrays.append(column)
    schema = pa.schema(fields, source.arrow.schema.metadata if source else _our_metadata(table))
    return pa.Table.from_arrays(arrays, schema=schema)


def _our_metadata(table: Table) -> dict[bytes, str]:
    declared = {
        "relation": table.relation,
        "class": None if table.class_index is None else table.names[table.class_index],
        "columns": {attribute.name: _declaration(attribute) for attribute in table.attributes},
    }
    return {OURS: json.dumps(declared)}


def _declaration(attribute: Attribute) -> dict[str, Any]:
    labels = attribute.labels if attribute.is_nominal else ()
    return {
        "kind": attribute.kind,
        "labels": labels,
        "format": attribute.date_format,
        "weight": attribute.weight,
    }


def _refill(source: ParquetSource, attribute: Attribute, values: Floats) -> tuple[Any, Any]:
    """A column of the file with the cells that have changed, and its field."""
    place = source.positions[attribute.name]
    field, rows = source.arrow.field(place), source.changed_rows(attribute, values)
    if not len(rows):
        return field, source.arrow.column(place)
    column = columns.with_cells(source.column(attribute.name), rows, attribute, values[rows])
    return field.with_type(column.type).with_nullable(field.nullable or column.null_count > 0), column
