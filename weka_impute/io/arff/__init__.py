"""ARFF, read and written without Java."""

from weka_impute.io.arff.reader import read_table, with_declared_class
from weka_impute.io.arff.writer import write_table

__all__ = ["read_table", "with_declared_class", "write_table"]
