"""The summary in words, as HTML and as a frame."""

from dataclasses import replace

import pandas as pd

from weka_impute import MeanModeImputer, Training
from weka_impute.core.tallying import added
from weka_impute.errors import speaking_flags

TRAIN = pd.DataFrame(
    {
        "<b>": [1.0, 2, None, 4] * 3,
        "town": ["Bath", "York", "Bath", None] * 3,
        "day": pd.to_datetime(["2024-01-01", None, "2024-02-01", "2024-01-09"] * 3),
        "sick": list("ny") * 6,
    }
)
IMPUTER = MeanModeImputer(class_column="sick").fit(TRAIN)
TRAINING = Training(
    errors={"<b>": (0.5, 1.0), "day": (2.592e8, 1.0368e9)}, time="day", group="town", rules=("a = b + c",)
)
SUMMARY = replace(IMPUTER.summary_, training=TRAINING)


def test_further_groups_stand_beside_the_keys():
    summary = replace(SUMMARY, training=Training(group="town", further_groups=("shop", "brand")))
    assert (
        "Used other rows: the group is 'town'; also those of the same 'shop', 'brand'." in summary.findings()
    )


def test_the_text_names_what_was_found_and_gives_a_dates_error_in_days():
    lines = [" ".join(line.split()) for line in repr(SUMMARY).splitlines()]
    assert lines[1:3] == ["Used other rows: the time is 'day' and the group is 'town'.", "Rule: a = b + c"]
    assert "day 3 3 days 12 days 0.25" in lines


def test_remedies_are_flags_on_the_command_line_and_options_in_python():
    with speaking_flags():
        assert "(--class none makes" in str(SUMMARY)
    assert "(class_column='none' makes" in str(SUMMARY)


def test_names_stay_text_in_html_and_the_frame_has_every_figure():
    assert "<td>&lt;b&gt;</td><td>3</td><td>0.5</td>" in SUMMARY._repr_html_()
    frame = SUMMARY.to_frame()
    assert frame.loc["<b>", ["filled", "error", "mean_mode_error"]].tolist() == [3, 0.5, 1]
    assert frame.skipped.dropna().to_dict() == {"sick": "it is the class"}


def test_labels_and_values_never_seen_at_fit_are_named_also_across_pieces():
    batch = TRAIN.copy()
    batch.loc[[0, 8], "town"], batch.loc[1, "<b>"], batch.loc[2, "day"] = (
        ["Leeds", "Hull"],
        5,
        pd.Timestamp("2025"),
    )
    whole = IMPUTER.summarize(batch)
    assert not IMPUTER.summary_.unseen
    assert "'<b>' (1 cell: 5), 'town' (2 cells: Hull, Leeds), 'day' (1 cell: 2025-01-01)" in str(whole)
    assert added([IMPUTER.summarize(batch[:6]), IMPUTER.summarize(batch[6:])], list(batch)) == whole


def test_the_plot_shows_errors_only_where_they_were_estimated():
    assert all(text in SUMMARY.plot() for text in ("&lt;b&gt;", "town", "estimated error"))
    assert "estimated error" not in IMPUTER.summary_.plot()
    assert "gaps filled" in replace(SUMMARY, filled={}).plot()


def test_a_time_without_gaps_is_not_said_to_pass_through():
    summary = replace(SUMMARY, skipped={"day": "it holds dates as text"})
    assert "Passed through" not in str(summary)
    assert "Passed through" in str(replace(summary, left={"day": 1}))
