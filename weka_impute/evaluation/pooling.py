"""Rubin's rules: one result from the same analysis of several draws."""

import sys
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io.containers import is_frame, is_series
from weka_impute.table import Floats


@dataclass(frozen=True, eq=False)
class Pooled:
    """Each field is shaped like one draw's estimate: a float, an array, or a pandas Series."""

    estimate: Any
    standard_error: Any
    low: Any  # the ends of the confidence interval
    high: Any
    df: Any
    p_value: Any  # two-sided, against an estimate of 0
    missing_information: Any  # the fraction of the information on this estimate that the gaps cost
    within_variance: Any
    between_variance: Any

    def to_frame(self) -> Any:
        """A pandas frame with a row for each estimate."""
        import pandas as pd

        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return pd.DataFrame(columns, index=[0] if isinstance(self.estimate, float) else None)


def pool(estimates: Any, variances: Any, *, df: float | None = None, confidence: float = 0.95) -> Pooled:
    """Combine one estimate and its variance (the squared standard error) from each draw.

    An estimate is a number or a vector, such as a regression's coefficients. A vector's variances are a
    vector too, or its covariance matrix. Pandas Series are matched by name. `df` is the degrees of freedom
    that the analysis would have without gaps, such as rows less coefficients; None means a large sample.

    With m draws, the total variance is the mean of the variances plus (1 + 1/m) times the variance of the
    estimates (Rubin 1987), and the degrees of freedom are those of Barnard and Rubin (1999). The rules
    assume a roughly normal estimate: pool an odds ratio as its logarithm, and a correlation as Fisher's z.

    >>> pooled = pool([1.0, 1.2, 1.4], [0.04, 0.05, 0.06], df=48)
    >>> print(f"{pooled.estimate:.2f} ({pooled.low:.2f} to {pooled.high:.2f}), df {pooled.df:.1f}")
    1.20 (0.40 to 2.00), df 5.6
    """
    from scipy.special import stdtr, stdtrit

    if not 0 < confidence < 1:
        raise ImputeError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r}")
    if df is not None and not df > 0:
        raise ImputeError(f"df must be above 0, or None for a large sample, not {df!r}")
    estimates, variances = _by_draw(estimates, "estimates"), _by_draw(variances, "variances")
    names = estimates[0].index if estimates and is_series(estimates[0]) else None
    values, spreads = _checked(_stack(estimates, names, "estimates"), _stack(variances, names, "variances"))

    m, estimate, within = len(values), values.mean(axis=0), spreads.mean(axis=0)
    between = (values - values[0]).var(axis=0, ddof=1)  # exactly 0 if the draws agree
    total = within + (1 + 1 / m) * between
    error = np.sqrt(total)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.where(total > 0, (1 + 1 / m) * between / total, 0)
        observed = np.inf if df is None or np.isinf(df) else (df + 1) / (df + 3) * df * (1 - share)
        freedom = 1 / (share**2 / (m - 1) + np.divide(1, observed))
        # With no degrees of freedom left, the draws say nothing.
        reach = np.where(freedom > 0, stdtrit(freedom, (1 + confidence) / 2) * error, np.inf)
        p_value = np.where((freedom > 0) & (estimate != 0), 2 * stdtr(freedom, -abs(estimate) / error), 1.0)
    lost = share + (1 - share) * 2 / (freedom + 3)
    parts = (estimate, error, estimate - reach, estimate + reach, freedom, p_value, lost, within, between)
    if names is not None:
        return Pooled(*(sys.modules["pandas"].Series(part, index=names) for part in parts))
    return Pooled(*(part if values.ndim > 1 else float(part) for part in parts))


def _by_draw(values: Any, what: str) -> list[Any]:
    if is_frame(values):
        return [row for _, row in values.iterrows()]
    try:
        return list(values)
    except TypeError:
        raise ImputeError(f"{what} must be a list with one entry for each draw, not {values!r}") from None


def _stack(draws: list[Any], names: Any, what: str) -> Floats:
    if names is not None:
        draws = [_in_order(draw, names, what) for draw in draws]
    try:
        return np.array([np.asarray(draw, dtype=np.float64) for draw in draws])
    except (TypeError, ValueError):
        raise ImputeError(f"{what} must be numbers, equally many for each draw") from None


def _in_order(draw: Any, names: Any, what: str) -> Any:
    if not (is_series(draw) or is_frame(draw)):
        return draw
    if all(axis.equals(names) for axis in draw.axes):
        return draw
    if odd := [name for axis in draw.axes for name in axis.symmetric_difference(names, sort=False)]:
        raise ImputeError(f"{odd[0]!r} is not in the {what} of every draw: fit the same terms to each")
    return draw.loc[names] if draw.ndim == 1 else draw.loc[names, names]


def _checked(values: Floats, spreads: Floats) -> tuple[Floats, Floats]:
    if len(values) < 2:
        raise ImputeError(f"pooling needs the estimates of at least 2 draws, not {len(values)}")
    if values.ndim == 2 and spreads.shape == (*values.shape, values.shape[1]):
        spreads = np.diagonal(spreads, axis1=1, axis2=2)
    if values.shape != spreads.shape:
        raise ImputeError(
            f"estimates of shape {values.shape} do not go with variances of shape {spreads.shape}: give "
            "one variance for each estimate, with the draws first"
        )
    for problem, found in {
        "an estimate that is not finite": ~np.isfinite(values),
        "a variance that is negative or not finite": ~(np.isfinite(spreads) & (spreads >= 0)),
    }.items():
        if found.any():
            raise ImputeError(f"draw {np.argwhere(found)[0, 0] + 1} has {problem}: check its analysis")
    return values, spreads
