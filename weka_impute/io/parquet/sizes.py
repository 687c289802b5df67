"""How much memory a Parquet file's rows take, which a few bytes can put beyond any machine."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from weka_impute.io import arrow_arrays as arrays

_SURELY_SMALL = 1 << 27


def unpacked_size(source: Any, file: Any) -> int:
    """About the bytes of its values, at 8 or more for each."""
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
