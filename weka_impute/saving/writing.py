"""A fitted imputer or injector as the content of a file."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.options import Configurable
from weka_impute.saving import container
from weka_impute.saving.codec import Encoder
from weka_impute.saving.records import RECORDS
from weka_impute.stored import Stored, parts


def to_bytes(scheme: Configurable, fitted: Stored) -> bytes:
    encoder = Encoder()
    document = _describe(scheme, encoder)
    document |= {"holds_training_rows": _holds_rows(fitted), "fitted": encoder.encode(fitted)}
    return container.pack(document, list(encoder.arrays))


def holds_training_rows(imputer: Any) -> bool:
    """Whether rows of the fitted table can be read from the imputer's model file, or from its pickle."""
    return _holds_rows(imputer._fitted)


def _holds_rows(fitted: Stored) -> bool:
    holders = tuple(record.stored_class for record in RECORDS.values() if record.holds_rows)
    return any(isinstance(part, holders) for part in parts(fitted))


def _describe(scheme: Any, encoder: Encoder) -> dict[str, Any]:
    """The method and all of its options, since a default may change."""
    if not type(scheme).__module__.startswith(("weka_impute.imputers.", "weka_impute.injectors.")):
        raise ImputeError(
            f"a {type(scheme).__name__} is none of weka-impute's own methods: pickle it instead"
        )

    def encode(value: Any) -> Any:
        if isinstance(value, Configurable):
            return _describe(value, encoder)
        if isinstance(value, Iterable) and not isinstance(value, str | dict | np.generic):
            return [encode(item) for item in value]
        return encoder.encode(value)

    return {"method": scheme.name, "options": {k: encode(v) for k, v in scheme.get_params().items()}}
