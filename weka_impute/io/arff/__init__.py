"""ARFF, read and written without Java."""

from weka_impute.io.arff.reader import read_table, with_last_as_class
from weka_impute.io.arff.writer import write_table

__all__ = ["read_table", "with_last_as_class", "write_table"]
