"""Small tables with time and groups, and measures of their fills."""

import numpy as np
import pandas as pd

from weka_impute import AutoImputer


def auto(**options):
    return AutoImputer(n_jobs=1, **options)


def fill(frame, **options):
    return auto(**options).fit_transform(frame)


def hide(frame, columns, ratio=0.2, run=1, seed=1):
    """These columns go missing together, in runs of rows."""
    hidden = np.repeat(np.random.default_rng(seed).random(len(frame)) < ratio, run)[: len(frame)]
    return frame.assign(**{name: frame[name].mask(hidden) for name in columns}), hidden


def rmse(first, second):
    return float(np.sqrt(np.mean((np.asarray(first, float) - np.asarray(second, float)) ** 2)))


def error(truth, holed, name, **options):
    hidden = holed[name].isna().to_numpy()
    return rmse(fill(holed, **options)[name][hidden], truth[name][hidden])


def interpolation_error(truth, holed, name, group=None):
    parts = holed.groupby(group or np.zeros(len(holed)))[name]
    lines = parts.transform(lambda part: part.interpolate(limit_direction="both")).fillna(holed[name].mean())
    hidden = holed[name].isna().to_numpy()
    return rmse(lines[hidden], truth[name][hidden])


def wander(random, shape, memory=0.95):
    """Autoregressive series of unit variance, along the last axis."""
    values = random.normal(size=shape)
    for step in range(1, values.shape[-1]):
        values[..., step] = memory * values[..., step - 1] + (1 - memory**2) ** 0.5 * values[..., step]
    return values


def panel(entities=60, steps=20, seed=0):
    """`y` has a level in each entity, wanders, and moves with `x`."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(entities, steps))
    y = 3 * random.normal(size=(entities, 1)) + wander(random, x.shape) + 0.3 * x
    names = np.repeat([f"e{number}" for number in range(entities)], steps)
    return pd.DataFrame(
        {"who": names, "when": np.tile(np.arange(steps), entities), "x": x.ravel(), "y": y.ravel()}
    )


def hourly(hours=2000, seed=0):
    random = np.random.default_rng(seed)
    value = 2 * np.sin(np.arange(hours) / 24 * 2 * np.pi) + wander(random, hours, 0.99)
    return pd.DataFrame({"time": pd.date_range("2024", periods=hours, freq="h"), "value": value})
