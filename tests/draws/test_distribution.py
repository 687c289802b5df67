import numpy as np
import pytest

from benchmarks import designs
from benchmarks.draws import calibration
from benchmarks.yardstick import hide
from tests.support import table_of
from weka_impute import draw
from weka_impute.io.containers import to_table


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def drawn_gaps(rows, columns, n_draws=3):
    """The last third of the rows, with these columns hidden and then drawn, for all draws together."""
    holed, start = np.array(rows), len(rows) * 2 // 3
    holed[start:, columns] = np.nan
    return np.vstack([table[start:] for table in draw(holed, n_draws, n_jobs=1)])


def test_a_curve_and_the_noise_around_it_are_kept(rng):
    x = rng.uniform(-2, 2, 900)
    x, y = drawn_gaps(np.column_stack([x, x**2 + rng.normal(0, 0.3, 900)]), [1]).T
    assert 0.26 < np.std(y - x**2) < 0.42


def test_noise_stays_where_it_belongs(rng):
    x, error = rng.normal(size=(2, 900))
    x, y = drawn_gaps(np.column_stack([x, np.where(x > 0, 1, 0.05) * error]), [1]).T
    assert np.std(y[x < -0.3]) < 0.2
    assert np.std(y[x > 0.3]) == pytest.approx(1, abs=0.2)


def test_few_draws_fall_between_two_clumps(rng):
    a, b = rng.uniform(-2, 2, (2, 900))
    upper = rng.random(900) < 0.5 + 0.5 * np.sin(2.5 * a) * np.sin(2.5 * b)
    y = drawn_gaps(np.column_stack([a, b, 8 * upper + 0.3 * rng.normal(size=900)]), [2])[:, 2]
    assert np.mean(abs(y - 4) < 2.5) < 0.03
    assert np.mean(y > 4) == pytest.approx(0.5, abs=0.08)


def test_draws_from_leaves_vary_as_much_as_they_err(rng):
    true = to_table(designs.clumps(np.random.default_rng(1), 1200).dropna())
    totals = sum(
        calibration(true, [table.cells for table in draw(hide(true, seed=seed), 5, n_jobs=1)])
        for seed in range(8)
    )
    assert 0.6 < totals[0] / totals[1] < 1.5


def test_a_step_stays_sharp(rng):
    x = rng.uniform(-1, 1, 900)
    x, y = drawn_gaps(np.column_stack([x, (x > 0.2) + 0.5 * rng.normal(size=900)]), [1]).T
    assert y[(x > 0.22) & (x < 0.4)].mean() - y[(x > 0) & (x < 0.18)].mean() > 0.8


def test_an_interaction_is_kept(rng):
    a, b = rng.choice([-1.0, 1.0], (2, 600))
    a, b, product = drawn_gaps(np.column_stack([a, b, a * b]), [2]).T
    assert np.mean(product == a * b) > 0.97


@pytest.mark.parametrize("noise", [0.1, 1])
def test_two_gaps_of_one_row_keep_their_relation_and_their_spread(rng, noise):
    z, x, error = rng.normal(size=(3, 900))
    _, x, y = drawn_gaps(np.column_stack([z, x, x + noise * error]), [1, 2]).T
    assert np.std(y - x) == pytest.approx(noise, rel=0.25)
    assert np.std(x) == pytest.approx(1, abs=0.12)


def test_two_missing_labels_of_one_row_agree_and_keep_their_shares(rng):
    labels = [*rng.choice(["a", "b", "c"], 400, p=[0.5, 0.3, 0.2]).tolist(), *[None] * 400]
    table = table_of(x=rng.normal(size=800).tolist(), first=labels, second=labels)
    _, first, second = np.vstack([drawn.cells[400:] for drawn in draw(table, 3)]).T
    assert np.mean(first == second) > 0.98
    assert np.mean(first == table.attributes[1].labels.index("a")) == pytest.approx(0.5, abs=0.09)


def test_a_spike_at_zero_keeps_its_share(rng):
    x = rng.normal(size=900)
    amount = np.where(rng.random(900) < 0.5, 0, np.exp(2 * x + rng.normal(size=900)))
    assert np.mean(drawn_gaps(np.column_stack([x, amount]), [1])[:, 1] == 0) == pytest.approx(0.5, abs=0.08)


def test_rows_with_equal_predictors_draw_on_all_of_their_donors(rng):
    group = rng.integers(2, size=900)
    group, y = drawn_gaps(np.column_stack([group, 3 * group + rng.normal(size=900)]), [1]).T
    assert np.std(y - 3 * group) == pytest.approx(1, abs=0.12)
    assert len(np.unique(y)) > 250


@pytest.mark.parametrize("n_labels", [4, 50])
def test_labels_follow_their_predictors(rng, n_labels):
    x = rng.integers(n_labels, size=1500)
    labels = [f"l{k}" if row < 1000 else None for row, k in enumerate(x)]
    (drawn,) = draw(table_of(x=x.tolist(), c=labels), 1)
    found = np.array(drawn.attributes[1].labels)[drawn.cells[1000:, 1].astype(int)]
    assert np.mean(found == [f"l{k}" for k in x[1000:]]) > 0.9


def test_unpredictable_labels_keep_their_weighted_shares(rng):
    labels = [*rng.choice(["a", "b", "c"], 600).tolist(), *[None] * 600]
    weights = [4 if label == "a" else 1 for label in labels]
    draws = draw(table_of(weights=weights, x=rng.normal(size=1200).tolist(), c=labels), 5)
    code = draws[0].attributes[1].labels.index("a")
    assert np.mean([table.cells[600:, 1] == code for table in draws]) == pytest.approx(2 / 3, abs=0.07)


def test_draws_carry_the_uncertainty_of_the_model(rng):
    rows = rng.normal(size=(2050, 2))
    rows[50:, 1] = np.nan
    means = [table[50:, 1].mean() for table in draw(rows, 40, n_jobs=1)]
    # 50 donors leave the mean uncertain by 0.14; chance in 2,000 draws alone would give 0.02.
    assert 0.1 < np.std(means) < 0.22
