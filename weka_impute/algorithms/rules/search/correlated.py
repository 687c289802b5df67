"""What correlation alone would do. A rule is believed only where a Gaussian copula would often break it."""

import math
from functools import cache, lru_cache

import numpy as np

from weka_impute.table import Floats

_DRAWS = 4096


@lru_cache(maxsize=8)
def ranks(correlation: float) -> tuple[Floats, Floats]:
    """Many pairs of ranks, from 0 to below 1, of normal variables so correlated. The first are in order."""
    first, noise = _normals()
    second = correlation * first + math.sqrt(max(1 - correlation**2, 0)) * noise
    return _uniform(first), _uniform(second)


def share_below(upper: Floats, lower: Floats) -> float:
    """How often `upper` would be below `lower`, given their distributions and their rank correlation."""
    ordered = np.sort(upper), np.sort(lower)
    places = [
        np.searchsorted(o, v) + np.searchsorted(o, v, "right")
        for o, v in zip(ordered, (upper, lower), strict=True)
    ]
    a, b = np.array(places, dtype=float) - len(upper)
    correlation = 2 * math.sin(math.pi / 6 * (a @ b) / (math.sqrt((a @ a) * (b @ b)) or 1))
    high, low = (o[(r * len(o)).astype(np.intp)] for o, r in zip(ordered, ranks(correlation), strict=True))
    return float(np.mean(high < low))


def _uniform(normal: Floats) -> Floats:
    """The normal distribution function, to three decimals."""
    return 0.5 + 0.49999 * np.tanh(normal * (0.7979 + 0.03568 * normal**2))


@cache
def _normals() -> tuple[Floats, Floats]:
    first, noise = np.random.default_rng(0).normal(size=(2, _DRAWS))
    return np.sort(first), noise
