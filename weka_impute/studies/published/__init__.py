"""The figures that the papers print, to be set beside ours. No measurement reads them.

Fazakis, Kostopoulos, Kotsiantis and Mporas (2020). Iterative Robust Semi-Supervised Missing Data Imputation.
IEEE Access 8: Tables III to V and X.

Silva-Ramírez, Pino-Mejías, López-Coello and Cubiles-de-la-Vega (2011). Missing value imputation on missing
completely at random data using multilayer perceptrons. Neural Networks 24: Tables 3 to 10.
"""

import csv
from functools import cache
from importlib.resources import files
from typing import Any

CLUSTER_INDICES = {"irmi": (0.138, 3.137), "irssi": (0.142, 2.890)}  # Dunn, Davies-Bouldin

# The percentage of the selections that took each value, for each protocol.
SELECTED: dict[str, dict[str, dict[Any, float]]] = {
    "non-monotone": {
        "rule": {"gd": 6.7, "adaptive": 6.7, "rprop": 7.2, "cg": 17.9, "bfgs": 27.7, "lm": 33.8},
        "hidden": {5: 93.3, 15: 6.7},
        "epochs": {15: 6.7, 25: 13.0, 30: 6.9, 125: 13.3, 175: 7.1, 200: 13.3, 225: 6.8, 250: 26.2, 275: 6.7},
    },
    "monotone": {
        "rule": {"adaptive": 13.3, "rprop": 6.8, "cg": 20.1, "bfgs": 6.8, "lm": 53.0},
        "hidden": {5: 67.7, 10: 32.3},
        "epochs": {5: 6.2, 10: 6.7, 15: 6.3, 20: 6.7, 30: 12.9}
        | {125: 6.7, 150: 20.6, 175: 13.0, 250: 14.0, 300: 6.9},
    },
}

# The accuracy on the original data, and on the imputed.
NEIGHBOURS = {
    "zoo": (97.03, 92.10),
    "hayes-roth": (77.27, 75.36),
    "led7": (72.80, 70.02),
    "monk1": (92.34, 90.18),
}

# Kernel, epsilon, C and GCD.
SVM = {
    "heart-statlog": ("rbf", 0.40, 0.13, 92.2),
    "zoo": ("rbf", 0.40, 0.13, 96.9),
    "glass": ("sigmoid", 0.20, 0.50, 99.9),
    "iris": ("sigmoid", 0.02, 0.03, 99.5),
    "wine": ("sigmoid", 0.02, 0.03, 91.4),
    "hayes-roth": ("rbf", 0.02, 0.13, 49.5),
    "soybean-small": ("rbf", 0.42, 0.50, 82.1),
}


@cache
def accuracies() -> dict[tuple[str, int, str], dict[str, float]]:
    """For each classifier, percentage of gaps and data set, the accuracy after each method."""
    return {
        (row.pop("classifier"), int(row.pop("percent")), row.pop("name")): _numbers(row)
        for row in _rows("irssi-accuracy.csv")
    }


@cache
def criteria() -> dict[tuple[str, str], dict[str, float]]:
    """For each protocol and data set, each method's GCD, and the perceptron's mse, r_squared and pr."""
    return {(row.pop("protocol"), row.pop("name")): _numbers(row) for row in _rows("mlp-criteria.csv")}


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(files(__name__).joinpath(name).read_text("utf-8").splitlines()))


def _numbers(row: dict[str, str]) -> dict[str, float]:
    return {name: float(text) for name, text in row.items() if text}
