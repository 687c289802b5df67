"""A saved model fills a long file piece by piece, with the result of reading it whole."""

import gzip
import io
import sys
import tracemalloc
import warnings
from contextlib import redirect_stdout

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from weka_impute import ImputeError, ImputeWarning, read, write
from weka_impute.cli.main import main
from weka_impute.imputers.constant import ConstantImputer
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.imputers.svd import SVDImputer
from weka_impute.io import incoming, streaming, text

ROWS = 1500
HEADER = "% remark\n@relation r\n@attribute n integer\n@attribute x real\n@attribute c {a,b}\n"


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(incoming, "BLOCK_BYTES", 4096)
    monkeypatch.setattr(text, "LINES", 60)
    monkeypatch.setattr(streaming, "CELLS", 1000)


@pytest.fixture
def both(tmp_path):
    """Fills a file in pieces and whole, and gives the bytes on which the two agree."""

    def run(content, name, train=None, imputer=None, out=None, streams=True, decimals=None, **options):
        source, streamed, whole = (
            tmp_path / f"{kind}-{n}" for kind, n in (("in", name), ("a", out or name), ("b", out or name))
        )
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        imputer = (
            fitted(tmp_path, train, name, imputer)
            if train
            else (imputer or SVDImputer()).fit(read(source, **options))
        )
        sizes, complete = [], imputer._complete
        imputer._complete = lambda table, **settings: sizes.append(len(table)) or complete(table, **settings)
        summary = imputer.transform_file(source, streamed, decimals=decimals, **options)
        assert (len(sizes) > 1) == streams
        table = read(source, like=[column.attribute for column in imputer.fitted_.view.columns], **options)
        write(imputer.transform(table), whole, decimals=decimals)
        assert summary == imputer.summarize(table)
        assert summary.filled
        if streamed.suffix == ".parquet":
            ours, theirs = pq.read_table(streamed), pq.read_table(whole)
            assert ours.schema.equals(theirs.schema, check_metadata=True)
            assert ours.to_pylist() == theirs.to_pylist()
            return ours
        ours, theirs = (
            gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes()
            for p in (streamed, whole)
        )
        assert ours.splitlines(keepends=True) == theirs.splitlines(keepends=True)
        return ours

    return run


def fitted(folder, text, name, imputer=None):
    path = folder / f"train-{name.removesuffix('.gz')}"
    path.write_text(text, encoding="utf-8")
    return (imputer or MeanModeImputer()).fit(read(path))


def lines(row, late=None, rows=ROWS, end="\n"):
    """`row(i)` for each row, but for those in `late`."""
    return "".join((late or {}).get(i, row(i)) + end for i in range(rows))


def mixed(i, gap="", separator=","):
    cells = [str(i % 90), f"{(i * 37 % 101) / 4:.2f}", "ab"[i % 3 == 0]]
    return separator.join(gap if (i + at) % 7 == 0 else cell for at, cell in enumerate(cells))


def arff(late=None, header=HEADER, **settings):
    return f"{header}@data\n" + lines(lambda i: mixed(i, "?"), late, **settings)


def csv(late=None, **settings):
    return "n,x,c\n" + lines(mixed, late, **settings)


SPARSE = "@relation r\n@attribute s string\n@attribute x real\n@attribute y real\n@attribute c {a,b}\n@data\n"
ARFF_FILES = {
    "plain": arff(),
    "remarks and weights": arff({700: "% late\n\n1,?,a,{2}", 1400: "{1 ?, 2 b}"}),
    "no last line end": arff().rstrip(),
    "windows": arff().replace("\n", "\r\n"),
    "old mac": arff().replace("\n", "\r"),
    "late windows-1252": arff({1200: "% Zürich und Genève"}).encode("cp1252"),
    "utf-16": arff({1200: "% Zürich 😀"}).encode("utf-16"),
    "long header": arff(header="% a long story\n" * 2000 + HEADER),
    "sparse strings": SPARSE + lines(lambda i: f"{{0 s{i},1 {i},2 ?}}" if i % 2 == 0 else f"{{2 {i}}}"),
}


@pytest.mark.parametrize("content", ARFF_FILES.values(), ids=ARFF_FILES)
def test_an_arff_file_streams_to_the_same_bytes(both, content):
    both(content, "t.arff")


def test_indicators_rounding_and_named_gaps_stream(both):
    for name, content in (("t.arff", arff()), ("t.csv", csv())):
        assert b"x_filled" in both(
            content, name, imputer=SVDImputer(add_indicator=True), decimals=1, na_values=[5]
        )


def test_the_header_declares_a_label_that_only_a_late_row_gets(both):
    header = HEADER + "@attribute class {y}\n"
    content = header + "@data\n" + lines(lambda i: "1,2,a,y", {1400: "1,2,?,y"})
    train = header.replace("{a,b}", "{unused,a,new}") + "@data\n1,2,new,y\n"
    assert b"@attribute c {a,b,new}\n" in both(content, "t.arff", train)


@pytest.mark.parametrize(("late", "kind"), [("1,2,a", b"numeric"), ("1.5,2,a", b"integer")])
def test_an_integer_column_is_declared_for_all_its_rows(both, late, kind):
    content = HEADER + "@data\n" + lines(lambda i: "1,2,a", {600: "?,2,a", 1400: late})
    assert b"@attribute n " + kind in both(content, "t.arff", imputer=ConstantImputer(numeric=0.5))


def test_a_file_whose_types_depend_on_all_rows_is_read_whole(both):
    both(arff(), "t.arff", streams=False, types={"n": "nominal"})
    both(arff(), "t.arff", HEADER.replace("integer", "{1,2}") + "@data\n1,2,a\n", streams=False)


def _dates(i):
    return f"{i};" + ("" if i % 5 == 0 else f"{i % 12 + 1:02}/{i % 11 + 1:02}/2020")


CSV_FILES = {
    "plain": csv(),
    "windows": csv().replace("\n", "\r\n"),
    "no last line end": csv().rstrip(),
    "titles, remarks and blank lines": "Survey\n\n" + csv({500: "# remark", 900: "\n" * 5000, 1499: "# end"}),
    "excel": ("\ufeffsep=;\n" + csv().replace(",", ";").replace(".", ",")),
    "utf-16": csv({1200: "1,2,é😀"}).encode("utf-16"),
    "late windows-1252": csv({1200: "1,2,Zürich und Genève"}).encode("cp1252"),
    "records of gaps": csv({3: ",,", 1200: ",,"}),
    "quoted line breaks": "n,x,note\n"
    + lines(
        lambda i: (
            mixed(i)[:-1].rstrip(",") * (i % 7 in (1, 2, 3, 4))
            + "," * (i % 7 not in (1, 2, 3, 4))
            + ',"a,\n""b""\n'
            + "c\n" * (i % 9)
            + f'{i}"'
        )
    ),
    "a cell longer than a piece": csv({800: '1,2,"' + "1,2,a\n" * 2000 + '"'}, rows=6000),
    "inches": csv({300: '1,2,5" pipe', 1100: '1,2,6" pipe'}),
    "late grouping": "a;b\n"
    + lines(lambda i: f"{i % 9};" + ("" if i % 5 == 0 else f"{i % 999}.5"), {1400: "1;9,876,543.5"}),
    "row names": '"n" "x"\n' + lines(lambda i: f'"{i}" {i} ' + ("NA" if i % 5 == 0 else f"{i}.5")),
    "empty rows at the end": csv({3: ",,"}) + ",,\n" * 3000,
    "survey": "n,x,c\nHow many?,How long?,Which one?\n" + lines(mixed),
    "times, digits for dates and limits": "t,d,x\n"
    + lines(
        lambda i: f"{i % 7}:{i % 60:02}:00,{2020 + i % 4}0{1 + i % 9}15,{i % 97}.5" if i % 5 else ",,1.5",
        {1400: "11:00:00.5,20240101,<0.5"},
    ),
    "index": ",n,x,c\n" + lines(lambda i: f"{i},{mixed(i)}"),
}


@pytest.mark.parametrize("content", CSV_FILES.values(), ids=CSV_FILES)
def test_a_csv_file_streams_to_the_same_bytes(both, content):
    both(content, "t.csv")


def test_a_late_row_settles_the_decimal_mark_for_all(both):
    content = "a;b\n" + lines(lambda i: f"{i};" + ("" if i % 5 == 0 else "1.234"), {1400: "1;2.000,5"})
    assert both(content, "t.csv", "a;b\n1;2500,5\n2;0\n").startswith(b"a;b\n0;1.250,25\n")


def test_a_late_row_settles_the_order_of_day_and_month_for_all(both):
    content = "a;d\n" + lines(_dates, {1400: "1;01/31/2020"})
    assert both(content, "t.csv", "a;d\n1;25/03/2020\n").startswith(b"a;d\n0;03/25/2020\n")


def test_a_fill_is_spelled_like_the_first_cell_with_its_label(both):
    content = "a,c\n" + lines(lambda i: f"{i}," + "x" * (i % 5 > 0), {1300: '1,"y"', 1400: "1,y"})
    assert both(content, "t.csv", "a,c\n1,y\n").startswith(b'a,c\n0,"y"\n')


def test_a_column_that_the_model_lacks_may_look_different_in_each_piece(both):
    content = "n,x,c,code\n" + lines(lambda i: f"{mixed(i)},{i if i < 600 else f'k{i}'}")
    both(content, "t.csv", csv(rows=20))


def test_a_blank_row_is_warned_of_once(tmp_path):
    (tmp_path / "in.csv").write_text(
        "a,b\n" + lines(lambda i: f"{i}," + "1" * (i % 2), {900: ",", 1400: ","})
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ImputeWarning)
        fitted(tmp_path, "a,b\n1,2\n", "t.csv").transform_file(tmp_path / "in.csv", tmp_path / "out.csv")
    assert ["line 902 holds only" in str(warning.message) for warning in caught] == [True]


def test_a_file_with_totals_or_in_another_format_is_read_whole(both):
    content = "k,a,b\n" + lines(lambda i: "x,1," + "2" * (i % 2)) + f"Total,{ROWS},\n"
    assert both(content, "t.csv", streams=False).endswith(b"Total,1500,\n")
    both(csv(), "t.csv", out="t.arff", streams=False)


def test_gzip_and_a_change_of_separator_stream(both):
    assert both(gzip.compress(csv().encode()), "t.csv.gz", out="t.tsv.gz").startswith(b"n\tx\tc\n")
    both(gzip.compress(arff().encode()), "t.arff.gz")


@pytest.mark.parametrize("late", ["1;2,5", "1;2.5 lb"])
def test_a_column_that_changes_its_notation_between_pieces_is_refused(tmp_path, late):
    top = "a;b\n" + lines(lambda i: "1;1.5", rows=682)  # one piece
    (tmp_path / "in.csv").write_text(top + lines(lambda i: late), newline="")
    with pytest.raises(ImputeError, match="column 'b' is written in another way"):
        fitted(tmp_path, "a,b\n1,2\n", "t.csv").transform_file(tmp_path / "in.csv", tmp_path / "out.csv")


def parquet_bytes(labels=("a", "b"), **settings):
    rows = np.arange(ROWS)
    codes = pa.array(rows % len(labels), pa.int8(), mask=rows % 9 == 8)
    table = pa.table(
        {
            "n": pa.array(rows + 2**60, mask=rows % 7 == 0),
            "x": pa.array(rows / 4, pa.float32(), mask=(rows % 5 == 0) | (rows < 600)),
            "c": pa.DictionaryArray.from_arrays(codes, list(labels)),
            "s": pa.array(["u", "v", None] * (ROWS // 3)),
            "t": pa.array(rows * 10**9, pa.timestamp("us", "UTC"), mask=rows % 11 == 0),
            "l": pa.array([[1], None, []] * (ROWS // 3)),
        },
        metadata={"mine": "kept"},
    )
    pq.write_table(table, sink := io.BytesIO(), **settings)
    return sink.getvalue()


def test_a_parquet_file_streams_to_the_same_rows_and_schema(both):
    for size in (20, 700):
        assert both(parquet_bytes(row_group_size=size), "t.parquet")["c"].null_count == 0
    both(
        gzip.compress(parquet_bytes()),
        "t.parquet.gz",
        out="t.parquet",
        imputer=ConstantImputer(label="z", columns="c,s"),
    )


def test_a_parquet_file_whose_codes_must_widen_is_read_whole(both):
    content = parquet_bytes([f"k{n}" for n in range(127)])
    filled = both(content, "t.parquet", imputer=ConstantImputer(label="z", columns="c"), streams=False)
    assert filled["c"].type.index_type == pa.int32()


LATE_MISTAKES = {
    "t.arff": (arff(), arff({1300: "1,oops,a"}), "line 1307: 'oops' in column 'x'"),
    "word.csv": (csv(), csv({5: '1,2,"a\nb"', 1300: "1,oops,a"}), "line 1303, column 'x': 'oops'"),
    "short.csv": (csv(), csv({1300: "1,2"}).replace("\n", "\r\n"), "line 1302 has 2 cells"),
    "long.csv": (csv(), csv({400: "1,2,a,", 1300: "1,2,a,4"}), "line 1302 has 4 cells"),
}


@pytest.mark.parametrize("name", LATE_MISTAKES)
def test_a_late_mistake_names_its_line_and_spares_the_old_output(tmp_path, name):
    train, content, message = LATE_MISTAKES[name]
    source, target = tmp_path / name, tmp_path / f"out-{name}"
    source.write_bytes(content.encode())
    target.write_text("old")
    with pytest.raises(ImputeError, match=message):
        fitted(tmp_path, train, name).transform_file(source, target)
    assert target.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_file_in_two_encodings_is_refused(tmp_path):
    (tmp_path / "in.csv").write_bytes(csv({2: "1,2,é"}).encode() + "1,2,é\n".encode("cp1252"))
    with pytest.raises(ImputeError, match="starts as utf-8, but"):
        fitted(tmp_path, csv(), "t.csv").transform_file(tmp_path / "in.csv", tmp_path / "out.csv")


def test_a_file_can_be_filled_in_place(both, tmp_path):
    expected, path = both(csv(), "t.csv", csv()), tmp_path / "in-t.csv"
    fitted(tmp_path, csv(), "t.csv").transform_file(path, path)
    assert path.read_bytes() == expected


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation

    tell = seek


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", ["t.arff", "t.csv", "t.parquet"])
def test_the_command_streams_from_pipe_to_pipe(tmp_path, monkeypatch, capsys, name, packed):
    content = {"t.arff": arff().encode(), "t.csv": csv().encode(), "t.parquet": parquet_bytes()}[name]
    source, whole, model = (str(tmp_path / file) for file in (name, f"whole-{name}", "model"))
    (tmp_path / name).write_bytes(content)
    assert main(["impute", source, "-o", whole, "--method", "mean-mode", "--save", model]) == 0
    said = capsys.readouterr().err
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Pipe(gzip.compress(content) if packed else content)))
    with redirect_stdout(stdout := io.TextIOWrapper(Pipe())):
        assert main(["impute", "-", "--model", model]) == 0
    output = stdout.buffer
    assert capsys.readouterr().err.split("(")[0] == said.split("(")[0]
    if name == "t.parquet":
        assert pq.ParquetFile(io.BytesIO(output.getvalue())).num_row_groups > 1
        assert pq.read_table(io.BytesIO(output.getvalue())).to_pylist() == pq.read_table(whole).to_pylist()
    else:
        assert output.getvalue() == (tmp_path / f"whole-{name}").read_bytes()


def test_arff_rows_come_out_before_the_input_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Pipe(arff({1499: "oops"}).encode())))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := Pipe()))
    with pytest.raises(ImputeError, match="standard input, line 1506"):
        fitted(tmp_path, arff(), "t.arff").transform_file("-", "-")
    assert output.getvalue().count(b"\n") > 500


@pytest.mark.parametrize("make", [arff, csv])
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch, make):
    monkeypatch.setattr(incoming, "BLOCK_BYTES", 1 << 15)
    name, peaks = f"t.{make.__name__}", []
    imputer = fitted(tmp_path, make(), name)
    for rows in (10_000, 10_000, 80_000):  # the first run imports
        (tmp_path / name).write_text(make(rows=rows))
        tracemalloc.start()
        imputer.transform_file(tmp_path / name, tmp_path / f"out-{name}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
