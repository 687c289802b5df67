"""`read` and `write`: a path to a Table and back, in the format that the path's ending names."""

import gzip
import os
import re
import sys
import zlib
from contextlib import ExitStack
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, BinaryIO, cast

from weka_impute.columns import find_class
from weka_impute.errors import ImputeError
from weka_impute.io import arff
from weka_impute.io.atomic import replacing
from weka_impute.io.containers import to_table
from weka_impute.io.read_options import ReadOptions
from weka_impute.parallel import count_jobs
from weka_impute.table import Table

FORMATS = ("arff", "csv", "tsv", "parquet")

_OTHER_FORMATS = ("xlsx", "xls", "ods", "json", "xrff", "feather", "sav", "dta", "rds", "zip", "bz2", "xz")
_ARFF_START = re.compile(rb"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)


def read(
    path: str | os.PathLike[str],
    *,
    class_column: str | int | None = None,
    format: str | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Table:
    """Read an ARFF, CSV, TSV or Parquet file, gzipped or not; `-` is standard input.

    The format is `format`, else the one that the file's ending names, else the one that its content shows.
    An ARFF file's class is its last attribute, and other formats have none, unless `class_column` gives a
    name, a position or "none". `options` are those of `ReadOptions`, such as `encoding` and `na_values`.
    """
    if unknown := sorted(set(options) - set(ReadOptions.__dataclass_fields__)):
        raise ImputeError(f"read has no option {unknown[0]!r}: it takes {', '.join(ReadOptions.options())}")
    settings = ReadOptions(**options)
    name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    format = _named_format(path, format)
    data = _load(path, name)
    format = format or _format_of_content(data)
    if format == "arff":
        table = arff.read_table(data, name, settings, count_jobs(n_jobs))
        class_column = -1 if class_column is None else class_column
    elif format == "parquet":
        from weka_impute.io import parquet

        table = parquet.read_table(data, name, settings)
    else:
        from weka_impute.io import delimited

        table = delimited.read_table(data, name, settings, count_jobs(n_jobs))
    return (
        table if class_column is None else replace(table, class_index=find_class(class_column, table.names))
    )


def write(
    data: Any,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    decimals: int | None = None,
    n_jobs: int | None = None,
) -> None:
    """Write a Table, frame or array, replacing the file atomically; `-` is standard output.

    The format is `format`, else the one that the file's ending names, else the one that the table was read
    in, else ARFF. A final `.gz` compresses it. `decimals` rounds the fills of a table that came from `read`;
    observed numbers are never rounded.
    """
    if decimals is not None and not (isinstance(decimals, Integral) and decimals >= 0):
        raise ImputeError(f"decimals must be a whole number of at least 0, not {decimals!r}")
    table = to_table(data)
    named = _named_format(path, format)
    with replacing(path) as stream, ExitStack() as wrappers:
        if (
            os.fspath(path).lower().endswith(".gz")
        ):  # no name and no time, so that equal tables give equal bytes
            stream = cast(BinaryIO, wrappers.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0)))
        format = named or getattr(table.source, "format", "arff")
        if format == "arff":
            arff.write_table(table, stream, decimals=decimals, jobs=count_jobs(n_jobs))
        elif format == "parquet":
            from weka_impute.io import parquet

            parquet.write_table(table, stream, decimals=decimals)
        else:
            from weka_impute.io import delimited

            separator = "\t" if named == "tsv" else None
            delimited.write_table(
                table, stream, decimals=decimals, separator=separator, jobs=count_jobs(n_jobs)
            )


def _named_format(path: str | os.PathLike[str], format: str | None) -> str | None:
    if format is not None:
        if format.lower() not in FORMATS:
            raise ImputeError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
        return format.lower()
    ending = Path(os.fspath(path).lower().removesuffix(".gz")).suffix[1:]
    if ending in _OTHER_FORMATS:
        raise ImputeError(f"{path}: .{ending} files are not supported; use .arff, .csv, .tsv or .parquet")
    return "tsv" if ending == "tab" else ending if ending in FORMATS else None


def _format_of_content(data: bytes) -> str:
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return "parquet"
    start = data[: 1 << 20].translate(None, b"\0\xef\xbb\xbf\xfe\xff")  # as ASCII, whatever the encoding
    return "arff" if _ARFF_START.match(start) else "csv"


def _load(path: str | os.PathLike[str], name: str) -> bytes:
    try:
        data = sys.stdin.buffer.read() if os.fspath(path) == "-" else Path(path).expanduser().read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ImputeError(f"cannot read {name}: it is a damaged or incomplete gzip file ({error})") from None
    except FileNotFoundError:
        raise ImputeError(f"cannot read {name}: there is no such file; check the path") from None
    except OSError as error:
        raise ImputeError(f"cannot read {name}: {error.strerror or error}") from None
