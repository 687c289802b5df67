"""Tables with more columns than rows: a factor model gives hints, and alone fills most columns."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tests.auto.frames import auto
from weka_impute import from_bytes
from weka_impute.algorithms.stacking import wide
from weka_impute.learners.factors import Factors

NOISE = 0.5


@pytest.fixture(autouse=True)
def few_stacked_columns(monkeypatch):
    monkeypatch.setattr(wide, "_MOST_STACKED", 8)


def factors(rows=100, columns=300, seed=0):
    random = np.random.default_rng(seed)
    signal = random.normal(size=(rows, 4)) @ random.normal(size=(4, columns)) / 2
    return pd.DataFrame(signal + NOISE * random.normal(size=signal.shape)).add_prefix("g")


def with_gaps(truth, share=0.1):
    return truth.mask(np.random.default_rng(1).random(truth.shape) < share)


def errors(truth, holed):
    """The true RMSE at the gaps, and the claimed one."""
    imputer = auto()
    misses = (imputer.fit_transform(holed) - truth).to_numpy()[holed.isna()]
    claimed = pd.DataFrame(imputer.summary_.training.errors).iloc[0]
    return np.sqrt(np.mean(misses**2)), np.sqrt(
        np.average(claimed**2, weights=holed[claimed.index].isna().sum())
    )


def test_a_few_factors_are_filled_within_a_tenth_of_the_noise():
    true, claimed = errors(factors(), with_gaps(factors()))
    assert true < 1.1 * NOISE
    assert claimed == pytest.approx(true, rel=0.05)


def test_each_column_finds_its_partner_among_many():
    first = np.random.default_rng(0).normal(size=(100, 150))
    truth = pd.DataFrame(np.hstack([first, -first]) + 0.1 * factors().to_numpy()).add_prefix("g")
    true, claimed = errors(truth, with_gaps(truth, 0.05))
    assert true < 0.35
    assert claimed == pytest.approx(true, rel=0.25)


@pytest.mark.parametrize(("size", "blocks", "others"), [(6, 1, 0), (240, 1, 0), (20, 10, 0), (50, 2, 0.05)])
def test_columns_that_go_missing_together_do_not_vouch_for_each_other(size, blocks, others):
    truth, random = factors(200), np.random.default_rng(2)
    truth.iloc[:, : size * blocks] += 3 * random.normal(size=(200, blocks)).repeat(size, axis=1)
    holed = with_gaps(truth, others)
    skipped = (random.random((200, blocks)) < 0.3).repeat(size, axis=1)
    holed.iloc[:, : size * blocks] = holed.iloc[:, : size * blocks].mask(skipped)
    true, claimed = errors(truth, holed)
    assert claimed == pytest.approx(true, rel=0.2)


def test_rare_labels_do_not_pair_by_chance():
    holed = with_gaps(pd.DataFrame(np.random.default_rng(0).choice(list("abcdefghijklmnopqrst"), (400, 8))))
    claimed = [error for error, _ in auto().fit(holed).summary_.training.errors.values()]
    assert np.mean(claimed) > 0.91  # 0.95 in truth


def test_empty_rows_are_not_claimed_to_be_known():
    holed = factors(60)
    holed[::4] = np.nan
    true, claimed = errors(factors(60), holed)
    assert claimed == pytest.approx(true, rel=0.3)


def test_copies_of_a_row_do_not_vouch_for_each_other():
    truth, holed = (
        pd.concat([part] * 4, ignore_index=True) for part in (factors(40), with_gaps(factors(40)))
    )
    true, claimed = errors(truth, holed)
    assert claimed == pytest.approx(true, rel=0.2)


def test_labels_amounts_and_zeros_look_like_their_columns_and_have_a_fair_confidence():
    numbers = factors(200)
    labels = numbers.iloc[:, :100].map(lambda value: "yes" if value > 0 else "no")
    counts = (numbers.iloc[:, 100:200] * 5 - 2).clip(lower=0).round()
    truth = pd.concat([labels, counts, np.exp(2 * numbers.iloc[:, 200:])], axis=1)
    holed = with_gaps(truth)
    imputer, gaps = auto().fit(holed), holed.isna().to_numpy()
    filled, chances = imputer.transform(holed), imputer.confidence(holed).to_numpy()
    right = (filled == truth).to_numpy()[:, :100][gaps[:, :100]].mean()
    assert right > 0.75
    assert np.nanmean(chances[:, :100]) == pytest.approx(right, abs=0.04)
    assert np.isnan(chances).tolist() == (~gaps).tolist()
    ours, theirs = (part.iloc[:, 100:200].to_numpy()[gaps[:, 100:200]] for part in (filled, truth))
    assert (ours % 1 == 0).all()
    assert np.mean((ours == 0) == (theirs == 0)) > 0.8
    assert np.nanmedian(np.abs(np.log(filled.iloc[:, 200:] / truth.iloc[:, 200:]))[gaps[:, 200:]]) < 1.1


def test_a_row_gets_the_same_bits_alone_for_any_threads_and_after_saving():
    holed = with_gaps(factors(140).assign(kind=list("ab") * 70))
    holed.iloc[120] = np.nan
    imputer = auto().fit(holed[:100])
    together = imputer.transform(holed[100:])
    assert together.notna().all(axis=None)
    others = [
        pd.concat([imputer.transform(holed[row : row + 1]) for row in range(100, 140)]),
        auto().set_params(n_jobs=3).fit(holed[:100]).transform(holed[100:]),
        from_bytes(imputer.to_bytes()).transform(holed[100:]),
    ]
    for other in others:
        pd.testing.assert_frame_equal(other, together, check_exact=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [2, 3, 7])
@pytest.mark.parametrize("scale", [1, 1e300])
def test_very_few_rows_and_huge_numbers_are_filled(rows, scale):
    holed = pd.concat([factors(rows), with_gaps(factors(2, seed=1), 0.5)], ignore_index=True) * scale
    assert np.isfinite(auto().fit_transform(holed)).all(axis=None)


def test_memory_grows_in_line_with_the_columns():
    def peak(columns):
        cells = with_gaps(factors(30, columns)).to_numpy(np.float32)
        tracemalloc.start()
        Factors(cells, np.arange(columns), np.ones(30), 0)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(12_000) < 3 * peak(4000)
