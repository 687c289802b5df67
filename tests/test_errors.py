"""A message names the options of the interface that shows it."""

import ast
import re

import pytest

from weka_impute import ImputeError, read
from weka_impute.cli.main import main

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
