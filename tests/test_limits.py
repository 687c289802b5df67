"""Past a limit the refusal is quick and names it. Small files that unpack to a lot run under caps."""

import gzip
import os
import re
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.io.arff_support import parse
from tests.support import table_of
from weka_impute import Attribute, ImputeError, Table, read, write
from weka_impute.common import limits
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.imputers.multi import MultiImputer
from weka_impute.io import incoming

MEMORY, CPU_SECONDS = 1_200_000_000, 15
CAPPED = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY}, {MEMORY}))
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS}, {CPU_SECONDS}))
from weka_impute.cli.main import main
sys.exit(main(["impute", *sys.argv[1:], "--jobs", "1", "-q"]))
"""
HEAD = b"@relation r\n@attribute a real\n"


def capped(*words):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    command = [sys.executable, "-c", CAPPED, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


def packed(start, repeated, megabytes):
    """Gzip members that follow each other count as one file."""
    member = gzip.compress(repeated * (1_000_000 // len(repeated)), 1)
    return gzip.compress(start) + member * megabytes


def sparse(columns, rows):
    declarations = "".join(f"@attribute a{n} real\n" for n in range(columns))
    return f"@relation r\n{declarations}@data\n".encode() + b"{0 1,1 ?}\n{0 2,1 3}\n" * (rows // 2)


def parquet(column, times):
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink, pa.schema({"a": column.type}), compression="zstd", store_schema=False
    ) as writer:
        for _ in range(times):
            writer.write_table(pa.table({"a": column}))
    return sink.getvalue().to_pybytes()


def one_long_text_in_every_row():
    return parquet(pa.DictionaryArray.from_arrays(pa.repeat(0, 50_000), ["x" * 100_000]), 1)


UNPACKED = "unpacks to more than the limit of 300 MB"
PAST_A_LIMIT = {
    "line.csv.gz": (lambda: packed(b"a,b\n", b"x", 3000), "longer than the limit of 128 MB"),
    "line.arff.gz": (lambda: packed(HEAD + b"@data\n", b"\0", 3000), "longer than the limit of 128 MB"),
    "rows.csv.gz": (lambda: packed(b"a,b\n", b"1,2\n", 3000), UNPACKED),
    "columns.csv.gz": (lambda: packed(b"", b"a,", 60), "limit of 1,000,000 columns"),
    "columns.arff.gz": (lambda: packed(HEAD, b"@attribute a real\n", 40), "limit of 1,000,000 columns"),
    "labels.arff.gz": (lambda: packed(HEAD + b"@attribute b {", b"a,", 60), "line 3: .* 5,000,000 labels"),
    "nested.arff": (lambda: HEAD + b"@attribute b relational\n" * 5000, "line 19: .* limit of 16 levels"),
    "sparse.arff": (lambda: sparse(10_000, 50_000), UNPACKED),
    "nulls.parquet": (lambda: parquet(pa.nulls(1_000_000, pa.int8()), 40), UNPACKED),
    "texts.parquet": (one_long_text_in_every_row, UNPACKED),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_within_little_memory_and_time(tmp_path, name):
    make, message = PAST_A_LIMIT[name]
    (tmp_path / name).write_bytes(make())
    done = capped(tmp_path / name, "--method", "mean-mode")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    assert re.search(message, done.stderr)


@pytest.mark.parametrize("start", [b"a,b\n1,", b'a,b\n1,"', HEAD + b"@attribute b real\n@data\n"])
def test_a_stream_stops_at_an_endless_line(tmp_path, monkeypatch, start):
    monkeypatch.setattr(limits, "LINE_BYTES", 50_000)
    monkeypatch.setattr(incoming, "BLOCK_BYTES", 4096)
    (tmp_path / "in").write_bytes(start + (b"1,2\n" if start.endswith(b'"') else b"x") * 100_000)
    imputer = MeanModeImputer().fit(table_of(a=[1], b=[2]))
    with pytest.raises(ImputeError, match="a line longer than the limit"):
        imputer.transform_file(tmp_path / "in", tmp_path / "out")


def test_a_method_that_cannot_fit_into_memory_is_refused_before_it_starts(tmp_path):
    (tmp_path / "wide.arff").write_bytes(
        sparse(20_000, 0) + b"1," * 19_999 + b"?\n" + b"2," * 19_999 + b"2\n"
    )
    done = capped(tmp_path / "wide.arff", "--method", "em")
    assert done.returncode == 1
    assert (
        "em needs at least 13 GB of memory for 2 rows of 19,999 columns, and there is 1.2 GB" in done.stderr
    )


def test_a_sparse_file_with_over_100_000_attributes_is_filled(tmp_path):
    (tmp_path / "words.arff").write_bytes(sparse(101_000, 10))
    imputer = MeanModeImputer().fit(read(tmp_path / "words.arff"))
    assert imputer.transform_file(tmp_path / "words.arff", tmp_path / "out.arff").filled == {"a1": 5}
    assert (tmp_path / "out.arff").read_text().endswith("{0 1,1 3}\n{0 2,1 3}\n")


def test_relational_attributes_nest_up_to_the_limit():
    depth = limits.NESTING
    nested = "@attribute b relational\n" * depth + "@attribute x real\n" + "@end b\n" * depth
    assert parse(f"@relation r\n{nested}@data\n?\n").names == ("b",)


def test_stages_nest_up_to_the_limit():
    imputer, table = MeanModeImputer(), table_of(a=[1, None, 3])
    for _ in range(limits.NESTING):
        imputer = MultiImputer(stages=[imputer])
    assert imputer.fit_transform(table).cells[1, 0] == 2
    with pytest.raises(ImputeError, match="limit of 16 levels"):
        MultiImputer(stages=[imputer]).fit(table)
    imputer.stages = [imputer, imputer]
    with pytest.raises(ImputeError, match="limit of 16 levels"):
        imputer.fit(table)


def test_no_arff_file_is_written_that_could_not_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LABELS", 3)
    write(Table([[0]], [Attribute("c", "nominal", "abc")]), tmp_path / "most.arff")
    assert read(tmp_path / "most.arff").attributes[0].labels == ("a", "b", "c")
    with pytest.raises(ImputeError, match="column 'c' has more than the limit"):
        write(Table([[0]], [Attribute("c", "nominal", "abcd")]), tmp_path / "more.arff")
