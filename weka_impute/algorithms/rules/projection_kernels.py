"""The smallest weighted move that meets linear constraints, row by row."""

import numpy as np

from weka_impute.learners.compiled import kernel
from weka_impute.table import Floats, Ints, Mask

_DETERMINED = 1e-7  # of its first variance: what is left of it once earlier constraints have fixed a sum


@kernel
def _condition(covariance: Floats, slope: Floats, scratch: Floats, size: int) -> float:
    """Fix `slope @ move`. Leaves in `scratch` the move that raises it by 1; returns 0 if there is none."""
    variance, first = 0.0, 0.0
    for i in range(size):
        scratch[i] = 0.0
    for j in range(size):
        for i in range(size if slope[j] else 0):
            scratch[i] += covariance[j, i] * slope[j]
    for i in range(size):
        variance += slope[i] * scratch[i]
        first += slope[i] * slope[i]
    if not variance > _DETERMINED * first:
        return 0.0
    for i in range(size):
        for j in range(size if scratch[i] else 0):
            covariance[i, j] -= scratch[i] * scratch[j] / variance
    for i in range(size):
        scratch[i] /= variance
    return 1.0


@kernel
def project(
    values: Floats,
    errors: Floats,
    low: Floats,
    high: Floats,
    residuals: Floats,
    bands: Floats,
    is_equation: Mask,
    starts: Ints,
    columns: Ints,
    slopes: Floats,
) -> Floats:
    """Move `values` (columns by rows) in place, and return how far each row moved, in errors.

    An error of 0 marks a known cell, and a residual of NaN a constraint that does not bind in that row. Each
    constraint conditions a normal distribution, as in a Kalman filter: first the equations, which need only
    come within their band; then the inequalities, the most broken first; last the ranges, as far as they can.
    """
    width, count = values.shape
    constraints = len(is_equation)
    covariance, place, opened = np.empty((width, width)), np.empty(width, np.int64), np.empty(width, np.int64)
    move, slope, scratch = np.empty(width), np.empty(width), np.empty(width)
    done, moved = np.empty(constraints + width, np.bool_), np.zeros(count)
    for row in range(count):
        size = 0
        for at in range(width):
            place[at] = -1
            if errors[at, row] > 0:
                place[at], opened[size], move[size] = size, at, 0.0
                size += 1
        for i in range(size):
            done[constraints + i] = False
            for j in range(size):
                covariance[i, j] = 1.0 if i == j else 0.0
        for at in range(constraints):
            done[at] = not np.isfinite(residuals[at, row])
        while True:
            worst, excess, depth = -1, 0.0, 0.0
            for at in range(constraints):
                if done[at]:
                    continue
                residual, norm = residuals[at, row], 0.0
                for term in range(starts[at], starts[at + 1]):
                    if place[columns[term]] >= 0:
                        weight = slopes[term, row] * errors[columns[term], row]
                        residual += weight * move[place[columns[term]]]
                        norm += weight * weight
                if not 0 < norm < np.inf:
                    done[at] = True
                elif is_equation[at]:
                    worst, excess = at, residual - min(max(residual, -bands[at, row]), bands[at, row])
                    break
                elif residual < 0 and residual * residual / norm > depth:
                    worst, excess, depth = at, residual, residual * residual / norm
            for i in range(size if worst < 0 else 0):
                at = opened[i]
                value = values[at, row] + move[i] * errors[at, row]
                beyond = (value - min(max(value, low[at, row]), high[at, row])) / errors[at, row]
                if not done[constraints + i] and abs(beyond) > depth:
                    worst, excess, depth = constraints + i, beyond, abs(beyond)
            if worst < 0:
                break
            done[worst] = True
            for i in range(size):
                slope[i] = 1.0 if worst == constraints + i else 0.0
            if worst < constraints:
                for term in range(starts[worst], starts[worst + 1]):
                    if place[columns[term]] >= 0:
                        slope[place[columns[term]]] = slopes[term, row] * errors[columns[term], row]
            excess *= _condition(covariance, slope, scratch, size)
            for i in range(size):
                move[i] -= excess * scratch[i]
        for i in range(size):
            at = opened[i]
            before, value = values[at, row], values[at, row] + move[i] * errors[at, row]
            if np.isfinite(value):
                values[at, row] = value if abs(value) > 1e-13 * abs(before) else 0.0
                moved[row] = max(moved[row], abs(move[i]))
    return moved
