"""Tables whose rows obey a rule, each with the rule as it should be named."""

import numpy as np
import pandas as pd

from weka_impute import AutoImputer

FORMULAS = {}


def formula(text):
    return lambda make: FORMULAS.setdefault(text, make)


def holed(truth, ratio=0.2, seed=1):
    return truth.mask(np.random.default_rng(seed).random(truth.shape) < ratio)


def together(truth, columns, ratio=0.2, seed=1):
    hidden = np.random.default_rng(seed).random(len(truth)) < ratio
    return truth.assign(**{name: truth[name].mask(hidden) for name in columns})


def fill(frame, **options):
    """The filled frame, and the rules that the summary names."""
    imputer = AutoImputer(**options)
    return imputer.fit_transform(frame), imputer.summary_.training.rules


def money(rng, rows, level=3.0):
    return (rng.lognormal(level, 0.8, rows) + 0.5).round(2)


def days(rng, rows):
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, rows), "D")


@formula("total = net + tax - discount")
def _(rng, rows):
    net, tax, discount = money(rng, rows, 5), money(rng, rows), money(rng, rows, 1)
    return {"total": (net + tax - discount).round(2), "net": net, "tax": tax, "discount": discount}


@formula("total = net + fee + penalty")
def _(rng, rows):
    net, fee = money(rng, rows, 4), money(rng, rows)
    penalty = money(rng, rows) * (rng.random(rows) < 0.04)
    return {"total": (net + fee + penalty).round(2), "net": net, "fee": fee, "penalty": penalty}


@formula("score = q0 + q1 + q2 + q3 + q4 + q5 + q6 + q7")
def _(rng, rows):
    items = rng.integers(1, 6, (8, rows)) * 1.0
    return {**{f"q{at}": item for at, item in enumerate(items)}, "score": items.sum(axis=0)}


@formula("s0 + s1 + s2 + s3 + s4 = 100")
def _(rng, rows):
    return {f"s{at}": share for at, share in enumerate((rng.dirichlet([2] * 5, rows).T * 100).round(1))}


@formula("charge = 0.17 * minutes")
def _(rng, rows):
    minutes = rng.normal(180, 50, rows).round(1)
    return {"minutes": minutes, "charge": (0.17 * minutes).round(2)}


@formula("fahrenheit = 1.8 * celsius + 32")
def _(rng, rows):
    celsius = rng.normal(10, 9, rows).round(1)
    return {"celsius": celsius, "fahrenheit": (1.8 * celsius + 32).round(1)}


@formula("amount = price * count")
def _(rng, rows):
    price, count = money(rng, rows), rng.geometric(0.3, rows) * 1.0
    return {"price": price, "count": count, "amount": (price * count).round(2)}


@formula("bmi = 10000 * weight / height^2")
def _(rng, rows):
    height, weight = rng.normal(170, 10, rows).round(), rng.normal(75, 12, rows).round(1)
    return {"height": height, "weight": weight, "bmi": (weight / (height / 100) ** 2).round(1)}


@formula("total = price * count + shipping")
def _(rng, rows):
    price, count, shipping = money(rng, rows), rng.geometric(0.3, rows) * 1.0, money(rng, rows, 1.5)
    return {
        "price": price,
        "count": count,
        "shipping": shipping,
        "total": (price * count + shipping).round(2),
    }


@formula("paid = price * (1 - discount)")
def _(rng, rows):
    price, discount = money(rng, rows, 5), rng.choice([0, 0.05, 0.1, 0.2, 0.3], rows)
    return {"price": price, "discount": discount, "paid": (price * (1 - discount)).round(2)}


@formula("rate = won / (won + lost)")
def _(rng, rows):
    won, lost = rng.integers(5, 90, (2, rows)) * 1.0
    return {"won": won, "lost": lost, "rate": (won / (won + lost)).round(4)}


@formula("lwage = log(wage)")
def _(rng, rows):
    wage = money(rng, rows).astype(np.float32)
    return {"wage": wage, "lwage": np.log(wage)}


@formula("out = `in` + nights")
def _(rng, rows):
    start, nights = days(rng, rows), rng.geometric(0.2, rows) * 1.0
    return {"in": start, "nights": nights, "out": start + pd.to_timedelta(nights, "D")}


@formula("end = start + minutes / 1440")
def _(rng, rows):
    start = days(rng, rows) + pd.to_timedelta(rng.integers(0, 1440, rows), "min")
    minutes = rng.geometric(0.02, rows) * 1.0
    return {"start": start, "minutes": minutes, "end": start + pd.to_timedelta(minutes, "min")}


@formula("age = seen / 365.25 - born / 365.25 - 0.5")
def _(rng, rows):
    born, seen = pd.Timestamp("1940") + pd.to_timedelta(rng.integers(0, 22_000, rows), "D"), days(rng, rows)
    return {"born": born, "seen": seen, "age": (seen - born).days // 365.25}


@formula("pressure = high / 3 + 2 * low / 3")
def _(rng, rows):
    high, low = rng.normal(130, 15, rows).round(), rng.normal(80, 12, rows).round()
    return {"high": high, "low": low, "pressure": ((high + 2 * low) / 3).round()}


@formula("time = 100 * hour + minute")
def _(rng, rows):
    hour, minute = rng.integers(0, 24, rows) * 1.0, rng.integers(0, 60, rows) * 1.0
    return {"hour": hour, "minute": minute, "time": 100 * hour + minute}


@formula("delay = clock(left) - clock(planned)")
def _(rng, rows):
    planned, delay = rng.integers(300, 1420, rows), rng.geometric(0.04, rows) - 8.0
    written = [minutes % 1440 // 60 * 100.0 + minutes % 60 for minutes in (planned, planned + delay)]
    return {"planned": written[0], "left": written[1], "delay": delay}


def formula_table(text, rows=800, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(FORMULAS[text](rng, rows)).assign(other=rng.normal(size=rows))
