"""What scikit-learn asks of a transformer, beyond `fit`, `transform` and the parameters."""

import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from weka_impute.core.fitted import Fitted
from weka_impute.core.indicators import with_indicator_names
from weka_impute.errors import ImputeError
from weka_impute.io import containers
from weka_impute.io.labels import Label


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
        if self.add_indicator:
            names = with_indicator_names(names, fitted.marked, fitted.view.class_index)
        return np.array(names, dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas", return a frame whatever is given; with "default", the kind that is given."""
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

    def _as_configured(self, result: Any) -> Any:
        """The result in the container that `set_output` or scikit-learn's global setting asks for."""
        is_frame = containers.is_frame(result)
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform")
        # The global setting is meant for scikit-learn's own containers.
        if wanted is None and "sklearn" in sys.modules and (is_frame or isinstance(result, np.ndarray)):
            wanted = _checked_output(sys.modules["sklearn"].get_config()["transform_output"])
        if wanted != "pandas":
            return result
        import pandas as pd

        if isinstance(result, np.ndarray):
            return pd.DataFrame(result, columns=self.get_feature_names_out(), copy=False).infer_objects()
        frame = result if is_frame else containers.to_frame(result)
        return frame if self._fitted.by_name else frame.set_axis(self.get_feature_names_out(), axis=1)


def _checked_output(container: str) -> str:
    if container not in ("default", "pandas"):
        raise ImputeError(
            f"the output can be 'default' or 'pandas', not {container!r}: choose with set_output"
        )
    return container
