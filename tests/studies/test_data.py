from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import Bunch

from tests.support import SAMPLES, SHARED, needs_shared
from weka_impute import ImputeError, read
from weka_impute.common import progress
from weka_impute.studies import synthetic
from weka_impute.studies.datasets import SOURCES, load

PAPERS = SHARED / "data" / "papers"


def serve(monkeypatch, frames, target):
    """Stand in for OpenML, with frames as scikit-learn makes them."""

    def fetch_openml(*, data_id, as_frame):
        return Bunch(frame=frames[data_id], target_names=[target])

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch_openml)


def frame_of(table):
    return pd.DataFrame(
        {
            a.name: pd.Categorical.from_codes(np.nan_to_num(cells, nan=-1).astype(int), a.labels)
            if a.is_nominal
            else cells
            for a, cells in zip(table.attributes, table.cells.T, strict=True)
        }
    )


@pytest.mark.parametrize(("name", "number", "target"), [("iris", 61, "class"), ("vote", 56, "Class")])
def test_openml_gives_the_table_that_the_file_gives(name, number, target, monkeypatch):
    frame = frame_of(read(SAMPLES / f"{name}.arff"))
    serve(monkeypatch, {number: frame[[target, *frame.columns[:-1]]]}, target)
    fetched, local = load(name, None), load(name, SAMPLES)
    np.testing.assert_array_equal(fetched.cells, local.cells)
    assert [a.labels for a in fetched.attributes] == [a.labels for a in local.attributes]
    assert fetched.names[fetched.class_index] == target


def test_parts_are_joined_and_a_shorter_edition_is_announced(monkeypatch):
    def part(labels):
        return pd.DataFrame({f"v{at}": pd.Categorical(list(labels * 2)) for at in range(13)})

    serve(monkeypatch, {40686: part("12"), 40687: part("13")}, "v12")
    notices = []
    with progress.listen(lambda text, *_: notices.append(text)):
        solar = load("solar", None)
    assert solar.names == (*(f"v{at}" for at in range(2, 9)), "v12")
    assert solar.label_counts.tolist() == [3] * 8
    assert notices == ["solar has 8 rows here, and 1389 in the paper."]


def test_the_gaps_of_anneal_become_a_label(monkeypatch):
    columns = {f"n{at}": pd.Categorical(["y", None]) for at in range(33)}
    serve(monkeypatch, {2: pd.DataFrame({f"x{at}": [1.0, 2.0] for at in range(6)} | columns)}, "n32")
    anneal = load("anneal", None)
    assert [anneal.attributes[6].labels[int(code)] for code in anneal.cells[:, 6]] == ["y", "?"]


def test_without_a_network_the_message_names_the_other_way(monkeypatch):
    def offline(**_):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", offline)
    with pytest.raises(ImputeError, match=r"cannot get iris from OpenML.*--data"):
        load("iris", None)


def test_a_set_without_an_openml_id_is_left_out():
    assert load("soybean-small", None) is None


def test_a_missing_file_and_another_edition_are_refused(tmp_path):
    with pytest.raises(ImputeError, match=r"no file .*tae\.arff"):
        load("tae", tmp_path)
    (tmp_path / "tae.arff").write_bytes((SAMPLES / "iris.arff").read_bytes())
    with pytest.raises(ImputeError, match="0 nominal and 4 other columns, and in the paper 2 and 3"):
        load("tae", tmp_path)


@needs_shared
def test_the_files_have_the_sizes_that_the_papers_list():
    tables = {name: load(name, PAPERS) for name in SOURCES}
    assert {name: len(table) for name, table in tables.items()} == {n: s.rows for n, s in SOURCES.items()}
    inputs = {"cleveland": 25, "heart-statlog": 25, "zoo": 31, "hayes-roth": 15, "led7": 14, "solar": 16}
    assert {name: np.maximum(tables[name].label_counts[:-1], 1).sum() for name in inputs} == inputs
    assert [tables[name].label_counts[-1] for name in ("solar-flare", "wine", "hayes-roth")] == [6, 3, 3]


def test_the_artificial_data_follows_table_ix():
    table = synthetic.artificial(15)
    assert (len(table), table.label_counts.tolist()) == (500, [0, 0, 6, 6, 6, 6, 6, 5])
    assert not np.array_equal(table.cells, synthetic.artificial(16).cells)


def test_outliers_move_their_share_of_the_numbers_far():
    clean = synthetic.artificial(15)
    moves = np.abs(synthetic.with_outliers(clean, 0.04, 0).cells - clean.cells) / clean.cells.std(axis=0)
    assert (moves > 0).sum(axis=0).tolist() == [20, 20, 0, 0, 0, 0, 0, 0]
    assert moves[moves > 0].min() >= 5


def test_half_of_the_432_robots_are_monks():
    assert np.bincount(synthetic.monk1().cells[:, -1].astype(int)).tolist() == [216, 216]
