import pandas as pd

from weka_impute import pool

ESTIMATES = [pd.Series({"Intercept": 100 + step, "<dose>": 1.2 + step}) for step in (-0.2, 0, 0.2)]
POOLED = pool(ESTIMATES, [pd.Series({"Intercept": 4, "<dose>": 0.05})] * 3, df=48, confidence=0.9)


def test_it_prints_as_a_table():
    lines = [line.split() for line in str(POOLED).splitlines()]
    assert " ".join(lines[0]) == "Pooled over 3 draws, with 90% intervals."
    assert lines[5][:4] == ["<dose>", "1.200", "0.3215", f"{POOLED.low['<dose>']:#.4g}"]
    assert "1.200" in str(pool([1.0, 1.2, 1.4], [0.04, 0.05, 0.06]))


def test_names_stay_text_in_a_notebook():
    assert "<td>&lt;dose&gt;</td>" in POOLED._repr_html_()


def test_the_plot_leaves_out_an_intercept():
    assert "&lt;dose&gt;" in POOLED.plot()
    assert "Intercept" not in POOLED.plot()
