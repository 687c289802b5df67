"""Sends a file through a fitted imputer in constant memory, with the result of `read`, fill and `write`."""

import os
from collections.abc import Callable, Collection
from functools import partial

from weka_impute.common import progress
from weka_impute.io import files
from weka_impute.io.incoming import Incoming, incoming
from weka_impute.io.pieces import Filling
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Table

_DELIMITED = {"csv", "tsv"}


def fill_file(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    fill: Callable[[Table, slice], Table],
    options: ReadOptions,
    fractional: Collection[str],
    decimals: int | None,
    jobs: int,
) -> None:
    """See `Filling` for the arguments. Without `options.like`, the file is read whole."""
    files.check_decimals(decimals)
    format, wanted = files.named_format(source, None), files.named_format(target, None)
    filling = Filling(options, fill, fractional, partial(files.outgoing, target), decimals, jobs)
    with incoming(source) as opened:
        format = format or files.format_of_content(opened)
        same_format = wanted in (None, format) or {wanted, format} == _DELIMITED
        if same_format and options.like and (format == "parquet" or not opened.is_short):
            whole = _stream(opened, format, wanted, filling)
        else:
            if not same_format and not opened.is_short:
                progress.report(
                    f"Reading all of {opened.name}, since only a file that keeps its format streams."
                )
            whole = files.read_whole(opened, format, options, jobs)
    if whole is not None:
        files.write(fill(whole, slice(None)), target, decimals=decimals, n_jobs=jobs)


def _stream(source: Incoming, format: str, wanted: str | None, filling: Filling) -> Table | None:
    if format == "arff":
        from weka_impute.io.arff import streaming as arff

        return arff.stream(source, filling)
    if format == "parquet":
        from weka_impute.io.parquet import streaming as parquet

        return parquet.stream(source, filling)
    from weka_impute.io.delimited import streaming as delimited

    return delimited.stream(source, filling, "\t" if wanted == "tsv" else None)
