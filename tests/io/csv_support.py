"""Delimited text in and out, without files."""

import io

from tests.support import column_of
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.io import delimited
from weka_impute.io.read_options import ReadOptions


def parse(text, **options):
    data = text.encode() if isinstance(text, str) else text
    return delimited.read_table(data, "in.csv", ReadOptions(**options))


def columns(table):
    return {name: column_of(table, name) for name in table.names}


def written(table, **options):
    stream = io.BytesIO()
    delimited.write_table(table, stream, **options)
    return stream.getvalue()


def filled(text, decimals=None, **options):
    """The text with means and modes in its gaps."""
    data = written(MeanModeImputer().fit_transform(parse(text, **options)), decimals=decimals)
    return data.decode() if isinstance(text, str) else data


def in_one_column(*cells, separator=";"):
    """A file whose column x has these cells."""
    return "".join(f"{row or 'n'}{separator}{cell}\n" for row, cell in enumerate(["x", *cells]))
