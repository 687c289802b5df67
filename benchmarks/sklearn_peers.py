"""scikit-learn's imputers, on standardised numbers and dummies. As a script, one of them from file to file.

python benchmarks/sklearn_peers.py NAME IN.csv OUT.csv
"""

import sys
import warnings
from importlib import import_module

# IterativeImputer with the kind of learner that one of our methods has.
_LEARNERS = {
    "forest": ("ensemble", "ExtraTreesRegressor", {"n_jobs": -1}),
    "mlp": ("neural_network", "MLPRegressor", {}),
    "svm": ("svm", "SVR", {}),
}


def make(name: str):
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer

    if name in _LEARNERS:
        module, learner, settings = _LEARNERS[name]
        estimator = getattr(import_module(f"sklearn.{module}"), learner)(**settings)
        return IterativeImputer(estimator, keep_empty_features=True)
    peer = {"simple": SimpleImputer, "knn": KNNImputer, "iterative": IterativeImputer}[name]
    return peer(keep_empty_features=True)


if __name__ == "__main__":
    import pandas as pd

    warnings.simplefilter("ignore")
    name, source, target = sys.argv[1:]
    make(name).set_output(transform="pandas").fit_transform(pd.read_csv(source)).to_csv(target, index=False)
