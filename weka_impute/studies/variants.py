"""The imputers of the studies, by name: every method, and other settings of some."""

from typing import Any

from weka_impute.imputers import Imputer, methods

_VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "irssi": ("irssi", {"engine": "native"}),
    "irssi-weka": ("irssi", {}),
    "irssi-original": ("irssi", {"as_original": True}),
    "irssi-paper": ("irssi", {"procedure": "paper"}),
    "irmi": ("irmi", {"engine": "native"}),
    "irmi-weka": ("irmi", {}),
    # The class as a predictor, as when a WEKA filter is run without -c. The paper does not say which it did.
    "irssi-class": ("irssi", {"engine": "native", "class_column": "none"}),
    "irmi-class": ("irmi", {"engine": "native", "class_column": "none"}),
    "lls-class": ("lls", {"class_column": "none"}),
}


def variant_names() -> list[str]:
    return sorted({*methods(), *_VARIANTS})


def method_of(name: str) -> str:
    return _VARIANTS[name][0] if name in _VARIANTS else name


def make_imputer(name: str, seed: int, **options: Any) -> Imputer:
    method, fixed = _VARIANTS.get(name, (name, {}))
    return methods()[method](random_state=seed, n_jobs=1, **fixed, **options)
