"""Ridge regression for 8 folds and 4 penalties at once, one pair in each of 32 lanes."""

from typing import Any

import numpy as np

from weka_impute.learners.compiled import kernel
from weka_impute.learners.lanes import LANES, get, higher_of, lane_of, put, spread, sum_across

Array = Any
PENALTIES, FOLDS = 4, 8  # lane l has penalty l % PENALTIES, and leaves out fold l // PENALTIES
_LEAST_VARIANCE = 0.25  # for the penalty, so that a rare dummy's slope is held back most
_ROUNDING = 1e-5  # of a sum of squares; keeps copied columns apart in float32
_NOTHING = 1e-3  # rows; keeps a fold finite that has all the rows


@kernel(_nrt=False)
def _add_products(sample: Any, row: Array, products: Array) -> None:
    """For each fold, the sums of products of 1, the inputs and the outputs."""
    inputs, outputs, weights, folds = sample
    width = inputs.shape[1]
    row[0, 0] = 1
    for index in range(len(inputs)):
        for place in range(1, products.shape[1]):
            value = inputs[index, place - 1] if place <= width else outputs[index, place - 1 - width]
            row[place >> 5, place & 31] = value
        fold = folds[index] % FOLDS
        for block in range(len(row)):
            weighted = get(row, block) * weights[index]
            for place in range(block * LANES, products.shape[1]):
                total = get(products, fold, place, block) + weighted * row[place >> 5, place & 31]
                put(total, products, fold, place, block)


@kernel(_nrt=False)
def _solve(products: Array, members: Array, penalties: Array, factor: Array, slopes: Array) -> None:
    """By L D L' factors. A row of `factor` has L before the diagonal, and a column has L D above it."""
    size = len(slopes)
    for place in range(len(factor)):
        for before in range(min(place + 1, size)):
            term = spread(0)
            for fold in range(FOLDS):
                term = term + get(members, fold) * products[fold, place, before >> 5, before & 31]
            if before == place:
                count = get(factor, 0, 0) if place else term + _NOTHING
                mean = get(factor, place, 0) if place else spread(0)
                variance = higher_of(term / count - mean * mean, _LEAST_VARIANCE)
                term = term + (get(penalties, 0) * variance + term * _ROUNDING) * min(place, 1) + _NOTHING
            for other in range(before):
                term = term - get(factor, other, place) * get(factor, before, other)
            if before < place:
                put(term / get(factor, before, before), factor, place, before)
            put(term if before < place else higher_of(term, _NOTHING), factor, before, place)
    for output in range(slopes.shape[1]):
        for place in range(size - 1, -1, -1):
            term = get(factor, size + output, place)
            for after in range(place + 1, size):
                term = term - get(factor, after, place) * get(slopes, after, output)
            put(term, slopes, place, output)


@kernel(_nrt=False)
def fit(sample: Any, members: Array, penalties: Array, work: Any, slopes: Array, left_out: Array) -> int:
    """Fill in each lane's slopes and each penalty's out-of-fold predictions, and give the best penalty."""
    inputs, outputs, weights, folds = sample
    row, products, factor = work
    _add_products(sample, row, products)
    _solve(products, members, penalties, factor, slopes)
    losses = spread(0)
    for index in range(len(inputs)):
        fold = folds[index] % FOLDS
        for output in range(outputs.shape[1]):
            guess = get(slopes, 0, output)
            for place in range(inputs.shape[1]):
                guess = guess + get(slopes, place + 1, output) * inputs[index, place]
            miss = guess - outputs[index, output]
            losses = losses + miss * miss * (spread(1) - get(members, fold)) * weights[index]
            for penalty in range(PENALTIES):
                left_out[penalty, index, output] = lane_of(guess, fold * PENALTIES + penalty)
    losses, best = sum_across(losses, PENALTIES), 0
    for penalty in range(PENALTIES):
        best = penalty if lane_of(losses, penalty) < lane_of(losses, best) else best
    return best


@kernel(_nrt=False)
def predict(inputs: Array, slopes: Array, out: Array) -> None:
    for index in range(len(inputs)):
        for output in range(slopes.shape[1]):
            total = np.float64(slopes[0, output])
            for place in range(inputs.shape[1]):
                total += slopes[place + 1, output] * inputs[index, place]
            out[index, output] = total
