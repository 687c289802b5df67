"""Parquet files. Written back, a file keeps its schema, its metadata and every cell that was not filled."""

from weka_impute.io.parquet.reader import read_table
from weka_impute.io.parquet.writer import write_table

__all__ = ["read_table", "write_table"]
