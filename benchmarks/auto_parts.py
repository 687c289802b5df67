"""Other figures of `auto`: python -m benchmarks.auto_parts forest|confidence|model"""

import argparse
import time
from functools import partial
from typing import Any

import numpy as np

from benchmarks.timing import timed
from benchmarks.yardstick import SETS, hide, load
from weka_impute import AutoImputer, from_bytes
from weka_impute.learners.forest import Forest
from weka_impute.learners.forest_bins import Bins

FOREST_TASKS = {"vote": 3, "soybean": 14, "kr-vs-kp": 5, "credit-g": 4, "segment": 9, "abalone": 4}
TOLERANCE = 0.25


def forest() -> None:
    """Error and CPU time of 100 trees for one column, on one thread, with 10% gaps in the predictors."""
    import lightgbm
    from sklearn import ensemble

    def ours(x, y, new, counts, n_labels):
        bins = Bins.fit(x, counts)
        scores = Forest.fit(bins, bins.encode(x), y, n_labels).predict(new)
        return scores.argmax(axis=1) if n_labels else scores[:, 0]

    def peer(classifier, regressor, x, y, new, counts, n_labels):
        return (classifier if n_labels else regressor)().fit(x, y).predict(new)

    quiet, like_ours = {"n_jobs": 1, "verbose": -1}, {"max_features": 0.6, "min_samples_split": 5}
    learners = {
        "ours": ours,
        "RandomForest": partial(
            peer,
            ensemble.RandomForestClassifier,
            partial(ensemble.RandomForestRegressor, max_features=1 / 3, min_samples_split=5),
        ),
        "ExtraTrees": partial(
            peer, ensemble.ExtraTreesClassifier, partial(ensemble.ExtraTreesRegressor, **like_ours)
        ),
        "LightGBM": partial(
            peer, partial(lightgbm.LGBMClassifier, **quiet), partial(lightgbm.LGBMRegressor, **quiet)
        ),
    }
    ours(np.eye(2), np.arange(2.0), np.eye(2), np.zeros(2, int), 0)  # loads the kernels
    for name, column in FOREST_TASKS.items():
        table = load(name)
        table = table.take(~table.gaps[:, column])
        x, y = np.delete(hide(table, 0.1).cells, column, axis=1), table.cells[:, column]
        counts, n_labels = np.delete(table.label_counts, column), int(table.label_counts[column])
        test = np.random.default_rng(1).random(len(y)) < 0.3
        print(f"{name:10}", end="")
        for label, learn in learners.items():
            fills, seconds = timed(
                partial(learn, x[~test], y[~test], x[test], counts, n_labels), clock=time.process_time
            )
            error = (
                np.mean(fills != y[test]) if n_labels else np.mean((fills - y[test]) ** 2) ** 0.5 / y.std()
            )
            print(f"  {label} {error:.3f} {seconds * 1000:5.1f} ms", end="")
        print()


def confidence() -> None:
    """How often fills are right, by their confidence, over the yardstick's sets."""
    found: dict[bool, list[Any]] = {True: [], False: []}
    for name in SETS:
        true = load(name)
        holed, nominal = hide(true), true.label_counts > 0
        imputer = AutoImputer().fit(holed)
        chances = imputer.confidence(holed, TOLERANCE).cells
        allowed = np.where(nominal, 0, TOLERANCE * np.nanstd(holed.cells, axis=0))
        right = np.abs(imputer.transform(holed).cells - true.cells) <= allowed
        for kind, pairs in found.items():
            cells = ~np.isnan(chances) & ~true.gaps & (nominal == kind)
            pairs.append([chances[cells], right[cells]])
    for kind, pairs in found.items():
        chances, right = np.hstack(pairs)
        for fifth in range(5):
            band = np.minimum(chances * 5 // 1, 4) == fifth
            if band.any():
                figures = (
                    f"{band.sum():6} fills, said {chances[band].mean():.3f}, right {right[band].mean():.3f}"
                )
                print(
                    f"{'labels' if kind else 'numbers':8}{fifth / 5:.1f} to {fifth / 5 + 0.2:.1f}: {figures}"
                )


def model() -> None:
    """A saved model's size, and the time for the first row after loading and for a typical later one."""
    for name in ("iris", "credit-g", "soybean", "letter"):
        holed = hide(load(name))
        saved = AutoImputer().fit(holed).to_bytes()
        loaded, rows = from_bytes(saved), np.flatnonzero(holed.gaps.any(axis=1))[:100]
        times = [timed(partial(loaded.transform, holed.take([row])))[1] * 1000 for row in rows]
        print(
            f"{name:10}{len(saved) / 1e6:6.2f} MB, first {times[0]:.0f} ms, later {np.median(times):.1f} ms"
        )


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (forest, confidence, model)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    measures[parser.parse_args().measure]()
