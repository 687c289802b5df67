"""The imputation methods, one file each."""

from functools import cache

from weka_impute.common.discovery import discover
from weka_impute.imputers.base import Imputer


@cache
def methods() -> dict[str, type[Imputer]]:
    """Every imputer, by the name that `--method` takes."""
    return discover(__name__, Imputer)
