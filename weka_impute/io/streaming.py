"""Sends a file through a fitted imputer in constant memory, with the result of `read`, fill and `write`."""

import os
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import BinaryIO

from weka_impute.common import progress
from weka_impute.io import files
from weka_impute.io.formats import DELIMITED, input_format, named_format, output_format
from weka_impute.io.incoming import Incoming, incoming
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Table

CELLS = 1_000_000  # in a piece of a format whose bytes do not bound them


@dataclass(frozen=True)
class Filling:
    """A file's way through a fitted imputer, whose columns are `options.like`."""

    options: ReadOptions
    fill: Callable[[Table], Table]
    fractional: Collection[str]  # the columns that may get fractions even if they are declared integer
    output: Callable[[], BinaryIO]  # opened at the first call
    decimals: int | None
    jobs: int


def fill_file(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    fill: Callable[[Table], Table],
    options: ReadOptions,
    fractional: Collection[str],
    decimals: int | None,
    jobs: int,
) -> None:
    """See `Filling` for the arguments. Without `options.like`, the file is read whole."""
    files.check_decimals(decimals)
    format, wanted = named_format(source), output_format(target)
    # The input closes first: it may be the target, and Windows does not replace an open file.
    with ExitStack() as closing, incoming(source) as opened:
        output = cache(lambda: closing.enter_context(files.outgoing(target, opened.status)))
        filling = Filling(options, fill, fractional, output, decimals, jobs)
        format = input_format(opened.head, opened.name, format)
        same_format = wanted in (None, format) or {wanted, format} == set(DELIMITED)
        streams = format == "parquet" or (format in ("arff", *DELIMITED) and not opened.is_short)
        if same_format and options.like and streams:
            whole = _stream(opened, format, wanted, filling)
        else:
            if not same_format and not opened.is_short:
                progress.report(
                    f"Reading all of {opened.name}, since only a file that keeps its format streams."
                )
            whole = files.read_whole(opened, format, options, jobs)
    if whole is not None:
        files.write(fill(files.with_status(whole, opened)), target, decimals=decimals, n_jobs=jobs)


def _stream(source: Incoming, format: str, wanted: str | None, filling: Filling) -> Table | None:
    if format == "arff":
        from weka_impute.io.arff import streaming as arff

        return arff.stream(source, filling)
    if format == "parquet":
        from weka_impute.io import parquet

        return parquet.stream(source, filling)
    from weka_impute.io.delimited import streaming as delimited

    return delimited.stream(source, filling, wanted)
