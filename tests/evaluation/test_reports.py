import base64
import io
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from tests.methods.test_interpolation import panel
from tests.support import SAMPLES, table_of
from weka_impute import AutoImputer, EMImputer, InterpolationImputer, MeanModeImputer, describe, inject, read
from weka_impute.evaluation.comparing import compare
from weka_impute.evaluation.ranking import rank
from weka_impute.evaluation.report import pages, plots
from weka_impute.evaluation.series import Timeline

MARKUP, MATHS = "<script>x</script>", r"$\frac{a$ 名前"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts, self.headings = [], [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data.strip())
        if self.tags[-1:] == ["h2"] and data.strip():
            self.headings.append(data)


@pytest.fixture(scope="module")
def awkward():
    x = np.random.default_rng(0).normal(size=120)
    frame = pd.DataFrame({MARKUP: x, MATHS: np.where(x > 0, "<b>&amp;", "$x^2$"), "two\nlines": 2 * x})
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta((9 * x).round(), "D")
    return inject(frame.assign(same=1.5), 0.2)


def imputation_page(path, holed, imputer):
    filled = imputer.fit_transform(holed)
    pages.write_imputation_report(path, holed, filled, imputer.summary_, name=MARKUP)
    return Page(path.read_text("utf-8"))


def assert_self_contained_text(page):
    assert not {"script", "link", "iframe", "img"} & set(page.tags)
    assert all(link.startswith(("data:image/png", "#")) for link in page.links)
    assert {MARKUP, MATHS, r"two\nlines"} <= set(page.texts)


def test_the_imputation_report_shows_gaps_distributions_and_what_the_method_knows(tmp_path, awkward):
    page = imputation_page(tmp_path / "em.html", awkward, EMImputer(add_indicator=True))
    assert page.headings == ["Map of gaps", "Observed and filled values", "Convergence"]
    assert page.tags.count("svg") == 1 + 5 + 1
    assert {"<b>&amp;", "$x^2$"} <= set(page.texts)
    assert_self_contained_text(page)
    assert (
        "Estimated error of a fill" in imputation_page(tmp_path / "a.html", awkward, AutoImputer()).headings
    )


@pytest.mark.parametrize("index", [False, True])
def test_a_panel_is_drawn_for_three_entities_and_the_findings_are_named(tmp_path, index):
    frame = panel().replace({"store": {"a": MARKUP}})
    frame.loc[frame.store.isin(["b", "c", "d"]), "sales"] = np.linspace(-1, 1, 120)
    frame.loc[frame.index[frame.store == "b"][0], "sales"] = 999_999
    holed = frame.set_index(["store", "day"]) if index else frame
    page = imputation_page(tmp_path / "i.html", holed, InterpolationImputer(time="day", group="store"))
    assert "Series with their fills" in page.headings
    assert {MARKUP, "e", "f"} <= set(page.texts)
    assert not {"b", "c", "d"} & set(page.texts)
    assert "script" not in page.tags
    text = " ".join(page.texts)
    assert all(found in text for found in ("the time is 'day'", "the group is 'store'", "999999", "2024-01-"))


def test_an_excerpt_of_a_long_series_holds_its_gaps():
    gaps = np.isin(np.arange(5000), range(3000, 3020))
    timeline = Timeline.of(table_of(t=range(5000, 0, -1), x=range(5000)), time="t")
    (rows,) = timeline.excerpts(gaps, 3, 100)
    assert (len(rows), gaps[rows].sum(), set(np.diff(rows))) == (100, 20, {-1})
    assert not gaps[rows[[0, -1]]].any()


def test_a_table_without_the_fitted_index_still_gets_a_report(tmp_path):
    holed = panel().set_index("day")
    imputer, later = InterpolationImputer().fit(holed), holed.reset_index(drop=True)
    pages.write_imputation_report(
        tmp_path / "i.html", later, imputer.transform(later), imputer.summarize(later)
    )
    assert Page((tmp_path / "i.html").read_text("utf-8")).headings == [
        "Map of gaps",
        "Observed and filled values",
    ]


def test_results_show_in_a_notebook_as_tables_and_pictures_with_names_as_text(awkward):
    scores = np.arange(40.0).reshape(20, 2)
    for result in (describe(awkward), compare(awkward, {MARKUP: "em"}), rank(scores, [MARKUP, "b"])):
        page = Page(result._repr_html_())
        assert ("table" in page.tags, "script" in page.tags, MARKUP in page.texts) == (True, False, True)
        assert MARKUP in " ".join(ElementTree.fromstring(result.plot()._repr_svg_()).itertext())


def test_the_description_and_comparison_reports_keep_names_as_text(tmp_path, awkward):
    pages.write_description_report(tmp_path / "d.html", awkward)
    comparison = compare(awkward, {"<i>$a$": "em", "mean": "mean-mode"}, repeats=2)
    pages.write_comparison_report(tmp_path / "c.html", awkward, comparison)
    described, compared = (Page((tmp_path / name).read_text("utf-8")) for name in ("d.html", "c.html"))
    assert_self_contained_text(described)
    assert_self_contained_text(compared)
    assert described.headings[:2] == ["Map of gaps", "Gaps by column"]
    assert compared.headings == ["Error on the hidden cells", "Relative error by column", "Map of gaps"]
    assert compared.texts.count("<i>$a$") >= 3  # the headline, the plot and the table


def test_the_map_puts_pooled_gaps_in_their_place_and_shows_a_single_one(tmp_path):
    from matplotlib.image import imread

    cells = np.ones((30_100, 2))
    cells[15_050:, 0] = cells[0, 1] = np.nan
    pages.write_description_report(tmp_path / "d.html", cells)
    (link,) = (link for link in Page((tmp_path / "d.html").read_text()).links if link.startswith("data:"))
    blue = imread(io.BytesIO(base64.b64decode(link.partition(",")[2])))[:, :, 2]
    assert (blue[:, 0] < 0.5).tolist() == [False] * 100 + [True] * 100
    assert np.flatnonzero(blue[:, 1] < blue.max() - 0.1).tolist() == [0]


@pytest.mark.parametrize("shape", [(100_000, 3), (300, 600)])
def test_a_report_stays_small_for_a_long_or_wide_table(tmp_path, shape):
    holed = inject(np.random.default_rng(0).normal(size=shape), 0.3)
    imputation_page(tmp_path / "i.html", holed, MeanModeImputer())
    pages.write_description_report(tmp_path / "d.html", holed)
    assert max(path.stat().st_size for path in tmp_path.iterdir()) < 500_000


@pytest.mark.parametrize(
    "rows",
    [np.ones((0, 2)), [[1.0, 2]], [[np.nan, 1], [np.nan, np.nan]], [[np.inf], [1e300], [-1e300], [np.nan]]],
)
@pytest.mark.filterwarnings("error")
def test_a_degenerate_table_gets_a_report(tmp_path, rows):
    assert "gaps filled" in imputation_page(tmp_path / "i.html", np.array(rows), MeanModeImputer()).texts


def test_plots_are_valid_and_repeatable_svg_with_every_name_in_them():
    names = ["_first", "$a$", "<b>", "bell\a"]
    ranking = rank(np.arange(40.0).reshape(10, 4), names)
    drawings = [
        lambda: plots.line_plot([1, 2], dict.fromkeys(names, (1, 1000)), log_y=True),
        lambda: plots.scatter_plot({"points": np.eye(4)[:, :2]}, names),
        lambda: plots.critical_difference_plot(ranking),
    ]
    for draw in drawings:
        svg = draw()
        text = " ".join(ElementTree.fromstring(svg).itertext())
        assert all(name in text for name in ["_first", "$a$", "<b>", r"bell\x07"])
        assert svg == draw()


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_chromium_draws_the_page_with_its_plots_and_names_as_text(tmp_path, awkward):
    from matplotlib.image import imread

    imputation_page(tmp_path / "page.html", awkward, EMImputer())
    command = [CHROMIUM, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    command += ["--disable-background-networking", "--disable-component-update", "--window-size=1000,1600"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'page.png'}"]
    command += ["--dump-dom", "--enable-logging=stderr", (tmp_path / "page.html").as_uri()]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180, check=True)
    assert_self_contained_text(Page(run.stdout))
    assert not re.findall(r".*:CONSOLE.*", run.stderr)  # where it reports a blocked or broken part
    pixels = (imread(tmp_path / "page.png")[:, :, :3] * 255).round()
    for colour in ((0xE0, 0x7B, 0x1A), (0x9C, 0xBF, 0xE0)):  # the map's gaps, and the observed values
        assert (abs(pixels - colour).max(axis=2) <= 2).sum() > 15_000


def test_accuracies_are_drawn_for_each_classifier(tmp_path):
    iris = read(SAMPLES / "iris.arff")
    comparison = compare(iris, "em", repeats=1, folds=2, classifiers=["JRip", "weka.classifiers.trees.J48"])
    pages.write_comparison_report(tmp_path / "c.html", iris, comparison)
    page = Page((tmp_path / "c.html").read_text("utf-8"))
    assert "Accuracy after filling" in page.headings
    assert page.tags.count("svg") == 3


def test_cells_that_na_values_names_are_plotted_as_fills(tmp_path):
    frame = pd.DataFrame({"x": [1.5, -999, 2.5, 3.5] * 3, "c": ["a", "b", "?", "a"] * 3})
    imputer = MeanModeImputer(na_values=[-999, "?"])
    pages.write_imputation_report(tmp_path / "r.html", frame, imputer.fit_transform(frame), imputer.summary_)
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count("3 fills") == 2
