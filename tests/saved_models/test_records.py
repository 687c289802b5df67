"""The declaration of records agrees with the classes, and leaves them free to change."""

from dataclasses import dataclass

import pytest

from weka_impute.saving.codec import Encoder, Record, build, decode, map_records
from weka_impute.saving.records import RECORDS, Declaration, tag_of
from weka_impute.stored import Stored
from weka_impute.table import Attribute


@pytest.mark.parametrize("tag", RECORDS)
def test_a_record_declares_every_field_of_its_class(tag):
    assert tag_of(RECORDS[tag].stored_class) == tag
    assert RECORDS[tag].types.keys() == RECORDS[tag].attributes.keys()


def test_a_field_that_is_not_declared_is_not_lost_in_silence():
    with pytest.raises(TypeError, match=r"disagree about the fields \['text'\]"):
        _ = Declaration("bridge.spec.WekaSpec").attributes


def test_a_class_that_is_not_declared_is_not_saved():
    @dataclass
    class Own(Stored):
        pass

    with pytest.raises(TypeError, match=r"Own cannot be saved until saving/records\.py declares it"):
        Encoder().encode(Own())


def test_a_field_keeps_its_stored_name_when_its_attribute_is_renamed(monkeypatch):
    words = RECORDS["attribute"].words.replace("name", "title=name", 1)
    monkeypatch.setitem(RECORDS, "attribute", Declaration("table.Attribute", words))
    node = Encoder().encode(Attribute("x"))
    assert node["fields"]["title"] == "x"
    assert map_records(build, decode(node, [])) == Attribute("x")


def test_a_field_that_an_older_file_lacks_gets_its_default():
    assert build(Record("attribute", {"name": "x"})) == Attribute("x")
