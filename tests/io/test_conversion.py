from decimal import Decimal
from itertools import permutations

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.io.csv_support import columns
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.io.files import read, write

ARFF = """@relation awkward
@attribute x numeric
@attribute n integer
@attribute code {1,1.0,01,unused}
@attribute when date 'yyyy-MM-dd HH:mm:ss.SSS'
@attribute note string
@attribute 'a, "b"' {NA,'?',=cmd,' padded ',é}
@data
0.1,9007199254740993,01,'2024-01-31 10:00:00.123','two\\nlines',NA
1e-300,-4,1.0,'1969-12-31 23:59:59.999','say "a, b"','?',{2.5}
?,?,?,?,?,?
0.30000000000000004,7,1,?,x,=cmd
-5,7,1,?,x,' padded '
"""


@pytest.mark.parametrize("endings", list(permutations(["csv", "tsv.gz", "parquet", "arff"], 2)), ids="-".join)
def test_conversion_keeps_every_value_and_weight(endings, tmp_path):
    (tmp_path / "in.arff").write_text(ARFF, "utf-8")
    table = original = read(tmp_path / "in.arff")
    for ending in endings:
        write(table, tmp_path / f"out.{ending}")
        table = read(tmp_path / f"out.{ending}")
    assert columns(table) == columns(original)
    assert table.weights.tolist() == [1, 2.5, 1, 1, 1]
    assert table.source.exact_text("n")[1] == ["9007199254740993"]


def test_parquet_keeps_an_arff_header(tmp_path):
    (tmp_path / "in.arff").write_text(ARFF, "utf-8")
    original = read(tmp_path / "in.arff")
    write(original, tmp_path / "out.parquet")
    table = read(tmp_path / "out.parquet")
    assert (table.attributes, table.relation, table.class_index) == (original.attributes, "awkward", 5)


def test_digits_and_nanoseconds_survive_csv(tmp_path):
    arrow = pa.table(
        {
            "u": pa.array([2**64 - 1, 3], pa.uint64()),
            "d": pa.array([Decimal("12345678901234567890.12"), None], pa.decimal128(38, 2)),
            "t": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns", "UTC")),
            "b": [True, False],
        }
    )
    pq.write_table(arrow, tmp_path / "in.parquet")
    write(read(tmp_path / "in.parquet"), tmp_path / "out.csv")
    write(read(tmp_path / "out.csv"), tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").equals(arrow)


@pytest.mark.parametrize("endings", list(permutations(["csv", "parquet", "arff"], 2)), ids="-".join)
def test_decimals_find_the_fills_of_another_format(endings, tmp_path):
    (tmp_path / "x.csv").write_text("x,y\n0.123,1\n,1\n1,1\n")
    first, second = (tmp_path / f"table.{ending}" for ending in endings)
    write(read(tmp_path / "x.csv"), first)
    write(MeanModeImputer().fit_transform(read(first)), second, decimals=1)
    assert columns(read(second))["x"] == [0.123, 0.6, 1]
