"""Files of format version 1, as the records of version 2. No other module knows their names.

Version 1 named each record after the class that held it then, and WEKA kept an injector as a pickle.
"""

import io
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.saving.codec import Record, decode, map_records, unknown_part

_RECIPE = 1  # of every method that learns again from its rows

_TAGS = {
    "Attribute": "attribute",
    "AutoModel": "auto",
    "Bins": "bins",
    "CentresModel": "mean-mode",
    "Chain": "chain",
    "Column": "column",
    "ColumnModel": "column-model",
    "ConstantModel": "constant",
    "Donors": "donors",
    "Duration": "duration",
    "EMModel": "em",
    "Encoding": "encoding",
    "Fitted": "fitted",
    "FittedWithDonors": "fitted-with-donors",
    "Forest": "forest",
    "ForestLearner": "forest-learner",
    "ForestPredictor": "forest-predictor",
    "FuzzyKMeansModel": "fuzzy-kmeans",
    "Gaussian": "gaussian",
    "HotDeckModel": "hot-deck",
    "KNNModel": "knn",
    "LLSModel": "lls",
    "LinearLearner": "linear-learner",
    "LinearPredictor": "linear-predictor",
    "LogisticLearner": "logistic-learner",
    "LogisticPredictor": "logistic-predictor",
    "MLPModel": "mlp",
    "Machines": "support-vectors",
    "Model": "model",
    "Panel": "committee",
    "Partition": "partition",
    "Perceptron": "perceptron",
    "Regression": "equation",
    "RegressionModel": "regression",
    "RobustLearner": "robust-learner",
    "SVDModel": "svd",
    "SVMModel": "svm",
    "SearchModel": "weka-search",
    "Stages": "multi",
    "Summary": "summary",
    "SupervisedModel": "supervised",
    "Table": "table",
    "Training": "training",
    "Trees": "trees",
    "Verdict": "aggregator",
    "View": "view",
    "Visit": "visit",
    "WekaLearner": "weka-learner",
    "WekaSpec": "weka-spec",
}
_DISSOLVED = ("Design", "Ensemble", "Group", "Mixtures", "Overview", "Planting")  # into what holds them
_FIELDS = {"coordinates": "encoding", "panel": "committee", "verdict": "aggregator"}


def fitted_record(node: Any, arrays: Sequence[NDArray[Any]]) -> Any:
    """The tree `fitted` of a version 1 model."""
    return map_records(_migrate, decode(node, arrays, tag_key="class"))


def _migrate(old: Record) -> Record:
    if old.tag in _DISSOLVED:
        return old
    if old.tag == "Coordinates":
        fields = old.fields["encoding"].fields | {"remainder": old.fields["remainder"], "limit": 1e9}
        return Record("encoding", fields)
    if old.tag not in _TAGS:
        raise unknown_part(f"a part {old.tag!r}")
    new = Record(_TAGS[old.tag], {_FIELDS.get(name, name): value for name, value in old.fields.items()})
    match new:
        case Record("linear-learner" | "linear-predictor" | "logistic-predictor"):
            if design := new.fields.pop("design", None):
                centred = design.fields["encoding"].fields | {"centre": design.fields["centre"]}
                new.fields["encoding"] = Record("encoding", centred)
                new.fields |= {} if new.tag == "linear-learner" else {"target": design.fields["target"]}
        case Record("chain", {"visits": visits}):
            new.fields["replays"] = any(visit.fields.get("model") for visit in visits)
        case Record("table"):
            new.fields.pop("source", None)
        case Record("fitted-with-donors", {"model": Record("auto")}):
            new.fields["model"] = _auto(**new.fields)
            _round_dates(new)
        case Record("fitted", {"model": Record("chain", chain), "summary": Record(_, {"method": "irssi"})}):
            if chain["committee"].fields["nominal"].tag != "weka-learner":
                chain["recipe"] = _RECIPE
                _round_dates(new)
    return new


def _round_dates(fitted: Record) -> None:
    """A model that learns again fills as today's do."""
    for column in fitted.fields["view"].fields["columns"]:
        column.fields["rounds_dates"] = True


def _auto(model: Record, donors: Record, summary: Record, **_: Any) -> Record:
    """Only rows and options are kept of the mixtures and forests that were fitted to groups of columns."""
    groups = [group.fields for group in model.fields["ensemble"].fields["groups"]]
    names = [attribute.fields["name"] for attribute in donors.fields["attributes"]]
    fields = {
        "training": model.fields["training"],
        "rows": _training_rows(groups, donors),
        "columns": tuple(name for name in names if name not in summary.fields["skipped"]),
        "recipe": _RECIPE,
    }
    if groups:
        fields |= {
            "effort": "high" if len(groups[0]["mixtures"]) > 2 else "normal",
            "seed": groups[0]["seed"],
        }
    return Record("auto", fields)


def _training_rows(groups: list[dict[str, Any]], donors: Record) -> Record:
    """The donors, which are in the table's order, unless the groups hold more rows of every column."""
    n_donors, width = donors.fields["cells"].shape
    columns = {
        column: cells
        for group in groups
        for column, cells in zip(group["columns"].tolist(), group["table"].fields["cells"].T, strict=True)
    }
    if len(columns) < width or len(columns[0]) <= n_donors:
        return donors
    cells = np.column_stack([columns[column] for column in range(width)])
    return Record("table", donors.fields | {"cells": cells, "weights": groups[0]["table"].fields["weights"]})


_INJECTORS = {
    "AllWithinRangeInjector": "all-within-range",
    "ClassOnlyInjector": "class-only",
    "MARInjector": "mar",
    "MCARInjector": "mcar",
    "MNARInjector": "mnar",
    "MonotoneInjector": "monotone",
    "MultiInjector": "multi",
    "NullInjector": "null",
    "RandomPercentageInjector": "random-percentage",
    "RegexInjector": "regex",
    "ValuesInjector": "values",
}
_PICKLED_PARTS = {
    *("JavaRandom", "_look_up", "partial", "_reconstruct", "_frombuffer", "ndarray", "dtype", "PCG64"),
    *("__generator_ctor", "__bit_generator_ctor", "SeedSequence", "__pyx_unpickle_SeedSequence"),
}


class _Pickled:
    """Stands in for every class and function that a pickle names. It only notes what it is given."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        if name not in _INJECTORS and name not in _PICKLED_PARTS:
            raise unknown_part(f"a part '{module}.{name}'")
        return type(name, (_Pickled,), {})


def is_pickle(content: bytes) -> bool:
    return content.startswith(pickle.PROTO)


def pickled_injector(content: bytes) -> tuple[dict[str, Any], Record]:
    """The method with its options, and its state. Nothing that the pickle names is imported or run."""
    injector = _InertUnpickler(io.BytesIO(content)).load()
    options = {name: value for name, value in injector.state.items() if name == name.strip("_")}
    options = {name: list(value) if isinstance(value, tuple) else value for name, value in options.items()}
    return {"method": _INJECTORS[type(injector).__name__], "options": options}, _injector_state(injector)


def _injector_state(injector: _Pickled) -> Record:
    held = injector.state
    fields = {
        "names": held["names_"],
        "threshold": held.get("_threshold"),
        "effects": {
            held["names_"][column]: tuple(map(_floats, look_up.state[1]))
            for column, look_up in held.get("_effects", {}).items()
        },
        "drivers": tuple(held.get("_drivers", ())),
        "streams": tuple((column, stream.state["_state"]) for column, stream in held.get("_streams", ())),
        "stages": tuple(map(_injector_state, held.get("_stages", ()))),
    }
    if "_random" in held:
        fields["generator"] = held["_random"].arguments[0].state[0]
    return Record("injector", fields)


def _floats(array: _Pickled) -> NDArray[np.float64]:
    # Pickle's protocol 5 passes the bytes as an argument, and earlier ones as the last of the state.
    return np.frombuffer(array.state[-1] if array.state else array.arguments[0], np.float64)
