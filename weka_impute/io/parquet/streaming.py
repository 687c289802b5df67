"""Fills a Parquet file part by part. Each part becomes a row group."""

import io
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from weka_impute.common import progress
from weka_impute.io import incoming, streaming
from weka_impute.io.parquet import int96
from weka_impute.io.parquet.reader import from_arrow, naming_damage, open_file, read_table
from weka_impute.io.parquet.sizes import unpacked_size
from weka_impute.io.parquet.source import ParquetSource
from weka_impute.io.parquet.writer import to_arrow
from weka_impute.io.streaming import Filling
from weka_impute.table import Table


def stream(source: incoming.Incoming, filling: Filling) -> Table | None:
    """Write the filled file, or return the whole table if it is small or all rows have a say in its types."""
    name, content = source.name, source.as_file()
    with naming_damage(name):
        file = open_file(content, name)
        total = file.metadata.num_rows
        rows = max(1, total * 8 * streaming.CELLS // max(unpacked_size(content, file), 1))
        streams = total > rows and not _may_outgrow_codes(file, filling)
        if streams:
            file = int96.unwrapped(content, file, name)
    if not streams:
        return read_table(source.whole(is_text=False), name, filling.options)
    with ExitStack() as closing:
        writer, done = None, 0
        for part in _parts(file, rows, name):
            table = from_arrow(part, file, name, filling.options)
            arrow = to_arrow(filling.fill(table), filling.decimals)
            if writer is None:
                sink = _Sink(filling.output())
                assert isinstance(table.source, ParquetSource)
                writer = pq.ParquetWriter(sink, arrow.schema, **table.source.settings)
                closing.callback(writer.close)
                # After an error there is no footer, with which a pipe's reader would take a part for all.
                closing.callback(sink.close)
            writer.write_table(arrow if arrow.schema == writer.schema else arrow.cast(writer.schema))
            progress.report("Filling rows", done := done + len(part), total)
        if writer:
            writer.close()
    return None


def _parts(file: Any, rows: int, name: str) -> Iterator[Any]:
    """Tables of about so many rows, however long the file's row groups are."""
    held, count = [], 0
    with naming_damage(name):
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
