"""`read` and `write`: a path to a Table and back, in the format that the path's ending names."""

import gzip
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from typing import Any, BinaryIO, Unpack, cast

from weka_impute.common.columns import with_class
from weka_impute.common.keywords import ReadKeywords, listing_options
from weka_impute.common.parallel import count_jobs
from weka_impute.errors import ImputeError
from weka_impute.io import arff
from weka_impute.io.atomic import replacing
from weka_impute.io.containers import to_table
from weka_impute.io.formats import DELIMITED, TEXT_FORMATS, ending, input_format, named_format, output_format
from weka_impute.io.incoming import Incoming, incoming
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Table


@listing_options(ReadOptions)
def read(
    path: str | os.PathLike[str],
    *,
    class_column: str | int | None = None,
    format: str | None = None,
    n_jobs: int | None = None,
    **options: Unpack[ReadKeywords],
) -> Table:
    """Read an ARFF, CSV, TSV, JSON lines, Parquet, Excel, Stata or SPSS file, gzipped or not.

    `-` is standard input. The format is `format`, else the one that the file's ending or content shows.
    An ARFF file's class is its last attribute, and other formats have none, unless `class_column` gives a
    name, a position or "none".
    """
    settings, format = read_options(options), named_format(path, format)
    with incoming(path) as source:
        table = read_whole(
            source, input_format(source.head, source.name, format), settings, count_jobs(n_jobs)
        )
    return with_class(table, class_column)


def read_whole(source: Incoming, format: str, options: ReadOptions, jobs: int) -> Table:
    return with_status(_parse(source, format, options, jobs), source)


def with_status(table: Table, source: Incoming) -> Table:
    return replace(table, source=replace(table.source, status=source.status))


def _parse(source: Incoming, format: str, options: ReadOptions, jobs: int) -> Table:
    data, name = source.whole(is_text=format in TEXT_FORMATS), source.name
    if options.sheet is not None and format != "xlsx":
        raise ImputeError(f"--sheet goes with an Excel workbook, which {name} is not")
    match format:
        case "arff":
            return arff.with_declared_class(arff.read_table(data, name, options, jobs))
        case "parquet":
            from weka_impute.io import parquet

            return parquet.read_table(data, name, options)
        case "xlsx":
            from weka_impute.io import excel

            return excel.read_table(data, name, options, jobs)
        case "jsonl":
            from weka_impute.io import json_lines

            return json_lines.read_table(data, name, options, jobs)
        case "dta" | "sav":
            from weka_impute.io import stata_spss

            return stata_spss.read_table(data, name, format, options)
    from weka_impute.io import delimited

    return delimited.read_table(data, name, options, jobs)


def write(
    data: Any,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    decimals: int | None = None,
    mark_fills: bool = False,
    n_jobs: int | None = None,
) -> None:
    """Write a Table, frame or array, replacing the file atomically; `-` is standard output.

    The format is `format`, else the one that the file's ending names, else the one that the table was read
    in, else ARFF. A final `.gz` compresses it. `decimals` rounds the fills of a table that came from `read`;
    observed numbers are never rounded. `mark_fills` colours the filled cells of an Excel workbook.
    """
    check_decimals(decimals)
    table = to_table(data)
    named, source, jobs = output_format(path, format), table.source, count_jobs(n_jobs)
    format = named or source.format
    if mark_fills and format != "xlsx":
        raise ImputeError("only an Excel workbook can mark its fills: write .xlsx, or add indicator columns")
    if format not in (*DELIMITED, source.format):
        source.check_conversion()
    with outgoing(path, source.status) as stream, _refusing_surrogates():
        match format:
            case "arff":
                arff.write_table(table, stream, decimals=decimals, jobs=jobs)
            case "parquet":
                from weka_impute.io import parquet

                parquet.write_table(table, stream, decimals=decimals)
            case "xlsx":
                from weka_impute.io import excel

                excel.write_table(table, stream, ending(path), decimals, mark_fills)
            case "jsonl":
                from weka_impute.io import json_lines

                json_lines.write_table(table, stream, decimals)
            case "dta" | "sav":
                from weka_impute.io import stata_spss

                stata_spss.write_table(table, stream, format, decimals)
            case _:
                from weka_impute.io import delimited

                delimited.write_table(table, stream, format=named, decimals=decimals, jobs=jobs)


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


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    if unknown := sorted(set(given) - set(ReadOptions.__dataclass_fields__)):
        raise ImputeError(f"read has no option {unknown[0]!r}: it takes {', '.join(ReadOptions.options())}")
    return ReadOptions(**given)


def check_decimals(decimals: int | None) -> None:
    if decimals is not None and not (isinstance(decimals, Integral) and decimals >= 0):
        raise ImputeError(f"decimals must be a whole number of at least 0, not {decimals!r}")
