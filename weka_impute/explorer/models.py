"""The fitted imputers that the worker holds, so that a filter need not send its model with every row."""

from weka_impute.bridge.spec import WekaSpec
from weka_impute.imputers import Imputer
from weka_impute.loading import from_bytes
from weka_impute.stored import parts

_RECENT = 4
_BUDGET = 256 * 2**20
_OVERHEAD = 2**18  # of Python's objects
# Such a model is saved as its training rows, and the forests grown from them are far larger.
_WEKA_GROWTH = 500


class Models:
    """Holds the last few that were fitted and, within a budget, those that had to be loaded again.

    A cross-validation never returns to a model, so it takes no more memory with every fold. An ensemble of
    filtered classifiers asks each of its models in turn, and loads each once.
    """

    def __init__(self, budget: int = _BUDGET) -> None:
        self._budget = budget
        self._fitted: dict[str, Imputer] = {}
        self._loaded: dict[str, tuple[Imputer, int]] = {}  # with their sizes, the least recently used first

    def add(self, key: str, imputer: Imputer) -> None:
        self._fitted[key] = imputer
        if len(self._fitted) > _RECENT:
            del self._fitted[next(iter(self._fitted))]

    def get(self, key: str) -> Imputer | None:
        if key in self._loaded:
            self._loaded[key] = self._loaded.pop(key)
            return self._loaded[key][0]
        return self._fitted.get(key)

    def load(self, key: str, state: bytes) -> Imputer:
        # The bytes come from a Java object, which could hold any learner itself: an allow-list adds nothing.
        imputer = from_bytes(state, trusted=True)
        growth = _WEKA_GROWTH if any(isinstance(part, WekaSpec) for part in parts(imputer.fitted_)) else 1
        self._loaded[key] = imputer, _OVERHEAD + growth * len(state)
        while len(self._loaded) > _RECENT and sum(size for _, size in self._loaded.values()) > self._budget:
            del self._loaded[next(iter(self._loaded))]
        return imputer
