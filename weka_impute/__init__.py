"""Fill missing values in mixed tables.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Attribute": "table",
    "ImputeError": "errors",
    "ImputeWarning": "errors",
    "Imputer": "imputers.base",
    "Injector": "injectors.base",
    "Kind": "table",
    "Pooled": "evaluation.pooling",
    "Summary": "core.summary",
    "Table": "table",
    "compare": "evaluation.comparing",
    "describe": "evaluation.describing",
    "draw": "multiple_imputation",
    "energy_distance": "evaluation.energy",
    "from_bytes": "imputers.loading",
    "holds_training_rows": "core.saving",
    "inject": "injectors",
    "load": "imputers.loading",
    "mean_rmse": "evaluation.measures",
    "on_cluster": "core.cluster.mapping",
    "pool": "evaluation.pooling",
    "rank": "evaluation.ranking",
    "read": "io.files",
    "relative_error": "evaluation.measures",
    "score": "evaluation.scoring",
    "to_frame": "io.containers",
    "write": "io.files",
    "write_comparison_report": "evaluation.report.pages",
    "write_description_report": "evaluation.report.pages",
    "write_imputation_report": "evaluation.report.pages",
}


def _schemes() -> dict[str, type]:
    from weka_impute.imputers import methods
    from weka_impute.injectors import injectors

    return {scheme.__name__: scheme for scheme in (*methods().values(), *injectors().values())}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name == "__all__":
        return __dir__()
    if name.endswith(("Imputer", "Injector")) and name in _schemes():
        return _schemes()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_schemes()])
