"""Rubin's rules: one result from the same analysis of several draws."""

import sys
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from weka_impute.common.svg import Svg
from weka_impute.common.wording import count, listed
from weka_impute.errors import ImputeError
from weka_impute.evaluation.results import Readable, Sheet
from weka_impute.io.containers import is_frame, is_series
from weka_impute.table import Floats

if TYPE_CHECKING:
    import pandas as pd

_INTERCEPTS = ("Intercept", "const")


class JointTest(NamedTuple):
    """An F test."""

    statistic: float
    df1: int
    df2: float
    p_value: float
    relative_increase: float  # of the variance, owing to the gaps


class _Covariances(NamedTuple):
    within: Floats
    between: Floats
    n_draws: int
    df: float  # without gaps


@dataclass(frozen=True, eq=False, repr=False)
class Pooled(Readable):
    """What `pool` returns. Each field is shaped like one draw's estimate: a float, an array or a Series."""

    estimate: Any
    standard_error: Any
    low: Any  # the ends of the confidence interval
    high: Any
    df: Any
    p_value: Any  # two-sided, against an estimate of 0
    missing_information: Any  # the fraction of the information on this estimate that the gaps cost
    within_variance: Any
    between_variance: Any
    _matrices: _Covariances | None = field(default=None, repr=False)
    _confidence: float = field(default=0.95, repr=False)
    _n_draws: int = field(default=0, repr=False)

    @property
    def covariance(self) -> Any:
        """The total covariance matrix of the estimates; a frame if they have names."""
        within, between, m, _ = self._covariances()
        total = within + (1 + 1 / m) * between
        if is_series(self.estimate):
            return sys.modules["pandas"].DataFrame(total, self.estimate.index, self.estimate.index)
        return total

    def test(self, parameters: Any, null: Any = 0.0) -> JointTest:
        """The Wald test D1 (Li, Raghunathan and Rubin 1991) that several estimates all equal `null`.

        `parameters` are names or positions, or a matrix with a row for each contrast. With `df`, the degrees
        of freedom are those of Reiter (2007).

        >>> pooled = pool([[1.0, 0.2], [1.2, 0.1], [0.9, 0.4]], [np.eye(2) / 10] * 3)
        >>> print(f"F = {pooled.test([0, 1]).statistic:.2f}")
        F = 4.28
        """
        from scipy.special import fdtrc

        within, between, m, df = self._covariances()
        contrasts = self._contrasts(parameters)
        within, between, k = (
            contrasts @ within @ contrasts.T,
            contrasts @ between @ contrasts.T,
            len(contrasts),
        )
        if np.size(null) not in (1, k):
            raise ImputeError(f"null must be one number, or one for each of the {k} parameters")
        sizes = np.sqrt(within.diagonal())
        if not sizes.all() or np.linalg.matrix_rank(within / np.outer(sizes, sizes)) < k:
            raise ImputeError("the parameters to test repeat each other or have no variance: leave some out")
        offsets = contrasts @ np.asarray(self.estimate) - np.asarray(null)
        increase = float((1 + 1 / m) * np.trace(np.linalg.solve(within, between)) / k)
        statistic = float(offsets @ np.linalg.solve(within, offsets) / (k * (1 + increase)))
        df2 = _joint_freedom(k, k * (m - 1), increase, df)
        return JointTest(statistic, k, df2, float(fdtrc(k, min(df2, 1e10), statistic)), increase)

    def to_frame(self) -> "pd.DataFrame":
        """A pandas frame with a row for each estimate."""
        import pandas as pd

        columns = {part.name: getattr(self, part.name) for part in fields(self) if part.repr}
        return pd.DataFrame(columns, index=[0] if isinstance(self.estimate, float) else None)

    def findings(self) -> list[str]:
        return [f"Pooled over {count(self._n_draws, 'draw')}, with {100 * self._confidence:g}% intervals."]

    def sheets(self) -> dict[str, Sheet]:
        headers = ("term", "estimate", "std. error", "low", "high", "df", "p", "missing information")
        parts = self.estimate, self.standard_error, self.low, self.high, self.df, self.p_value
        columns = [np.ravel(part).tolist() for part in (*parts, self.missing_information)]
        rows = list(zip(self._terms(), *columns, strict=True))
        formats = {"df": ",.1f", "p": "p", "missing information": ".1%"}
        note = "Missing information is the share of the information on an estimate that the gaps cost."
        return {
            "estimates": Sheet("Estimates", headers, rows, formats, note, rest="to_frame() has them all.")
        }

    def plot(self) -> Svg:
        """The estimates with their intervals, without an intercept, which would squeeze the others."""
        from weka_impute.evaluation.report.table_plots import interval_plot

        ends = zip(*map(np.ravel, (self.low, self.estimate, self.high)), strict=True)
        intervals = dict(zip(self._terms(), ends, strict=True))
        slopes = {term: interval for term, interval in intervals.items() if term not in _INTERCEPTS}
        return interval_plot(slopes or intervals, f"estimate and {100 * self._confidence:g}% interval")

    def _terms(self) -> list[str]:
        terms = self.estimate.index if is_series(self.estimate) else range(np.size(self.estimate))
        return list(map(str, terms))

    def _covariances(self) -> _Covariances:
        if self._matrices is None:
            raise ImputeError("this needs covariances: give pool fitted results, or a matrix for each draw")
        return self._matrices

    def _contrasts(self, parameters: Any) -> Floats:
        size = len(self.estimate)
        names = list(self.estimate.index) if is_series(self.estimate) else []
        chosen = [parameters] if np.ndim(parameters) == 0 else list(parameters)
        if chosen and np.ndim(chosen[0]) and not isinstance(chosen[0], tuple):
            if np.shape(chosen)[1] != size:
                raise ImputeError(f"a contrast needs a number for each of the {size} estimates")
            return np.array(chosen, dtype=np.float64)
        unknown = [name for name in chosen if name not in names and name not in range(size)]
        if unknown or not chosen:
            known = listed(list(map(repr, names)), 12) or f"at the positions 0 to {size - 1}"
            raise ImputeError(f"cannot test {(unknown or ['nothing'])[0]!r}: the estimates are {known}")
        return np.eye(size)[[names.index(name) if name in names else int(name) for name in chosen]]


def pool(
    estimates: Any, variances: Any = None, *, df: float | None = None, confidence: float = 0.95
) -> Pooled:
    """Combine one estimate and its variance (the squared standard error) from each draw.

    Or give only a list of fitted statsmodels results, whose coefficients, covariances and `df` are then used.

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
    estimates = _by_draw(estimates, "estimates")
    if variances is None:
        estimates, variances, own_df = _from_results(estimates)
        df = df or own_df
    variances = _by_draw(variances, "variances")
    names = estimates[0].index if estimates and is_series(estimates[0]) else None
    values, given = _stack(estimates, names, "estimates"), _stack(variances, names, "variances")
    spreads, matrices = _checked_variances(values, given), None
    if given.ndim > spreads.ndim:
        scatter = np.atleast_2d(np.cov(values - values[0], rowvar=False))
        matrices = _Covariances(given.mean(axis=0), scatter, len(values), df or np.inf)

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
    parts: tuple[Any, ...] = (
        estimate,
        error,
        estimate - reach,
        estimate + reach,
        freedom,
        p_value,
        lost,
        within,
        between,
    )
    if names is not None:
        parts = tuple(sys.modules["pandas"].Series(part, index=names) for part in parts)
    elif values.ndim == 1:
        parts = tuple(map(float, parts))
    return replace(Pooled(*parts), _matrices=matrices, _confidence=confidence, _n_draws=m)


def _from_results(results: list[Any]) -> tuple[list[Any], list[Any], float | None]:
    """The coefficients and covariances of statsmodels results, and the least of their degrees of freedom."""
    import pandas as pd

    estimates, covariances, freedoms = [], [], []
    for result in results:
        if not (hasattr(result, "params") and hasattr(result, "cov_params")):
            raise ImputeError(
                f"without variances, pool takes fitted statsmodels results, not a {type(result).__name__}: "
                "call fit(), or give the estimates and their variances"
            )
        values, covariance = np.ravel(result.params, order="F"), result.cov_params()
        names = covariance.index if is_frame(covariance) else getattr(result.model, "exog_names", None)
        names = names if names is not None and len(names) == len(values) else None
        estimates.append(pd.Series(values, names))
        covariances.append(pd.DataFrame(np.asarray(covariance), names, names))
        # The information of a Cox model lies in its events.
        events = getattr(result.model, "status", None)
        freedoms.append(getattr(result, "df_resid", np.inf) if events is None else events.sum() - len(values))
    return estimates, covariances, max(float(min(freedoms, default=1)), 1)


def _joint_freedom(k: int, t: int, increase: float, df: float) -> float:
    with np.errstate(divide="ignore"):
        inverse = np.divide(1, max(increase, 0))
    large = (
        4 + (t - 4) * (1 + (1 - 2 / t) * inverse) ** 2 if t > 4 else t * (1 + 1 / k) * (1 + inverse) ** 2 / 2
    )
    if np.isinf(df):
        return float(large)
    complete, a = (df + 1) / (df + 3) * df, increase * t / max(t - 2, 1)
    two, four = complete - 2 * (1 + a), complete - 4 * (1 + a)
    if t <= 4 or four <= 0:  # where Reiter's expansion is undefined, the two are joined as for one estimate
        return float(1 / (1 / large + (1 + increase) / complete))
    terms = (
        two / (1 + a) ** 2
        + 8 * two / ((1 + a) * four)
        + 4 / (1 + a)
        + 4 / two
        + 16 * two / four**2
        + 8 / four
    )
    return float(4 + four / (1 + a**2 * terms / (t - 4)))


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


def _checked_variances(values: Floats, spreads: Floats) -> Floats:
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
    return spreads
