"""Methods that compare rows with rows need no memory for every pair."""

import tracemalloc

import numpy as np
import pytest

from tests.contract.cases import cases


@pytest.mark.parametrize("name", ["hot-deck", "knn", "lls"])
def test_neighbours_among_100000_rows_fit_in_little_memory(name):
    cells = np.random.default_rng(0).normal(size=(100_000, 3))
    cells[::50, 0] = np.nan
    make = cases()[name]
    make().fit_transform(cells[:200])  # compiling takes memory too
    tracemalloc.start()
    try:
        filled = make().fit_transform(cells)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert not np.isnan(filled).any()
    assert peak < 150e6  # the 2,000 x 100,000 distances alone would take 1,600 MB
