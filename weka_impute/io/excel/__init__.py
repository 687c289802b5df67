"""Excel workbooks. Written back, one changes only in its gaps and the results that follow from them."""

from weka_impute.io.excel.reader import read_table
from weka_impute.io.excel.writer import write_table

__all__ = ["read_table", "write_table"]
