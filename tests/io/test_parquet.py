import io
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.io.csv_support import columns
from weka_impute.errors import ImputeError
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.io import parquet, streaming
from weka_impute.io.files import read
from weka_impute.io.read_options import ReadOptions

NANOS = 1_700_000_000_000_000_001
# A type, two observed values, and their mean or mode in that type.
TYPES = [
    (pa.int8(), 1, 5, 3),
    (pa.int64(), 2**62 + 1, 2**62 + 3, 2**62),
    (pa.uint64(), 0, 2**64 - 1, 2**63),
    (pa.float32(), 1.5, 2.0, 1.75),
    (pa.bool_(), True, True, True),
    (pa.string(), "b", "b", "b"),
    (pa.large_string(), "é", "é", "é"),
    (pa.dictionary(pa.int8(), pa.string(), ordered=True), "z", "a", "z"),
    (pa.decimal128(30, 2), Decimal("1.10"), Decimal("1.30"), Decimal("1.20")),
    (pa.date32(), date(1969, 12, 30), date(1970, 1, 1), date(1969, 12, 31)),
    (pa.timestamp("ns", "Europe/Paris"), NANOS, NANOS + 2 * 10**9, NANOS - 1 + 10**9),
    (pa.duration("us"), timedelta(1), timedelta(2), timedelta(1.5)),
    (pa.time32("ms"), time(1), time(2), time(1, 30)),
    (pa.list_(pa.int32()), [1, 2], [], None),
    (pa.struct({"a": pa.string()}), {"a": "x"}, {"a": None}, None),
    (pa.binary(), b"\xff", b"", None),
    (pa.null(), None, None, None),
]


def parse(arrow, **options):
    stream = io.BytesIO()
    pq.write_table(arrow, stream, compression="zstd", row_group_size=2)
    return parquet.read_table(stream.getvalue(), "in.parquet", ReadOptions(**options))


def written(table, **options):
    stream = io.BytesIO()
    parquet.write_table(table, stream, **options)
    return pq.ParquetFile(stream)


def filled(arrow, decimals=None, **options):
    return written(MeanModeImputer().fit_transform(parse(arrow, **options)), decimals=decimals).read()


@pytest.mark.parametrize(("kind", "first", "last", "fill"), TYPES, ids=[str(case[0]) for case in TYPES])
def test_a_column_keeps_its_type_and_observed_cells(kind, first, last, fill):
    result = filled(pa.table({"x": pa.array([first, None, last], kind)}))["x"].combine_chunks()
    assert result.equals(pa.array([first, fill, last], kind))
    assert filled(pa.table({"x": pa.array([], kind)})).schema.types == [kind]


def test_sentences_are_passed_through():
    notes = pa.table({"note": ["it rained all day long", None, "the sun came out again"]})
    assert filled(notes).equals(notes)


def test_metadata_and_compression_are_kept():
    schema = pa.schema([pa.field("x", pa.float64(), False, {"unit": "kg"})], {"owner": "lab"})
    file = written(MeanModeImputer().fit_transform(parse(pa.table([[1, np.nan]], schema=schema))))
    assert file.read().schema.equals(schema, check_metadata=True)
    assert file.read()["x"].to_pylist() == [1, 1]
    assert file.metadata.row_group(0).column(0).compression == "ZSTD"


def test_a_pandas_index_is_not_data():
    frame = pd.DataFrame({"x": pd.array([1, None, 3], "Int64")}, index=[10.0, np.nan, 10.0])
    assert parse(pa.Table.from_pandas(frame)).attributes[1].is_text
    pd.testing.assert_frame_equal(filled(pa.Table.from_pandas(frame)).to_pandas(), frame.fillna(2))


def test_named_markers_and_types_apply():
    arrow = pa.table(
        {"x": [1.0, -999, 3], "zip": [7, 7, None], "n": ["1", "-", "3"], "id": [2**62, 2**62 + 1, 5]}
    )
    options = {"na_values": [-999, "-"], "types": {"zip,id": "nominal", "n": "integer"}}
    assert columns(parse(arrow, **options))["id"] == [str(2**62), str(2**62 + 1), "5"]
    result = filled(arrow, **options)
    assert result.schema.equals(arrow.schema)
    assert list(result.to_pydict().values())[:3] == [[1, 2, 3], [7, 7, 7], ["1", "2", "3"]]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [("c=numeric", "'a' is not a number"), ("x=integer", "1.5 is not"), ("x=date", "cannot")],
)
def test_a_type_that_does_not_suit_is_refused(wanted, message):
    with pytest.raises(ImputeError, match=message):
        parse(pa.table({"c": ["a"], "x": [1.5]}), types=wanted)


def test_blanked_cells_indicators_and_rounded_fills_are_written():
    table = parse(pa.table([[0.123, 1, 1]], schema=pa.schema([pa.field("x", pa.float64(), False)])))
    holed = written(table.with_cells(np.array([[0.123], [np.nan], [1]]))).read()
    result = written(MeanModeImputer(add_indicator=True).fit_transform(parse(holed)), decimals=1).read()
    assert result.to_pydict() == {"x": [0.123, 0.6, 1], "x_filled": [0, 1, 0]}


def test_a_model_may_bring_a_label_or_a_type_that_the_file_lacks():
    imputer = MeanModeImputer().fit(parse(pa.table({"c": ["new"], "d": ["x"]})))
    batch = pa.table({"c": pa.array(["old", None]).dictionary_encode(), "d": pa.nulls(2)})
    assert written(imputer.transform(parse(batch))).read().to_pydict() == {
        "c": ["old", "new"],
        "d": ["x", "x"],
    }


def test_a_fill_that_the_type_cannot_hold_is_refused():
    imputer = MeanModeImputer().fit(parse(pa.table({"x": [1000]})))
    with pytest.raises(ImputeError, match="'x' has the Arrow type int8"):
        written(imputer.transform(parse(pa.table({"x": pa.array([None], pa.int8())}))))


def test_a_damaged_file_is_named():
    with pytest.raises(ImputeError, match=r"in\.parquet is not a Parquet file"):
        parquet.read_table(b"PAR1 cut short", "in.parquet", ReadOptions())


def as_spark_writes(**columns):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream, use_deprecated_int96_timestamps=True, store_schema=False)
    return parquet.read_table(stream.getvalue(), "in.parquet", ReadOptions())


FAR = datetime(9999, 12, 31)


@pytest.mark.parametrize(
    ("column", "unit"),
    [
        (pa.array([datetime(2000, 1, 1), FAR, None]), "us"),
        (pa.array([[FAR], [], None]), "us"),
        (pa.array([{"until": FAR, "n": 1}, {"until": None, "n": 2}, None]), "us"),
        (pa.array([NANOS, NANOS + 2, None], pa.timestamp("ns")), "ns"),
    ],
)
def test_sparks_timestamps_keep_their_values_and_their_type(column, unit):
    stream = io.BytesIO()
    parquet.write_table(MeanModeImputer().fit_transform(as_spark_writes(t=column)), stream)
    result = pq.ParquetFile(stream, coerce_int96_timestamp_unit=unit)
    assert "INT96" in [leaf.physical_type for leaf in result.schema]
    assert result.read()["t"].to_pylist()[:2] == column.to_pylist()[:2]


def test_sparks_timestamps_keep_their_values_in_a_file_that_streams(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(streaming, "CELLS", 20)
    arrow = pa.table({"t": [datetime(2000, 1, 1)] * 99 + [FAR], "x": [1.0, None] * 50})
    pq.write_table(arrow, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    MeanModeImputer().fit(read("in.parquet")).transform_file("in.parquet", "out.parquet")
    result = pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit="us")
    assert result.num_row_groups > 1
    assert result.read().to_pydict() == {"t": arrow["t"].to_pylist(), "x": [1.0] * 100}


def test_timestamps_that_no_one_unit_holds_are_refused():
    with pytest.raises(ImputeError, match=r"in\.parquet has INT96 timestamps with nanoseconds"):
        as_spark_writes(far=pa.array([FAR]), fine=pa.array([NANOS], pa.timestamp("ns")))


def test_a_string_that_is_not_utf_8_is_blamed_on_its_column():
    with pytest.raises(ImputeError, match=r"in\.parquet, column 'c' cannot be read"):
        parse(pa.table({"c": pa.array([b"\xff"]).view(pa.string())}))
