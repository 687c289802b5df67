"""ARFF files as they occur in the wild, against WEKA and liac-arff."""

import json
from dataclasses import replace

import arff as liac
import pytest

from tests.io.arff_support import content_of, parse, values_of, weka_content, written
from tests.support import SHARED, needs_shared
from weka_impute.errors import ImputeError
from weka_impute.io.files import read
from weka_impute.table import Source

pytestmark = needs_shared

FORMS = SHARED / "arff-forms"
INVALID = {
    "scipy-test2": "line 12: .*label 'bla' twice",
    "scipy-test3": "line 3: 'crap' is not a type",
    "own-sparse-unordered": "line 5: index 0 follows index 1",
    "own-empty-field": "line 6: the row has 1 value",
    "own-undeclared-label": "line 6: 'z' in column 'c' is not a declared label",
    "own-short-row": "line 6: the row has 1 value",
    "own-long-row": "line 6: the row has 3 values",
    "own-duplicate-names": "line 3: .*'x' is used twice",
}
BEYOND_WEKA = {"own-bom", "own-bom-comment", "own-keel-directives", "own-keel-range-no-space", "own-latin1"}
VALID = sorted({path.stem for path in FORMS.glob("*.arff")} - set(INVALID))


@pytest.mark.parametrize("name", sorted(set(VALID) - BEYOND_WEKA))
def test_a_file_gives_wekas_values(name):
    path = FORMS / f"{name}.arff"
    assert content_of(read(path)) == weka_content(path.read_bytes().decode())


def test_accents_that_weka_loses_are_kept():
    table = read(FORMS / "own-latin1.arff")
    recorded = json.loads((FORMS / "weka-parse/own-latin1.json").read_text(encoding="utf-8"))
    assert "\ufffd" in recorded["attributes"][0]["name"]
    assert (table.names, table.attributes[1].labels) == (("größe", "ort"), ("Zürich", "São Paulo"))


@pytest.mark.parametrize("name", INVALID)
def test_an_invalid_file_gets_its_line_and_cause(name):
    with pytest.raises(ImputeError, match=f"{name}.arff, {INVALID[name]}"):
        read(FORMS / f"{name}.arff")


@pytest.mark.parametrize("keep_source", [True, False])
@pytest.mark.parametrize("name", VALID)
def test_weka_and_liac_arff_read_back_what_is_written(name, keep_source):
    table = read(FORMS / f"{name}.arff")
    text = written(table if keep_source else replace(table, source=Source()))
    assert weka_content(text) == content_of(table) == content_of(parse(text))
    try:
        loaded = liac.loads(text)
    except (liac.ArffException, ValueError):
        return
    assert [name for name, _ in loaded["attributes"]] == list(table.names)
    for (_, labels), attribute in zip(loaded["attributes"], table.attributes, strict=True):
        assert not attribute.is_nominal or labels == list(attribute.labels)
    if name != "own-integer-fraction":  # liac-arff cuts these off in the source too
        assert loaded["data"] == values_of(table)
