"""Command lines and option strings that went wrong."""

import pytest

from tests.support import SAMPLES
from weka_impute import ImputeError, MLPImputer
from weka_impute.bridge.option_strings import split_options
from weka_impute.cli.main import main
from weka_impute.cli.parsing import Parser

LABOR = str(SAMPLES / "labor.arff")
LATIN_1 = b"caf\xe9".decode(errors="surrogateescape")


@pytest.mark.parametrize(
    "words",
    [
        ["filter", "MissingValuesImputation", "-i", LABOR, "-algorithm", f"constant -date-format {LATIN_1}"],
        ["impute", LABOR, "--method", "constant", "--columns", LATIN_1],
    ],
)
def test_a_word_in_another_encoding_gets_one_line(words, capsys):
    assert main(words) == 1
    assert "not in the system's encoding" in capsys.readouterr().err


def test_options_nested_without_end_are_refused():
    with pytest.raises(ImputeError, match="nested deeper"):
        split_options("Bagging -W Bagging -- " * 1000)


def test_commas_separate_numbers_and_choices_but_not_text():
    parser = Parser("impute", "")
    parser.add_options("", MLPImputer.options().values())
    parsed = parser.parse_args(["--grid-hidden", "5, 10", "--grid-hidden", "20", "--columns", "a,b"])
    assert (parsed.grid_hidden, parsed.columns) == ([5, 10, 20], "a,b")
