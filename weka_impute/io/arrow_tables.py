"""Arrow tables, as Parquet and Polars hold them, to and from a Table. Unchanged columns are not copied."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_impute.common.recoding import label_codes, recode
from weka_impute.errors import ImputeError
from weka_impute.io import arrow_columns as columns
from weka_impute.io import sources
from weka_impute.io.labels import unique_names
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

_OURS = b"weka_impute"  # metadata for what ARFF declares and Arrow's types cannot


@dataclass(frozen=True, eq=False)
class ArrowSource(sources.TableSource):
    format: str = field(default="parquet", kw_only=True)
    arrow: Any
    settings: dict[str, Any] = field(default_factory=dict)  # for pyarrow's Parquet writer

    def exact_text(self, name: str) -> tuple[Ints, list[str]] | None:
        return columns.exact_text(self.column(name)) if name in self.positions else None

    def nanoseconds(self, name: str) -> Ints | None:
        return columns.nanoseconds(self.column(name)) if name in self.positions else None

    def column(self, name: str) -> Any:
        return columns.whole(self.arrow.column(self.positions[name]))


def arrow_to_table(arrow: Any, name: str = "data") -> Table:
    """A table or record batch, which came from the file of that name."""
    arrow = pa.table(arrow) if isinstance(arrow, pa.RecordBatch) else arrow
    names = unique_names(arrow.column_names)
    pandas, ours = _metadata(arrow, b"pandas"), _metadata(arrow, _OURS)
    described = {own.get("field_name"): own for own in pandas.get("columns", ())}
    cells = np.empty((len(arrow), len(names)), order="F")
    attributes, levels = [], {}
    for place, column in enumerate(names):
        try:
            array = _as_described(columns.whole(arrow.column(place)), described.get(column, {}))
            attribute, values = columns.to_cells(column, array)
            if column in pandas.get("index_columns", ()):  # it places the rows, and is not filled
                if attribute.kind is Kind.DATE or described.get(column, {}).get("name"):
                    levels[attribute] = values
                attribute, values = columns.as_text(column, array)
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
    index = Table(np.array(list(levels.values())).T, tuple(levels)) if levels else None
    return replace(table, source=ArrowSource(table, arrow), index=index)


def table_to_arrow(table: Table, decimals: int | None = None) -> Any:
    """With the types and metadata of the table's source, if that is Arrow."""
    source = table.source if isinstance(table.source, ArrowSource) else None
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


def restore_arrow(arrow: Any, before: Table, after: Table) -> Any:
    given = dict(zip(before.names, arrow.column_names, strict=True))
    result = table_to_arrow(replace(after, source=_source_of(before)))
    names = [given.get(name, name) for name in after.names]
    if isinstance(arrow, pa.RecordBatch):
        result = pa.RecordBatch.from_arrays(list(map(columns.whole, result.columns)), schema=result.schema)
    return result if names == result.column_names else result.rename_columns(names)


def polars_to_table(frame: Any) -> Table:
    import polars as pl

    # Arrow has no type for these. They pass through.
    opaque = frame.select(pl.col(pl.Object)).columns
    texts = [
        pl.Series(name, [None if cell is None else [str(cell)] for cell in frame[name]]) for name in opaque
    ]
    wide = pl.col(pl.Int128).cast(pl.Decimal(38, 0))
    return arrow_to_table(frame.with_columns(*texts, wide).to_arrow())


def restore_polars(frame: Any, before: Table, after: Table) -> Any:
    import polars as pl

    source = _source_of(before)
    given, result = dict(zip(before.names, frame.get_columns(), strict=True)), []
    for attribute, cells, column in zip(
        after.attributes,
        after.cells.T,
        table_to_arrow(replace(after, source=source)).columns,
        strict=True,
    ):
        old = given.get(attribute.name)
        if old is not None and not len(source.changed_rows(attribute, cells)):
            result.append(old)
            continue
        new = pl.Series(attribute.name if old is None else old.name, column)
        if old is not None and isinstance(old.dtype, pl.Enum):  # it may gain a label that was seen at fit
            new = new.cast(pl.String).cast(pl.Enum(list(map(str, attribute.labels))))
        elif old is not None and old.dtype != pl.Null and new.dtype.is_numeric() == old.dtype.is_numeric():
            new = new.cast(old.dtype)
        result.append(new)
    return pl.DataFrame({column.name: column for column in result})


def _source_of(table: Table) -> ArrowSource:
    """Changes count from this table, whose gap markers and types may not be those that were read."""
    assert isinstance(table.source, ArrowSource)
    return replace(table.source, table=table)


def _metadata(arrow: Any, key: bytes) -> dict[str, Any]:
    try:
        found = json.loads((arrow.schema.metadata or {}).get(key, b"{}"))
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _as_described(array: Any, described: dict[str, Any]) -> Any:
    """Parquet keeps only text as categories. That other values are some, only pandas' metadata tells."""
    if (
        described.get("pandas_type") != "categorical"
        or pa.types.is_dictionary(array.type)
        or pa.types.is_null(array.type)
    ):
        return array
    categories = array.unique().drop_null().sort()
    ordered = bool((described.get("metadata") or {}).get("ordered"))
    return pa.DictionaryArray.from_arrays(pc.index_in(array, categories), categories, ordered=ordered)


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


def _our_metadata(table: Table) -> dict[bytes, str]:
    declared = {
        "relation": table.relation,
        "class": None if table.class_index is None else table.names[table.class_index],
        "columns": {attribute.name: _declaration(attribute) for attribute in table.attributes},
    }
    return {_OURS: json.dumps(declared)}


def _declaration(attribute: Attribute) -> dict[str, Any]:
    labels = attribute.labels if attribute.is_nominal else ()
    return {
        "kind": attribute.kind,
        "labels": labels,
        "format": attribute.date_format,
        "weight": attribute.weight,
    }


def _refill(source: ArrowSource, attribute: Attribute, values: Floats) -> tuple[Any, Any]:
    """A column of the file with the cells that have changed, and its field."""
    place = source.positions[attribute.name]
    field, rows = source.arrow.field(place), source.changed_rows(attribute, values)
    if not len(rows):
        return field, source.arrow.column(place)
    column = columns.with_cells(source.column(attribute.name), rows, attribute, values[rows])
    return field.with_type(column.type).with_nullable(field.nullable or column.null_count > 0), column
