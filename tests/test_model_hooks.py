"""What a model may ask of the filling: fills beyond the range, and gaps that stay."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from weka_impute import NotApplicableWarning, Training
from weka_impute.imputers.base import Imputer, Model
from weka_impute.options import option

FRAME = pd.DataFrame({"sex": list("ffmmf"), "births": pd.array([1, None, None, None, 3], "Int64")})
FRAME["age"] = [20.5, 30, None, 50, 60]


@dataclass(frozen=True, eq=False)
class Far(Model):
    leave: bool

    clips = False
    leaves_gaps = property(lambda self: self.leave)

    def predict(self, table, jobs):
        return np.broadcast_to([0, 7.4, np.nan], table.cells.shape)

    def leaves(self, table):
        return np.outer(table.cells[:, 0] == table.attributes[0].labels.index("m"), [False, True, False])


class FarImputer(Imputer):
    name = "far"
    leave: bool = option(default=False, help="")

    def _learn(self, table):
        return Far(self.leave, training=Training(inapplicable={"births": "sex = m"}))


def test_unclipped_fills_stay_whole_and_a_column_that_may_not_apply_is_warned_of_once():
    with pytest.warns(NotApplicableWarning, match="sex = m.*'births'.*inapplicable='leave'") as caught:
        filled = FarImputer().fit_transform(FRAME)
    assert len(caught) == 1
    assert (filled.births.tolist(), filled.age[2]) == ([1, 7, 7, 7, 3], FRAME.age.mean())


@pytest.mark.filterwarnings("error")
def test_gaps_that_the_model_leaves_are_counted_as_left_and_not_marked():
    imputer = FarImputer(leave=True, add_indicator=True)
    filled = imputer.fit_transform(FRAME)
    assert filled.births.tolist() == [1, 7, pd.NA, pd.NA, 3]
    assert filled.births_filled.tolist() == [0, 1, 0, 0, 0]
    assert (imputer.summary_.filled, imputer.summary_.left) == ({"births": 1, "age": 1}, {"births": 2})
    men = imputer.summarize(FRAME.iloc[2:4, ::-1])
    assert (men.filled, men.left) == ({"age": 1}, {"births": 2})
    assert "'births' (2 gaps left empty)" in str(men)
    assert men.warnings() == ["'births' keeps its 2 gaps, since it does not apply in those rows"]
