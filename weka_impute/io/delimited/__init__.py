"""CSV and TSV files: types are inferred on reading, and a file is written back in its own dialect."""

from weka_impute.io.delimited.reader import read_table
from weka_impute.io.delimited.writer import write_table

__all__ = ["read_table", "write_table"]
