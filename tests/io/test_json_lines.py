import json
from pathlib import Path

import pytest

from tests.support import table_of
from weka_impute import ImputeError, MeanModeImputer, read, write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def filled(text, name="t.jsonl", **options):
    Path(name).write_bytes(text.encode())
    write(MeanModeImputer(**options).fit_transform(read(name)), "out.jsonl")
    return Path("out.jsonl").read_bytes().decode()


@pytest.mark.parametrize("name", ["t.jsonl", "t.json", "t.csv"])
def test_only_the_gaps_change(name):
    top = '{"x": 1.50, "c": "NA", "ok": true, "d": "2024-01-01", "in": {"x": null}}\r\n\r\n'
    last = '{"x": 25e-1, "c": "NA", "ok": true, "d": "2024-01-03", "in": null}'
    holed = '{"in": {"x": null}, "x" : null, "ok": null }\r\n'
    whole = '{"in": {"x": null}, "x" : 2.0, "ok": true, "c": "NA", "d": "2024-01-02" }\r\n'
    assert filled(top + holed + last, name) == top + whole + last


def test_digits_in_a_string_stay_a_string_and_an_empty_object_is_a_record():
    text = '{"zip":"10","n":1}\n{"zip":"10","n":3}\n'
    assert filled(text + "{}\n") == text + '{"zip":"10","n":2}\n'


def test_indicators_are_new_keys():
    lines = filled('{"x":1}\n{"x":null}\n', add_indicator=True).splitlines()
    assert list(map(json.loads, lines)) == [{"x": 1, "x_filled": 0}, {"x": 1, "x_filled": 1}]


def test_another_table_becomes_objects_and_text_stays_text_in_csv():
    write(table_of(c=["=é", None], x=[1.5, 2]), "t.jsonl")
    assert Path("t.jsonl").read_bytes().decode() == '{"c":"=é","x":1.5}\n{"c":null,"x":2.0}\n'
    write(read("t.jsonl"), "t.csv")
    assert Path("t.csv").read_bytes().decode() == '"c","x"\n"\'=é",1.5\n,2.0\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"x":1}\n\n{"x":\n', "line 3 is not valid JSON"),
        ('{"x":1}\n[1]\n', "line 2 is no JSON object"),
        ('{"x":[1,null]}', "holds no table"),
        ('{"x":1.5,"t":"a\\nb"}\n\n{"x":2.5}\n{"x":"oops"}\n', "line 4, column 'x'"),
    ],
)
def test_a_mistake_is_named_by_its_line(text, message):
    with pytest.raises(ImputeError, match=message):
        filled(text)


def test_true_and_false_of_another_format_become_booleans():
    write(table_of(paid=["true", "false", None], word=["true", "blue", "true"]), "t.jsonl")
    assert Path("t.jsonl").read_text().splitlines()[0] == '{"paid":true,"word":"true"}'


def test_a_fitted_key_that_every_line_lacks_is_a_gap():
    Path("t.jsonl").write_text('{"a": 1}\n')
    MeanModeImputer().fit({"a": [1, 2], "b": [3, 5]}).transform_file("t.jsonl", "out.jsonl")
    assert json.loads(Path("out.jsonl").read_text()) == {"a": 1, "b": 4}
