"""`read` and `write`: a path to a Table and back, in the format that the path's ending names."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from weka_impute.columns import find_class
from weka_impute.io import arff
from weka_impute.io.atomic import replacing
from weka_impute.io.containers import to_table
from weka_impute.table import Table


def read(path: str | os.PathLike[str], *, class_column: str | int | None = None) -> Table:
    table = arff.read_table(Path(path).read_bytes(), os.fspath(path))
    return replace(table, class_index=find_class(-1 if class_column is None else class_column, table.names))


def write(data: Any, path: str | os.PathLike[str], *, decimals: int | None = None) -> None:
    with replacing(path) as stream:
        arff.write_table(to_table(data), stream, decimals=decimals)
