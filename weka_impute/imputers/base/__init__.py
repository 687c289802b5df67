"""The base classes of the methods: `Imputer` for all, and one module for each family that shares more."""

from weka_impute.core.fitted import Fitted, Model
from weka_impute.imputers.base.imputer import Imputer

__all__ = ["Fitted", "Imputer", "Model"]
