"""The imputers of the studies, by name: every method, and IRSSI and IRMI on either engine."""

from typing import Any

from weka_impute.imputers import Imputer, methods

_VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "irssi": ("irssi", {"engine": "native"}),
    "irssi-weka": ("irssi", {}),
    "irssi-original": ("irssi", {"as_original": True}),
    "irssi-paper": ("irssi", {"procedure": "paper"}),
    "irmi": ("irmi", {"engine": "native"}),
    "irmi-weka": ("irmi", {}),
}


def variant_names() -> list[str]:
    return sorted({*methods(), *_VARIANTS})


def make_imputer(name: str, seed: int, **options: Any) -> Imputer:
    method, fixed = _VARIANTS.get(name, (name, {}))
    return methods()[method](random_state=seed, n_jobs=1, **fixed, **options)
