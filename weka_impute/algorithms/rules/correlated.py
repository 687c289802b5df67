"""What correlation alone would do. A rule is believed only where a Gaussian copula would often break it."""

import math
from functools import cache, lru_cache

import numpy as np

from weka_impute.table import Floats

_DRAWS = 4096


@lru_cache(maxsize=8)
def ranks(correlation: float) -> tuple[Floats, Floats]:
    """Many pairs of ranks between 0 and 1, of two normal variables with this correlation."""
    first, noise = _normals()
    second = correlation * first + math.sqrt(max(1 - correlation**2, 0)) * noise
    result = np.empty(_DRAWS)
    result[np.argsort(second)] = evenly = (np.arange(_DRAWS) + 0.5) / _DRAWS
    return evenly, result


def share_below(upper: Floats, lower: Floats) -> float:
    """How often `upper` would be below `lower`, given their distributions and their rank correlation."""
    ordered = np.sort(upper), np.sort(lower)
    places = [
        np.searchsorted(o, v) + np.searchsorted(o, v, "right")
        for o, v in zip(ordered, (upper, lower), strict=True)
    ]
    correlation = 2 * math.sin(math.pi / 6 * np.nan_to_num(np.corrcoef(places)[0, 1]))
    high, low = (o[(r * len(o)).astype(np.intp)] for o, r in zip(ordered, ranks(correlation), strict=True))
    return float(np.mean(high < low))


@cache
def _normals() -> tuple[Floats, Floats]:
    first, noise = np.random.default_rng(0).normal(size=(2, _DRAWS))
    return np.sort(first), noise
