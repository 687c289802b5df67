"""A fitted imputer as the content of a model file."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np

from weka_impute.core.sklearn_protocol import SklearnTransformer
from weka_impute.errors import ImputeError
from weka_impute.io import model_file
from weka_impute.io.model_codec import Encoder
from weka_impute.learners.neighbours import Donors
from weka_impute.learners.support_vectors import Machines
from weka_impute.stored import Stored
from weka_impute.table import Table


def to_bytes(imputer: SklearnTransformer) -> bytes:
    encoder = Encoder()
    document = _describe(imputer, encoder)
    document |= {
        "holds_training_rows": holds_training_rows(imputer),
        "fitted": encoder.encode(imputer._fitted),
    }
    return model_file.pack(document, list(encoder.arrays))


def holds_training_rows(imputer: SklearnTransformer) -> bool:
    """Whether rows of the fitted table can be read from the imputer's model file, or from its pickle."""
    return _holds_rows(imputer._fitted)


def _holds_rows(part: Any) -> bool:
    if isinstance(part, Table | Donors | Machines):
        return True
    if isinstance(part, Stored):
        part = [getattr(part, field.name) for field in fields(part)]
    inner = part.values() if isinstance(part, dict) else part if isinstance(part, tuple | list) else ()
    return any(map(_holds_rows, inner))


def _describe(imputer: Any, encoder: Encoder) -> dict[str, Any]:
    """The method and all of its options, since a default may change."""
    if not type(imputer).__module__.startswith("weka_impute.imputers."):
        raise ImputeError(
            f"a {type(imputer).__name__} is none of weka-impute's own methods: pickle it instead"
        )

    def encode(value: Any) -> Any:
        if isinstance(value, SklearnTransformer):
            return _describe(value, encoder)
        if isinstance(value, Iterable) and not isinstance(value, str | dict | np.generic):
            return [encode(item) for item in value]
        return encoder.encode(value)

    return {"method": imputer.name, "options": {k: encode(v) for k, v in imputer.get_params().items()}}
