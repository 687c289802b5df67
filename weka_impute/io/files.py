"""`read` and `write`: a path to a Table and back, in the format that the path's ending names."""

import gzip
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, BinaryIO, cast

from weka_impute.common.columns import with_class
from weka_impute.common.parallel import count_jobs
from weka_impute.errors import ImputeError
from weka_impute.io import arff
from weka_impute.io.atomic import replacing
from weka_impute.io.containers import to_table
from weka_impute.io.incoming import Incoming, incoming
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Table

FORMATS = ("arff", "csv", "tsv", "parquet")

_OTHER_ENDINGS = (
    "xlsx",
    "xls",
    "ods",
    "json",
    "jsonl",
    "xrff",
    "feather",
    "sav",
    "dta",
    "rds",
    "zip",
    "bz2",
    "xz",
)
_PARQUET_START = re.compile(rb"PAR1[\x00-\x08\x0e-\x1f]")  # and not a column that is named PAR1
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
    settings, format = read_options(options), named_format(path, format)
    with incoming(path) as source:
        table = read_whole(source, format or format_of_content(source), settings, count_jobs(n_jobs))
    return with_class(table, class_column)


def read_whole(source: Incoming, format: str, options: ReadOptions, jobs: int) -> Table:
    return with_status(_parse(source, format, options, jobs), source)


def with_status(table: Table, source: Incoming) -> Table:
    return replace(table, source=replace(table.source, status=source.status))


def _parse(source: Incoming, format: str, options: ReadOptions, jobs: int) -> Table:
    data = source.whole(is_text=format != "parquet")
    if format == "arff":
        return arff.with_declared_class(arff.read_table(data, source.name, options, jobs))
    if format == "parquet":
        from weka_impute.io import parquet

        return parquet.read_table(data, source.name, options)
    from weka_impute.io import delimited

    return delimited.read_table(data, source.name, options, jobs)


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
    check_decimals(decimals)
    table = to_table(data)
    named = named_format(path, format)
    with outgoing(path, table.source.status) as stream, _refusing_surrogates():
        format = named or table.source.format
        if format not in ("csv", "tsv"):
            table.source.check_conversion()
        if format == "arff":
            arff.write_table(table, stream, decimals=decimals, jobs=count_jobs(n_jobs))
        elif format == "parquet":
            from weka_impute.io import parquet

            parquet.write_table(table, stream, decimals=decimals)
        else:
            from weka_impute.io import delimited

            delimited.write_table(table, stream, format=named, decimals=decimals, jobs=count_jobs(n_jobs))


@contextmanager
def _refusing_surrogates() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        raise ImputeError(
            f"{error.object[:60]!a} is not valid Unicode: read the table again in its real encoding"
        ) from None


@contextmanager
def outgoing(path: str | os.PathLike[str], made_from: os.stat_result | None) -> Iterator[BinaryIO]:
    with replacing(path, made_from=made_from) as stream:
        if not os.fspath(path).lower().endswith(".gz"):
            yield stream
            return
        # No name and no time, so that equal tables give equal bytes.
        with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packing:
            yield cast(BinaryIO, packing)


def read_options(given: dict[str, Any]) -> ReadOptions:
    if unknown := sorted(set(given) - set(ReadOptions.__dataclass_fields__)):
        raise ImputeError(f"read has no option {unknown[0]!r}: it takes {', '.join(ReadOptions.options())}")
    return ReadOptions(**given)


def check_decimals(decimals: int | None) -> None:
    if decimals is not None and not (isinstance(decimals, Integral) and decimals >= 0):
        raise ImputeError(f"decimals must be a whole number of at least 0, not {decimals!r}")


def named_format(path: str | os.PathLike[str], format: str | None) -> str | None:
    if format is not None:
        if format.lower() not in FORMATS:
            raise ImputeError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
        return format.lower()
    ending = Path(os.fspath(path).lower().removesuffix(".gz")).suffix[1:]
    if ending in _OTHER_ENDINGS:
        raise ImputeError(f"{path}: .{ending} files are not supported; use .arff, .csv, .tsv or .parquet")
    return "tsv" if ending == "tab" else ending if ending in FORMATS else None


def format_of_content(source: Incoming) -> str:
    if _PARQUET_START.match(source.head):
        return "parquet"
    start = source.head[: 1 << 20].translate(
        None, b"\0\xef\xbb\xbf\xfe\xff"
    )  # as ASCII, whatever the encoding
    return "arff" if _ARFF_START.match(start) else "csv"
