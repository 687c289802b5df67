"""Every imputer fills every type of pandas column, and keeps the dtype and the index."""

import numpy as np
import pandas as pd

from tests.contract.cases import every_imputer


def typed_frame():
    rows = np.arange(12)
    frame = pd.DataFrame(
        {
            "flag": pd.Series([True, False, False] * 4, dtype=object),
            "count": pd.array(rows**2, "Int64"),
            "word": pd.array(list("aabbccaabbcc"), "string"),
            "size": pd.Categorical(list("SSSSMMMMLLLL"), list("SML"), ordered=True),
            "when": pd.date_range("2024-03-28", periods=12, tz="Europe/Berlin", unit="ns"),
            "span": pd.to_timedelta(rows, "h"),
            "single": np.sqrt(rows, dtype=np.float32),
            "serial": rows + 2**60 + 1,
        }
    )
    for column in range(7):
        frame.iloc[column + 2, column] = None
    return frame.set_axis(1000 + rows // 2)


@every_imputer("fills")
def test_a_frame_comes_back_with_its_dtypes_and_index_and_no_gap(make):
    frame = typed_frame()
    filled = make().fit_transform(frame)
    assert not filled.isna().any(axis=None)
    assert {type(flag) for flag in filled["flag"]} == {bool}
    for row, column in np.argwhere(frame.isna()):
        filled.iloc[row, column] = None
    pd.testing.assert_frame_equal(filled, typed_frame(), check_exact=True)
    pd.testing.assert_frame_equal(frame, typed_frame(), check_exact=True)
