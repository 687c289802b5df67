"""The ways of making gaps, one file each."""

from functools import cache
from typing import Unpack

from weka_impute.common.discovery import discover
from weka_impute.common.keywords import Data, InjectKeywords, listing_options
from weka_impute.errors import ImputeError
from weka_impute.injectors.base import Injector
from weka_impute.injectors.mcar import MCARInjector


@cache
def injectors() -> dict[str, type[Injector]]:
    """Every injector, by the name that `--mechanism` takes."""
    return discover(__name__, Injector)


@listing_options(MCARInjector)
def inject(
    data: Data, ratio: float | None = None, mechanism: str = "mcar", **options: Unpack[InjectKeywords]
) -> Data:
    """A copy of `data`, in the same kind of container, with gaps made by the named injector.

    >>> import numpy as np
    >>> int(np.isnan(inject(np.ones((10, 4)), ratio=0.25)).sum())
    10
    """
    if mechanism not in injectors():
        raise ImputeError(f"there is no mechanism {mechanism!r}: choose one of {', '.join(injectors())}")
    settings = {**options} if ratio is None else {**options, "ratio": ratio}
    return injectors()[mechanism]().set_params(**settings).fit_transform(data)
