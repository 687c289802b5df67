"""A message names the options of the interface that shows it."""

import ast
import re
import warnings

import pytest

from tests.support import ROOT, SAMPLES
from weka_impute import ImputeError, compare, describe, read
from weka_impute.cli.main import main
from weka_impute.errors import speaking_flags, spoken

FILES = {
    "--not-na NA": "area,x\nNA,1\nEU,2\nAS,3\n",
    "--na 'it'\"'\"'s x=oops'": "it's x,y\n" + "".join(f"{k}.5,1\n" for k in range(20)) + "oops,1\n",
    "--header-line 0": "1,2\n3,4\n5,6\n",
    "--date-order dmy": "day,x\n01/02/2020,1\n03/04/2020,2\n",
    "--decimal-mark ,": "a;b\n1,234;x\n2,345;y\n",
}


@pytest.mark.parametrize("flag", FILES)
def test_python_is_told_keywords_that_work_and_the_command_line_flags(flag, tmp_path, capsys):
    path = tmp_path / "in.csv"
    path.write_text(FILES[flag])
    assert main(["impute", str(path), "-o", str(tmp_path / "out.csv")]) == 1
    assert flag in capsys.readouterr().err
    with pytest.raises(ImputeError) as raised:
        read(path)
    assert " --" not in str(raised.value)
    remedies = re.findall(r"(\w+)=(\{.*?\}|'.*?'|\d+)", str(raised.value))
    assert len(remedies) >= 2
    for keyword, value in remedies:
        assert len(read(path, **{keyword: ast.literal_eval(value)}))


def texts_with_flags():
    """Of the package but for its commands, with X for what is filled in."""
    for path in (ROOT / "weka_impute").rglob("*.py"):
        if path.parent.name == "cli" or path.name == "errors.py":
            continue
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        others = {node.value for node in nodes if isinstance(node, ast.Expr)}  # docstrings
        others |= {
            node.value for node in nodes if isinstance(node, ast.keyword) and node.arg in ("cli", "help")
        }
        others |= {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        for node in nodes:
            if isinstance(node, ast.Constant | ast.JoinedStr) and node not in others:
                parts = getattr(node, "values", [node])
                text = "".join(str(part.value) if isinstance(part, ast.Constant) else "X" for part in parts)
                if re.search("(^|[ (])--[a-z]", text):
                    yield text


def test_every_flag_in_a_message_has_a_keyword():
    foreign = "--add-opens|--enable-native-access|--memory-limit|(irssi|irmi|knn) --"  # Java, Dask, methods
    texts = list(texts_with_flags())
    assert len(texts) > 50
    assert [text for text in texts if "--" in re.sub(foreign, "", spoken(text))] == []


def test_the_notes_of_results_name_keywords():
    rows = [[x, 2.0 * x] for x in range(60)]
    assert "give na_values=-999." in str(describe(rows))
    assert "(max_rows=0 uses all)" in str(compare(rows, ["mean-mode"], max_rows=30, repeats=1))


def test_wekas_users_are_told_flags_that_an_algorithm_string_takes(tmp_path, capsys):
    words = [
        "filter",
        "MissingValuesImputation",
        "-i",
        str(SAMPLES / "labor.arff"),
        "-o",
        str(tmp_path / "o.arff"),
    ]
    with warnings.catch_warnings(action="default"):
        assert main([*words, "-algorithm", "interpolation"]) == 0
    assert "name one with -time," in capsys.readouterr().err
    with speaking_flags(of_weka=True):
        assert spoken("give --columns 3, or --na x=9.") == "give -R 3, or the injector Values."
