"""From fills of cells whose truth is known to a column's estimated error, and to calibrated chances."""

from collections.abc import Callable

import numpy as np

from weka_impute.algorithms.stacking.form import Form
from weka_impute.algorithms.stacking.member import Target
from weka_impute.table import Floats, Mask

_SUREST = 0.995  # a raw score beyond this says no more
_PULL = 3.0  # how hard a calibration is held to leaving the first score as it is
_STEPS, _SETTLED = 12, 0.01


def misses_of(target: Target, form: Form, fills: Floats, truth: Floats) -> Floats:
    """For each cell, 1 for a wrong label, or the distance from the number as it would be written."""
    if target.n_labels:
        return (fills != truth).astype(np.float64)
    fills = form.support.snap(fills) if form.is_plausible else fills
    return np.asarray(np.minimum(np.abs(fills / 2 - truth / 2), 8e307) * 2)


def are_hits(misses: Floats, truth: Floats, tolerance: float) -> Mask:
    """Whether numbers missed by at most so many standard deviations."""
    unit = _unit(truth)
    return np.asarray(misses / unit <= tolerance * (truth / unit).std())


def estimate_errors(target: Target, truth: Floats, misses: Floats, shares: Floats) -> tuple[float, float]:
    """Of the fills, and of the mean or mode: the RMSE, or the share of wrong labels."""
    if target.n_labels:
        return float((misses * shares).sum()), float(shares[truth != target.mean.argmax()].sum())
    unit = _unit(truth)
    scaled = np.array([misses, truth]) / unit
    scaled[1] -= scaled[1].sum() / len(truth)
    ours, theirs = np.sqrt((np.square(scaled) * shares).sum(axis=1)) * unit
    return float(ours), float(theirs)


def _unit(values: Floats) -> float:
    """In which no square overflows."""
    return float(np.abs(values).max() or 1)


def calibration(scores: list[Floats], hits: Mask, weights: Floats) -> Callable[[list[Floats]], Floats]:
    """Platt scaling: a line in log odds, fitted by Newton's method with bounded steps."""

    def chances(scores: list[Floats]) -> Floats:
        return np.asarray(1 / (1 + np.exp(-line[0] - sum(map(np.multiply, line[1:], scores)))))

    inputs = np.column_stack([np.ones(len(hits)), *scores])
    line = identity = np.eye(inputs.shape[1])[1]
    for _ in range(_STEPS):
        now = chances(scores)
        slope = np.einsum("r,ra->a", (now - hits) * weights, inputs) + _PULL * (line - identity)
        curve = np.einsum("r,ra,rb->ab", now * (1 - now) * weights, inputs, inputs)
        step = np.linalg.solve(curve + _PULL * np.eye(len(line)), slope)
        line = line - step / max(1, 2 * (size := np.abs(step).max()))
        if size < _SETTLED:
            break
    return chances


def log_odds(scores: Floats) -> Floats:
    bounded = scores.clip(1 - _SUREST, _SUREST)
    return np.log(bounded / (1 - bounded))
