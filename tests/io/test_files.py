"""Paths, endings, standard streams and atomic writing."""

import gzip
import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.io.arff_support import HEADER, parse, values_of, with_cell
from tests.support import column_of
from weka_impute.errors import ImputeError
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.io.atomic import replacing
from weka_impute.io.files import read, write

TEXT = HEADER + "1.5,a\n?,b\n2,a\n"


@pytest.mark.parametrize(
    "name",
    [
        "t.ARFF",
        "t.arff.gz",
        "t.dat",
        "t.Csv",
        "t.tsv.GZ",
        "t.tab",
        "t.parquet",
        "t.jsonl",
        "t.xlsx",
        "t.dta",
        "t.sav",
    ],
)
def test_each_ending_gives_the_table_back_even_once_the_ending_is_lost(tmp_path, name):
    write(parse(TEXT), tmp_path / name)
    assert values_of(read(tmp_path / name)) == values_of(parse(TEXT))
    assert values_of(read((tmp_path / name).rename(tmp_path / "bare"))) == values_of(parse(TEXT))


@pytest.mark.parametrize(
    ("name", "class_column", "index"),
    [("t.arff", None, 1), ("t.arff", "none", None), ("t.csv", None, None), ("t.csv", "x", 0)],
)
def test_only_arff_has_a_class_unless_one_is_named(tmp_path, name, class_column, index):
    write(parse(TEXT), tmp_path / name)
    assert read(tmp_path / name, class_column=class_column).class_index == index


@pytest.mark.parametrize("text", [TEXT, "x;c\n1,5;a\n2,5;b\n"])
def test_standard_output_gets_the_format_of_standard_input(monkeypatch, capsys, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    write(read("-"), "-")
    assert capsys.readouterr().out == text


def test_conversion_keeps_long_numbers_and_rounds_only_fills(tmp_path):
    (tmp_path / "t.csv").write_text("id,x\n1234567890123456789,0.125\n2,\n")
    write(with_cell(read(tmp_path / "t.csv"), 1, 1, 1 / 3), tmp_path / "t.arff", decimals=1)
    assert (tmp_path / "t.arff").read_text().endswith("@data\n1234567890123456789,0.125\n2,0.3\n")
    write(read(tmp_path / "t.arff"), tmp_path / "t.tsv")
    assert "1234567890123456789\t0.125" in (tmp_path / "t.tsv").read_text()


def test_gzip_output_holds_no_name_and_no_time(tmp_path):
    write(parse(TEXT), tmp_path / "t.arff.gz")
    data = (tmp_path / "t.arff.gz").read_bytes()
    assert (data[3:8], gzip.decompress(data)) == (bytes(5), TEXT.encode())


def test_trouble_with_a_path_is_an_error_that_names_it(tmp_path):
    (tmp_path / "cut.arff.gz").write_bytes(gzip.compress(TEXT.encode())[:-9])
    for name, cause in [
        ("absent.arff", "no such file"),
        ("cut.arff.gz", "incomplete"),
    ]:
        with pytest.raises(ImputeError, match=f"{name}.*{cause}"):
            read(tmp_path / name)
    for path, cause in [(tmp_path / "no" / "t.arff", "there is no folder"), (tmp_path, "it is a folder")]:
        with pytest.raises(ImputeError, match=f"{path.name}: {cause}"):
            write(parse(TEXT), path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "t.arff").write_text(TEXT)
    with pytest.raises(ImputeError):
        write(with_cell(read(path), 0, 1, 9), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == (TEXT, [path])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_replacing_keeps_permissions_and_links(tmp_path):
    (path := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, b"new", 0o600)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mkfifo")
def test_a_named_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write, parse(TEXT), pipe)
        assert pipe.read_text() == TEXT
        writing.result()


def test_a_small_arff_file_loads_no_heavy_library(tmp_path):
    (tmp_path / "t.arff").write_text(
        "@relation r\n@attribute t date yyyy\n@attribute x real\n@data\n2020,1\n"
    )
    script = (
        "import sys; from weka_impute.io.files import read, write;"
        "write(read('t.arff').take([0]), 't.arff'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert not {"pyarrow", "pandas", "jpype", "charset_normalizer"} & set(loaded)


@pytest.mark.skipif(os.name == "nt", reason="Windows names files in UTF-16")
def test_a_file_name_that_is_not_utf8_can_name_the_relation(tmp_path):
    (path := tmp_path / "caf\udce9.csv").write_text("a,b\n1,2\n")
    write(read(path), tmp_path / "out.arff")
    assert read(tmp_path / "out.arff").relation == "caf\ufffd"


@pytest.mark.parametrize("ending", ["arff", "csv", "parquet"])
def test_a_label_with_undecoded_bytes_is_refused(ending, tmp_path):
    with pytest.raises(ImputeError, match=r"udce9.* is not valid Unicode"):
        write([["caf\udce9", 1]], tmp_path / f"out.{ending}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("top", "bottom", "targets"),
    [
        ("@relation r\n", "@inputs b, c\n@outputs a\n", "a"),
        ("@relation r\n", "@input b\n@output a,c\n", "ac"),
        ("@relation 'r: -C 2 -split-number 3'\n", "", "ab"),
        ("@relation 'r: -C -2'\n", "", "bc"),
        ("@relation 'r-weka.filters.unsupervised.attribute.Add-C 1'\n", "", "c"),
    ],
)
def test_the_targets_of_keel_and_meka_are_the_class_also_once_written(tmp_path, top, bottom, targets):
    columns = "".join(f"@attribute {name} real\n" for name in "abc")
    (path := tmp_path / "t.arff").write_text(f"{top}{columns}{bottom}@data\n1,2,3\n2,3,4\n?,?,?\n")
    write(read(path), path)
    assert set(MeanModeImputer().fit(read(path)).summary_.left) == set(targets)
    assert not MeanModeImputer(class_column="none").fit(read(path)).summary_.left


def test_the_unknown_type_of_opensmile_is_text_that_weka_reads(tmp_path):
    (path := tmp_path / "t.arff").write_text(
        "@relation r\n@attribute x real\n@attribute y unknown\n@data\n1,?\n"
    )
    write(read(path), path)
    assert path.read_text().endswith("@attribute y string\n@data\n1,?\n")


@pytest.mark.parametrize(
    ("start", "what"),
    [
        (b"\xd0\xcf\x11\xe0\xa1", "Excel workbook"),
        (b"PK\3\4", "an archive"),
        (gzip.compress(b"X\n\0\0\0\3", mtime=0), "an R data file"),
        (b"SQLite format 3\0", "SQLite"),
        (b'[\n {"a": 1, "b": 2},\n {"a": null, "b": 2}\n]', "a JSON document"),
        (b'{\n "a": [1, null]\n}', "a JSON document"),
        (b"<!DOCTYPE html>\n<p>1,2", "HTML"),
    ],
)
def test_another_kind_of_file_is_named_for_what_it_is(tmp_path, start, what):
    (tmp_path / "t.csv").write_bytes(start)
    with pytest.raises(ImputeError, match=f"t.csv is .*{what}"):
        read(tmp_path / "t.csv")


def test_an_ending_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(ImputeError, match="ods files cannot be written"):
        write(parse(TEXT), tmp_path / "t.ods")


@pytest.mark.parametrize(
    ("ending", "text", "wanted", "labels"),
    [
        ("csv", "c\n10\n2\n9\n", "ordinal", ("2", "9", "10")),
        ("csv", 'c\nb\n"<=a, z"\n', 'ordinal:"<=a, z", b,unused', ("<=a, z", "b", "unused")),
        ("arff", HEADER + "1,b\n2,a\n", "ordinal", ("a", "b")),
        ("arff", HEADER + "1,a\n2,b\n", "ordinal:b,a", ("b", "a")),
    ],
)
def test_an_ordinal_column_has_its_labels_in_order(tmp_path, ending, text, wanted, labels):
    (path := tmp_path / f"t.{ending}").write_text(text)
    table = read(path, types={"c": wanted})
    assert (table.attributes[-1].ordered, table.attributes[-1].labels) == (True, labels)
    assert column_of(table, "c") == column_of(read(path, types={"c": "nominal"}), "c")


@pytest.mark.parametrize(("wanted", "message"), [("ordinal", "c=ordinal:M,S"), ("ordinal:S,L", "lacks 'M'")])
def test_an_order_of_words_is_not_guessed(tmp_path, wanted, message):
    (tmp_path / "t.csv").write_text("c\nM\nS\n")
    with pytest.raises(ImputeError, match=message):
        read(tmp_path / "t.csv", types={"c": wanted})
