"""The timestamps of Spark and Hive, which pyarrow reads as nanoseconds: 9999-12-31 would wrap to 1816."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from weka_impute.errors import ImputeError
from weka_impute.io import arrow_arrays as arrays
from weka_impute.table import Ints


def is_the_rule(file: Any) -> bool:
    """Whether the file has such timestamps and no others. pyarrow writes all of a file's in one way."""
    return bool(_paths(file)) and not any(column.logical_type.type == "TIMESTAMP" for column in file.schema)


def opened(content: Any, unit: str = "ns") -> Any:
    """The Parquet file, which will give such timestamps in this unit."""
    return pq.ParquetFile(content, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit=unit)


def unwrapped(content: Any, file: Any, name: str) -> Any:
    """The file, opened for microseconds if one lies beyond the years 1677 to 2262. This reads them all."""
    if not (paths := _paths(file)):
        return file
    any_far = any_fine = False
    for micros, nanos in zip(_ticks(content, paths, "us"), _ticks(content, paths, "ns"), strict=True):
        far = np.abs(micros) >= 2**63 // 1000
        any_far, any_fine = any_far or bool(far.any()), any_fine or bool((nanos[~far] % 1000).any())
    if any_far and any_fine:
        raise ImputeError(
            f"{name} has INT96 timestamps with nanoseconds, and others before 1678 or after 2261, and no one "
            "unit holds both: save it with timestamps in microseconds"
        )
    return opened(content, "us") if any_far else file


def _paths(file: Any) -> list[str]:
    return [column.path for column in file.schema if column.physical_type == "INT96"]


def _ticks(content: Any, paths: list[str], unit: str) -> Iterator[Ints]:
    for batch in opened(content, unit).iter_batches(columns=paths, use_threads=False):
        waiting = list(batch.columns)
        while waiting:
            array = waiting.pop()
            if pa.types.is_timestamp(array.type):
                yield arrays.to_numpy(array.drop_null(), np.int64)
            elif pa.types.is_nested(array.type):
                waiting += array.flatten() if pa.types.is_struct(array.type) else [array.values]
