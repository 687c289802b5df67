"""What the fuzzers of file formats check of a table that was read."""

import io
from dataclasses import replace

from tests.io.arff_support import values_of
from weka_impute import MeanModeImputer
from weka_impute.errors import ImputeError
from weka_impute.io import arff
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Source


def check_round_trips(table, module, name, **options):
    """It reads back the same from its own format and from fresh ARFF, and it can be filled and written."""
    assert values_of(_again(table, module, name, **options)) == values_of(table)
    assert values_of(_again(replace(table, source=Source()), arff, "t.arff")) == values_of(table)
    filled = values_of(_again(MeanModeImputer().fit_transform(table), module, name, **options))
    for before, after in zip(values_of(table), filled, strict=True):
        assert all(old is None or old == new for old, new in zip(before, after, strict=True)), (before, after)


def _again(table, module, name, **options):
    stream = io.BytesIO()
    module.write_table(table, stream)
    try:
        return module.read_table(stream.getvalue(), name, ReadOptions(like=table.attributes, **options))
    except ImputeError as error:
        raise AssertionError(f"cannot read back {stream.getvalue()!r}") from error
