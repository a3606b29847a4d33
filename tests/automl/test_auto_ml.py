import datetime as dt

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import tidyimb as ti
from tests.helpers import arrays, score, simulated, with_levels_and_gaps
from tests.persist.cases import edit_records
from tidyimb.automl import race
from tidyimb.automl.engine import Portfolio
from tidyimb.automl.members import Kernel, Ridge
from tidyimb.automl.portfolio import MEMBERS
from tidyimb.core.threads import with_threads
from tidyimb.data.outcome import Classes, NumericOutcome
from tidyimb.port import port_script


def auto(*members, repeats=1, **arguments):
    return ti.auto_ml(**arguments).set_args(members=list(members or ["linear", "forest"]), repeats=repeats)


def chances(fit, data):
    return fit.predict(data, "prob").to_series().to_numpy()


def held_out_auc(fit):
    return score(ti.roc_auc(fit.oob_predictions().drop_nulls(), "y"))


def raw_table(rows, seed):
    """Events come at weekends, and for customers from a tenth of the towns."""
    rng = np.random.default_rng(seed)
    hours, towns = rng.integers(0, 24 * 700, rows), rng.integers(0, 40, rows)
    moment = pl.Series([dt.datetime(2021, 1, 1) + dt.timedelta(hours=int(each)) for each in hours])
    risk = -4 + 3.5 * (moment.dt.weekday().to_numpy() > 5) + 4 * (towns % 10 == 0)
    return pl.DataFrame(
        {
            "moment": moment.dt.replace_time_zone("Asia/Tokyo"),
            "clock": moment.dt.time(),
            "town": [f"town {each}" for each in towns],
            "id": [f"{seed}-{row}" for row in range(rows)],
            "ratio": rng.choice([np.inf, -np.inf, 1.0, 1e308, np.nan], rows),
            "flag": pl.Series(rng.choice([True, False, None], rows).tolist(), dtype=pl.Boolean),
            "wait": pl.Series(rng.integers(0, 10**9, rows), dtype=pl.Duration("ms")),
            "same": "one",
            "blank": pl.Series([None] * rows, dtype=pl.String),
            "void": None,
            "y": rng.logistic(size=rows) < risk,
        }
    )


@pytest.fixture(scope="module")
def raw_fit():
    return auto("linear", "splines", "shallow_boosting", "extra_trees").fit("y ~ .", raw_table(600, 0))


def test_it_learns_from_raw_columns_and_scores_every_new_row(raw_fit):
    new = raw_table(500, 1)
    assert roc_auc_score(new["y"], chances(raw_fit, new)) > 0.85
    assert set(ti.vi(raw_fit)["Variable"][:2]) == {"moment", "town"}
    odd = pl.concat([new.clear(1), new.head(2).with_columns(town=pl.lit("?"), blank=pl.lit("new"))])
    assert np.isfinite(chances(raw_fit, odd)).all()


def test_a_moment_may_come_in_another_zone_and_unit(raw_fit):
    new = raw_table(30, 1)
    moved = new.with_columns(pl.col("moment").dt.convert_time_zone("UTC").dt.cast_time_unit("ms"))
    assert chances(raw_fit, moved) == pytest.approx(chances(raw_fit, new))


def test_it_survives_saving(raw_fit, tmp_path):
    ti.save(raw_fit, tmp_path / "fit")
    loaded, new = ti.load(tmp_path / "fit"), raw_table(30, 1)
    assert_frame_equal(loaded.augment(new), raw_fit.augment(new))
    assert repr(loaded) == repr(raw_fit)
    with pytest.raises(ti.ArgumentError, match="until it is saved"):
        loaded.oob_predictions()


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("engine.portfolio", {"bags": []}),
        ("engine.portfolio", {"columns": 10**12}),
        ("engine.portfolio", {"classes": 10**9}),
        ("auto_ml.standing", {"weight": 0}),
        ("encoding.source", {"column": 99}),
        ("encoding", {"features": []}),
        ("encoding.effects", {"tables": []}),
    ],
)
def test_a_damaged_file_is_refused(raw_fit, tmp_path, kind, change):
    ti.save(raw_fit, tmp_path / "fit")
    with pytest.raises(ti.TidyimbError, match="damaged"):
        ti.load(edit_records(tmp_path / "fit", kind, lambda record: record | change))


@pytest.mark.parametrize("member", ["shallow_boosting", "forest", "linear"])
def test_a_gap_where_training_had_none_counts_as_typical(member):
    random = np.random.default_rng(0)
    age, is_ill, is_male = random.permutation(np.arange(20, 81).repeat(9)), *(random.random((2, 549)) < 0.2)
    y = random.logistic(size=549) < (50 - age) / 10 + 2 * is_ill + 2 * is_male - 2
    data = pl.DataFrame({"age": age, "ill": is_ill, "sex": np.where(is_male, "M", "F"), "y": y})
    typical = {"age": 50, "ill": False, "sex": "F"}
    new = pl.DataFrame([typical, *(typical | {name: None} for name in typical)])
    fit = auto(member).fit("y ~ .", data)
    for found in (chances(fit, new), chances(ti.extract_member(fit, member).fit(data), new)):
        assert found[1:] == pytest.approx([found[0]] * 3)


def test_a_new_level_is_not_taken_for_a_gap():
    data = simulated(300, 100, shift=0)
    groups = np.where(data["y"] == "b", None, np.array(["u", "v"])[np.arange(400) % 2])
    data = data.with_columns(g=pl.Series(groups.tolist()))
    gap, new = chances(auto("linear").fit("y ~ .", data), data[[0, 0]].with_columns(g=pl.Series([None, "w"])))
    assert gap > 0.95
    assert new < 0.6


@pytest.mark.parametrize("member", ["splines", "kernel", "network", "shallow_boosting", "rotated_trees"])
def test_a_member_is_an_ordinary_workflow(member):
    train, test = (with_levels_and_gaps(250, 4, 2, seed) for seed in (0, 1))
    fit = auto(member).fit("y ~ .", train, event="b")
    alone = ti.extract_member(fit, member).fit(train)
    assert alone.event == "b"
    assert np.corrcoef(chances(alone, test), chances(fit, test))[0, 1] > 0.9


@pytest.mark.parametrize("classes", [0, 3])
def test_every_member_takes_weights_amounts_and_several_classes(classes):
    data = with_levels_and_gaps(30, 3, classes).with_columns(w=1 + pl.int_range(30) % 2)
    fit = ti.auto_ml(effort="thorough").set_args(repeats=1).fit("y ~ .", data, case_weights="w")
    assert set(fit.tidy()["member"]) == set(MEMBERS)
    assert fit.tidy()["loss"].is_finite().all()


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_ridge_member_is_the_glmnet_model_that_it_names(classes):
    x, y = arrays(simulated(*[40] * (classes or 2)))
    y = y if classes else 50 * (y + x[:, 0])
    outcome = Classes("y", tuple("012"[:classes]), "1") if classes else NumericOutcome("y")
    problem, member = (
        ti.Problem(x, y * 1.0, ["x1", "x2"], outcome, (0, 0)),
        Ridge("linear", "smooth", (0.3,), 999),
    )
    spec = member.spec(problem, 2, 0.3)
    expected = spec._backend.fit(problem, spec._all_arguments).predict(x)
    assert member.fit(problem, [0.3]).predict(x)[0] == pytest.approx(expected, rel=0.01, abs=0.001)


def test_a_member_keeps_the_recipe_the_weights_and_the_groups():
    data = simulated(150, 50).with_columns(w=1.0 + pl.int_range(200) % 2, patient=pl.int_range(200) // 2)
    workflow = ti.workflow(ti.recipe("y ~ .").step_rm("x2"), auto("linear")).add_case_weights("w")
    fit = workflow.fit(data, group="patient")
    member = ti.extract_member(fit, "linear")
    assert member.fit(data).tidy()["term"].to_list() == ["(Intercept)", "x1"]
    assert member.related_by.group == "patient"
    with pytest.raises(ti.ArgumentError, match="linear"):
        ti.extract_member(fit, "lineal")
    with pytest.raises(ti.ArgumentError, match="cannot hold"):
        ti.extract_member(auto("linear").fit("y ~ abs(x1)", data), "linear")


def test_the_blend_prefers_the_member_that_suits_and_the_race_drops_the_other():
    rng = np.random.default_rng(0)
    x1, x2 = rng.normal(size=(2, 800))
    fit = auto("linear", "kernel").fit("y ~ .", pl.DataFrame({"x1": x1, "x2": x2, "y": x1 * x2 > 0.5}))
    assert fit.tidy()["member"].to_list() == ["kernel", "linear"]
    assert fit.tidy()["weight"][0] > 0.8
    amounts = pl.DataFrame({"x1": x1, "x2": x2, "y": 3 * x1 * x2 + x1})
    table = auto("splines", "linear", "kernel", repeats=2).fit("y ~ .", amounts).tidy()
    assert table["fits"][0] == 10
    assert table["fits"].min() < 10


def test_probabilities_are_calibrated():
    train, test = simulated(1900, 100, seed=0), simulated(9500, 500, seed=1)
    found = chances(auto().fit("y ~ .", train), test)
    truth = 1 / (1 + 19 * np.exp(1 - test["x1"] - test["x2"]).to_numpy())  # Bayes' rule for these normals
    assert found.mean() == pytest.approx(0.05, abs=0.005)
    assert np.abs(found - truth).mean() < 0.015


@pytest.mark.parametrize("by_step", [False, True])
def test_thinning_leaves_the_probabilities_on_the_scale_of_all_rows(by_step):
    data, recipe = simulated(19_000, 1_000, shift=0.1), ti.recipe("y ~ .")
    recipe = recipe.step_thin(max_rows=1000, seed=1) if by_step else recipe
    fit = ti.workflow(recipe, auto("linear" if by_step else "extra_trees", effort="quick")).fit(data)
    assert chances(fit, simulated(2000, shift=0, seed=1)).mean() == pytest.approx(0.05, abs=0.005)
    assert fit.glance()["average_precision"].item() == pytest.approx(0.055, abs=0.01)


def test_held_out_rows_are_from_other_groups():
    """The rows of a patient are alike and share their class, which is noise."""
    patients = simulated(80, 40, shift=0, columns=4).with_row_index("patient")
    visits = pl.concat([patients] * 4)
    assert held_out_auc(auto("forest").fit("y ~ . - patient", visits)) > 0.95
    assert held_out_auc(auto("forest").fit("y ~ .", visits, group="patient")) < 0.65


def test_a_sampler_s_copies_stay_together():
    recipe = ti.recipe("y ~ .").step_upsample(seed=1)
    assert held_out_auc(ti.workflow(recipe, auto("forest")).fit(simulated(300, 50, shift=0))) < 0.65


def test_synthetic_rows_get_a_warning_and_no_flattering_scores():
    with pytest.warns(ti.TidyimbWarning, match="needs no sampler"):
        fit = ti.workflow(ti.recipe("y ~ .").step_smote(seed=1), auto("linear")).fit(simulated(100, 20))
    assert fit.glance().columns == ["candidates", "members", "folds"]


def test_in_time_the_first_rows_are_never_held_out_and_the_last_are_learned_from():
    data = simulated(400, 200, shift=2).with_row_index("day")
    data = data.with_columns(pl.when(pl.col("day") >= 560).then(pl.lit("b")).otherwise("y").alias("y"))
    data = data.with_columns(late=(pl.col("day") >= 560).cast(pl.Float64))
    fit = auto("forest").fit("y ~ .", data, time="day", event="b")
    assert fit.oob_predictions()[".pred_b"].is_null().to_list() == [True] * 200 + [False] * 400
    assert chances(fit, data.tail(40)).min() > 0.5


def test_a_tailor_learns_from_the_one_fit(monkeypatch):
    fits, fit = [], Portfolio.fit
    monkeypatch.setattr(Portfolio, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    post = ti.tailor().adjust_probability_threshold(maximize=ti.j_index)
    fitted = ti.workflow("y ~ .", auto(), post).fit(simulated(450, 50, shift=1.5))
    assert len(fits) == 1
    assert 0.02 < fitted.threshold < 0.3  # in theory the base rate, 0.1
    assert "500 rows in the 5 folds of auto_ml()" in repr(fitted)


def test_it_can_be_resampled_and_used_by_scikit_learn():
    data, spec = simulated(200, 60, shift=1.5), auto("linear")
    folds = ti.vfold_cv(data, v=2, seed=1)
    assert spec.fit_resamples("y ~ .", folds, metrics=ti.roc_auc).collect_metrics()["mean"].item() > 0.9
    last = spec.last_fit("y ~ .", ti.initial_split(data, seed=1), metrics=ti.roc_auc)
    assert score(last.collect_metrics()) > 0.9
    x, y = data.drop("y").to_pandas(), data["y"].to_numpy()
    assert ti.as_sklearn(ti.workflow("y ~ .", spec)).fit(x, y).score(x, y) > 0.85


def test_threads_and_the_session_s_seed_change_nothing():
    data, found = with_levels_and_gaps(200, 5, 3), []
    for threads in (1, 3):
        ti.set_seed(threads)
        with with_threads(threads):
            found.append(auto("kernel", "extra_trees", "shallow_boosting").fit("y ~ .", data).augment(data))
    assert_frame_equal(*found, check_exact=True)


def test_a_time_limit_that_has_passed_leaves_the_first_member():
    data = simulated(200, 50, shift=2)
    fit = ti.auto_ml(time_limit=1e-9).fit("y ~ .", data)
    assert fit.tidy().select("member", "fits").rows() == [("splines", 1)]
    assert "time limit" in repr(fit)
    assert roc_auc_score(data["y"] == "b", chances(fit, data)) > 0.95


@pytest.mark.parametrize("member", ["linear", "splines", "kernel"])
def test_noise_that_becomes_many_columns_does_not_outrank_a_predictor(member):
    random = np.random.default_rng(1)
    strong, weak = random.normal(size=(2, 1000))
    noise = {
        "day": pl.Series(random.integers(0, 900, 1000)).cast(pl.Date),
        "town": random.choice(list("abcdefghijkl"), 1000),
    }
    y = random.logistic(size=1000) < 1.5 * strong + 0.7 * weak - 2
    shares = dict(
        ti.vi(
            auto(member).fit("y ~ .", pl.DataFrame({"strong": strong, "weak": weak, **noise, "y": y}))
        ).rows()
    )
    assert shares["strong"] > shares["weak"] > max(shares["day"], shares["town"])


def test_a_time_limit_ends_the_race_at_a_whole_fold(monkeypatch):
    ticks = iter(range(100))  # one for the start, and one before each fit
    monkeypatch.setattr(race.time, "monotonic", lambda: next(ticks))
    with with_threads(1):
        fit = auto(time_limit=5.5).fit("y ~ .", simulated(200, 50))
    assert fit.tidy()["fits"].to_list() == [2, 2]


def test_a_member_that_fails_is_left_out(monkeypatch):
    def fail(*_):
        raise ti.DataError("No luck.")

    monkeypatch.setattr(Kernel, "fit", fail)
    with pytest.warns(ti.TidyimbWarning, match="'kernel' failed.*No luck"):
        assert auto("kernel", "linear").fit("y ~ .", simulated(50, 20)).tidy().height == 1
    with pytest.raises(ti.DataError, match="No luck"):
        auto("kernel").fit("y ~ .", simulated(50, 20))


def test_two_events_are_enough():
    data = simulated(40, 2)
    assert np.isfinite(chances(ti.auto_ml(effort="quick").fit("y ~ .", data), data)).all()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (simulated(40, 1), "'b' has one row"),
        (simulated(4, 3), "at least 10 rows"),
        (simulated(20, 10).with_columns(x1=1, x2=pl.lit("a")), "Every predictor is constant"),
        (simulated(20, 10).with_columns(x1=[1, 2]), "cannot use x1"),
    ],
)
def test_unsuitable_data_are_refused(data, message):
    with pytest.raises(ti.DataError, match=message):
        ti.auto_ml().fit("y ~ .", data)


@pytest.mark.parametrize(
    "arguments",
    [{"effort": "best"}, {"time_limit": 0}, {"members": []}, {"members": "linear"}, {"repeats": 0}],
    ids=str,
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(ti.ArgumentError, match=next(iter(arguments))):
        ti.auto_ml().set_args(**arguments).fit("y ~ .", simulated(20, 10))


@pytest.mark.parametrize(
    ("r", "expected"),
    [
        ("auto_ml(engine = 'h2o', mode = 'regression')", ti.auto_ml("regression")),
        ("auto_ml() |> set_engine('h2o') |> set_mode('classification')", ti.auto_ml("classification")),
        (
            "auto_ml() |> set_engine('h2o', max_runtime_secs = 120, seed = 7)",
            ti.auto_ml(time_limit=120, seed=7),
        ),
        ("auto_ml() |> set_engine(engine = 'h2o', max_runtime_secs = 0, max_models = 9)", ti.auto_ml()),
    ],
)
def test_agua_s_model_is_ported(r, expected):
    ported, names = port_script(f"library(agua)\nh2o_start()\nspec <- {r}"), {}
    exec(ported.text, names)
    assert names["spec"] == expected
    assert "all its numbers differ" in ported.summary


def test_h2o_s_other_arguments_are_not_ported():
    assert "`exclude_algos`" in port_script("auto_ml() |> set_engine('h2o', exclude_algos = 'DRF')").summary


def test_a_member_keeps_sorted_levels():
    rows = pl.DataFrame({"x": range(24), "y": list("abbb") * 6})
    model = ti.auto_ml(effort="quick").set_engine("portfolio", members=["linear"])
    fit = ti.workflow("y ~ x", model, event_level="sorted").fit(rows)
    assert ti.extract_member(fit, "linear").fit(rows).classes == ("a", "b")
