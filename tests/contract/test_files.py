"""Awkward files, from `read` through an imputer to `write`."""

import pytest

from tests.contract.cases import every_imputer
from tests.support import column_of
from weka_impute import MeanModeImputer, read, write
from weka_impute.errors import ImputeError


def filled_file(folder, name, content, imputer=None, **options):
    (folder / name).write_bytes(content)
    write(
        (imputer or MeanModeImputer()).fit_transform(read(folder / name, **options)), folder / f"out-{name}"
    )
    return folder / f"out-{name}"


@every_imputer("fills")
def test_arff_labels_that_look_alike_stay_distinct(make, tmp_path):
    labels = ["?", "a", "A", "1", "1.0", "01"]
    header = "@relation r\n@attribute c {'?',a,A,1,1.0,01}\n@attribute x real\n@attribute y {p}\n@data\n"
    rows = "'?',1,p\na,2,p\nA,?,p\n1,4,p\n1.0,5,p\n01,6,p\n{1 7}\n?,8,p\n"
    filled = read(filled_file(tmp_path, "a.arff", (header + rows).encode(), make()))
    assert column_of(filled, "c")[:7] == [*labels, "?"]  # the sparse row omits the first label
    assert not filled.gaps.any()


@every_imputer("fills")
def test_csv_codes_and_long_identifiers_are_unchanged(make, tmp_path):
    lines = [f"0{row}234,{2**62 + row},{row}.5" for row in range(1, 6)]
    text = "\n".join(["zip,id,x", *lines, f"09234,{2**62 + 9},", ""])
    written = filled_file(tmp_path, "a.csv", text.encode(), make()).read_text().splitlines()
    assert written[1:6] == lines
    code, identifier, fill = written[6].split(",")
    assert (code, int(identifier)) == ("09234", 2**62 + 9)
    assert float(fill) >= 0


@pytest.mark.parametrize(
    ("text", "fill", "encoding"),
    [
        ("größe;c\n1,5;a\n{};a\n3,5;b\n", "2,5", "utf-8"),
        ("größe\tc\n1.5\ta\n{}\ta\n3.5\tb\n", "2.5", "utf-16"),
        ("größe,c\r\n1.5,a\r\n{},a\r\n3.5,b\r\n", "2.5", "utf-8-sig"),
        ("größe,c\r\n1.5,a\r\n{},a\r\n3.5,b\r\n", "2.5", "cp1252"),
        ("Survey of 2024\n\nx,c\n1.5,a\n{},a\n3.5,b\n", "2.5", "utf-8"),
    ],
)
def test_a_csv_file_is_written_back_in_its_own_dialect(text, fill, encoding, tmp_path):
    written = filled_file(tmp_path, "a.csv", text.format("").encode(encoding))
    assert written.read_bytes() == text.format(fill).encode(encoding)


def test_every_usual_marker_is_a_gap_and_so_is_one_that_the_user_names(tmp_path):
    rows = "".join(f"{cell},a\n" for cell in ["4", "", "?", "NA", "N/A", "NaN", "null", "-999"])
    written = filled_file(tmp_path, "a.csv", f"x,c\n{rows}".encode(), na_values=["-999"])
    assert written.read_text() == "x,c\n" + "4,a\n" * 8


@pytest.mark.parametrize(
    "text", ["x,odd\n1,DE\n2,NA\n,FR\n", "x,odd\n1,01/02/2024\n2,03/04/2024\n3,\n"], ids=["NA", "dates"]
)
def test_an_ambiguous_csv_column_is_named_and_not_guessed(text, tmp_path):
    with pytest.raises(ImputeError, match="'odd'"):
        filled_file(tmp_path, "a.csv", text.encode())
