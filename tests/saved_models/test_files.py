"""Saving and loading, and what is refused."""

import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.contract.cases import cases
from tests.contract.tables import mixed_table
from tests.support import table_of
from weka_impute import IRSSIImputer, MeanModeImputer, MultiImputer, SimpleNearestNeighborImputer
from weka_impute.errors import ImputeError
from weka_impute.loading import from_bytes, load

TABLE = table_of(x=[1, None, 3, 8], c=["a", "b", "b", None])
SAVED = MeanModeImputer(statistic="median").fit(TABLE).to_bytes()
UNLISTED = "weka.classifiers.misc.SerializedClassifier"


def entries_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(entries, compression=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return stream.getvalue()


def edited(old, new, content=SAVED):
    entries = entries_of(content)
    assert old.encode() in entries["model.json"]
    return zipped(entries | {"model.json": entries["model.json"].replace(old.encode(), new.encode())})


def with_array(array=None, header=None):
    stream = io.BytesIO()
    if header:
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False} | header)
    else:
        np.save(stream, array)
    return zipped(entries_of(SAVED) | {"arrays/0.npy": stream.getvalue()})


def test_a_file_is_json_and_arrays_that_other_tools_read(tmp_path):
    from_bytes(SAVED).save(tmp_path / "m.model")
    with np.load(tmp_path / "m.model", allow_pickle=False) as archive:
        document = json.loads(archive["model.json"])
        assert [[3, 1]] in [archive[name].tolist() for name in archive if name.startswith("arrays/")]
    assert (document["version"], document["method"], document["holds_training_rows"]) == (
        2,
        "mean-mode",
        False,
    )
    assert load(tmp_path / "m.model").transform(TABLE).cells[1, 0] == 3


def test_a_fresh_process_knows_the_parts_of_every_model(tmp_path):
    for case, make in cases().items():
        make().fit(mixed_table(rows=20)).save(tmp_path / case)
    script = """
import sys
from weka_impute.loading import load
print(len([load(path) for path in sys.argv[1:]]), *{"jpype", "numba"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script, *cases()], cwd=tmp_path, text=True)
    assert output.split() == [str(len(cases()))]


def test_options_come_back_also_those_of_nested_imputers():
    stages = [MeanModeImputer(columns=np.array([0]), random_state=np.int64(4)), "mean-mode -statistic median"]
    loaded = from_bytes(MultiImputer(stages=stages, add_indicator=True).fit(TABLE).to_bytes())
    assert repr(loaded) == (
        "MultiImputer(add_indicator=True, "
        "stages=[MeanModeImputer(columns=[0], random_state=4), 'mean-mode -statistic median'])"
    )


@pytest.mark.parametrize("scoped", [MeanModeImputer, cases()["multi"], cases()["supervised-native"]])
def test_columns_that_only_pass_through_leave_no_trace(scoped):
    rows = range(120)
    frame = pd.DataFrame(
        {
            "x": [None, *rows[1:]],
            "y": rows,
            "email": [f"secret{row}@example.org" for row in rows],
            "name": ["secret a", "secret b"] * 60,
            "salary": 987654321.0,
        }
    )
    imputer = scoped(ignore=["name", "salary"]).fit(frame)
    for content in (imputer.to_bytes(), pickle.dumps(imputer)):
        assert b"secret" not in content
        assert b"987654321" not in content
    pd.testing.assert_frame_equal(from_bytes(imputer.to_bytes()).transform(frame), imputer.transform(frame))


def test_an_unfitted_imputer_leaves_an_existing_file_alone(tmp_path):
    (tmp_path / "m").write_bytes(SAVED)
    with pytest.raises(ImputeError, match="not fitted"):
        MeanModeImputer().save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == SAVED


def test_a_subclass_is_not_saved_as_its_parent():
    class Own(MeanModeImputer):
        pass

    with pytest.raises(ImputeError, match="pickle it instead"):
        Own().fit(TABLE).to_bytes()


def test_errors_name_the_file(tmp_path):
    with pytest.raises(ImputeError, match=r"cannot read .*absent\.model: No such file"):
        load(tmp_path / "absent.model")
    (tmp_path / "data.csv").write_text("x\n1\n")
    with pytest.raises(ImputeError, match=r"data\.csv: it is not a weka-impute model"):
        load(tmp_path / "data.csv")


REFUSED = {
    "empty": (b"", "not a weka-impute model"),
    "pickle": (pickle.dumps(MeanModeImputer()), "not a weka-impute model"),
    "other zip": (zipped({"a.txt": "a"}), "not a weka-impute model"),
    "other json": (zipped({"model.json": "[]"}), "not a weka-impute model"),
    "newer": (edited('"version":2', '"version":99'), "version 99.*upgrade"),
    "new method": (edited('"mean-mode"', '"magic"'), "method 'magic'.*upgrade"),
    "new option": (edited('"per_class"', '"save"'), "option 'save'.*upgrade"),
    "new class": (edited('"record":"mean-mode"', '"record":"os.system"'), "part 'os.system'"),
    "new field": (edited('"centres"', '"__class__"'), "field '__class__'"),
    "bad option": (edited('"median"', '"middle"'), "statistic must be one of"),
    "cut short": (SAVED[:-30], "damaged"),
    "compressed": (zipped(entries_of(SAVED), zipfile.ZIP_DEFLATED), "compressed"),
    "deep": (zipped({"model.json": "[" * 100_000}), "damaged"),
    "wrong type": (edited('"by_name":true', '"by_name":"yes"'), "fitted.by_name cannot be 'yes'"),
    "wrong choice": (edited('"compact"', '"all"'), "view.scope cannot be 'all'"),
    "no such array": (edited('{"array":1}', '{"array":-1}'), "damaged"),
    "class elsewhere": (edited('"class_index":null', '"class_index":9'), "class is not among"),
    "objects": (with_array(np.array([{}])), "holds object"),
    "wrong dtype": (with_array(np.array([0.5])), "column.seen cannot be an array of float64"),
    "undeclared label": (with_array(np.array([7])), "labels that it does not declare"),
    "oversized": (with_array(header={"shape": (10**12,)}), "shape"),
    "oversized and empty": (with_array(header={"shape": (10**12, 0)}), "shape"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_is_refused_even_if_trusted(content, message):
    with pytest.raises(ImputeError, match=message):
        from_bytes(content, trusted=True)


def test_no_flipped_bit_changes_the_model_unnoticed():
    for position in range(0, len(SAVED), 3):
        damaged = bytearray(SAVED)
        damaged[position] ^= 1 << position % 8
        try:
            loaded = from_bytes(damaged)
        except ImputeError:
            continue
        assert loaded.to_bytes() == SAVED


def fitted_without_java(imputer):
    """On one column there is only the mean, so no learner is made."""
    return imputer.fit(table_of(x=[1, None])).to_bytes()


@pytest.mark.parametrize(
    "content",
    [
        edited("weka.classifiers.trees.M5P", UNLISTED, fitted_without_java(IRSSIImputer())),
        edited("RandomForest", f"RandomForest -W {UNLISTED}", fitted_without_java(IRSSIImputer())),
        edited("M5P", UNLISTED, fitted_without_java(MultiImputer(stages=["irssi -B M5P"]))),
        edited("M5P", UNLISTED, fitted_without_java(MultiImputer(stages=[IRSSIImputer(regressors=["M5P"])]))),
    ],
    ids=["option", "nested learner", "stage as text", "stage as imputer"],
)
def test_an_option_that_names_an_unlisted_class_needs_trust(content):
    with pytest.raises(ImputeError, match=r"SerializedClassifier.*trusted"):
        from_bytes(content)
    assert UNLISTED in repr(from_bytes(content, trusted=True))


def test_an_unlisted_class_inside_the_model_needs_trust_too():
    saved = SimpleNearestNeighborImputer().fit(TABLE).to_bytes()
    content = edited('"text":"weka.core.neighboursearch.LinearNNSearch"', f'"text":"{UNLISTED}"', saved)
    with pytest.raises(ImputeError, match=r"SerializedClassifier.*trusted"):
        from_bytes(content)
    assert from_bytes(content, trusted=True).fitted_.model.search.text == UNLISTED
