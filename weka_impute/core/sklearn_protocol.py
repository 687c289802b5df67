"""What scikit-learn asks of a transformer's output: its names, its container, and indicators of the fills."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from weka_impute.core.fitted import Fitted
from weka_impute.errors import ImputeError
from weka_impute.io import containers
from weka_impute.io.labels import Label
from weka_impute.table import Attribute, Mask, Table


class SklearnTransformer:
    """Follows the protocol without importing scikit-learn, which takes longer than most imputations."""

    fitted_: Fitted
    add_indicator: bool

    @property
    def n_features_in_(self) -> int:
        return len(self.fitted_.names)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """As in scikit-learn, there are names only if every column had a string of its own."""
        if not self.fitted_.by_name or any(isinstance(name, Label) for name in self.fitted_.names):
            raise AttributeError("the imputer was fitted on columns without names")
        return np.array(self.fitted_.names, dtype=object)

    @property
    def n_iter_(self) -> int:
        """The rounds of the fit. A method that does not iterate counts as one."""
        return max(1, self.fitted_.summary.training.rounds)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[np.object_]:
        """The names of the output's columns: those of the input, and any indicators."""
        fitted, known = self._fitted, getattr(self, "feature_names_in_", None)
        names = [f"x{index}" for index in range(len(fitted.names))] if known is None else list(known)
        if input_features is not None:
            # scikit-learn's wording, which its checks look for.
            if known is not None and list(input_features) != names:
                raise ImputeError("input_features is not equal to feature_names_in_")
            if len(input_features) != len(names):
                raise ImputeError(
                    f"input_features should have length equal to number of features ({len(names)}), "
                    f"got {len(input_features)}"
                )
            names = list(input_features)
        return np.array(self._names_out(names), dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas" or "polars", always return such a frame; with "default", the kind that is given."""
        if transform is not None:
            # `clone` copies the attribute of this name.
            self._sklearn_output_config = {"transform": _checked_output(transform)}
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=["float64", "float32"]),
            input_tags=InputTags(allow_nan=True, string=True),
        )

    @property
    def _fitted(self) -> Fitted:
        if not hasattr(self, "fitted_"):
            raise ImputeError(
                f"this {type(self).__name__} is not fitted yet: call fit, fit_transform or inputformat first"
            )
        return self.fitted_

    def _deliver(self, X: Any, table: Table, filled: Table, configured: bool) -> Any:
        """`X`, which was read as `table`, with the fills, and if `configured` as `set_output` asks.

        The next step of a pipeline may go by position, so a frame has its columns in the order of
        `get_feature_names_out`. Those that the imputer was fitted without follow, unless the output is set.
        """
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform")
        is_frame = containers.is_any_frame(X)
        # The global setting is meant for scikit-learn's own containers.
        if wanted is None and "sklearn" in sys.modules and (is_frame or not containers.has_names(X)):
            wanted = _checked_output(sys.modules["sklearn"].get_config()["transform_output"])
        converts = configured and wanted in ("pandas", "polars")
        if converts and not is_frame and containers.has_names(X):
            X, is_frame = containers.to_frame(filled), True
            table = filled = containers.to_table(X)
        if is_frame and self._fitted.by_name:
            filled = _in_order(filled, self._names_out(self._fitted.names), others=not converts)
        result = containers.restore(X, table, filled)
        return self._convert(result, str(wanted)) if converts else result

    def _convert(self, result: Any, library: str) -> Any:
        import pandas as pd

        if library == "polars" and containers.is_polars(result) and self._fitted.by_name:
            return result
        named = self._fitted.by_name and containers.is_any_frame(result)
        if not containers.is_frame(result):
            is_frame = containers.is_any_frame(result)
            result = result.to_pandas() if is_frame else pd.DataFrame(result, copy=False).infer_objects()
        if not named or (library == "polars" and not hasattr(self, "feature_names_in_")):
            result = result.set_axis(self.get_feature_names_out(), axis=1)
        return result if library == "pandas" else import_module("polars").from_pandas(result)

    def _names_out(self, names: Sequence[str]) -> Sequence[str]:
        if not self.add_indicator:
            return names
        return with_indicator_names(names, self._fitted.marked, self._fitted.view.class_index)


def _in_order(table: Table, names: Sequence[str], others: bool) -> Table:
    positions = {name: position for position, name in enumerate(table.names)}
    order = [positions.pop(name) for name in names if name in positions] + [*positions.values()] * others
    return table if order == list(range(len(table.names))) else table.select(order)


def _checked_output(container: str) -> str:
    if container not in ("default", "pandas", "polars"):
        raise ImputeError(
            f"the output can be 'default', 'pandas' or 'polars', not {container!r}: choose with set_output"
        )
    return container


def with_indicator_names(names: Sequence[str], marked: Sequence[int], class_index: int | None) -> list[str]:
    """The names with an indicator's for each marked column."""
    at = _place(names, class_index)
    return [*names[:at], *(f"{names[index]}_filled" for index in marked), *names[at:]]


def add_indicators(table: Table, gaps: Mask, marked: Sequence[int], class_index: int | None) -> Table:
    """Add a 0/1 column for each marked column, with 1 where it had a gap."""
    at = _place(table.names, class_index)
    added = with_indicator_names(table.names, marked, class_index)[at : at + len(marked)]
    if taken := set(added) & set(table.names):
        raise ImputeError(f"cannot add the indicator {min(taken)!r}: rename the column that has this name")
    indicators = (Attribute(name, integer=True) for name in added)
    return replace(
        table,
        cells=np.column_stack([table.cells[:, :at], gaps[:, marked], table.cells[:, at:]]),
        attributes=(*table.attributes[:at], *indicators, *table.attributes[at:]),
        class_index=at + len(added) if table.class_index == at else table.class_index,
    )


def _place(names: Sequence[str], class_index: int | None) -> int:
    """At the end, but before a final class, which WEKA expects to stay last."""
    return len(names) - (class_index == len(names) - 1)
