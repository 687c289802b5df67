"""Each column gets the model that suits it, and the options overrule that."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import designs
from weka_impute import DrawsOnly, ImputeError, draw
from weka_impute.algorithms.draws.mixing import is_drifting


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def hidden(frame, *names, rows=slice(0, None, 3)):
    holed = frame.copy()
    for name in names:
        holed[name] = holed[name].mask(np.isin(np.arange(len(frame)), np.arange(len(frame))[rows]))
    return holed


def models(frame, **options):
    return DrawsOnly().fit(frame).iter_draws(frame, 1, **options).models


@pytest.mark.parametrize(
    ("design", "model"),
    [
        ("plain", "normal"),
        ("ordinal", "proportional odds"),
        ("nominal", "multinomial"),
        ("skewed", "normal, log scale"),
        ("zeros", "two-part: logistic; then normal, log scale"),
        ("costs", "linear with local residuals, log scale"),
        ("waits", "linear with local residuals"),
        ("funnel", "linear with local residuals"),
        ("product", "normal, curves"),
        ("square", "normal, compatible with the model of y"),
        ("growth", "normal, multilevel, random slopes"),
        ("villages", "probit, multilevel"),
        ("clinics", "normal, one value per group"),
    ],
)
def test_the_model_suits_the_column(rng, design, model):
    assert next(iter(models(designs.DESIGNS[design].make(rng)).values())) == model


@pytest.mark.parametrize(
    ("design", "model"), [("binary", "logistic"), ("wide", "normal, principal components")]
)
def test_among_many_predictors_chance_seldom_adds_to_the_model(rng, design, model):
    found = [next(iter(models(designs.DESIGNS[design].make(rng)).values())) for _ in range(10)]
    assert found.count(model) >= 8


def test_counts_keep_their_mean_and_their_overdispersion(rng):
    x = rng.normal(size=3000)
    frame = pd.DataFrame({"x": x, "y": rng.poisson(np.exp(1 + 0.4 * x) * rng.gamma(3, 1 / 3, 3000))})
    assert models(hidden(frame, "y"))["y"].startswith("negative binomial")
    drawn = draw(hidden(frame, "y"), 1)[0].y[::3]
    assert [drawn.mean(), drawn.std()] == pytest.approx([frame.y.mean(), frame.y.std()], rel=0.12)


def test_a_forest_joins_where_no_curve_fits(rng):
    a, b = rng.uniform(-2, 2, (2, 900))
    frame = pd.DataFrame({"a": a, "b": b, "y": 2.0 * (a % 2 > 1) * (b > 0) + 0.1 * rng.normal(size=900)})
    assert "forest" in models(hidden(frame, "y"))["y"]
    assert np.median(abs(draw(hidden(frame, "y"), 1)[0].y - frame.y)[::3]) < 0.25


def test_each_draw_chooses_its_own_model_only_where_gaps_lie_beyond_the_donors(rng):
    def choices(frame):
        equations = DrawsOnly().fit(frame).iter_draws(frame, 1)._sampler._strata[0]._equations
        return {equations.for_draw(number).describe(2) for number in range(12)}

    x, z = rng.normal(size=(2, 400))
    frame = pd.DataFrame({"x": x, "z": z, "y": x + 0.13 * x * x + rng.normal(size=400)})
    assert choices(frame.assign(y=frame.y.mask(x + 0.5 * z > 0.6))) >= {"normal", "normal, curves"}
    assert len(choices(hidden(frame, "y", rows=slice(0, None, 5)))) == 1


def test_the_order_of_categories_counts(rng):
    ordered = designs.ordinal(rng)
    assert models(ordered.assign(level=ordered.level.cat.as_unordered()))["level"] == "multinomial"


def test_draws_leave_the_observed_range_but_no_natural_bound(rng):
    x = rng.normal(size=600)
    frame = pd.DataFrame({"x": x, "y": x + 0.3 * rng.normal(size=600)})
    frame["share"] = (0.5 + 0.2 * x + 0.05 * rng.normal(size=600)).clip(0.001, 0.999).round(3)
    frame.loc[abs(x) > 1.2, ["y", "share"]] = np.nan
    (drawn,) = draw(frame, 1)
    assert drawn.y.max() > frame.y.max() + 0.5
    assert 0 < drawn.share.min() < frame.share.min()
    assert frame.share.max() < drawn.share.max() <= 1
    assert drawn.share.equals(drawn.share.round(3))


@pytest.mark.parametrize("width", [200, 700])
def test_more_columns_than_rows_keep_their_spread_and_relations(rng, width):
    true = rng.normal(size=(100, 1)) + 0.5 * rng.normal(size=(100, width))
    true[:, 1] = true[:, -1] + 0.05 * rng.normal(size=100)
    gaps = (rng.random(true.shape) < 0.1) & (np.arange(width) < 150)
    (drawn,) = draw(np.where(gaps, np.nan, true), 1)
    assert drawn[gaps].var() == pytest.approx(true[gaps].var(), rel=0.12)
    assert np.var((drawn - true)[gaps]) == pytest.approx(2 * 0.25, rel=0.2)
    assert np.std(drawn[:, 1] - true[:, 1]) < 0.05


def test_a_group_gets_one_value_of_its_own_columns(rng):
    frame = designs.clinics(rng)
    frame.loc[::5, "w"] = np.nan
    (drawn,) = draw(frame.sample(frac=1, random_state=0), 1)
    assert (drawn.groupby("clinic").w.nunique() == 1).all()


@pytest.mark.parametrize("key", ["text", "index", "named"])
def test_groups_are_respected_in_any_form(rng, key):
    frame = designs.schools(rng, 200).astype({"school": str if key == "text" else int})
    options = {"group": "school"} if key == "named" else {}
    (drawn,) = draw(frame.set_index("school") if key == "index" else frame, 1, **options)
    assert designs.DESIGNS["schools"].analyse(drawn)[0] > 0.24
    assert designs.DESIGNS["schools"].analyse(draw(frame, 1, group="none")[0])[0] < 0.24


def test_a_new_group_is_drawn_from_its_own_rows(rng):
    frame = designs.schools(rng)
    batch = pd.DataFrame({"school": 99, "x": np.zeros(40), "y": [1.8] * 20 + [np.nan] * 20})
    assert DrawsOnly(group="school").fit(frame).draw(batch, 1)[0].y[20:].mean() > 1


def test_derived_columns_agree_and_do_not_hold_their_inputs_in_place(rng):
    weight, height = rng.normal(75, 12, 600).round(1), rng.normal(1.75, 0.1, 600).round(2)
    frame = pd.DataFrame({"weight": weight, "height": height, "bmi": weight / height**2})
    frame["y"] = np.exp(weight / 12 + 0.1 * rng.normal(size=600))
    holed = hidden(hidden(frame, "weight", "bmi"), "height", "weight", rows=slice(1, None, 9))
    (drawn,) = draw(holed, 1, rules=["bmi = weight / (height * height)"])
    assert np.allclose(drawn.bmi[::3], (drawn.weight / drawn.height**2)[::3])
    assert np.allclose(drawn.bmi, drawn.weight / drawn.height**2, rtol=0.01)
    assert np.corrcoef(drawn.weight[::3], weight[::3])[0, 1] > 0.9


def test_found_and_stated_rules_hold(rng):
    net, tax = rng.gamma(3, 20, (2, 400)).round(2)
    frame = pd.DataFrame(
        {"net": net, "tax": tax, "total": net + tax, "z": rng.normal(size=400).clip(-1.5, 3)}
    )
    (drawn,) = draw(frame.mask(rng.random(frame.shape) < 0.25), 1, rules=["z <= 3"])
    assert np.allclose(drawn.total, drawn.net + drawn.tax, atol=0.011)
    assert drawn.min()[:3].min() >= 0


@pytest.fixture
def arms(rng):
    x, arm = rng.normal(size=600), np.arange(600) % 2
    frame = pd.DataFrame({"x": x, "arm": arm, "y": 10 + x * (2 * arm - 1) + 0.3 * rng.normal(size=600)})
    frame["after"] = frame.y + 0.3 * rng.normal(size=600)
    return frame.assign(well=pd.Categorical(rng.random(600) < 0.5))


def test_strata_have_their_own_models(arms):
    holed, options = hidden(arms[["x", "arm", "y"]], "y"), {"models": {"y": "normal"}}
    assert np.std((draw(holed, 1, strata="arm", **options)[0].y - arms.y)[::3]) < 0.5
    assert np.std((draw(holed, 1, **options)[0].y - arms.y)[::3]) > 1


def test_the_analysis_may_hold_the_column_of_the_strata(arms):
    (drawn,) = draw(hidden(arms[["arm", "x", "y"]], "x"), 1, strata="arm", analysis="y ~ x * arm")
    assert np.std((drawn.x - arms.x)[::3]) < 0.5


def test_a_column_takes_the_model_and_the_predictors_that_are_named(arms):
    holed = hidden(arms, "y")
    assert draw(holed, 1, models={"y": "pmm"})[0].y.isin(holed.y).all()
    assert abs(draw(holed, 1, predictors={"y": ["well"]})[0][::3].corr().y["after"]) < 0.25
    for model in ("log-normal", "forest", "two-part"):
        assert model.removesuffix("-normal") in models(holed, models=[f"y={model}"])["y"]


def test_a_delta_shifts_a_column_and_through_the_chain_those_drawn_from_it(arms):
    holed = hidden(arms, "y")
    assert (draw(holed, 1, delta={"y": -2})[0].y - arms.y)[::3].mean() == pytest.approx(-2, abs=0.15)
    both = draw(hidden(holed, "after"), 1, delta={"y": -2}, predictors={"y": "x,arm"})[0]
    assert (both.after - arms.after)[::3].mean() < -1


def test_a_delta_shifts_the_log_odds_of_a_label_and_the_mean_of_whole_numbers(arms):
    draws = draw(hidden(arms, "well"), 5, delta={"well": 2})
    assert np.mean([table.well[::3].astype(float) for table in draws]) == pytest.approx(0.88, abs=0.05)
    holed = hidden(arms.assign(y=arms.y.mul(3).round()), "y")
    shifted, plain = (draw(holed, 1, delta={"y": shift})[0].y[::3] for shift in (0.3, 0))
    assert shifted.mean() - plain.mean() == pytest.approx(0.3, abs=0.12)


def test_iterations_set_the_length_of_the_chains(arms):
    holed = hidden(hidden(arms, "y"), "x", rows=slice(0, None, 4))
    traces = DrawsOnly().fit(holed).iter_draws(holed, 1, iterations=7).traces()
    assert [trace.stops.tolist() for trace in traces] == [[7] * 5] * 2


def test_a_chain_that_still_moves_counts_as_drifting(rng):
    level, sizes = np.array([0, 1]) + 0.03 * rng.normal(size=(6, 1, 2)), np.array([[500, 1000]])
    assert not is_drifting(level, sizes)
    assert is_drifting(level + np.arange(6)[:, None, None] * [0.1, 0], sizes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": {"y": "probit"}}, "must be one of normal"),
        ({"models": {"well": "normal"}}, "must be one of logistic"),
        ({"models": {"x": "log-normal"}}, "negative values"),
        ({"models": {"x": "count"}}, "is no count"),
        ({"predictors": {"y": "ages"}}, "no column 'ages'"),
        ({"predictors": {"y": "after"}, "ignore": "after"}, "which draws do not use"),
        ({"delta": {"y": "much"}}, "must be a number"),
        ({"delta": {"x": 1}, "analysis": "y ~ x"}, "would add up"),
        ({"strata": "after"}, "too many for strata"),
        ({"strata": "well"}, "row 1 is in no stratum"),
        ({"iterations": 0}, "at least 1"),
        ({"past_only": True}, "leave out past_only"),
        ({"analysis": "y"}, "cannot read the analysis"),
        ({"analysis": "y ~ x + (1 | arm)"}, "option group"),
        ({"analysis": "y ~ log(x)"}, "not finite"),
        ({"analysis": "y ~ log(well)"}, "holds labels"),
        ({"analysis": "y ~ y"}, "needs other columns"),
        ({"analysis": "Surv(y, after) ~ x"}, "which value is the event"),
    ],
)
def test_a_bad_option_is_refused(arms, options, message):
    with pytest.raises(ImputeError, match=message):
        draw(hidden(arms, "x", "y", "well"), 1, **options)


@pytest.mark.parametrize(
    "analysis",
    [
        "log(y) ~ x * C(arm) + I(x^2 + 1) + well",
        "y ~ .",
        "well ~ poly(x, 2) + np.exp(`a b`) + I(y > 10)",
        "Surv(y, well) ~ x:arm",
        "Surv(y, arm == 1) ~ x + I(well == 'True')",
    ],
)
def test_an_analysis_fills_its_outcome_and_covariates_also_in_new_rows(arms, analysis):
    holed = arms.rename(columns={"after": "a b"}).mask(np.random.default_rng(1).random(arms.shape) < 0.15)
    fitted = DrawsOnly().fit(holed[:400])
    assert fitted.draw(holed, 1, analysis=analysis)[0].notna().all(axis=None)


def test_a_formula_is_never_run_as_code(arms, tmp_path):
    with pytest.raises(ImputeError, match="is not understood"):
        draw(hidden(arms, "x"), 1, analysis=f"y ~ x + I(open('{(tmp_path / 'made').as_posix()}', 'w'))")
    assert not list(tmp_path.iterdir())


def test_a_key_keeps_its_spread_where_it_agrees_with_what_it_determines(rng):
    visits = rng.poisson(4, 600) * (rng.random(600) < 0.6)
    frame = pd.DataFrame({"visits": visits, "ever": pd.Categorical(visits > 0), "z": rng.normal(size=600)})
    (drawn,) = draw(hidden(frame, "visits"), 1, rules=["visits determines ever"])
    assert (drawn.visits > 0).equals(drawn.ever.astype(bool))
    assert drawn.visits[::3].std() == pytest.approx(visits.std(), rel=0.2)
