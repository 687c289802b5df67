import numpy as np
import pytest

from tests.support import SAMPLES, SHARED, needs_shared
from weka_impute import ImputeError
from weka_impute.studies import synthetic
from weka_impute.studies.datasets import SOURCES, load

PAPERS = SHARED / "data" / "papers"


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
