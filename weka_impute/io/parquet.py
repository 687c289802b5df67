"""Parquet files. Written back, a file keeps its schema, its metadata and every cell that was not filled."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from weka_impute.common import limits, progress
from weka_impute.errors import ImputeError
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io import incoming, sources, streaming
from weka_impute.io.adjusting import adjust
from weka_impute.io.arrow_tables import ArrowSource, arrow_to_table, table_to_arrow
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.streaming import Filling
from weka_impute.table import Ints, Source, Table

_CODECS = {"UNCOMPRESSED": "none", "GZIP": "gzip", "BROTLI": "brotli", "ZSTD": "zstd", "LZ4": "lz4"}
_SURELY_SMALL = 1 << 27


def read_table(data: bytes, name: str, options: ReadOptions) -> Table:
    with _naming_damage(name):
        file = _open(pa.BufferReader(data), name)
        limits.check_unpacked(_unpacked_size(pa.BufferReader(data), file), name)
        file = _with_far_dates(pa.BufferReader(data), file, name)
        arrow = file.read(use_threads=False)
    return _to_table(arrow, file, name, options)


def write_table(table: Table, stream: BinaryIO, *, decimals: int | None = None) -> None:
    arrow = table_to_arrow(sources.weights_as_column(table), decimals)
    settings = table.source.settings if isinstance(table.source, ArrowSource) else {}
    # A buffer of its own, since pyarrow asks a stream for its position, which a pipe cannot tell.
    sink = pa.BufferOutputStream()
    pq.write_table(arrow, sink, **settings)
    stream.write(sink.getvalue())


def stream(source: incoming.Incoming, filling: Filling) -> Table | None:
    """Write the filled file, or return the whole table if it is small or all rows have a say in its types.

    Each part becomes a row group.
    """
    name, content = source.name, source.as_file()
    with _naming_damage(name):
        file = _open(content, name)
        total = file.metadata.num_rows
        rows = max(1, total * 8 * streaming.CELLS // max(_unpacked_size(content, file), 1))
        streams = total > rows and not _may_outgrow_codes(file, filling)
        if streams:
            file = _with_far_dates(content, file, name)
    if not streams:
        return read_table(source.whole(is_text=False), name, filling.options)
    with ExitStack() as closing:
        writer, done = None, 0
        for part in _parts(file, rows, name):
            table = _to_table(part, file, name, filling.options)
            arrow = table_to_arrow(sources.weights_as_column(filling.fill(table)), filling.decimals)
            if writer is None:
                sink = _Sink(filling.output())
                writer = pq.ParquetWriter(sink, arrow.schema, **_settings(file))
                closing.callback(writer.close)
                # After an error there is no footer, with which a pipe's reader would take a part for all.
                closing.callback(sink.close)
            writer.write_table(arrow if arrow.schema == writer.schema else arrow.cast(writer.schema))
            progress.report("Filling rows", done := done + len(part), total)
        if writer:
            writer.close()
    return None


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise ImputeError(f"{name} is not a Parquet file, or is damaged or cut short: {error}") from None


def _open(content: Any, name: str) -> Any:
    file = _with_int96_in(content, "ns")
    limits.check_columns(file.metadata.num_columns, name)
    return file


def _to_table(arrow: Any, file: Any, name: str, options: ReadOptions) -> Table:
    """Rows that were read from the file."""
    table = adjust(arrow_to_table(arrow, name), options)
    source = ArrowSource(replace(table, source=Source()), arrow, _settings(file))
    return sources.weights_from_column(replace(table, source=source))


def _settings(file: Any) -> dict[str, Any]:
    """Those with which pyarrow writes a file like this one. It writes all timestamps in one way."""
    first = file.metadata.row_group(0) if file.metadata.num_row_groups and file.metadata.num_columns else None
    others = any(column.logical_type.type == "TIMESTAMP" for column in file.schema)
    return {
        "compression": _CODECS.get(first.column(0).compression if first else "", "snappy"),
        "use_deprecated_int96_timestamps": bool(_int96_paths(file)) and not others,
    }


def _parts(file: Any, rows: int, name: str) -> Iterator[Any]:
    """Tables of about so many rows, however long the file's row groups are."""
    held, count = [], 0
    with _naming_damage(name):
        # A reader of all row groups would keep something of each.
        for group in range(file.metadata.num_row_groups):
            for batch in file.iter_batches(rows, [group], use_threads=False):
                held.append(batch)
                if (count := count + len(batch)) > rows // 2:
                    yield pa.Table.from_batches(held)
                    held, count = [], 0
    if held:
        yield pa.Table.from_batches(held)


def _may_outgrow_codes(file: Any, filling: Filling) -> bool:
    """Whether fills may give a dictionary more categories than its type of index can count."""
    fitted = {attribute.name: attribute for attribute in filling.options.like if attribute.is_nominal}
    for field in file.schema_arrow:
        if field.name in fitted and pa.types.is_dictionary(field.type) and field.type.bit_width < 32:
            labels = set(fitted[field.name].labels)
            for batch in file.iter_batches(columns=[field.name]):
                labels.update(batch.column(0).dictionary.cast(pa.large_string()).to_pylist())
            if len(labels) >= 2 ** (field.type.bit_width - 1):
                return True
    return False


class _Sink(io.RawIOBase):
    """Takes pyarrow's bytes. It tells its position, which a pipe cannot, and drops what comes too late."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream: BinaryIO | None = stream
        self._position = 0

    def write(self, data: Any) -> int:
        if self._stream:
            self._stream.write(data)
        self._position += len(data)
        return len(data)

    def tell(self) -> int:
        return self._position

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        self._stream = None


def _unpacked_size(source: Any, file: Any) -> int:
    """About the bytes of its values, at 8 or more for each. A few bytes can put that beyond any machine."""
    size, repeated = 0, set()
    for group in map(file.metadata.row_group, range(file.metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            size += max(chunk.total_uncompressed_size, 8 * chunk.num_values)
            # A dictionary holds each text once, and Arrow's strings hold it for every row.
            is_text = chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
            if is_text and chunk.total_uncompressed_size * chunk.num_values > _SURELY_SMALL:
                repeated.add(chunk.path_in_schema)
    size = max(size, 8 * file.metadata.num_rows * file.metadata.num_columns)
    names = [field.name for field in file.schema_arrow if not pa.types.is_dictionary(field.type)]
    names = [name for name in names if name in repeated]
    if names and file.metadata.num_rows < 2**32:
        coded = pq.ParquetFile(source, read_dictionary=names, buffer_size=1 << 20)
        size += sum(_text_bytes(c) for batch in coded.iter_batches(columns=names) for c in batch.columns)
    return size


def _text_bytes(column: Any) -> int:
    if not pa.types.is_dictionary(column.type):
        return int(column.nbytes)
    return int(np.nansum(arrays.to_floats(pc.binary_length(column.dictionary).take(column.indices))))


def _with_int96_in(content: Any, unit: str) -> Any:
    """The Parquet file, which will give the INT96 timestamps of Spark and Hive in this unit."""
    return pq.ParquetFile(content, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit=unit)


def _with_far_dates(content: Any, file: Any, name: str) -> Any:
    """The file, opened for microseconds if an INT96 needs them: in nanoseconds, 9999-12-31 wraps to 1816."""
    if not (paths := _int96_paths(file)):
        return file
    any_far = any_fine = False
    for micros, nanos in zip(
        _int96_ticks(content, paths, "us"), _int96_ticks(content, paths, "ns"), strict=True
    ):
        far = np.abs(micros) >= 2**63 // 1000
        any_far, any_fine = any_far or bool(far.any()), any_fine or bool((nanos[~far] % 1000).any())
    if any_far and any_fine:
        raise ImputeError(
            f"{name} has INT96 timestamps with nanoseconds, and others before 1678 or after 2261, and no one "
            "unit holds both: save it with timestamps in microseconds"
        )
    return _with_int96_in(content, "us") if any_far else file


def _int96_paths(file: Any) -> list[str]:
    return [column.path for column in file.schema if column.physical_type == "INT96"]


def _int96_ticks(content: Any, paths: list[str], unit: str) -> Iterator[Ints]:
    for batch in _with_int96_in(content, unit).iter_batches(columns=paths, use_threads=False):
        waiting = list(batch.columns)
        while waiting:
            array = waiting.pop()
            if pa.types.is_timestamp(array.type):
                yield arrays.to_numpy(array.drop_null(), np.int64)
            elif pa.types.is_nested(array.type):
                waiting += array.flatten() if pa.types.is_struct(array.type) else [array.values]
