"""Tables with known truths, gaps that are missing at random, and the analyses that estimate the truths."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

Estimate = tuple[float, float, float]  # value, variance, degrees of freedom


class Design(NamedTuple):
    make: Callable[[np.random.Generator], pd.DataFrame]
    analyse: Callable[[pd.DataFrame], Estimate]
    truth: float
    options: dict[str, Any] = {}  # noqa: RUF012
    tuned: str = "norm"  # the setting of mice.R that suits the design best


def hide(rng, frame, name, log_odds):
    return frame.assign(**{name: frame[name].mask(rng.random(len(frame)) < expit(log_odds))})


def _matrix(columns):
    return np.column_stack([*(np.asarray(c, float) for c in columns), np.ones(len(columns[0]))])


def linear(y, *columns) -> Estimate:
    """The coefficient of the first column, here and below."""
    x, y = _matrix(columns), np.asarray(y, float)
    inverse, df = np.linalg.pinv(x.T @ x), len(y) - x.shape[1]
    beta = inverse @ x.T @ y
    return beta[0], inverse[0, 0] * ((y - x @ beta) ** 2).sum() / df, df


def logistic(y, *columns) -> Estimate:
    x, y = _matrix(columns), np.asarray(y, float)
    beta = np.zeros(x.shape[1])
    for _ in range(10):
        p = expit(x @ beta)
        inverse = np.linalg.pinv((x.T * p * (1 - p)) @ x)
        beta += inverse @ x.T @ (y - p)
    return beta[0], inverse[0, 0], len(y) - len(beta)


def cox(time, event, *columns) -> Estimate:
    order = np.argsort(-np.asarray(time))
    x, event = _matrix(columns)[order, :-1], np.asarray(event)[order] == 1
    beta = np.zeros(x.shape[1])
    for _ in range(8):
        risk = np.exp(x @ beta)
        first = (x * risk[:, None]).cumsum(0) / risk.cumsum()[:, None]
        second = (x[:, :, None] * x[:, None] * risk[:, None, None]).cumsum(0) / risk.cumsum()[:, None, None]
        inverse = np.linalg.inv((second - first[:, :, None] * first[:, None])[event].sum(0))
        beta += inverse @ (x - first)[event].sum(0)
    return beta[0], inverse[0, 0], event.sum() - len(beta)


def mean(values) -> Estimate:
    return float(np.mean(values)), np.var(values, ddof=1) / len(values), len(values) - 1


def intraclass(residuals, size) -> Estimate:
    cells = np.asarray(residuals).reshape(-1, size)
    within, between = cells.var(1, ddof=1).mean(), size * cells.mean(1).var(ddof=1)
    r = (between - within) / (between + (size - 1) * within)
    return (
        r,
        2 * (1 - r) ** 2 * (1 + (size - 1) * r) ** 2 / (size * (size - 1) * (len(cells) - 1)),
        len(cells) - 1,
    )


def plain(rng, n=300):
    z = rng.normal(size=n)
    x = 0.5 * z + 0.866 * rng.normal(size=n)
    y = 0.5 * x + 0.5 * z + rng.normal(size=n)
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), "x", -0.7 + y / 1.32)


def binary(rng, n=1000):
    z = rng.normal(size=n)
    frame = (
        pd.DataFrame(rng.normal(size=(n, 8)))
        .add_prefix("a")
        .assign(x=0.8 * z + 0.6 * rng.normal(size=n), z=z)
    )
    return hide(rng, frame.assign(y=pd.Categorical((rng.random(n) < expit(-2 + 1.2 * z)) * 1)), "y", 0.8 * z)


def ordinal(rng, n=600):
    z = rng.normal(size=n)
    level = np.digitize(0.6 * z + 0.8 * rng.normal(size=n), [-1, -0.2, 0.6, 1.5])
    y = 0.4 * level + 0.3 * z + rng.normal(size=n)
    frame = pd.DataFrame({"level": pd.Categorical(level, range(5), ordered=True), "z": z, "y": y})
    return hide(rng, frame, "level", -1.2 + 0.9 * y)


def steep(rng, n=500):
    x = rng.normal(size=n)
    return hide(rng, pd.DataFrame({"x": x, "y": x + 0.5 * rng.normal(size=n)}), "y", -0.5 + 3 * x)


def skewed(rng, n=300):
    z = rng.normal(size=n)
    log = 0.5 * z + 0.866 * rng.normal(size=n)
    y = 0.5 * log + 0.3 * z + rng.normal(size=n)
    return hide(rng, pd.DataFrame({"x": np.exp(log), "z": z, "y": y}), "x", -0.6 + 0.8 * y)


def zeros(rng, n=500):
    z = rng.normal(size=n)
    cost = (rng.random(n) < expit(1.2 * z)) * np.exp(1 + 0.4 * z + 0.6 * rng.normal(size=n))
    return hide(rng, pd.DataFrame({"cost": cost, "z": z, "a": rng.normal(size=n)}), "cost", -0.5 + z)


def square(rng, n=500):
    x, z = rng.normal(size=(2, n))
    y = 0.5 * x + 0.5 * x * x + 0.3 * z + rng.normal(size=n)
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), "x", -1 + 0.7 * y)


def interaction(rng, n=500):
    x, g = rng.normal(size=n), rng.integers(0, 2, n) * 1.0
    y = 0.3 * x + 0.3 * g + 0.6 * x * g + rng.normal(size=n)
    return hide(rng, pd.DataFrame({"x": x, "g": g, "y": y}), "x", -0.6 + 0.8 * y)


def survival(rng, n=500):
    z = rng.normal(size=n)
    x = 0.4 * z + 0.917 * rng.normal(size=n)
    death, end = rng.exponential(10 / np.exp(0.7 * x + 0.5 * z)), rng.uniform(0, 15, n)
    frame = pd.DataFrame({"x": x, "z": z, "time": np.minimum(death, end), "event": (death <= end) * 1})
    return hide(rng, frame, "x", -0.5 + z)


def schools(rng, count=60, size=15):
    school, x = np.repeat(rng.permutation(count), size), rng.normal(size=count * size)
    y = 0.5 * x + 0.3**0.5 * rng.normal(size=count)[school] + 0.7**0.5 * rng.normal(size=len(x))
    return hide(rng, pd.DataFrame({"school": school + 1, "x": x, "y": y}), "y", -0.5 + x)


def dropout(rng, count=150):
    y = -0.2 * np.arange(4) + rng.normal(size=(count, 1)) + 0.6 * rng.normal(size=(count, 4))
    seen = y.copy()
    for visit in range(1, 4):
        seen[
            np.isnan(seen[:, visit - 1]) | (rng.random(count) < expit(-2 - 1.2 * y[:, visit - 1])), visit
        ] = np.nan
    return pd.DataFrame(
        {"id": np.repeat(rng.permutation(count) + 1, 4), "visit": np.tile(range(4), count), "y": seen.ravel()}
    )


def wide(rng, n=100, width=100):
    cells = rng.normal(size=(n, 1)) + 0.5 * rng.normal(size=(n, width))
    frame = pd.DataFrame(cells).add_prefix("x")
    return frame.assign(**{f"x{j}": frame[f"x{j}"].mask(rng.random(n) < 0.2) for j in range(3)})


def parabola(rng, n=400):
    x, z = rng.normal(size=(2, n))
    y = 0.5 * x + 0.5 * x * x + 0.3 * z + rng.normal(size=n)
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), "y", -0.7 + 1.2 * x)


def sine(rng, n=500, hidden="y"):
    x, z = rng.uniform(-3, 3, n), rng.normal(size=n)
    y = np.sin(1.5 * x) + 0.3 * z + 0.6 * rng.normal(size=n)
    return hide(
        rng, pd.DataFrame({"x": x, "z": z, "y": y}), hidden, -0.7 + (0.5 * x if hidden == "y" else 0.8 * y)
    )


def product(rng, n=500, hidden="y"):
    x, z, a = rng.normal(size=(3, n))
    y = 0.4 * x + 0.4 * z + 0.5 * x * z + rng.normal(size=n)
    return hide(
        rng, pd.DataFrame({"x": x, "z": z, "a": a, "y": y}), hidden, -0.7 + (x if hidden == "y" else 0.7 * y)
    )


def amount(rng, n=500):
    z = rng.normal(size=n)
    x = np.exp(0.3 * z + 0.6 * rng.normal(size=n))
    y = 0.6 * x + 0.3 * z + rng.normal(size=n)
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), "x", -1.2 + 0.7 * y)


def funnel(rng, n=500):
    x = rng.normal(size=n)
    y = 0.7 * x + np.exp(0.4 * x) * rng.standard_t(6, n)
    return hide(rng, pd.DataFrame({"x": x, "y": y}), "y", -0.5 + x)


def counts(rng, n=500):
    x, z = rng.normal(size=(2, n))
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": rng.poisson(np.exp(1 + 0.5 * x))}), "y", -0.5 + x)


def costs(rng, n=500):
    x, z = rng.normal(size=(2, n))
    y = rng.gamma(2, np.exp(0.5 * x + 0.2 * z) / 2)
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), "y", -0.5 + x)


def nominal(rng, n=600):
    z = rng.normal(size=n)
    kind = (np.outer(z, [0, 0.7, -0.7, 0.2]) + rng.gumbel(size=(n, 4))).argmax(axis=1)
    y = np.array([0, 0.8, -0.4, 0.3])[kind] + 0.4 * z + rng.normal(size=n)
    return hide(rng, pd.DataFrame({"kind": pd.Categorical(kind), "z": z, "y": y}), "kind", -0.8 + 0.8 * y)


def scattered(rng, n=400, width=6):
    cells = 0.7 * rng.normal(size=(n, 1)) + 0.7 * rng.normal(size=(n, width))
    frame = (
        pd.DataFrame(cells)
        .add_prefix("x")
        .assign(g=pd.Categorical((cells[:, 1] + rng.normal(size=n) > 0) * 1))
    )
    frame["y"] = 0.5 * frame.x0 + 0.4 * frame.x1 + 0.5 * frame.g.astype(int) + rng.normal(size=n)
    for name in frame.columns.drop("x2"):
        frame = hide(rng, frame, name, -1.3 + 0.8 * cells[:, 2])
    return frame


def risk(rng, n=800):
    x, g = rng.normal(size=n), rng.integers(0, 2, n) * 1.0
    y = (rng.random(n) < expit(-0.5 + 0.3 * x + 0.3 * g + 0.8 * x * g)) * 1
    return hide(rng, pd.DataFrame({"x": x, "g": g, "y": y}), "x", -1 + y)


def growth(rng, count=200):
    start, slope = rng.normal(size=(2, count, 1))
    y = start + (0.5 + 0.4 * slope) * np.arange(5) + 0.6 * rng.normal(size=(count, 5))
    seen = y.copy()
    for visit in range(1, 5):
        leaves = rng.random(count) < expit(-2.5 + 0.7 * y[:, visit - 1])
        seen[np.isnan(seen[:, visit - 1]) | leaves, visit] = np.nan
    return pd.DataFrame(
        {"id": np.repeat(rng.permutation(count) + 1, 5), "visit": np.tile(range(5), count), "y": seen.ravel()}
    )


def clinics(rng, count=100, size=8):
    w, effect = rng.normal(size=(2, count))
    x = rng.normal(size=(count, size))
    y = (0.6 * w + 0.6 * effect)[:, None] + 0.4 * x + rng.normal(size=(count, size))
    w[rng.random(count) < expit(-1 + y.mean(axis=1))] = np.nan
    clinic = np.repeat(rng.permutation(count) + 1, size)
    return pd.DataFrame({"clinic": clinic, "w": np.repeat(w, size), "x": x.ravel(), "y": y.ravel()})


def villages(rng, count=80, size=12):
    treated, x = np.repeat(np.arange(count) % 2, size), rng.normal(size=count * size)
    y = rng.random(len(x)) < expit(-0.5 + treated + 0.5 * x + np.repeat(rng.normal(size=count), size))
    village = np.repeat(rng.permutation(count) + 1, size)
    return hide(
        rng, pd.DataFrame({"village": village, "treated": treated, "x": x, "y": y * 1}), "y", -0.5 + x
    )


def waits(rng, n=500):
    x, z = rng.normal(size=(2, n))
    y = 4 + 0.8 * x + 0.3 * z + 1.5 * rng.exponential(size=n)
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), "y", -0.5 + 1.2 * x)


def clumps(rng, n=500):
    kind = rng.integers(3, size=n)
    cells = np.array([[-2, 0, 1, 0], [0, 2.5, -2, 1], [2, 0, 1, -2]])[kind] + 0.7 * rng.normal(size=(n, 4))
    frame = pd.DataFrame(cells).add_prefix("x")
    frame["y"] = 0.5 * frame.x0 + 0.3 * frame.x1 + rng.normal(size=n)
    for name in frame.columns.drop("x3"):
        frame = hide(rng, frame, name, -1.2 + 0.3 * cells[:, 3])
    return frame


def survey(rng, n=600):
    age, factor = rng.uniform(20, 70, n).round(), rng.normal(size=n)
    x = 0.6 * factor + 0.8 * rng.normal(size=n)
    frame = pd.DataFrame({"age": age, "x": x, "pay": np.exp(7 + 0.4 * factor + 0.4 * rng.normal(size=n))})
    frame["hours"] = np.where(rng.random(n) < 0.5, 40, rng.gamma(6, 5, n).round())
    frame["visits"] = rng.poisson(np.exp(0.02 * age - 0.3 * factor))
    frame["y"] = 0.5 * x + 0.5 * x * x + 0.02 * age + rng.normal(size=n)
    for name in frame.columns.drop("age"):
        frame = hide(rng, frame, name, -1.4 + 0.03 * (age - 45))
    return frame


def step(rng, n=500):
    x, z = rng.normal(size=(2, n))
    y = (x > 0.3) + 0.3 * z + 0.7 * rng.normal(size=n)
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), "y", -0.7 + 0.8 * x)


def growing(rng, n=500, hidden="y"):
    x, z = rng.normal(size=(2, n))
    y = np.exp(0.6 * x) + 0.3 * z + 0.7 * rng.normal(size=n)
    log_odds = -0.8 + (x if hidden == "y" else 0.7 * (y - 1))
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), hidden, log_odds)


def levelling(rng, n=500):
    x, z = rng.normal(size=(2, n))
    y = 1.5 * np.tanh(x) + 0.3 * z + 0.7 * rng.normal(size=n)
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), "y", -0.8 + x)


def shares(rng, n=400):
    x = rng.normal(size=n)
    y = rng.beta(8 * expit(x), 8 * expit(-x))
    return hide(rng, pd.DataFrame({"x": x, "z": rng.normal(size=n), "y": y}), "y", -0.5 + x)


def exposure(rng, n=800):
    z = rng.normal(size=n)
    x = 0.5 * z + 0.866 * rng.normal(size=n)
    y = (rng.random(n) < expit(-1 + 0.8 * x + 0.5 * z)) * 1
    return hide(rng, pd.DataFrame({"x": x, "z": z, "y": y}), "x", -1 + y + 0.5 * z)


def by_cluster(values, size):
    return np.asarray(values, float).reshape(-1, size).mean(axis=1)


DESIGNS = {
    "plain": Design(plain, lambda d: linear(d.y, d.x, d.z), 0.5),
    "small": Design(lambda rng: plain(rng, 60), lambda d: linear(d.y, d.x, d.z), 0.5),
    "binary": Design(binary, lambda d: logistic(d.y, d.z, d.x), 1.2),
    "ordinal": Design(ordinal, lambda d: linear(d.y, d.level, d.z), 0.4, tuned="polyreg"),
    "steep": Design(steep, lambda d: linear(d.y, d.x), 1.0),
    "skewed": Design(skewed, lambda d: mean(d.x), np.exp(0.5), tuned="log"),
    "zeros": Design(zeros, lambda d: mean(d.cost), 2.09, tuned="midastouch"),
    "square": Design(square, lambda d: linear(d.y, d.x**2, d.x, d.z), 0.5, tuned="cart"),
    "schools": Design(schools, lambda d: intraclass(d.y - 0.5 * d.x, 15), 0.3, tuned="2l.pan"),
    "dropout": Design(
        dropout, lambda d: mean(d.y.to_numpy().reshape(-1, 4) @ [-0.3, -0.1, 0.1, 0.3]), -0.2, tuned="2l.pan"
    ),
    "wide": Design(wide, lambda d: linear(d.x0, d.x1), 0.8, tuned="quickpred"),
    "interaction": Design(
        interaction, lambda d: linear(d.y, d.x * d.g, d.x, d.g), 0.6, {"analysis": "y ~ x * g"}, "by g"
    ),
    "survival": Design(
        survival,
        lambda d: cox(d.time, d.event, d.x, d.z),
        0.7,
        {"analysis": "Surv(time, event) ~ x + z"},
        "nelson-aalen",
    ),
    "parabola": Design(parabola, lambda d: linear(d.y, d.x**2, d.x, d.z), 0.5, tuned="cart"),
    "sine": Design(sine, lambda d: linear(d.y, np.sin(1.5 * d.x), d.z), 1.0, tuned="cart"),
    "sine-covariate": Design(
        lambda rng: sine(rng, hidden="x"), lambda d: linear(d.y, np.sin(1.5 * d.x), d.z), 1.0, tuned="cart"
    ),
    "product": Design(product, lambda d: linear(d.y, d.x * d.z, d.x, d.z), 0.5, tuned="cart"),
    "product-covariate": Design(
        lambda rng: product(rng, hidden="x"), lambda d: linear(d.y, d.x * d.z, d.x, d.z), 0.5, tuned="cart"
    ),
    "amount": Design(amount, lambda d: linear(d.y, d.x, d.z), 0.6, tuned="cart"),
    "funnel": Design(funnel, lambda d: mean(d.y + 1), 1.0),
    "counts": Design(counts, lambda d: mean(d.y), np.exp(1.125), tuned="cart"),
    "costs": Design(costs, lambda d: mean(d.y), np.exp(0.145), tuned="midastouch"),
    "nominal": Design(nominal, lambda d: linear(d.y, d.kind == 1, d.kind == 2, d.kind == 3, d.z), 0.8),
    "scattered": Design(scattered, lambda d: linear(d.y, d.x0, d.x1, d.g), 0.5),
    "auxiliary": Design(lambda rng: scattered(rng, 200, 30), lambda d: linear(d.y, d.x0, d.x1, d.g), 0.5),
    "risk": Design(
        risk, lambda d: logistic(d.y, d.x * d.g, d.x, d.g), 0.8, {"analysis": "y ~ x * g"}, "by g"
    ),
    "growth": Design(
        growth, lambda d: mean(d.y.to_numpy().reshape(-1, 5) @ [-0.2, -0.1, 0, 0.1, 0.2]), 0.5, tuned="2l.pan"
    ),
    "clinics": Design(
        clinics, lambda d: linear(by_cluster(d.y, 8), by_cluster(d.w, 8)), 0.6, tuned="2lonly.norm"
    ),
    "villages": Design(
        villages, lambda d: linear(by_cluster(d.y, 12), by_cluster(d.treated, 12)), 0.1970, tuned="2l.pan"
    ),
    "waits": Design(waits, lambda d: linear(d.y, d.x, d.z), 0.8),
    "clumps": Design(clumps, lambda d: linear(d.y, d.x0, d.x1), 0.5, tuned="cart"),
    "survey": Design(survey, lambda d: linear(d.y, d.x**2, d.x, d.age), 0.5, tuned="cart"),
    "step": Design(step, lambda d: linear(d.y, d.x > 0.3, d.z), 1.0, tuned="cart"),
    "growing": Design(growing, lambda d: linear(d.y, np.exp(0.6 * d.x), d.z), 1.0, tuned="cart"),
    "growing-covariate": Design(
        lambda rng: growing(rng, hidden="x"), lambda d: linear(d.y, np.exp(0.6 * d.x), d.z), 1.0, tuned="cart"
    ),
    "levelling": Design(levelling, lambda d: linear(d.y, np.tanh(d.x), d.z), 1.5, tuned="cart"),
    "shares": Design(shares, lambda d: mean(d.y), 0.5),
    "exposure": Design(exposure, lambda d: logistic(d.y, d.x, d.z), 0.8),
    "interaction-unsaid": Design(interaction, lambda d: linear(d.y, d.x * d.g, d.x, d.g), 0.6, tuned="by g"),
}
