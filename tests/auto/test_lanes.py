"""Each operation on vectors of lanes against NumPy, bit for bit."""

import operator

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from weka_impute.learners import lanes
from weka_impute.learners.lanes import LANES, get, load, put, spread, where

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(2, LANES)).astype(np.float32)
B[:4] = A[:4]
BYTES = np.append(RANDOM.integers(256, size=LANES - 2), [0, 255]).astype(np.uint8)


def apply(operation, vector, *others, dtype=np.float32):
    """`operation` on arrays that are loaded as vectors, and on scalars."""
    unary = numba.njit(lambda out, a: put(operation(load(a, 0)), out, 0))
    with_scalar = numba.njit(lambda out, a, b: put(operation(load(a, 0), b), out, 0))
    binary = numba.njit(lambda out, a, b: put(operation(load(a, 0), load(b, 0)), out, 0))
    out = np.empty((1, LANES), dtype)
    (unary if not others else binary if np.ndim(others[0]) else with_scalar)(out, vector, *others)
    return out[0]


@pytest.mark.parametrize("other", [B, np.float32(0.3), 3], ids=["vector", "float", "integer"])
@pytest.mark.parametrize(
    ("ours", "numpys"),
    [
        (operator.add, np.add),
        (operator.sub, np.subtract),
        (operator.mul, np.multiply),
        (operator.truediv, np.divide),
        (lanes.lower_of, np.minimum),
        (lanes.higher_of, np.maximum),
    ],
)
def test_arithmetic(ours, numpys, other):
    assert_array_equal(apply(ours, A, other), numpys(A, other), strict=True)


@pytest.mark.parametrize("compare", [operator.lt, operator.le])
@pytest.mark.parametrize(
    ("a", "b"), [(np.where(A > 1, np.nan, A), B), (A, A[0]), (BYTES, BYTES[::-1].copy()), (BYTES, BYTES[0])]
)
def test_comparisons_choose_lanes_with_bytes_unsigned_and_nan_false(compare, a, b):
    choose = numba.njit(lambda x, y: where(compare(x, y), spread(2.5), -1))
    assert_array_equal(apply(choose, a, b), np.where(compare(a, b), 2.5, -1))


def test_bytes_and_floats_convert():
    assert_array_equal(apply(lanes.to_floats, BYTES), BYTES)
    assert_array_equal(apply(lanes.to_bytes, BYTES + np.float32(0.9), dtype=np.uint8), BYTES)


def test_a_vector_loads_from_any_position_and_gives_each_lane():
    values, lane = np.concatenate([A, B]), numba.njit(lambda x, start, at: lanes.lane_of(load(x, start), at))
    assert [lane(values, 5, at) for at in range(LANES)] == values[5 : 5 + LANES].tolist()


def test_get_and_put_index_as_numpy_does():
    source = RANDOM.normal(size=(3, 4, LANES)).astype(np.float32)
    out, expected = np.zeros((2, 2, 3, 5, LANES), np.float32)
    numba.njit(lambda a, b, i: put(get(a, 2, i), b, 1, i, 4))(source, out, np.uint8(1))
    expected[1, 1, 4] = source[2, 1]
    assert_array_equal(out, expected)


def test_the_best_lane_is_the_first_of_the_largest():
    best = numba.njit(lambda x: lanes.best_lane(load(x, 0)))
    rows = np.vstack([RANDOM.integers(9, size=(50, LANES)), np.eye(LANES), np.zeros(LANES)]).astype(
        np.float32
    )
    assert [best(row) for row in rows] == rows.argmax(axis=1).tolist()


@pytest.mark.parametrize(("ours", "numpys"), [(lanes.sum_across, np.sum), (lanes.max_across, np.max)])
def test_reductions_combine_the_lanes_that_are_a_stride_apart(ours, numpys):
    whole = BYTES - np.float32(200)  # so that the order of a sum does not matter
    for stride in (1, 2, 4, 8, 16, 32):
        expected = np.tile(numpys(whole.reshape(-1, stride), axis=0), LANES // stride)
        assert_array_equal(apply(ours, whole, stride), expected)


def test_the_rough_logarithm_is_as_close_as_it_says():
    log = numba.njit(lambda x, row: put(lanes.rough_log(get(x, row)), x, row))
    values = np.geomspace(1e-30, 1e30, 500 * LANES, dtype=np.float32).reshape(-1, LANES)
    expected = np.log(values)
    for row in range(len(values)):
        log(values, row)
    assert np.abs(values - expected).max() < 0.006
