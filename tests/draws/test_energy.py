import tracemalloc

import numpy as np
import pytest

from tests.support import table_of
from weka_impute.errors import ImputeError
from weka_impute.evaluation.energy import energy_distance


def mixed(rows, n_labels, seed):
    rng = np.random.default_rng(seed)
    return {"x": rng.normal(size=rows).tolist(), "c": [f"l{k}" for k in rng.integers(n_labels, size=rows)]}


@pytest.mark.parametrize("n_labels", [3, 80])
def test_it_equals_the_definition(n_labels):
    a, b = mixed(50, n_labels, 0), mixed(40, n_labels, 1)

    def mean_distance(first, second):
        apart = np.subtract.outer(first["x"], second["x"]) / np.std(a["x"])
        return np.sqrt(apart**2 + (np.array(first["c"])[:, None] != second["c"])).mean()

    expected = 2 * mean_distance(a, b) - mean_distance(a, a) - mean_distance(b, b)
    assert energy_distance(table_of(**a), table_of(c=b["c"], x=b["x"])) == pytest.approx(expected, abs=1e-7)


def test_a_broken_relation_counts_although_each_column_is_the_same():
    x = np.linspace(0, 1, 50).tolist()
    assert energy_distance(table_of(x=x, y=x), table_of(x=x[::-1], y=x[::-1])) < 1e-7
    assert energy_distance(table_of(x=x, y=x), table_of(x=x, y=x[::-1])) > 0.3


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    assert energy_distance([[0.0], [2 * unit]], [[unit], [unit]]) == pytest.approx(1)


def test_a_gap_is_a_value_of_its_own():
    holed = table_of(x=[0, None, 2], c=["a", "b", None])
    assert energy_distance(holed, holed) == 0
    assert energy_distance(holed, table_of(x=[0, 1, 2], c=["a", "b", None])) > 0.1
    assert energy_distance(holed, table_of(x=[0, None, 2], c=["a", "b", "b"])) > 0.1


def test_a_weight_counts_as_repeated_rows():
    assert energy_distance(table_of(x=[0, 0, 0, 1]), table_of(x=[0, 1], weights=[3, 1])) < 1e-7


def test_memory_does_not_grow_with_the_pairs_of_rows():
    a, b = np.random.default_rng(0).normal(size=(2, 3000, 3))
    tracemalloc.start()
    energy_distance(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 3000


def test_long_tables_are_sampled_at_the_same_rows():
    rows = np.random.default_rng(0).normal(size=(500, 2))
    assert energy_distance(rows, rows, max_rows=50) == 0
    assert energy_distance(rows, rows[::-1], max_rows=50) > 1e-3


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (table_of(x=[1], y=[1]), "'y' is in only one table"),
        (table_of(x=["a"]), "'x' is numeric in one table and nominal"),
        (table_of(x=[]), "at least one row"),
    ],
)
def test_tables_that_cannot_be_compared_are_refused(other, message):
    with pytest.raises(ImputeError, match=message):
        energy_distance(table_of(x=[1, 2]), other)
