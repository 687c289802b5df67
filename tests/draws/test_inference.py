"""Pooled estimates are unbiased, by one large table of each design, and their intervals cover."""

import numpy as np
import pytest

from benchmarks.designs import DESIGNS
from benchmarks.draws import simulate
from weka_impute import draw

# The rows or groups that bring an estimate's standard error to about 2% of the truth.
SIZES = {"binary": 20_000, "ordinal": 6000, "steep": 2000, "skewed": 12_000, "zeros": 12_000, "square": 4000}
SIZES |= {"schools": 2000, "dropout": 6000, "interaction": 16_000, "survival": 14_000, "parabola": 6000}
SIZES |= {
    "product": 10_000,
    "counts": 2000,
    "nominal": 20_000,
    "risk": 20_000,
    "growth": 2000,
    "clinics": 3000,
    "costs": 4000,
    "waits": 12_000,
    "step": 6000,
    "clumps": 4000,
}


@pytest.mark.parametrize("name", SIZES)
def test_an_estimate_is_unbiased(name):
    design = DESIGNS[name]
    table = design.make(np.random.default_rng(0), SIZES[name])
    estimates = [design.analyse(drawn)[0] for drawn in draw(table, 2, n_jobs=1, **design.options)]
    assert np.mean(estimates) == pytest.approx(design.truth, rel=0.07)


@pytest.mark.parametrize("name", ["plain", "product-covariate"])
def test_intervals_cover(name):
    bias, coverage = simulate(DESIGNS[name], n_tables=30, n_draws=4)
    assert abs(bias) < 0.08
    assert coverage > 0.85
